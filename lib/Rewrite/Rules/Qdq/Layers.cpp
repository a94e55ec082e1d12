#include "lib/Rewrite/Rules/Qdq/Layers.h"

#include "lib/Tosa/DerivedWeights.h"

#include "lib/Rewrite/Rules/Qdq/Operands.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <cmath>

using namespace mlir;

namespace tosac::qdq {

/// Writes `weights` as i8 multiples of `step`, if they are. Import has folded
/// the exporter's integers and scales into floats, which left each within a
/// rounding of its multiple.
static bool divideWeights(ArrayRef<double> weights, double step,
                          double allowedError, MutableArrayRef<int8_t> levels) {
  constexpr double roundingOfLevel = 1e-4;
  double error = 0;
  for (auto [weight, level] : llvm::zip_equal(weights, levels)) {
    double exact = weight / step, whole = std::rint(exact);
    if (!(std::abs(exact - whole) <= roundingOfLevel) || whole < INT8_MIN ||
        whole > INT8_MAX)
      return false;
    level = static_cast<int8_t>(whole);
    error += std::abs(exact - whole);
  }
  return error * step * byteSpan <= allowedError;
}

/// The finest step that divides `weights`, so that a bias loses least.
static std::optional<double> findWeightStep(ArrayRef<double> weights,
                                            double allowedError,
                                            MutableArrayRef<int8_t> levels) {
  double peak = 0;
  for (double weight : weights)
    peak = std::max(peak, std::abs(weight));
  for (int peakLevel = -INT8_MIN; peakLevel > 0; --peakLevel)
    if (divideWeights(weights, peak / peakLevel, allowedError, levels))
      return peak / peakLevel;
  return std::nullopt;
}

namespace {

struct IntegerWeights {
  Value tensor;
  /// What one unit of a channel's sum is, in the quantiser's units.
  Channelwise factor;
  /// On the magnitude of the sums.
  double bound = 0;
};

} // namespace

/// The i8 weights of `op`, with the scales of its input and of the quantiser
/// taken into each channel's factor.
static std::optional<IntegerWeights>
recoverWeights(Draft &draft, Operation *op, const Constant &floats,
               double inputScale, const Quantiser &quantiser) {
  Value result = op->getResult(0);
  int64_t channels = getExtents(result).back();
  if (ShapedType::isDynamic(channels) ||
      !quantiser.scale.followsLastAxisOf(result) ||
      !quantiser.offset.followsLastAxisOf(result)) {
    giveUp(draft, "its scale or offset does not follow the layer's channels");
    return std::nullopt;
  }
  int64_t count = floats.size() / channels;
  bool channelIsLast = isa<tosa::DepthwiseConv2DOp, tosa::MatMulOp>(op);
  double allowedError = quantiser.getStepAllowance() / 8;

  IntegerWeights integers;
  integers.factor.values.clear();
  integers.factor.axis = getTensorType(result).getRank() - 1;
  std::vector<char> bytes(floats.size());
  std::vector<double> weights(count);
  std::vector<int8_t> levels(count);
  auto locate = [&](int64_t channel, int64_t i) {
    return channelIsLast ? i * channels + channel : channel * count + i;
  };
  // Gives the most that the channel's sum can be, in the quantiser's units.
  auto load = [&](int64_t channel) {
    double reach = 0;
    for (auto [i, weight] : llvm::enumerate(weights)) {
      weight = floats.getFloat(locate(channel, static_cast<int64_t>(i))) *
               inputScale * quantiser.scale[channel];
      reach += std::abs(weight) * byteSpan;
    }
    return reach;
  };

  // With one scale for all, the channel with the largest weight shows it.
  int64_t largest = 0;
  for (int64_t i = 0, size = floats.size(); i < size; ++i)
    if (std::abs(floats.getFloat(i)) > std::abs(floats.getFloat(largest)))
      largest = i;
  load(channelIsLast ? largest % channels : largest / count);
  std::optional<double> common = findWeightStep(weights, allowedError, levels);

  for (int64_t channel = 0; channel < channels; ++channel) {
    double reach = load(channel);
    std::optional<double> step =
        common && divideWeights(weights, *common, allowedError, levels)
            ? common
            : findWeightStep(weights, allowedError, levels);
    // A channel that training has turned off may have so fine a step that its
    // bias overflows. Without its weights it can have any step.
    bool biasFits =
        step && std::abs(quantiser.offset[channel]) < *step * maxRescaled;
    if (!biasFits && reach <= allowedError) {
      integers.factor.values.push_back(allowedError / 512);
      continue;
    }
    if (!step) {
      giveUp(draft, "the weights of channel " + Twine(channel) +
                        " are not i8 multiples of one scale");
      return std::nullopt;
    }
    for (int64_t i = 0; i < count; ++i)
      bytes[locate(channel, i)] = static_cast<char>(levels[i]);
    integers.factor.values.push_back(*step);
    integers.bound = std::max(integers.bound, reach / *step + 1);
  }
  if (llvm::all_equal(integers.factor.values))
    integers.factor.values.truncate(1);
  integers.tensor = draft.constant(Constant::fromBytes(
      floats.getType().clone(draft.getI8Type()), std::move(bytes)));
  return integers;
}

static Value raiseConvolution(Draft &draft, Operation *op, const Bytes &input,
                              Quantiser quantiser) {
  Value result = op->getResult(0);
  std::optional<Constant> floats = evaluateWeights(op->getOperand(1));
  std::optional<Channelwise> floatBias = Channelwise::read(op->getOperand(2));
  if (!floats || !floatBias)
    return giveUp(draft, "the weights or the bias are not constant and finite");
  floatBias->axis = getTensorType(result).getRank() - 1;
  if (!quantiser.passAdd(*floatBias))
    return giveUp(draft, "its offset does not follow the layer's channels");
  std::optional<IntegerWeights> weights =
      recoverWeights(draft, op, *floats, input.scale, quantiser);
  if (!weights)
    return nullptr;
  std::optional<Channelwise> bias = roundBias(
      draft, quantiser.offset, weights->factor, weights->bound, quantiser);
  if (!bias)
    return nullptr;
  bias->axis = 0;
  Type i8 = draft.getI8Type(), i32 = draft.getI32Type();
  Operation *layer = cloneOntoIntegers(
      draft, op,
      {input.tensor, weights->tensor, emitIntegers(draft, *bias, 1),
       draft.scalar(i8, input.zeroPoint), draft.scalar(i8, 0)});
  layer->setAttr("acc_type", TypeAttr::get(i32));
  layer->getResult(0).setType(getTensorType(result).clone(i32));
  return emitRescale(draft, layer->getResult(0), 0, weights->factor,
                     weights->bound, quantiser);
}

static Value raiseMatmul(Draft &draft, tosa::MatMulOp op, const Bytes &left,
                         Quantiser quantiser) {
  Sums sums;
  std::optional<Bytes> right;
  if (std::optional<Constant> floats = evaluateWeights(op.getB())) {
    std::optional<IntegerWeights> weights =
        recoverWeights(draft, op, *floats, left.scale, quantiser);
    if (!weights)
      return nullptr;
    right = {weights->tensor, 1, 0};
    sums = {nullptr, weights->factor, weights->bound};
    quantiser.scale = 1;
  } else {
    right = Bytes::read(draft, op.getB());
    int64_t depth = getExtents(op.getB())[1];
    if (!right || ShapedType::isDynamic(depth))
      return giveUp(draft, "the second operand of the matmul is not "
                           "dequantised from i8, with a known depth");
    sums = {nullptr, left.scale * right->scale,
            static_cast<double>(depth) * byteSpan * byteSpan};
  }
  if (sums.bound > INT32_MAX)
    return giveUp(draft, "the sums may not fit i32");
  Value zeroPoints[] = {draft.scalar(draft.getI8Type(), left.zeroPoint),
                        draft.scalar(draft.getI8Type(), right->zeroPoint)};
  sums.tensor = tosa::MatMulOp::create(
      draft, getTensorType(op).clone(draft.getI32Type()), left.tensor,
      right->tensor, zeroPoints[0], zeroPoints[1]);
  return emitQuantisedSums(draft, sums, quantiser);
}

static Value raiseSum(Draft &draft, const Bytes &input, ArrayRef<int32_t> axes,
                      const Quantiser &quantiser) {
  Sums sums = input.widen(draft);
  for (int32_t axis : axes) {
    Extents shape(getExtents(sums.tensor));
    sums.bound *= static_cast<double>(shape[axis]);
    if (ShapedType::isDynamic(shape[axis]) || sums.bound > INT32_MAX)
      return giveUp(draft, "the sums may not fit i32");
    shape[axis] = 1;
    sums.tensor = tosa::ReduceSumOp::create(
        draft, getTensorType(sums.tensor).clone(shape), sums.tensor, axis);
  }
  return emitQuantisedSums(draft, sums, quantiser);
}

/// An integer pool rounds to its input's steps. Where the result has others, it
/// gets seven more bits, unless it is global and its sum will do.
static Value raiseAveragePool(Draft &draft, tosa::AvgPool2dOp op,
                              const Bytes &input, Quantiser quantiser) {
  auto pool = [&](Value tensor, int64_t from, int64_t to) {
    Type type = getScalarType(tensor);
    Operation *copy = cloneOntoIntegers(
        draft, op, {tensor, draft.scalar(type, from), draft.scalar(type, to)});
    cast<tosa::AvgPool2dOp>(copy).setAccType(draft.getI32Type());
    return copy->getResult(0);
  };
  constexpr double extraBits = 128, maxWindow = 1 << 16;
  auto window = static_cast<double>(op.getKernel()[0] * op.getKernel()[1]);
  double factor = quantiser.scale[0] * input.scale;
  bool isPlain = quantiser.scale.isUniform() && quantiser.offset.is(0);
  if (isPlain && !quantiser.isFine() && keepsSteps(factor))
    return emitClamp(draft,
                     pool(input.tensor, input.zeroPoint, quantiser.zeroPoint),
                     quantiser);
  if (getExtents(input.tensor).slice(1, 2) == op.getKernel() &&
      llvm::all_of(op.getPad(), [](int64_t pad) { return pad == 0; })) {
    quantiser.passMultiply(1 / window);
    return raiseSum(draft, input, {1, 2}, quantiser);
  }
  if (!isPlain || window > maxWindow ||
      factor > extraBits * quantiser.getStepAllowance())
    return giveUp(draft, "an i16 pool cannot give the result to half a step");
  Value wide = emitRescale(draft, input.tensor, input.zeroPoint, extraBits,
                           byteSpan, Quantiser::keepIn(16));
  return emitRescale(draft, pool(wide, 0, 0), 0, factor / extraBits,
                     byteSpan * extraBits, quantiser);
}

/// The integer form gives sums whose weights add up to the scales' numerators.
static Value raiseBilinear(Draft &draft, tosa::ResizeOp op, const Bytes &input,
                           Quantiser quantiser) {
  constexpr int64_t maxNumerator = 1 << 11;
  std::optional<Extents> scale = getConstantShape(op.getScale());
  if (!scale || std::max((*scale)[0], (*scale)[2]) > maxNumerator ||
      !quantiser.passAdd(-input.scale * static_cast<double>(input.zeroPoint)))
    return giveUp(draft, "the resize has no integer form");
  auto weight = static_cast<double>((*scale)[0] * (*scale)[2]);
  Value sums = cloneOntoIntegers(draft, op, input.tensor)->getResult(0);
  sums.setType(getTensorType(sums).clone(draft.getI32Type()));
  return emitQuantisedSums(
      draft, {sums, input.scale / weight, -INT8_MIN * weight}, quantiser);
}

bool isLayer(Operation *op) {
  return isa<tosa::AvgPool2dOp, tosa::Conv2DOp, tosa::Conv3DOp,
             tosa::DepthwiseConv2DOp, tosa::MatMulOp, tosa::ReduceSumOp,
             tosa::ResizeOp, tosa::TransposeConv2DOp>(op) &&
         !onlyPicksElements(op);
}

Value raiseLayer(Draft &draft, Operation *op, const Quantiser &quantiser) {
  Value operand = op->getOperand(0);
  SmallVector<int32_t> axes;
  for (Operation *sum = op; isa_and_present<tosa::ReduceSumOp>(sum);
       sum = getRankedProducer(operand)) {
    axes.insert(axes.begin(),
                static_cast<int32_t>(cast<tosa::ReduceSumOp>(sum).getAxis()));
    operand = sum->getOperand(0);
  }
  std::optional<Bytes> input = Bytes::read(draft, operand);
  if (!input)
    return giveUp(draft, "the input of the " + op->getName().stripDialect() +
                             " is not dequantised from i8");
  // Reports name a layer by its location.
  draft.setLoc(op->getLoc());
  if (!axes.empty())
    return raiseSum(draft, *input, axes, quantiser);
  if (auto matmul = dyn_cast<tosa::MatMulOp>(op))
    return raiseMatmul(draft, matmul, *input, quantiser);
  if (auto pool = dyn_cast<tosa::AvgPool2dOp>(op))
    return raiseAveragePool(draft, pool, *input, quantiser);
  if (auto resize = dyn_cast<tosa::ResizeOp>(op))
    return raiseBilinear(draft, resize, *input, quantiser);
  return raiseConvolution(draft, op, *input, quantiser);
}

} // namespace tosac::qdq
