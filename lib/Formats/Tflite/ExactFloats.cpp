#include "lib/Formats/Tflite/ExactFloats.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

Value isFiniteFloat(Builder &b, Value x) {
  return b.greater(INFINITY, b.unary<tosa::AbsOp>(x));
}

/// Two floats of 12 bits that sum to `x`, so that their products are exact.
static std::pair<Value, Value> splitMantissa(Builder &b, Value x) {
  Value spread = b.mul(x, 4097);
  Value high = b.sub(spread, b.sub(spread, x));
  return {high, b.sub(x, high)};
}

Value subtractProduct(Builder &b, Value x, Value left, Value right) {
  auto [leftHigh, leftLow] = splitMantissa(b, left);
  auto [rightHigh, rightLow] = splitMantissa(b, right);
  // Dekker's product: `lost` is exactly what rounding took from it.
  Value product = b.mul(left, right);
  Value lost = b.sub(b.mul(leftHigh, rightHigh), product);
  lost = b.add(lost, b.mul(leftHigh, rightLow));
  lost = b.add(lost, b.mul(leftLow, rightHigh));
  lost = b.add(lost, b.mul(leftLow, rightLow));
  return b.sub(b.sub(x, product), lost);
}

/// Zeros, infinities and overflows give no usable `step`.
static Value correctBy(Builder &b, Value estimate, Value step) {
  Value isUsable = isFiniteFloat(b, step);
  return b.select(isUsable, b.add(estimate, step), estimate);
}

Value getExactQuotient(Builder &b, Value x, Value y) {
  Value inverse = b.unary<tosa::ReciprocalOp>(y);
  Value estimate = b.mul(x, inverse);
  Value residual = subtractProduct(b, x, estimate, y);
  return correctBy(b, estimate, b.mul(residual, inverse));
}

Value getExactRoot(Builder &b, Value x) {
  Value inverse = b.unary<tosa::RsqrtOp>(x);
  Value estimate = b.unary<tosa::ReciprocalOp>(inverse);
  Value residual = subtractProduct(b, x, estimate, estimate);
  return correctBy(b, estimate, b.mul(residual, b.mul(inverse, 0.5)));
}

} // namespace tosac::tflite
