#include "lib/Rewrite/Rules/Qdq/Quantiser.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>
#include <functional>

using namespace mlir;

namespace tosac::qdq {

static double getNumberAt(const Constant &constant, int64_t index) {
  return isa<FloatType>(constant.getElementType())
             ? constant.getFloat(index)
             : static_cast<double>(constant.getInt(index));
}

std::optional<double> getUniformNumber(Value value) {
  std::optional<Constant> constant = getConstant(value);
  if (!constant)
    return std::nullopt;
  double first = getNumberAt(*constant, 0);
  for (int64_t i = 0; i < (constant->isSplat() ? 1 : constant->size()); ++i)
    if (getNumberAt(*constant, i) != first)
      return std::nullopt;
  return first;
}

std::optional<Channelwise> Channelwise::read(Value constant) {
  std::optional<Constant> data = getConstant(constant);
  if (!data)
    return std::nullopt;
  Channelwise numbers;
  if (std::optional<double> uniform = getUniformNumber(constant)) {
    numbers = *uniform;
  } else {
    ArrayRef<int64_t> shape = data->getShape();
    const int64_t *extent = llvm::find(shape, data->size());
    if (extent == shape.end())
      return std::nullopt;
    numbers.axis = extent - shape.begin();
    numbers.values.resize(*extent);
    for (auto [index, number] : llvm::enumerate(numbers.values))
      number = getNumberAt(*data, static_cast<int64_t>(index));
  }
  if (!llvm::all_of(numbers.values, [](double x) { return std::isfinite(x); }))
    return std::nullopt;
  return numbers;
}

bool Channelwise::followsLastAxisOf(Value tensor) const {
  return isUniform() || axis == getTensorType(tensor).getRank() - 1;
}

/// Fails if the two vary along different axes.
template <typename Function>
static std::optional<Channelwise> combineChannels(const Channelwise &left,
                                                  const Channelwise &right,
                                                  Function function) {
  if (!left.isUniform() && !right.isUniform() && left.axis != right.axis)
    return std::nullopt;
  Channelwise result = left.isUniform() ? right : left;
  for (auto [index, number] : llvm::enumerate(result.values))
    number = function(left[index], right[index]);
  return result;
}

Quantiser Quantiser::refine(double parts) const {
  Quantiser fine{.scale = scale, .partsOfStep = parts, .bits = 32};
  fine.passMultiply(parts);
  return fine;
}

int64_t Quantiser::apply(double value) const {
  double level = std::nearbyint(scale[0] * value + offset[0]) +
                 static_cast<double>(zeroPoint);
  return static_cast<int64_t>(
      std::clamp(level, static_cast<double>(low), static_cast<double>(high)));
}

bool Quantiser::passMultiply(const Channelwise &factor) {
  std::optional<Channelwise> product =
      combineChannels(scale, factor, std::multiplies());
  if (product)
    scale = *product;
  return product.has_value();
}

bool Quantiser::passAdd(const Channelwise &addend) {
  double shifted = static_cast<double>(zeroPoint) + addend[0];
  if (passRounding() && addend.isUniform() && shifted == std::rint(shifted) &&
      shifted >= INT8_MIN && shifted <= INT8_MAX) {
    zeroPoint = static_cast<int64_t>(shifted);
    return true;
  }
  std::optional<Channelwise> sum =
      combineChannels(scale, addend, std::multiplies());
  if (sum)
    sum = combineChannels(offset, *sum, std::plus());
  if (sum)
    offset = *sum;
  return sum.has_value();
}

bool Quantiser::passClamp(double least, double most) {
  if (isFine() || !isUniform() || !std::isnormal(scale[0]) || scale[0] < 0 ||
      !std::isfinite(offset[0]) || !(least <= most))
    return false;
  std::tie(low, high) = std::pair(apply(least), apply(most));
  return true;
}

bool Quantiser::passRounding() const {
  return !isFine() && scale.is(1) && offset.is(std::rint(offset[0]));
}

/// Takes `numbers` from the axes of the result of `op` to those of its input.
static bool traceAxisBack(Channelwise &numbers, Operation *op) {
  if (numbers.isUniform())
    return true;
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op)) {
    numbers.axis = transpose.getPerms()[numbers.axis];
    return true;
  }
  ArrayRef<int64_t> from = getExtents(op->getOperand(0)),
                    to = getExtents(op->getResult(0));
  int64_t inner = multiplyExtents(to.drop_front(numbers.axis + 1));
  if (!isa<tosa::ReshapeOp>(op) || ShapedType::isDynamic(inner))
    return false;
  for (auto [axis, extent] : llvm::enumerate(from))
    if (extent == to[numbers.axis] &&
        multiplyExtents(from.drop_front(axis + 1)) == inner) {
      numbers.axis = static_cast<int64_t>(axis);
      return true;
    }
  return false;
}

bool Quantiser::passMove(Operation *op) {
  bool compares =
      isa<tosa::MaxPool2dOp, tosa::ReduceMaxOp, tosa::ReduceMinOp>(op);
  if (compares && !(scale[0] > 0))
    return false;
  // TOSA 1.0 has these for i8, but not for i32.
  if (isFine() && isa<tosa::MaxPool2dOp, tosa::ResizeOp>(op))
    return false;
  return traceAxisBack(scale, op) && traceAxisBack(offset, op);
}

Value giveUp(Draft &draft, const Twine &reason) {
  (void)draft.decline(reason);
  return nullptr;
}

Value emitIntegers(Draft &draft, const Channelwise &numbers, size_t rank) {
  Extents shape(rank, 1);
  if (!numbers.isUniform())
    shape[numbers.axis] = static_cast<int64_t>(numbers.values.size());
  return draft.constant(Constant::fromInts(
      RankedTensorType::get(shape, draft.getI32Type()),
      llvm::map_to_vector(numbers.values,
                          [](double x) -> int64_t { return std::llrint(x); })));
}

Value emitClamp(Draft &draft, Value bytes, const Quantiser &quantiser) {
  if (quantiser.low == INT8_MIN && quantiser.high == INT8_MAX)
    return bytes;
  Type i8 = draft.getI8Type();
  return tosa::ClampOp::create(draft, bytes.getType(), bytes,
                               draft.getIntegerAttr(i8, quantiser.low),
                               draft.getIntegerAttr(i8, quantiser.high));
}

Value emitRescale(Draft &draft, Value input, int64_t inputZeroPoint,
                  const Channelwise &factor, double bound,
                  const Quantiser &quantiser) {
  constexpr int multiplierBits = 31, maxShift = 62;
  SmallVector<int64_t> multipliers, shifts;
  for (double number : factor.values) {
    bool fits = number > 0 && number * bound < maxRescaled;
    if (!fits)
      return giveUp(draft, "a scale is negative, or too large for a rescale");
    int shift = std::min(multiplierBits - 1 - std::ilogb(number), maxShift);
    multipliers.push_back(
        std::min<int64_t>(std::llrint(std::ldexp(number, shift)), INT32_MAX));
    shifts.push_back(shift);
  }
  auto list = [&](ArrayRef<int64_t> values, Type type) {
    auto count = static_cast<int64_t>(values.size());
    return draft.constant(
        Constant::fromInts(RankedTensorType::get(count, type), values));
  };
  Type output = draft.getIntegerType(quantiser.bits);
  Value operands[] = {list(multipliers, draft.getI32Type()),
                      list(shifts, draft.getI8Type()),
                      draft.scalar(getScalarType(input), inputZeroPoint),
                      draft.scalar(output, quantiser.zeroPoint)};
  Value result = tosa::RescaleOp::create(
      draft, getTensorType(input).clone(output), input, operands[0],
      operands[1], operands[2], operands[3], /*scale32=*/true,
      tosa::RoundingMode::SINGLE_ROUND, /*per_channel=*/!factor.isUniform(),
      /*input_unsigned=*/false, /*output_unsigned=*/false);
  return emitClamp(draft, result, quantiser);
}

std::optional<Channelwise> roundBias(Draft &draft, const Channelwise &offset,
                                     const Channelwise &factor, double &bound,
                                     const Quantiser &quantiser) {
  std::optional<Channelwise> bias =
      combineChannels(offset, factor, std::divides());
  if (!bias) {
    giveUp(draft, "its scales and offsets vary along different axes");
    return std::nullopt;
  }
  double largest = 0;
  for (auto [index, number] : llvm::enumerate(bias->values)) {
    double error = std::abs((std::rint(number) - number) * factor[index]);
    bool fits = error <= quantiser.getStepAllowance() / 2 &&
                bound + std::abs(number) < INT32_MAX;
    if (!fits) {
      giveUp(draft, "the sums and their bias do not fit i32, to half a step");
      return std::nullopt;
    }
    largest = std::max(largest, std::abs(number) + 1);
  }
  bound += largest;
  return bias;
}

Value emitQuantisedSums(Draft &draft, const Sums &sums,
                        const Quantiser &quantiser) {
  std::optional<Channelwise> factor =
      combineChannels(quantiser.scale, sums.scale, std::multiplies());
  if (!factor || !factor->followsLastAxisOf(sums.tensor))
    return giveUp(draft, "its scale varies along an axis other than the last");
  Value tensor = sums.tensor;
  double bound = sums.bound;
  if (!quantiser.offset.is(0)) {
    std::optional<Channelwise> bias =
        roundBias(draft, quantiser.offset, *factor, bound, quantiser);
    if (!bias)
      return nullptr;
    tensor = tosa::AddOp::create(
        draft, tensor.getType(), tensor,
        emitIntegers(draft, *bias, getExtents(tensor).size()));
  }
  return emitRescale(draft, tensor, 0, *factor, bound, quantiser);
}

} // namespace tosac::qdq
