// TOSA has only the reciprocal of a float and of its root, so 41 / 41 can fall
// short of 1. These correct such f32 results by their exact residual.

#ifndef TOSAC_LIB_FORMATS_TFLITE_EXACTFLOATS_H
#define TOSAC_LIB_FORMATS_TFLITE_EXACTFLOATS_H

#include "lib/Formats/Tflite/Builder.h"

namespace tosac::tflite {

mlir::Value isFiniteFloat(Builder &b, mlir::Value x);

/// `x - left * right` with one rounding, where the product is near `x`. It is
/// NaN if a factor passes 2^115.
mlir::Value subtractProduct(Builder &b, mlir::Value x, mlir::Value left,
                            mlir::Value right);

/// Each is exact where a float holds the result.
mlir::Value getExactQuotient(Builder &b, mlir::Value x, mlir::Value y);
mlir::Value getExactRoot(Builder &b, mlir::Value x);

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_EXACTFLOATS_H
