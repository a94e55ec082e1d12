#ifndef TOSAC_LIB_KERNELS_ISA_DOT_H
#define TOSAC_LIB_KERNELS_ISA_DOT_H

#include "lib/Kernels/Emit/VectorBuilder.h"
#include "lib/Kernels/Isa/Machine.h"

namespace tosac::kernel {

/// The step of every layer: each of `lanes` sums takes in `depth` products of
/// the same inputs with its own weights.
struct Dot {
  static Dot forFloats(const Machine &machine);
  static Dot forIntegers(const Machine &machine, DotOperands operands);

  /// Stores the weights as the bytes that they were before `zeroPoint` was
  /// taken off.
  void keepWeightsNarrow(int64_t zeroPoint);

  llvm::StringRef name() const {
    return instruction ? instruction->name : "multiply-add";
  }
  mlir::VectorType sumsType() const {
    return VectorBuilder::vectorOf(lanes, sum);
  }
  mlir::Value loadInputs(VectorBuilder &e, Pointer inputs) const;
  mlir::Value loadWeights(VectorBuilder &e, Pointer weights) const;
  mlir::Value apply(VectorBuilder &e, mlir::Value sums, mlir::Value inputs,
                    mlir::Value weights) const;

  /// Null for one product in each lane.
  const DotInstruction *instruction = nullptr;
  /// Empty for plain arithmetic.
  llvm::StringRef intrinsic;
  int64_t lanes = 1, depth = 1;
  mlir::Type input, weight, sum;
  /// Added to each input, to make it unsigned.
  int64_t inputOffset = 0;
  /// Weights may be stored narrower, with this added, and widened when loaded.
  mlir::Type storedWeight;
  int64_t storedOffset = 0;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_DOT_H
