// Elementwise operators of several operands.

#include "lib/Formats/Tflite/ExactFloats.h"
#include "lib/Formats/Tflite/FixedPoint.h"
#include "lib/Formats/Tflite/Layer.h"

#include <array>
#include <cmath>
#include <numbers>

using namespace mlir;

namespace tosac::tflite {

/// `compute` on the stored numbers of both inputs.
template <typename Compute>
static Value combineNumbers(Layer &layer, Compute compute) {
  Value x = toNumbers(layer.b, layer.in(0)),
        y = toNumbers(layer.b, layer.in(1));
  return fromNumbers(layer.b, compute(x, y), layer.out());
}

/// The same, for an operator that has no meaning for quantised tensors.
template <typename Compute>
static Value combinePlainNumbers(Layer &layer, Compute compute) {
  if (layer.in().isQuantized())
    layer.in().lackType();
  return combineNumbers(layer, compute);
}

/// A rescale's result must fit 30 bits and a sign.
static Value widenAndShift(Builder &b, const Tensor &x, int shift) {
  if (x.getBits() + shift + (x.getZeroPoint() != 0) <= 30)
    return widen(b, x, std::ldexp(1.0, shift));
  Value wide = b.cast(x.value, b.getI32Type());
  return b.shiftLeft(x.getZeroPoint() ? b.sub(wide, x.getZeroPoint()) : wide,
                     shift);
}

/// `x * 2^headroom * factor` as i32, where `factor` is at most 1/2.
static Value toCommonScale(Builder &b, const Tensor &x, int headroom,
                           double factor) {
  bool isExact = factor == 0.5 && headroom > 0;
  headroom -= isExact;
  Value wide = widenAndShift(b, x, headroom);
  return isExact ? wide : rescale(b, wide, Multiplier(factor), b.getI32Type());
}

/// The sum or difference of both inputs as i32, and what one step of it is.
template <typename Op>
static std::pair<Value, double> combineAtCommonScale(Layer &layer,
                                                     int headroom) {
  const Tensor &x = layer.in(0), &y = layer.in(1);
  double common = 2.0 * std::max(x.getScale(), y.getScale());
  Value left = toCommonScale(layer.b, x, headroom, x.getScale() / common);
  Value right = toCommonScale(layer.b, y, headroom, y.getScale() / common);
  return {layer.b.binary<Op>(left, right), std::ldexp(common, -headroom)};
}

/// How far each input is shifted right, if LiteRT's kernel for 16-bit tensors
/// whose scales are powers of two applies.
static std::optional<std::array<int, 2>> findShortShifts(Layer &layer) {
  const Tensor *tensors[] = {&layer.in(0), &layer.in(1), &layer.out()};
  int exponents[3];
  for (auto [tensor, exponent] : llvm::zip_equal(tensors, exponents)) {
    if (!tensor->is(fb::TensorType::INT16) || !tensor->isQuantized() ||
        tensor->getZeroPoint() != 0)
      return std::nullopt;
    float power = std::log2(tensor->getScale());
    bool isWhole = std::abs(power - std::round(power)) < 1e-3;
    if (!isWhole)
      return std::nullopt;
    exponent = static_cast<int>(std::round(power));
  }
  std::array shifts{exponents[2] - exponents[0], exponents[2] - exponents[1]};
  if (std::min(shifts[0], shifts[1]) != 0)
    return std::nullopt;
  return shifts;
}

template <typename Op, typename Options>
static Value translateAddOrSub(Layer &layer) {
  Builder &b = layer.b;
  Value result;
  // The option is on by default, but off where there are no options at all.
  const Options *options = layer.op.options_as<Options>();
  if (auto shifts = options && options->shifts_shorts() ? findShortShifts(layer)
                                                        : std::nullopt) {
    // The finer input is rounded first. From a shift of 17 on, that gives 0.
    Value left = widen(b, layer.in(0)), right = widen(b, layer.in(1));
    Value &finer = (*shifts)[0] ? left : right;
    if (int shift = std::min((*shifts)[0] + (*shifts)[1], 17))
      finer = FixedPoint(b, 32).divideByPower(finer, shift);
    result = narrow(b, b.binary<Op>(left, right), Multiplier(1.0), layer.out());
  } else if (layer.in().isQuantized()) {
    auto [sum, step] =
        combineAtCommonScale<Op>(layer, layer.in().getBits() == 8 ? 20 : 15);
    result =
        narrow(b, sum, Multiplier(step / layer.out().getScale()), layer.out());
  } else {
    result = combineNumbers(
        layer, [&](Value x, Value y) { return b.binary<Op>(x, y); });
  }
  return activate(b, result, layer.out(),
                  layer.getOptions<Options>().activation());
}

static Value translateAddN(Layer &layer) {
  if (layer.in().isQuantized())
    layer.in().lackType();
  Value sum = toNumbers(layer.b, layer.in());
  for (size_t index = 1; index < layer.inputs.size(); ++index)
    sum = layer.b.add(sum, toNumbers(layer.b, layer.in(index)));
  return fromNumbers(layer.b, sum, layer.out());
}

static Value translateMul(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(0), &y = layer.in(1), &out = layer.out();
  Value result;
  if (x.isQuantized()) {
    Value left = widen(b, x), right = widen(b, y);
    result = narrow(
        b, b.mul(left, right),
        Multiplier(double{x.getScale()} * y.getScale() / out.getScale()), out);
  } else {
    result =
        combineNumbers(layer, [&](Value x, Value y) { return b.mul(x, y); });
  }
  return activate(b, result, out,
                  layer.getOptions<fb::MulOptions>().activation());
}

static Value translateDiv(Layer &layer) {
  Builder &b = layer.b;
  Value result;
  if (layer.in().isQuantized()) {
    Value x = dequantize(b, layer.in(0)), y = dequantize(b, layer.in(1));
    // LiteRT stops at a divisor of 0. This saturates, and gives 0 for 0 / 0.
    result =
        quantize(b, b.select(b.equal(x, 0), 0, b.divide(x, y)), layer.out());
  } else if (layer.needsLastBit()) {
    result = getExactQuotient(b, layer.in(0).value, layer.in(1).value);
  } else {
    result =
        combineNumbers(layer, [&](Value x, Value y) { return b.divide(x, y); });
  }
  return activate(b, result, layer.out(),
                  layer.getOptions<fb::DivOptions>().activation());
}

static Value translateSquaredDifference(Layer &layer) {
  Builder &b = layer.b;
  if (!layer.in().isQuantized())
    return combineNumbers(layer, [&](Value x, Value y) {
      Value difference = b.sub(x, y);
      return b.mul(difference, difference);
    });
  auto [difference, step] = combineAtCommonScale<tosa::SubOp>(
      layer, layer.in().getBits() == 8 ? 7 : 0);
  return narrow(b, b.mul(difference, difference),
                Multiplier(step * step / layer.out().getScale()), layer.out());
}

/// LiteRT compares and copies the stored numbers, whatever their scales.
template <typename Op>
static Value translateExtreme(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(0), &y = layer.in(1);
  if (!x.isQuantized())
    return combineNumbers(layer,
                          [&](Value x, Value y) { return b.binary<Op>(x, y); });
  Value left = widen(b, x);
  Value right =
      rescale(b, y.value, Multiplier(1.0), b.getI32Type(), x.getZeroPoint());
  return narrow(b, b.binary<Op>(left, right), Multiplier(1.0), x);
}

/// A whole quotient that is right or one too large, and what it leaves of `x`.
static std::pair<Value, Value> divideWhole(Builder &b, Value x, Value y) {
  if (isa<IntegerType>(getScalarType(x))) {
    Value quotient = b.divide(x, y);
    return {quotient, b.sub(x, b.mul(quotient, y))};
  }
  Value quotient = getExactQuotient(b, x, y);
  Value isWhole = b.atLeast(b.unary<tosa::AbsOp>(quotient), 0x1p23);
  Value nearest = b.unary<tosa::FloorOp>(b.add(quotient, 0.5));
  quotient = b.select(isWhole, quotient, nearest);
  // This also serves an infinite `y`.
  Value isZero = b.equal(quotient, 0);
  return {quotient, b.select(isZero, x, subtractProduct(b, x, quotient, y))};
}

static Value haveOppositeSigns(Builder &b, Value remainder, Value y) {
  Value isPositive = b.greater(y, 0), isOver = b.greater(remainder, 0);
  return b.select(isPositive, b.greater(0, remainder), isOver);
}

static Value translateFloorDiv(Layer &layer) {
  Builder &b = layer.b;
  return combineNumbers(layer, [&](Value x, Value y) {
    auto [quotient, remainder] = divideWhole(b, x, y);
    Value isTooLarge = haveOppositeSigns(b, remainder, y);
    if (layer.in().isFloat())
      isTooLarge = b.both(isTooLarge, isFiniteFloat(b, y));
    return b.select(isTooLarge, b.sub(quotient, 1), quotient);
  });
}

static Value translateFloorMod(Layer &layer) {
  Builder &b = layer.b;
  return combineNumbers(layer, [&](Value x, Value y) {
    Value remainder = divideWhole(b, x, y).second;
    // A float holds 24 bits of the quotient, and this takes off the next ones.
    if (layer.in().isFloat())
      remainder = divideWhole(b, remainder, y).second;
    Value isShort = haveOppositeSigns(b, remainder, y);
    return b.select(isShort, b.add(remainder, y), remainder);
  });
}

/// TOSA's power is only for a base that is not negative.
static Value raiseFloats(Builder &b, Value x, Value y) {
  std::optional<Constant> known = getConstant(y);
  if (known && known->size() == 1 && isa<FloatType>(known->getElementType())) {
    double exponent = known->getFloat(0);
    if (exponent == 2 || exponent == 3) {
      x = b.expandTo(x, std::max(getExtents(x).size(), getExtents(y).size()));
      return exponent == 2 ? b.mul(x, x) : b.mul(b.mul(x, x), x);
    }
  }
  Value power = b.binary<tosa::PowOp>(b.unary<tosa::AbsOp>(x), y);
  auto isWhole = [&](Value v) { return b.equal(b.unary<tosa::FloorOp>(v), v); };
  Value isEven = isWhole(b.mul(y, 0.5));
  Value ofNegative = b.select(isEven, power, b.negate(power));
  ofNegative = b.select(isWhole(y), ofNegative, NAN);
  power = b.select(b.greater(0, x), ofNegative, power);
  return b.select(b.equal(y, 0), 1, power);
}

static Value translatePow(Layer &layer) {
  Builder &b = layer.b;
  return combinePlainNumbers(layer, [&](Value x, Value y) {
    if (layer.in().isFloat())
      return raiseFloats(b, x, y);
    Value power = b.filled({}, getScalarType(x), 1);
    for (int bit = 0; bit < 31; ++bit) {
      Value isClear = b.equal(b.bitAnd(y, 1 << bit), 0);
      power = b.mul(power, b.select(isClear, 1, x));
      x = b.mul(x, x);
    }
    return power;
  });
}

static Value translateAtan2(Layer &layer) {
  using std::numbers::pi;
  Builder &b = layer.b;
  if (!layer.in().isFloat())
    layer.in().lackType();
  Value y = layer.in(0).value, x = layer.in(1).value;
  Value height = b.unary<tosa::AbsOp>(y), width = b.unary<tosa::AbsOp>(x);
  Value small = b.min(height, width), large = b.max(height, width);
  Value slope = b.select(b.equal(small, 0), 0, b.divide(small, large));
  // Turned by an eighth, the slope is below 0.42, where nine terms are enough.
  Value isSteep = b.greater(slope, std::numbers::sqrt2 - 1);
  Value below = b.sub(slope, 1);
  slope = b.select(isSteep, b.divide(below, b.add(slope, 1)), slope);
  Value square = b.mul(slope, slope);
  Term series = 1.0 / 17;
  for (int power = 15; power > 0; power -= 2)
    series = b.sub(1.0 / power, b.mul(series, square));
  Value angle = b.mul(series, slope);
  angle = b.select(isSteep, b.add(angle, pi / 4), angle);
  Value isTall = b.greater(height, width);
  angle = b.select(isTall, b.sub(pi / 2, angle), angle);
  // The reciprocal shows the sign of a zero.
  auto isNegative = [&](Value v) {
    return b.greater(0, b.add(v, b.unary<tosa::ReciprocalOp>(v)));
  };
  Value isLeft = isNegative(x);
  angle = b.select(isLeft, b.sub(pi, angle), angle);
  Value isBelow = isNegative(y);
  return b.select(isBelow, b.negate(angle), angle);
}

static Value getComparable(Builder &b, const Tensor &x, double largestScale) {
  if (!x.isQuantized())
    return toNumbers(b, x);
  // LiteRT compares in steps of 1/256, and refuses a scale of 1 or more.
  double factor = x.getScale() / (largestScale < 1 ? 1 : 2 * largestScale);
  return rescale(b, widenAndShift(b, x, 8), Multiplier(factor), b.getI32Type());
}

template <typename Op, bool swaps = false, bool inverts = false>
static Value translateComparison(Layer &layer) {
  Tensor x = layer.in(swaps), y = layer.in(!swaps);
  // LiteRT orders 16-bit tensors by their stored numbers.
  if (x.getBits() == 16 && !std::is_same_v<Op, tosa::EqualOp>) {
    x.scales.clear();
    y.scales.clear();
  }
  double largest = x.isQuantized() || y.isQuantized()
                       ? std::max(x.getScale(), y.getScale())
                       : 0;
  Value left = getComparable(layer.b, x, largest);
  Value result = layer.b.compare<Op>(left, getComparable(layer.b, y, largest));
  return inverts ? layer.b.invert(result) : result;
}

template <typename Op>
static Value translateLogical(Layer &layer) {
  return layer.b.binary<Op>(layer.in(0).value, layer.in(1).value);
}

static Value translateBitwiseXor(Layer &layer) {
  Value result = translateLogical<tosa::BitwiseXorOp>(layer);
  if (!layer.in().is(fb::TensorType::UINT8))
    return result;
  return layer.b.binary<tosa::BitwiseXorOp>(result, -128);
}

static Value translateRightShift(Layer &layer) {
  Builder &b = layer.b;
  return combineNumbers(layer, [&](Value x, Value y) {
    return b.binary<tosa::ArithmeticRightShiftOp>(
        x, b.clamp(y, 0, layer.in().getBits() - 1), /*round=*/false);
  });
}

static Value translateSelect(Layer &layer) {
  Value condition = layer.in(0).value;
  // The first version lets a vector choose among whole rows.
  if (layer.file.getCode(layer.op) == Code::SELECT &&
      layer.in(0).getRank() == 1 && layer.in(1).getRank() > 1)
    condition = layer.b.reshape(
        condition, joinShapes(getExtents(condition),
                              Extents(layer.in(1).getRank() - 1, 1)));
  return layer.b.select(condition, layer.in(1).value, layer.in(2).value);
}

static Value translatePrelu(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &input = layer.in(0), &alpha = layer.in(1), &out = layer.out();
  if (input.isFloat()) {
    Value isPositive = b.atLeast(input.value, 0);
    return b.select(isPositive, input.value, b.mul(input.value, alpha.value));
  }
  Value x = widen(b, input);
  Value scaled = narrow(
      b, b.mul(x, widen(b, alpha)),
      Multiplier(double{input.getScale()} * alpha.getScale() / out.getScale()),
      out);
  Value kept = requantize(b, input, out);
  return b.select(b.atLeast(x, 0), kept, scaled);
}

ArrayRef<Operator> getArithmeticOperators() {
  using namespace tosa;
  static const Operator table[] = {
      {Code::ADD, translateAddOrSub<AddOp, fb::AddOptions>, Open},
      {Code::ADD_N, translateAddN, Open},
      {Code::ATAN2, translateAtan2, Open},
      {Code::BITWISE_XOR, translateBitwiseXor, Open},
      {Code::DIV, translateDiv, Open},
      {Code::EQUAL, translateComparison<EqualOp>, Open},
      {Code::FLOOR_DIV, translateFloorDiv, Open},
      {Code::FLOOR_MOD, translateFloorMod, Open},
      {Code::GREATER, translateComparison<GreaterOp>, Open},
      {Code::GREATER_EQUAL, translateComparison<GreaterEqualOp>, Open},
      {Code::LESS, translateComparison<GreaterOp, true>, Open},
      {Code::LESS_EQUAL, translateComparison<GreaterEqualOp, true>, Open},
      {Code::LOGICAL_AND, translateLogical<LogicalAndOp>, Open},
      {Code::LOGICAL_OR, translateLogical<LogicalOrOp>, Open},
      {Code::MAXIMUM, translateExtreme<MaximumOp>, Open},
      {Code::MINIMUM, translateExtreme<MinimumOp>, Open},
      {Code::MUL, translateMul, Open},
      {Code::NOT_EQUAL, translateComparison<EqualOp, false, true>, Open},
      {Code::POW, translatePow, Open},
      {Code::PRELU, translatePrelu, Open},
      {Code::RIGHT_SHIFT, translateRightShift, Open},
      {Code::SELECT, translateSelect, Open},
      {Code::SELECT_V2, translateSelect, Open},
      {Code::SQUARED_DIFFERENCE, translateSquaredDifference, Open},
      {Code::SUB, translateAddOrSub<SubOp, fb::SubOptions>, Open},
  };
  return table;
}

} // namespace tosac::tflite
