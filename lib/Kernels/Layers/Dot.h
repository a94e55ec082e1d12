#ifndef TOSAC_LIB_KERNELS_LAYERS_DOT_H
#define TOSAC_LIB_KERNELS_LAYERS_DOT_H

#include "lib/Kernels/Emit/KernelBuilder.h"

namespace tosac::kernel {

/// The one step in which CPUs differ: each of `lanes` sums takes in `depth`
/// products of the same inputs with its own weights.
struct Dot {
  static Dot forFloats(const Machine &machine, mlir::Builder &b);
  /// The CPU's own step for i8. With `needsWords`, operands may take sixteen
  /// bits.
  static Dot forBytes(const Machine &machine, mlir::Builder &b,
                      bool needsWords);
  /// A step on i16 pairs, which every CPU has in some form.
  static Dot forPairs(const Machine &machine, mlir::Builder &b);

  mlir::VectorType sumsType() const { return Emitter::vectorOf(lanes, sum); }
  mlir::Value loadInputs(Emitter &e, Pointer inputs) const;
  mlir::Value loadWeights(Emitter &e, Pointer weights) const;
  mlir::Value apply(Emitter &e, mlir::Value sums, mlir::Value inputs,
                    mlir::Value weights) const;

  DotPrimitive primitive = DotPrimitive::Portable;
  int64_t lanes = 1, depth = 1;
  mlir::Type input, weight, sum;
  /// Added to each input, to make it unsigned.
  int64_t inputOffset = 0;
  /// Weights may be stored narrower, with this added, and widened when loaded.
  mlir::Type storedWeight;
  int64_t storedOffset = 0;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_DOT_H
