#include "lib/Formats/Tflite/FixedPoint.h"

#include "lib/Formats/Tflite/Quantization.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

int64_t FixedPoint::encode(double number, int integerBits) const {
  return std::min<int64_t>(
      std::llround(std::ldexp(number, bits - 1 - integerBits)),
      llvm::maxIntN(bits));
}

Value FixedPoint::saturate(Value x) {
  return b.clamp(x, llvm::minIntN(bits), llvm::maxIntN(bits));
}

Value FixedPoint::divideByPower(Value x, int shift) {
  if (shift == 0)
    return x;
  // The first of the two roundings restores `x`, and the second is this one.
  return rescale(b, x, Multiplier(INT32_MAX, 31 + shift), b.getI32Type());
}

/// On [-1/4, 0), by four terms of the series around -1/8.
Value FixedPoint::expNearZero(Value x) {
  int64_t centre = encode(std::exp(-0.125));
  x = b.add(x, encode(0.125));
  Value square = multiply(x, x);
  Value high = divideByPower(multiply(square, square), 2);
  high = multiply(b.add(high, multiply(square, x)), encode(1.0 / 3));
  high = divideByPower(b.add(high, square), 1);
  return saturate(b.add(multiply(b.add(x, high), centre), centre));
}

/// Each set bit of the whole quarters in `-x` contributes a constant factor.
Value FixedPoint::exp(Value x, int integerBits) {
  int64_t quarter = encode(0.25, integerBits);
  Value fraction = b.sub(b.bitAnd(x, quarter - 1), quarter);
  Value quarters = b.sub(fraction, x);
  Value result = expNearZero(b.shiftLeft(fraction, integerBits));
  for (int power = -2; power < std::min(integerBits, 5); ++power) {
    Value isClear = b.equal(b.bitAnd(quarters, quarter << (power + 2)), 0);
    int64_t factor = encode(std::exp(-std::ldexp(1.0, power)));
    result = b.select(isClear, result, multiply(result, factor));
  }
  if (integerBits > 5)
    result = b.select(b.atLeast(x, encode(-32, integerBits)), result, 0);
  return b.select(b.equal(x, 0), encode(1), result);
}

/// Three rounds of Newton's method, from the best linear guess.
Value FixedPoint::reciprocal(Value x) {
  Value guess = b.add(multiply(x, encode(-32.0 / 17, 2)), encode(48.0 / 17, 2));
  for (int round = 0; round < 3; ++round) {
    Value error = b.sub(encode(1, 2), multiply(guess, x));
    guess = b.add(guess, b.shiftLeft(multiply(guess, error), 2));
  }
  return guess;
}

/// From Q0 to Q2.
Value FixedPoint::twoOverOnePlus(Value x) {
  return reciprocal(b.shiftRight(b.add(x, encode(1)), 1));
}

Value FixedPoint::logistic(Value x, int integerBits) {
  Value decay = exp(b.min(x, b.sub(0, x)), integerBits);
  Value upper = b.min(b.shiftLeft(twoOverOnePlus(decay), 1), encode(1));
  Value result = b.select(b.greater(x, 0), upper, b.sub(encode(1), upper));
  return b.select(b.equal(x, 0), encode(0.5), result);
}

Value FixedPoint::tanh(Value x, int integerBits) {
  // With one more integer bit, the same bits are twice the number.
  Value decay = exp(b.min(x, b.sub(0, x)), integerBits + 1);
  Value upper =
      saturate(b.shiftLeft(b.sub(twoOverOnePlus(decay), encode(1, 2)), 2));
  Value result = b.select(b.greater(x, 0), upper, b.sub(0, upper));
  return b.select(b.equal(x, 0), 0, result);
}

} // namespace tosac::tflite
