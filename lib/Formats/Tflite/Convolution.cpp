// Operators that slide a window or multiply by weights.

#include "lib/Formats/Tflite/Layer.h"

using namespace mlir;

namespace tosac::tflite {
namespace {

/// A window over the axes between the batch and the channels.
struct Window {
  Extents kernel, stride, dilation;
  /// Set by `fit`.
  Extents pad, resultShape;

  /// TOSA wants the last window to end at the edge, so this drops the rows and
  /// columns that no window reaches.
  Value fit(Builder &b, Value x, fb::Padding padding, int64_t channels) {
    require(getExtents(x).size() == kernel.size() + 2,
            "needs an input of rank " + Twine(kernel.size() + 2));
    Extents used(getExtents(x));
    resultShape = used;
    resultShape.back() = channels;
    for (size_t i = 0; i < kernel.size(); ++i) {
      require(kernel[i] > 0 && stride[i] > 0 && dilation[i] > 0,
              "needs a positive kernel, stride and dilation");
      int64_t &extent = used[i + 1], &count = resultShape[i + 1];
      int64_t reach = (kernel[i] - 1) * dilation[i] + 1;
      require(reach <= INT32_MAX, "has too large a window");
      int64_t missing = padding == fb::Padding::SAME ? reach - 1 : 0;
      if (extent != openExtent || stride[i] != 1) {
        int64_t starts = getFixed(extent) + missing - reach + 1;
        require(starts > 0, "has a window larger than its input");
        count = llvm::divideCeil(starts, stride[i]);
        int64_t span = (count - 1) * stride[i] + reach;
        missing = std::max<int64_t>(span - extent, 0);
        extent = std::min(extent, span);
      }
      pad.append({missing / 2, missing - missing / 2});
    }
    return b.slice(x, Extents(used.size(), 0), used);
  }
};

/// The operands of a TOSA convolution, apart from its input.
struct Filter {
  Value weights, bias, inputZero, weightZero;
  Type sumType, resultType;

  Filter(Builder &b, const Tensor &input, const Tensor &kernel, Value given,
         int64_t channels) {
    if (input.isFloat()) {
      weights = b.cast(getFloatWeights(b, kernel), input.storage);
      inputZero = weightZero = b.scalar(input.storage, 0);
      resultType = input.storage;
      sumType = input.getBits() > 32 ? resultType : b.getF32Type();
      bias = given ? b.cast(b.reshape(given, channels), resultType)
                   : b.filled(channels, resultType, 0);
      return;
    }
    if (input.getBits() != 8 && (input.getBits() != 16 || input.getZeroPoint()))
      input.lackType();
    if (kernel.getBits() != 8 || kernel.isFloat() || kernel.block != 0)
      kernel.lackType();
    weights = kernel.value;
    inputZero = b.scalar(input.storage, input.getZeroPoint());
    weightZero = b.scalar(kernel.storage, kernel.getZeroPoint());
    sumType = resultType = b.getIntegerType(input.getBits() == 8 ? 32 : 48);
    if (!given) {
      bias = b.filled(channels, sumType, 0);
      return;
    }
    require(isa<IntegerType>(getScalarType(given)), "needs an integer bias");
    std::optional<Constant> known = getConstant(given);
    bias = known && getScalarType(given) != sumType
               ? b.ints(known->getShape(), sumType, known->getInts())
               : b.cast(given, sumType);
    bias = b.reshape(bias, channels);
  }

  template <typename Op>
  Value apply(Builder &b, Value x, const Window &window) const {
    return b.emit<Op>(window.resultShape, resultType, x, weights, bias,
                      inputZero, weightZero, ArrayRef(window.pad),
                      ArrayRef(window.stride), ArrayRef(window.dilation),
                      sumType);
  }
};

} // namespace

static Value getOptionalInput(const Layer &layer, size_t index) {
  return layer.has(index) ? layer.in(index).value : Value();
}

static ArrayRef<int64_t> getWeightShape(const Tensor &weights, int64_t rank) {
  require(weights.getRank() == rank &&
              getFixed(countElements(weights.getShape())),
          "needs weights of rank " + Twine(rank));
  return weights.getShape();
}

/// From sums to the layer's result.
static Value scaleSums(Layer &layer, Value sums, const Tensor &input,
                       const Tensor &weights, Value bias,
                       Rounding rounding = Rounding::Double) {
  if (input.isFloat())
    return sums;
  Builder &b = layer.b;
  if (weights.scales.empty())
    weights.lackType();
  SmallVector<Multiplier> factors;
  for (double scale : weights.scales)
    factors.push_back(input.getScale() * scale / layer.out().getScale());
  // With a 32-bit bias, LiteRT's sums of 16-bit inputs have 32 bits too.
  if (bias && getScalarType(bias).isInteger(32) && input.getBits() == 16)
    sums = saturateTo(b, sums, b.getI32Type());
  return rescale(b, sums, factors, layer.out().storage, 0,
                 layer.out().getZeroPoint(), rounding);
}

static Value finishConvolution(Layer &layer, Value sums, const Tensor &input,
                               Value bias, fb::Activation activation) {
  Value result = scaleSums(layer, sums, input, layer.in(1), bias);
  return activate(layer.b, result, layer.out(), activation);
}

static Value convolveGroups(Builder &b, Value x, Filter filter, Window window) {
  ArrayRef<int64_t> shape = getExtents(filter.weights);
  int64_t depth = shape[3], channels = getFixed(getExtents(x).back());
  int64_t groups = channels / depth;
  require(groups > 0 && channels % depth == 0 && shape[0] % groups == 0,
          "has weights that do not fit its input's channels");
  if (groups == 1)
    return filter.apply<tosa::Conv2DOp>(b, x, window);
  int64_t width = shape[0] / groups;
  if (depth == 1) {
    filter.weights = b.reshape(b.transpose(filter.weights, {1, 2, 0, 3}),
                               {shape[1], shape[2], groups, width});
    return filter.apply<tosa::DepthwiseConv2DOp>(b, x, window);
  }
  window.resultShape.back() = width;
  Values parts;
  for (int64_t group = 0; group < groups; ++group) {
    Filter part = filter;
    part.weights = b.sliceAxis(filter.weights, 0, group * width, width);
    part.bias = b.sliceAxis(filter.bias, 0, group * width, width);
    parts.push_back(part.apply<tosa::Conv2DOp>(
        b, b.sliceAxis(x, 3, group * depth, depth), window));
  }
  return b.concat(parts, 3);
}

static Value translateConv2D(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::Conv2DOptions>();
  ArrayRef<int64_t> shape = getWeightShape(layer.in(1), 4);
  Window window{{shape[1], shape[2]},
                {options.stride_h(), options.stride_w()},
                {options.dilation_h(), options.dilation_w()}};
  Value x = window.fit(b, layer.in().value, options.padding(), shape[0]);
  Value bias = getOptionalInput(layer, 2);
  Filter filter(b, layer.in(), layer.in(1), bias, shape[0]);
  return finishConvolution(layer, convolveGroups(b, x, filter, window),
                           layer.in(), bias, options.activation());
}

static Value translateDepthwiseConv2D(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::DepthwiseConv2DOptions>();
  ArrayRef<int64_t> shape = getWeightShape(layer.in(1), 4);
  Window window{{shape[1], shape[2]},
                {options.stride_h(), options.stride_w()},
                {options.dilation_h(), options.dilation_w()}};
  Value x = window.fit(b, layer.in().value, options.padding(), shape[3]);
  int64_t channels = getFixed(getExtents(x).back());
  require(channels > 0, "has no channels");
  Value bias = getOptionalInput(layer, 2);
  Filter filter(b, layer.in(), layer.in(1), bias, shape[3]);
  filter.weights = b.reshape(
      filter.weights, {shape[1], shape[2], channels, shape[3] / channels});
  return finishConvolution(layer,
                           filter.apply<tosa::DepthwiseConv2DOp>(b, x, window),
                           layer.in(), bias, options.activation());
}

static Value translateConv3D(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::Conv3DOptions>();
  ArrayRef<int64_t> shape = getWeightShape(layer.in(1), 5);
  Window window{
      {shape[0], shape[1], shape[2]},
      {options.stride_d(), options.stride_h(), options.stride_w()},
      {options.dilation_d(), options.dilation_h(), options.dilation_w()}};
  Value x = window.fit(b, layer.in().value, options.padding(), shape[4]);
  require(getFixed(getExtents(x).back()) == shape[3],
          "has weights that do not fit its input's channels");
  Value bias = getOptionalInput(layer, 2);
  Filter filter(b, layer.in(), layer.in(1), bias, shape[4]);
  filter.weights = b.transpose(filter.weights, {4, 0, 1, 2, 3});
  return finishConvolution(layer, filter.apply<tosa::Conv3DOp>(b, x, window),
                           layer.in(), bias, options.activation());
}

static Value translateTransposeConv(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::TransposeConvOptions>();
  const Tensor &input = layer.in(2);
  ArrayRef<int64_t> kernel = getWeightShape(layer.in(1), 4);
  Extents shape = layer.getResultShape(0), pad;
  require(shape.size() == 4 && input.getRank() == 4 &&
              getFixed(input.getShape()[3]) == kernel[3],
          "has weights that do not fit its input's channels");
  shape[0] = input.getShape()[0];
  shape[3] = kernel[0];
  Extents strides{options.stride_h(), options.stride_w()}, built = shape;
  for (auto [axis, stride] : llvm::zip_equal(Extents{1, 2}, strides)) {
    int64_t size = getFixed(shape[axis]), reach = kernel[axis];
    require(stride > 0 && size > 0, "needs a positive stride and size");
    // The padding is that of the convolution that this one reverses.
    int64_t span = (size - 1) / stride * stride + reach;
    int64_t before = options.padding() == fb::Padding::SAME
                         ? std::max<int64_t>(span - size, 0) / 2
                         : 0;
    int64_t full = (getFixed(input.getShape()[axis]) - 1) * stride + reach;
    int64_t after = std::max(size + before - full, 1 - reach);
    pad.append({-before, after});
    built[axis] = full - before + after;
  }
  Value bias = getOptionalInput(layer, 3);
  Filter filter(b, input, layer.in(1), bias, kernel[0]);
  Value sums = b.emit<tosa::TransposeConv2DOp>(
      built, filter.resultType, input.value, filter.weights, filter.bias,
      filter.inputZero, filter.weightZero, ArrayRef(pad), ArrayRef(strides),
      filter.sumType);
  return b.slice(
      finishConvolution(layer, sums, input, bias, options.activation()),
      {0, 0, 0, 0}, shape);
}

/// A 1x1 convolution with one row to each image, which every unit takes.
static Value convolveRows(Builder &b, const Tensor &rows, const Tensor &weights,
                          Value bias) {
  ArrayRef<int64_t> shape = getWeightShape(weights, 2);
  int64_t count = countElements(rows.getShape());
  if (count != openExtent)
    count /= shape[1];
  Value x = b.reshape(rows.value, {count, 1, 1, shape[1]});
  Filter filter(b, rows, weights, bias, shape[0]);
  filter.weights = b.reshape(filter.weights, {shape[0], 1, 1, shape[1]});
  return filter.apply<tosa::Conv2DOp>(
      b, x, {{1, 1}, {1, 1}, {1, 1}, {0, 0, 0, 0}, {count, 1, 1, shape[0]}});
}

Value multiplyByWeights(Builder &b, const Tensor &rows, const Tensor &weights,
                        Value bias) {
  require(rows.getRank() > 0 &&
              rows.getShape().back() == getWeightShape(weights, 2).back(),
          "has weights that do not fit its input");
  return b.reshape(
      convolveRows(b, rows, weights, bias),
      joinShapes(rows.getShape().drop_back(), weights.getShape()[0]));
}

static Value translateFullyConnected(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::FullyConnectedOptions>();
  if (options.weights_format() != 0)
    lack("with shuffled weights");
  const Tensor &input = layer.in(), &weights = layer.in(1);
  Value bias = getOptionalInput(layer, 2);
  Value sums = convolveRows(b, input, weights, bias);
  // Unlike the convolutions, the reference kernel rounds once.
  Value result = scaleSums(layer, sums, input, weights, bias, Rounding::Single);
  result = activate(b, result, layer.out(), options.activation());
  Extents leading{getExtents(sums).front()};
  if (options.keep_dims() && input.getRank() > 0)
    leading = Extents(input.getShape().drop_back());
  return b.reshape(result, joinShapes(leading, getExtents(sums).back()));
}

static Value swapLastAxes(Builder &b, Value x) {
  Extents axes = llvm::to_vector(llvm::seq(std::ssize(getExtents(x))));
  std::swap(axes.end()[-1], axes.end()[-2]);
  return b.transpose(x, axes);
}

static Value translateBatchMatMul(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::BatchMatMulOptions>();
  Tensor left = layer.in(0), right = layer.in(1);
  require(left.getRank() >= 2 && right.getRank() >= 2, "needs matrices");
  if (left.isFloat())
    right = left.with(getFloatWeights(b, right));
  else if (left.getBits() == 16 && right.getBits() == 8)
    right = {.value = rescale(b, right.value, Multiplier(1.0), left.storage,
                              right.getZeroPoint()),
             .type = left.type,
             .storage = left.storage,
             .scales = right.scales};
  if (left.getBits() != 8 && (left.getZeroPoint() || right.getZeroPoint()))
    left.lackType();
  Value x = options.transpose_left() ? swapLastAxes(b, left.value) : left.value;
  Value y =
      options.transpose_right() ? swapLastAxes(b, right.value) : right.value;
  ArrayRef<int64_t> xMatrix = getExtents(x).take_back(2);
  ArrayRef<int64_t> yMatrix = getExtents(y).take_back(2);
  require(getFixed(xMatrix[1]) == getFixed(yMatrix[0]),
          "has matrices whose sizes do not fit");
  Extents batch =
      broadcastShapes(getExtents(x).drop_back(2), getExtents(y).drop_back(2));
  Extents shape = joinShapes(batch, {xMatrix[0], yMatrix[1]});

  int64_t count = 1, rows = countElements(ArrayRef(shape).drop_back());
  if (countElements(getExtents(y).drop_back(2)) != 1) {
    count = countElements(batch);
    rows = xMatrix[0];
    x = b.broadcast(x, joinShapes(batch, xMatrix));
    y = b.broadcast(y, joinShapes(batch, yMatrix));
  }
  Values operands{b.reshape(x, {count, rows, xMatrix[1]}),
                  b.reshape(y, joinShapes(count, yMatrix)),
                  b.scalar(left.storage, left.getZeroPoint()),
                  b.scalar(right.storage, right.getZeroPoint())};
  Type type = left.isFloat() ? left.storage
                             : b.getIntegerType(left.getBits() == 8 ? 32 : 48);
  Value sums =
      b.emit<tosa::MatMulOp>({count, rows, yMatrix[1]}, type, operands[0],
                             operands[1], operands[2], operands[3]);
  if (type != layer.out().storage)
    sums = scaleSums(layer, sums, left, right, {});
  return b.reshape(sums, shape);
}

static Value translatePool(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::Pool2DOptions>();
  const Tensor &input = layer.in();
  Code code = layer.file.getCode(layer.op);
  if (input.isWideUnsigned() || (code == Code::L2_POOL_2D && !input.isFloat()))
    input.lackType();
  require(input.getRank() == 4, "needs an input of rank 4");
  Window window{{options.height(), options.width()},
                {options.stride_h(), options.stride_w()},
                {1, 1}};
  Value x = window.fit(b, input.value, options.padding(), input.getShape()[3]);
  ArrayRef<int64_t> kernel = window.kernel, stride = window.stride,
                    pad = window.pad;
  if (code == Code::MAX_POOL_2D) {
    x = b.emit<tosa::MaxPool2dOp>(window.resultShape, input.storage, x, kernel,
                                  stride, pad);
    return activate(b, x, layer.out(), options.activation());
  }
  // LiteRT averages the stored numbers, and rounds halves away from their 0.
  Value zero =
      b.scalar(input.storage, input.is(fb::TensorType::UINT8) ? -128 : 0);
  Type sumType = input.isFloat() ? Type(b.getF32Type()) : b.getI32Type();
  bool isL2 = code == Code::L2_POOL_2D;
  x = b.emit<tosa::AvgPool2dOp>(window.resultShape, input.storage,
                                isL2 ? b.mul(x, x) : x, zero, zero, kernel,
                                stride, pad, sumType);
  return activate(b, isL2 ? b.sqrt(x) : x, layer.out(), options.activation());
}

ArrayRef<Operator> getConvolutionOperators() {
  static const Operator table[] = {
      {Code::AVERAGE_POOL_2D, translatePool, Open},
      {Code::BATCH_MATMUL, translateBatchMatMul, Open},
      {Code::CONV_2D, translateConv2D, Open},
      {Code::CONV_3D, translateConv3D, Open},
      {Code::DEPTHWISE_CONV_2D, translateDepthwiseConv2D, Open},
      {Code::FULLY_CONNECTED, translateFullyConnected, Open},
      {Code::L2_POOL_2D, translatePool, Open},
      {Code::MAX_POOL_2D, translatePool, Open},
      {Code::TRANSPOSE_CONV, translateTransposeConv, Open},
  };
  return table;
}

} // namespace tosac::tflite
