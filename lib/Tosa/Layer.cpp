#include "lib/Tosa/Layer.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace tosac;

std::optional<Layer> Layer::get(Operation *op) {
  if (!hasRanks(op))
    return std::nullopt;
  return llvm::TypeSwitch<Operation *, std::optional<Layer>>(op)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp>(
          [&](auto conv) {
            return Layer{isa<tosa::DepthwiseConv2DOp>(op) ? Kind::Depthwise
                                                          : Kind::Conv,
                         conv.getInput(),
                         conv.getWeight(),
                         conv.getBias(),
                         conv.getInputZp(),
                         conv.getWeightZp(),
                         Extents(conv.getPad()),
                         Extents(conv.getStride()),
                         Extents(conv.getDilation()),
                         conv.getAccType(),
                         getScalarType(conv),
                         conv.getLocalBound()};
          })
      .Case([](tosa::MatMulOp matmul) {
        return Layer{.kind = Kind::Matmul,
                     .input = matmul.getA(),
                     .weight = matmul.getB(),
                     .inputZp = matmul.getAZp(),
                     .weightZp = matmul.getBZp(),
                     .pad = {0, 0},
                     .stride = {1},
                     .dilation = {1},
                     .accType = getScalarType(matmul),
                     .resultType = getScalarType(matmul)};
      })
      .Default([](Operation *) { return std::nullopt; });
}

int64_t Layer::getKernel(int axis) const {
  return isMatmul() ? 1 : getExtents(weight)[getWeightKernelAxis(axis)];
}

int64_t Layer::getSpan(int axis) const {
  return (getKernel(axis) - 1) * dilation[axis] + 1;
}

int64_t Layer::getOutput(int axis) const {
  if (ShapedType::isDynamic(getInput(axis)))
    return ShapedType::kDynamic;
  int64_t padded = pad[2 * axis] + getInput(axis) + pad[2 * axis + 1];
  return (padded - getSpan(axis)) / stride[axis] + 1;
}

int64_t Layer::getTaps() const {
  int64_t taps = 1;
  for (int axis = 0; axis < getAxes(); ++axis)
    taps *= getKernel(axis);
  return taps;
}

int64_t Layer::getOutputChannels() const {
  int64_t channels = getExtents(weight)[getWeightOutputAxis()];
  return isDepthwise() ? channels * getMultiplier() : channels;
}

int Layer::getWeightInputAxis() const {
  return isMatmul() ? 1 : isDepthwise() ? 2 : getAxes() + 1;
}

Extents Layer::getResultShape() const {
  Extents shape{getBatch()};
  for (int axis = 0; axis < getAxes(); ++axis)
    shape.push_back(getOutput(axis));
  shape.push_back(getOutputChannels());
  return shape;
}

void Layer::selectOutputs(int axis, int64_t first, int64_t count) {
  pad[2 * axis] -= first * stride[axis];
  pad[2 * axis + 1] = (count - 1) * stride[axis] + getSpan(axis) -
                      pad[2 * axis] - getInput(axis);
}

Value Layer::build(TosaBuilder &builder) const {
  Value image = input;
  Extents kept = pad;
  for (int axis = 0; axis < getAxes(); ++axis) {
    int64_t &before = kept[2 * axis], &after = kept[2 * axis + 1];
    int64_t keptBefore = std::max<int64_t>(before, 0),
            keptAfter = std::max<int64_t>(after, 0);
    // A matmul has no padding, and no op has an input that is all padding.
    bool isEmpty = !isMatmul() && std::min<int64_t>(before, 0) +
                                          getInput(axis) +
                                          std::min<int64_t>(after, 0) <=
                                      0;
    if (isMatmul() || isEmpty)
      keptBefore = keptAfter = 0;
    image = builder.resizeAxis(image, axis + 1, before - keptBefore,
                               after - keptAfter, inputZp);
    before = keptBefore;
    after = keptAfter;
  }

  auto type = RankedTensorType::get(getResultShape(), resultType);
  if (isMatmul())
    return tosa::MatMulOp::create(builder, type, image, weight, inputZp,
                                  weightZp);
  auto create = [&]<typename ConvOp>(ConvOp) -> Value {
    return ConvOp::create(builder, type, image, weight, bias, inputZp, weightZp,
                          kept, stride, dilation, accType, localBound);
  };
  if (isDepthwise())
    return create(tosa::DepthwiseConv2DOp());
  return isConv2d() ? create(tosa::Conv2DOp()) : create(tosa::Conv3DOp());
}

std::optional<WeightSums> WeightSums::get(const Layer &layer) {
  std::optional<Constant> weights = getConstant(layer.weight);
  std::optional<int64_t> zeroPoint = getUniformInt(layer.weightZp);
  if (!weights || !zeroPoint || weights->size() == 0)
    return std::nullopt;

  // The weights are [outer, terms, inner], and each sum runs over the terms.
  int64_t channels = layer.getOutputChannels();
  bool channelsFirst = layer.kind == Layer::Kind::Conv;
  int64_t outer = channelsFirst      ? channels
                  : layer.isMatmul() ? weights->getShape()[0]
                                     : 1;
  int64_t inner = channelsFirst ? 1 : channels;
  int64_t terms = weights->size() / (outer * inner);
  if (weights->isSplat()) {
    int64_t sum = terms * (weights->getInt(0) - *zeroPoint);
    return WeightSums{Extents(outer * inner, sum),
                      Extents(outer * inner, std::abs(sum))};
  }

  WeightSums result{Extents(outer * inner, 0), Extents(outer * inner, 0)};
  // Reading bytes is much quicker than asking for each element.
  const char *bytes = weights->getElementType().isInteger(8)
                          ? weights->getBytes().data()
                          : nullptr;
  for (int64_t first = 0, at = 0; first < outer * inner; first += inner)
    for (int64_t term = 0; term < terms; ++term)
      for (int64_t channel = first; channel < first + inner; ++channel, ++at) {
        int64_t value =
            (bytes ? static_cast<int8_t>(bytes[at]) : weights->getInt(at)) -
            *zeroPoint;
        result.sums[channel] += value;
        result.magnitudes[channel] += std::abs(value);
      }
  return result;
}

/// The largest magnitude that the element type of `value` holds.
static double getTypeBound(Value value) {
  return std::exp2(getScalarType(value).getIntOrFloatBitWidth() - 1);
}

/// The largest magnitude of `value - zeroPoint`, by its type.
static double getCentredBound(Value value, Value zeroPoint) {
  std::optional<int64_t> known = getUniformInt(zeroPoint);
  double half = getTypeBound(value);
  return known ? std::max(half + *known, half - 1 - *known) : 2 * half - 1;
}

double tosac::getSumBound(const Layer &layer) {
  double weights = layer.getTaps() *
                   (layer.isDepthwise() ? 1 : layer.getInputChannels()) *
                   getCentredBound(layer.weight, layer.weightZp);
  if (std::optional<WeightSums> sums = WeightSums::get(layer))
    weights = *llvm::max_element(sums->magnitudes);
  return weights * getCentredBound(layer.input, layer.inputZp) +
         (layer.bias ? getMagnitudeBound(layer.bias) : 0);
}

static double getBoundWithin(Value value, int depth) {
  if (std::optional<Constant> constant = getConstant(value)) {
    double bound = 0;
    for (int64_t i = 0; i < (constant->isSplat() ? 1 : constant->size()); ++i)
      bound = std::max(bound, std::abs<double>(constant->getInt(i)));
    return bound;
  }
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return getTypeBound(value);
  if (isa<tosa::ReshapeOp, tosa::SliceOp, tosa::TransposeOp>(op))
    return getBoundWithin(op->getOperand(0), depth - 1);
  if (isa<tosa::AddOp, tosa::SubOp>(op))
    return getBoundWithin(op->getOperand(0), depth - 1) +
           getBoundWithin(op->getOperand(1), depth - 1);
  if (std::optional<Layer> layer = Layer::get(op);
      layer && getTensorType(layer->weight).hasStaticShape() &&
      ShapedType::isStatic(layer->getInputChannels()))
    return getSumBound(*layer);
  return getTypeBound(value);
}

double tosac::getMagnitudeBound(Value value) {
  return getBoundWithin(value, /*depth=*/6);
}
