#include "lib/Formats/Tflite/Quantization.h"

#include "lib/Support/Scale.h"

#include <cfloat>
#include <cmath>

using namespace mlir;

namespace tosac::tflite {

Multiplier::Multiplier(double factor) {
  require(factor >= 0, "has a negative scale");
  factor = std::min(factor, 0x1p28);
  int exponent = 0;
  mantissa = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
  if (mantissa == int64_t{1} << 31) {
    mantissa /= 2;
    ++exponent;
  }
  shift = 31 - exponent;
  if (shift > 62) {
    mantissa = 0;
    shift = 31;
  }
}

int64_t Multiplier::apply(int64_t value) const {
  return applyScale(value, mantissa, shift, /*doubleRound=*/true);
}

Value rescale(Builder &b, Value x, ArrayRef<Multiplier> factors, Type type,
              int64_t inputZero, int64_t outputZero, Rounding rounding) {
  // TOSA has zero points only for 8 bits.
  if (inputZero != 0 && !getScalarType(x).isInteger(8))
    return rescale(b, b.sub(b.cast(x, b.getI32Type()), inputZero), factors,
                   type, 0, outputZero, rounding);
  if (outputZero != 0 && !type.isInteger(8)) {
    Value wide = rescale(b, x, factors, b.getI32Type(), inputZero, 0, rounding);
    return saturateTo(b, b.add(wide, outputZero), type);
  }

  int64_t count = factors.size();
  require(count == 1 ||
              (!getExtents(x).empty() && count == getExtents(x).back()),
          "needs a scale for each channel");
  // Both TOSA and LiteRT scale a 48-bit sum by 16 bits, and round once.
  bool isWide = getScalarType(x).isInteger(48);
  Extents mantissas, shifts;
  int bits = type.getIntOrFloatBitWidth();
  for (Multiplier factor : factors) {
    // A dead layer can have a scale of 1e-35. Any factor that turns 1 into the
    // whole range gives the same results, and a larger one could overflow.
    if (factor.shift < 30 - bits)
      factor = {1 << 30, 30 - bits};
    mantissas.push_back(
        isWide ? std::min<int64_t>((factor.mantissa + 0x8000) >> 16, 0x7fff)
               : factor.mantissa);
    shifts.push_back(factor.shift - (isWide ? 16 : 0));
    require(shifts.back() >= 2, "has scales too far apart");
  }
  Values operands{b.ints(count, b.getIntegerType(isWide ? 16 : 32), mantissas),
                  b.ints(count, b.getI8Type(), shifts),
                  b.scalar(getScalarType(x), inputZero),
                  b.scalar(type, outputZero)};
  auto mode = isWide || rounding == Rounding::Single
                  ? tosa::RoundingMode::SINGLE_ROUND
                  : tosa::RoundingMode::DOUBLE_ROUND;
  // Up to a shift of 31 the two are the same, and not every unit has both.
  if (*llvm::max_element(shifts) <= 31)
    mode = tosa::RoundingMode::SINGLE_ROUND;
  return b.emit<tosa::RescaleOp>(getExtents(x), type, x, operands[0],
                                 operands[1], operands[2], operands[3], !isWide,
                                 mode, count > 1, false, false);
}

Value widen(Builder &b, const Tensor &x, Multiplier factor) {
  return rescale(b, x.value, factor, b.getI32Type(), x.getZeroPoint());
}

Value narrow(Builder &b, Value sum, ArrayRef<Multiplier> factors,
             const Tensor &result) {
  return rescale(b, sum, factors, result.storage, 0, result.getZeroPoint());
}

Value saturateTo(Builder &b, Value x, Type type) {
  return rescale(b, x, Multiplier(1.0), type);
}

Value requantize(Builder &b, const Tensor &x, const Tensor &result) {
  double factor = double{x.getScale()} / result.getScale();
  if (factor == 1 && x.storage == result.storage &&
      x.getZeroPoint() == result.getZeroPoint())
    return x.value;
  return rescale(b, x.value, Multiplier(factor), result.storage,
                 x.getZeroPoint(), result.getZeroPoint());
}

/// One number, or one for each position along the quantised axis of `x`.
template <typename Number>
static Value spreadAlongAxis(Builder &b, const Tensor &x,
                             ArrayRef<Number> numbers) {
  Extents shape(x.getRank(), 1);
  if (numbers.size() > 1) {
    int64_t axis = resolveAxis(x.axis, x.getRank());
    require(std::ssize(numbers) == x.getShape()[axis],
            "needs a scale for each channel");
    shape[axis] = numbers.size();
  }
  return b.floats(shape, SmallVector<double>(numbers.begin(), numbers.end()));
}

Value dequantize(Builder &b, const Tensor &x) {
  if (x.scales.empty() || x.isWideUnsigned())
    x.lackType();
  if (x.block != 0) {
    int64_t count = x.scales.size();
    Value blocks = b.cast(b.reshape(x.value, {count, x.block}), b.getF32Type());
    SmallVector<double> scales(x.scales.begin(), x.scales.end());
    return b.reshape(b.mul(blocks, b.floats({count, 1}, scales)), x.getShape());
  }
  Value numbers = b.cast(x.value, b.getF32Type());
  if (!llvm::all_equal(x.zeroPoints))
    numbers = b.sub(numbers, spreadAlongAxis<int64_t>(b, x, x.zeroPoints));
  else if (x.getZeroPoint() != 0)
    numbers = b.sub(numbers, x.getZeroPoint());
  return b.mul(numbers, spreadAlongAxis<float>(b, x, x.scales));
}

Value quantize(Builder &b, Value x, const Tensor &result) {
  if (result.scales.empty() || result.isWideUnsigned() || result.block != 0 ||
      llvm::is_contained(
          {fb::TensorType::INT2, fb::TensorType::INT4, fb::TensorType::UINT4},
          result.type))
    result.lackType();
  // LiteRT divides, and rounds halves away from zero. TOSA multiplies, and
  // rounds them to even. Halves are common only if the factor is a round
  // number, and then one more bit in it carries them outward.
  SmallVector<float> factors;
  for (float scale : result.scales) {
    float factor = 1 / scale;
    bool isRound = (llvm::bit_cast<uint32_t>(factor) & 0xfff) == 0;
    factors.push_back(isRound ? std::nextafter(factor, INFINITY) : factor);
  }
  x = b.cast(x, b.getF32Type());
  x = b.mul(x, spreadAlongAxis<float>(b, result.with(x), factors));
  if (!llvm::all_equal(result.zeroPoints)) {
    Value zeros =
        spreadAlongAxis<int64_t>(b, result.with(x), result.zeroPoints);
    Value rounded = b.cast(b.cast(x, b.getI32Type()), b.getF32Type());
    return b.cast(b.add(rounded, zeros), result.storage);
  }
  int64_t zero = result.getZeroPoint();
  if (zero == 0)
    return b.cast(x, result.storage);
  x = b.clamp(x, static_cast<double>(result.getLowest()) - zero,
              static_cast<double>(result.getHighest()) - zero);
  return b.cast(b.add(b.cast(x, b.getI32Type()), zero), result.storage);
}

int64_t quantizeNumber(float number, const Tensor &result) {
  double steps = double{std::round(number / result.getScale())};
  return static_cast<int64_t>(
      std::fmin(std::fmax(steps + result.getZeroPoint(), result.getLowest()),
                std::min<int64_t>(result.getHighest(), INT32_MAX)));
}

Value toFloats(Builder &b, const Tensor &x) {
  return x.isFloat() ? x.value : dequantize(b, x);
}

Value fromFloats(Builder &b, Value x, const Tensor &result) {
  return result.isFloat() ? x : quantize(b, x, result);
}

Value getFloatWeights(Builder &b, Tensor weights) {
  if (weights.isFloat())
    return weights.value;
  // The first hybrid models declared their signed weights as uint8.
  if (weights.is(fb::TensorType::UINT8)) {
    weights.value = b.binary<tosa::BitwiseXorOp>(weights.value, -128);
    weights.type = fb::TensorType::INT8;
    weights.zeroPoints.clear();
  }
  return dequantize(b, weights);
}

Value toNumbers(Builder &b, const Tensor &x) {
  if (x.is(fb::TensorType::UINT64))
    x.lackType();
  if (x.getBits() == 1)
    return b.cast(x.value, b.getI32Type());
  if (x.isWideUnsigned())
    return b.bitAnd(b.cast(x.value, b.getIntegerType(2 * x.getBits())),
                    llvm::maxUIntN(x.getBits()));
  if (x.isFloat() || x.getBits() >= 32)
    return x.value;
  return rescale(b, x.value, Multiplier(1.0), b.getI32Type(),
                 x.is(fb::TensorType::UINT8) ? -128 : 0);
}

Value fromNumbers(Builder &b, Value x, const Tensor &result) {
  if (result.is(fb::TensorType::UINT8))
    x = b.sub(x, 128);
  return b.cast(x, result.storage);
}

Value clampReal(Builder &b, Value x, const Tensor &result, float low,
                float high) {
  if (result.isQuantized())
    return b.clamp(x, quantizeNumber(low, result),
                   quantizeNumber(high, result));
  if (result.is(fb::TensorType::UINT8) || result.isWideUnsigned())
    return fromNumbers(b, b.clamp(toNumbers(b, result.with(x)), low, high),
                       result);
  return b.clamp(x, low, high);
}

Value activate(Builder &b, Value x, const Tensor &result,
               fb::Activation activation) {
  switch (activation) {
  case fb::Activation::NONE:
    return x;
  case fb::Activation::RELU:
    return clampReal(b, x, result, 0, FLT_MAX);
  case fb::Activation::RELU_N1_TO_1:
    return clampReal(b, x, result, -1, 1);
  case fb::Activation::RELU6:
    return clampReal(b, x, result, 0, 6);
  default:
    lack(Twine("with the fused activation ") +
         fb::EnumNameActivation(activation));
  }
}

Value lookUpBytes(Builder &b, Value x,
                  function_ref<int64_t(int64_t)> function) {
  Extents entries;
  for (int64_t byte = -128; byte < 128; ++byte)
    entries.push_back(std::clamp<int64_t>(function(byte), -128, 127));
  return b.unary<tosa::TableOp>(x, b.ints(256, b.getI8Type(), entries));
}

Value lookUpShorts(Builder &b, Value x, ArrayRef<int64_t> entries, Type type) {
  Value table = b.ints(513, b.getI16Type(), entries);
  // TOSA's table gives 7 more bits than its entries have.
  Value fine = b.emit<tosa::TableOp>(getExtents(x), b.getI32Type(), x, table);
  if (type.isInteger(32))
    return b.shiftRight(fine, 7);
  return rescale(b, fine, Multiplier(0x1p-7), type, 0, 0, Rounding::Single);
}

Value interpolate(Builder &b, Value x, Scaling input, Scaling output, Type type,
                  function_ref<float(float)> function) {
  auto getEnd = [](Scaling scaling, int64_t end) {
    return scaling.scale * (end - scaling.zeroPoint);
  };
  float first = getEnd(input, INT16_MIN), last = getEnd(input, INT16_MAX);
  float step = (last - first) / 512;
  float factor =
      65536 / (getEnd(output, INT16_MAX) - getEnd(output, INT16_MIN));
  Extents entries;
  for (int i = 0; i <= 512; ++i) {
    float entry =
        std::round(function(i < 512 ? first + i * step : last) * factor);
    // An entry takes half of the error at the middle of its interval.
    if (i < 512) {
      float next = function(first + (i + 1) * step) * factor;
      float middle = function(first + i * step + step / 2) * factor;
      entry -=
          std::round((std::round((next + entry) / 2) - std::round(middle)) / 2);
    }
    // TOSA also wants the difference of two neighbours to fit 16 bits.
    float previous = entries.empty() ? 0 : entries.back();
    entries.push_back(static_cast<int64_t>(
        std::fmin(std::fmax(entry, std::max<float>(previous, 0) + INT16_MIN),
                  std::min<float>(previous, 0) + INT16_MAX)));
  }
  return lookUpShorts(b, x, entries, type);
}

} // namespace tosac::tflite
