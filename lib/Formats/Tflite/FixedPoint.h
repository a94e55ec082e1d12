// The fixed-point functions of LiteRT's integer softmax and LSTM, bit for bit.
// A Qn number has n integer bits and a sign, and its other bits are fractional.

#ifndef TOSAC_LIB_FORMATS_TFLITE_FIXEDPOINT_H
#define TOSAC_LIB_FORMATS_TFLITE_FIXEDPOINT_H

#include "lib/Formats/Tflite/Builder.h"

namespace tosac::tflite {

/// Numbers of 16 or 32 bits, which are all held as i32.
class FixedPoint {
public:
  using Value = mlir::Value;

  FixedPoint(Builder &b, int bits) : b(b), bits(bits) {}

  /// `x / 2^shift` for an `x` of up to 31 bits, with halves rounded away from
  /// zero.
  Value divideByPower(Value x, int shift);
  /// From Q`integerBits`, which is not positive, to Q0.
  Value exp(Value x, int integerBits);
  /// From a Q0 number between 1/2 and 1 to Q2.
  Value reciprocal(Value x);
  /// For 16 bits only, from Q`integerBits` to Q0.
  Value logistic(Value x, int integerBits);
  Value tanh(Value x, int integerBits);

private:
  int64_t encode(double number, int integerBits = 0) const;
  Value multiply(Term a, Term c) { return b.mul(a, c, bits - 1); }
  Value saturate(Value x);
  Value expNearZero(Value x);
  Value twoOverOnePlus(Value x);

  Builder &b;
  int bits;
};

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_FIXEDPOINT_H
