// LiteRT's logistic and tanh of 16-bit tensors. Both interpolate the upper half
// of the logistic curve, which is sampled at each 24th, and mirror it.

#ifndef TOSAC_LIB_FORMATS_TFLITE_SHORTSIGMOID_H
#define TOSAC_LIB_FORMATS_TFLITE_SHORTSIGMOID_H

#include "lib/Formats/Tflite/Quantization.h"

namespace tosac::tflite {

class ShortSigmoid {
public:
  static ShortSigmoid logistic(float inputScale) { return {inputScale, false}; }
  static ShortSigmoid tanh(float inputScale) { return {inputScale, true}; }

  /// One table where that is within a step everywhere, else LiteRT's own steps.
  mlir::Value build(Builder &b, const Tensor &x) const;

private:
  ShortSigmoid(float inputScale, bool isTanh);

  int64_t evaluate(int64_t x) const;
  std::optional<Extents> fitTable() const;
  mlir::Value buildSteps(Builder &b, const Tensor &x) const;

  /// The input times `factor / 2^shift` counts samples, with `fractionBits`.
  int64_t factor;
  int shift = 0, fractionBits, resultShift;
  /// The result for an input of 0.
  int64_t middle;
  /// Above the middle of the curve, in 65536ths.
  Extents samples, slopes;
};

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_SHORTSIGMOID_H
