// LiteRT's integer arithmetic, in TOSA. A `rescale` with double rounding gives
// the same bits as LiteRT's multiplication by a quantised multiplier.

#ifndef TOSAC_LIB_FORMATS_TFLITE_QUANTIZATION_H
#define TOSAC_LIB_FORMATS_TFLITE_QUANTIZATION_H

#include "lib/Formats/Tflite/Builder.h"

namespace tosac::tflite {

/// The factor `mantissa / 2^shift`.
struct Multiplier {
  Multiplier(double factor);
  Multiplier(int64_t mantissa, int shift) : mantissa(mantissa), shift(shift) {}

  int64_t apply(int64_t value) const;

  int64_t mantissa;
  int shift;
};

enum class Rounding { Double, Single };

/// `(x - inputZero) * factor + outputZero`, saturated. There is one factor, or
/// one for each channel.
mlir::Value rescale(Builder &b, mlir::Value x,
                    llvm::ArrayRef<Multiplier> factors, mlir::Type type,
                    int64_t inputZero = 0, int64_t outputZero = 0,
                    Rounding rounding = Rounding::Double);

/// `(x - zero point) * factor` as i32.
mlir::Value widen(Builder &b, const Tensor &x, Multiplier factor = 1.0);
/// `sum * factor` as the elements of `result`.
mlir::Value narrow(Builder &b, mlir::Value sum,
                   llvm::ArrayRef<Multiplier> factors, const Tensor &result);
mlir::Value saturateTo(Builder &b, mlir::Value x, mlir::Type type);
/// The same numbers with the scale and zero point of `result`.
mlir::Value requantize(Builder &b, const Tensor &x, const Tensor &result);

mlir::Value dequantize(Builder &b, const Tensor &x);
mlir::Value quantize(Builder &b, mlir::Value x, const Tensor &result);
/// One element of `result`, saturated.
int64_t quantizeNumber(float number, const Tensor &result);

/// A float or quantised tensor as floats, and back.
mlir::Value toFloats(Builder &b, const Tensor &x);
mlir::Value fromFloats(Builder &b, mlir::Value x, const Tensor &result);
/// Weights for float arithmetic. Integer ones stay so, behind a cast.
mlir::Value getFloatWeights(Builder &b, Tensor weights);

/// The stored numbers, whatever the scale, in a type that TOSA can add; and
/// back, wrapping round.
mlir::Value toNumbers(Builder &b, const Tensor &x);
mlir::Value fromNumbers(Builder &b, mlir::Value x, const Tensor &result);

/// Clamps `x`, which holds elements of `result`, to a range of real numbers.
mlir::Value clampReal(Builder &b, mlir::Value x, const Tensor &result,
                      float low, float high);
/// Applies an operator's fused activation.
mlir::Value activate(Builder &b, mlir::Value x, const Tensor &result,
                     fb::Activation activation);

/// Any function of an i8 tensor.
mlir::Value lookUpBytes(Builder &b, mlir::Value x,
                        llvm::function_ref<int64_t(int64_t)> function);

/// What an i16 element stands for.
struct Scaling {
  float scale;
  int64_t zeroPoint;
};

/// Interpolates an i16 tensor among 513 entries, to `type`.
mlir::Value lookUpShorts(Builder &b, mlir::Value x,
                         llvm::ArrayRef<int64_t> entries, mlir::Type type);
/// The same, with the entries that LiteRT chooses for `function`.
mlir::Value interpolate(Builder &b, mlir::Value x, Scaling input,
                        Scaling output, mlir::Type type,
                        llvm::function_ref<float(float)> function);

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_QUANTIZATION_H
