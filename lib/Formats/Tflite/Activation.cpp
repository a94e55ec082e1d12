// Elementwise operators of one operand. On 8 bits, most are a table.

#include "lib/Formats/Tflite/ExactFloats.h"
#include "lib/Formats/Tflite/Layer.h"
#include "lib/Formats/Tflite/ShortSigmoid.h"

#include "lib/Support/Scale.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace tosac::tflite {

static Value getFloatInput(const Layer &layer) {
  if (!layer.in().isFloat())
    layer.in().lackType();
  return layer.in().value;
}

/// `function` of a quantised input.
static Value tabulate(Layer &layer, function_ref<float(float)> function) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(), &out = layer.out();
  Scaling from{x.getScale(), x.getZeroPoint()};
  Scaling to{out.getScale(), out.getZeroPoint()};
  if (x.getBits() == 8)
    return lookUpBytes(b, x.value, [&](int64_t byte) {
      return quantizeNumber(function(from.scale * (byte - from.zeroPoint)),
                            out);
    });
  if (x.getBits() != 16 || to.zeroPoint != 0)
    x.lackType();
  return interpolate(b, x.value, from, to, out.storage, function);
}

template <typename Op>
static Value applyOrTabulate(Layer &layer, float (*function)(float)) {
  return layer.in().isFloat() ? layer.b.unary<Op>(layer.in().value)
                              : tabulate(layer, function);
}

static float getLogistic(float x) { return 1 / (1 + std::exp(-x)); }

static Value translateLogistic(Layer &layer) {
  if (layer.in().is(fb::TensorType::INT16))
    return ShortSigmoid::logistic(layer.in().getScale())
        .build(layer.b, layer.in());
  return applyOrTabulate<tosa::SigmoidOp>(layer, getLogistic);
}

static Value translateTanh(Layer &layer) {
  if (layer.in().is(fb::TensorType::INT16))
    return ShortSigmoid::tanh(layer.in().getScale()).build(layer.b, layer.in());
  return applyOrTabulate<tosa::TanhOp>(layer, std::tanh);
}

static Value clampInput(Layer &layer, float low, float high) {
  const Tensor &x = layer.in(), &out = layer.out();
  Value scaled = x.isQuantized() ? requantize(layer.b, x, out) : x.value;
  return clampReal(layer.b, scaled, out, low, high);
}

static Value translateLeakyRelu(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(), &out = layer.out();
  float alpha = layer.getOptions<fb::LeakyReluOptions>().alpha();
  if (x.isFloat()) {
    Value leaked = b.mul(x.value, alpha);
    return alpha > 0 && alpha <= 1
               ? b.max(x.value, leaked)
               : b.select(b.greater(x.value, 0), x.value, leaked);
  }
  double scale = x.getScale();
  Multiplier above(scale / out.getScale());
  Multiplier below(scale * std::abs(alpha) / out.getScale());
  if (x.getBits() == 8)
    return lookUpBytes(b, x.value, [&](int64_t byte) {
      int64_t number = byte - x.getZeroPoint();
      return out.getZeroPoint() +
             (number >= 0 ? above.apply(number)
                          : below.apply(alpha < 0 ? -number : number));
    });
  Value kept = widen(b, x, above), leaked = widen(b, x, below);
  if (alpha < 0)
    leaked = b.sub(0, leaked);
  return narrow(b, alpha <= 1 ? b.max(kept, leaked) : b.min(kept, leaked),
                Multiplier(1.0), out);
}

/// LiteRT's 16-bit arithmetic, whose roundings are chosen to cancel.
static Value tabulateHardSwish(Layer &layer) {
  const Tensor &x = layer.in(), &out = layer.out();
  float fineScale = x.getScale() / 128;
  Multiplier toOutput(fineScale / out.getScale());
  Multiplier toRamp(fineScale / (3.0f / 32768));
  require(toOutput.shift >= 31, "has scales too far apart");
  auto multiply = [](int64_t value, Multiplier factor) -> int64_t {
    return applyScale(
        value, std::min<int64_t>((factor.mantissa + 0x8000) >> 16, INT16_MAX),
        15);
  };
  auto shiftLeft = [](int64_t value, int amount) -> int64_t {
    return std::clamp<int64_t>(std::llround(std::ldexp(value, amount)),
                               INT16_MIN, INT16_MAX);
  };
  return lookUpBytes(layer.b, x.value, [&](int64_t byte) {
    int64_t fine = (byte - x.getZeroPoint()) * 128;
    int exponent = 31 - toRamp.shift;
    int64_t ramp = multiply(shiftLeft(fine, std::max(exponent - 1, 0)), toRamp);
    ramp = (shiftLeft(ramp, std::min(exponent, 1)) + 32768) >> 1;
    return out.getZeroPoint() +
           shiftLeft(ramp * multiply(fine, toOutput) / 32768,
                     31 - toOutput.shift);
  });
}

static Value translateHardSwish(Layer &layer) {
  Builder &b = layer.b;
  if (layer.in().getBits() == 8)
    return tabulateHardSwish(layer);
  Value x = toFloats(b, layer.in());
  return fromFloats(b, b.mul(b.mul(x, b.clamp(b.add(x, 3), 0, 6)), 1.0 / 6),
                    layer.out());
}

static Value translateElu(Layer &layer) {
  Builder &b = layer.b;
  if (!layer.in().isFloat())
    return tabulate(layer, [](float x) { return x < 0 ? std::expm1(x) : x; });
  Value x = layer.in().value, below = b.sub(b.unary<tosa::ExpOp>(x), 1);
  return b.select(b.greater(0, x), below, x);
}

static Value translateGelu(Layer &layer) {
  Builder &b = layer.b;
  constexpr float overRootTwo = std::numbers::sqrt2 / 2, cubic = 0.044715f;
  constexpr float slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  bool isApproximate = layer.getOptions<fb::GeluOptions>().approximate();
  if (!layer.in().isFloat())
    return tabulate(layer, [&](float x) {
      return 0.5f * x *
             (isApproximate ? 1 + std::tanh(slope * (x + cubic * x * x * x))
                            : std::erfc(-x * overRootTwo));
    });
  Value x = layer.in().value;
  Value curve = isApproximate
                    ? b.unary<tosa::TanhOp>(b.mul(
                          b.add(x, b.mul(b.mul(b.mul(x, x), x), cubic)), slope))
                    : b.unary<tosa::ErfOp>(b.mul(x, overRootTwo));
  curve = b.add(curve, 1);
  return b.mul(b.mul(x, 0.5), curve);
}

static Value translateAbs(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(), &out = layer.out();
  if (!x.isQuantized())
    return fromNumbers(b, b.unary<tosa::AbsOp>(toNumbers(b, x)), out);
  return narrow(b, b.unary<tosa::AbsOp>(widen(b, x)),
                Multiplier(double{x.getScale()} / out.getScale()), out);
}

/// LiteRT negates the stored numbers, whatever their zero point.
static Value translateNeg(Layer &layer) {
  Builder &b = layer.b;
  return fromNumbers(b, b.negate(toNumbers(b, layer.in())), layer.out());
}

static Value translateSquare(Layer &layer) {
  Builder &b = layer.b;
  bool isQuantized = layer.in().isQuantized();
  Value x = isQuantized ? dequantize(b, layer.in()) : toNumbers(b, layer.in());
  return (isQuantized ? quantize : fromNumbers)(b, b.mul(x, x), layer.out());
}

static Value translateSqrt(Layer &layer) {
  Builder &b = layer.b;
  if (layer.needsLastBit())
    return getExactRoot(b, layer.in().value);
  // LiteRT rounds this one down.
  if (layer.in().getBits() == 8)
    return tabulate(layer, [step = layer.out().getScale()](float x) {
      return std::floor(std::sqrt(x) / step) * step;
    });
  return fromFloats(b, b.sqrt(toFloats(b, layer.in())), layer.out());
}

static Value translateRsqrt(Layer &layer) {
  if (layer.in().isFloat())
    return layer.b.unary<tosa::RsqrtOp>(layer.in().value);
  if (const Tensor &x = layer.in(), &out = layer.out(); x.getBits() == 8) {
    // LiteRT finds the stored number's with 20 fractional bits, and rescales
    // it.
    Multiplier factor(0x1p-20 / (std::sqrt(x.getScale()) * out.getScale()));
    return lookUpBytes(layer.b, x.value, [&](int64_t byte) {
      int64_t number = byte - x.getZeroPoint();
      return number <= 0
                 ? INT8_MAX
                 : out.getZeroPoint() +
                       factor.apply(std::llround(0x1p20 / std::sqrt(number)));
    });
  }
  float highest = layer.out().getScale() *
                  (layer.out().getHighest() - layer.out().getZeroPoint());
  return tabulate(layer,
                  [&](float x) { return x <= 0 ? highest : 1 / std::sqrt(x); });
}

static Value translateLog(Layer &layer) {
  if (layer.in().isFloat())
    return layer.b.unary<tosa::LogOp>(layer.in().value);
  float lowest = layer.out().getScale() *
                 (layer.out().getLowest() - layer.out().getZeroPoint());
  return tabulate(layer,
                  [&](float x) { return x <= 0 ? lowest : std::log(x); });
}

/// For an operator that LiteRT computes in floats, whatever the type.
template <typename Op>
static Value applyToFloats(Layer &layer) {
  return fromFloats(layer.b, layer.b.unary<Op>(toFloats(layer.b, layer.in())),
                    layer.out());
}

/// Halves go to the even neighbour.
static Value translateRound(Layer &layer) {
  Builder &b = layer.b;
  Value x = getFloatInput(layer), down = b.unary<tosa::FloorOp>(x);
  Value excess = b.sub(x, down), half = b.mul(down, 0.5);
  Value isOdd = b.greater(half, b.unary<tosa::FloorOp>(half));
  Value goesUp = b.both(isOdd, b.equal(excess, 0.5));
  goesUp = b.either(goesUp, b.greater(excess, 0.5));
  return b.select(goesUp, b.add(down, 1), down);
}

static Value translateSign(Layer &layer) {
  Builder &b = layer.b;
  if (layer.in().isQuantized())
    layer.in().lackType();
  Value x = toNumbers(b, layer.in());
  Value sign = b.select(b.greater(0, x), b.filled({}, getScalarType(x), -1), 0);
  return fromNumbers(b, b.select(b.greater(x, 0), 1, sign), layer.out());
}

ArrayRef<Operator> getActivationOperators() {
  using namespace tosa;
  static const Operator table[] = {
      {Code::ABS, translateAbs, Open},
      {Code::CEIL, applyToFloats<CeilOp>, Open},
      {Code::COS, applyToFloats<CosOp>, Open},
      {Code::ELU, translateElu, Open},
      {Code::EXP, [](Layer &l) { return applyOrTabulate<ExpOp>(l, std::exp); },
       Open},
      {Code::FLOOR, applyToFloats<FloorOp>, Open},
      {Code::GELU, translateGelu, Open},
      {Code::HARD_SWISH, translateHardSwish, Open},
      {Code::LEAKY_RELU, translateLeakyRelu, Open},
      {Code::LOG, translateLog, Open},
      {Code::LOGICAL_NOT, [](Layer &l) { return l.b.invert(l.in().value); },
       Open},
      {Code::LOGISTIC, translateLogistic, Open},
      {Code::NEG, translateNeg, Open},
      {Code::RELU, [](Layer &l) { return clampInput(l, 0, INFINITY); }, Open},
      {Code::RELU6, [](Layer &l) { return clampInput(l, 0, 6); }, Open},
      {Code::RELU_0_TO_1, [](Layer &l) { return clampInput(l, 0, 1); }, Open},
      {Code::RELU_N1_TO_1, [](Layer &l) { return clampInput(l, -1, 1); }, Open},
      {Code::ROUND, translateRound, Open},
      {Code::RSQRT, translateRsqrt, Open},
      {Code::SIGN, translateSign, Open},
      {Code::SIN, applyToFloats<SinOp>, Open},
      {Code::SQRT, translateSqrt, Open},
      {Code::SQUARE, translateSquare, Open},
      {Code::TANH, translateTanh, Open},
  };
  return table;
}

} // namespace tosac::tflite
