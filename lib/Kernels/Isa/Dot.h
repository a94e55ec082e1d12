#ifndef TOSAC_LIB_KERNELS_ISA_DOT_H
#define TOSAC_LIB_KERNELS_ISA_DOT_H

#include "lib/Kernels/Emit/VectorBuilder.h"
#include "lib/Kernels/Isa/Machine.h"

namespace tosac::kernel {

/// The step of every layer: for each of `rows` pixels, each of `lanes` sums
/// takes in `depth` products of the pixel's inputs with its own weights.
struct Dot {
  static Dot forFloats(const Machine &machine);
  static Dot forIntegers(const Machine &machine, DotOperands operands);
  /// Four products of bytes in each lane, if the CPU has them.
  static std::optional<Dot> forQuads(const Machine &machine,
                                     int64_t keptZeroPoint);
  /// Pairs of bytes summed in words, if the CPU has them and no better dot.
  static std::optional<Dot> forLightBytes(const Machine &machine);
  /// Products of bf16, if the CPU has them.
  static std::optional<Dot> forBFloats(const Machine &machine);
  /// For words whose sums may leave 32 bits.
  static Dot forLongSums(const Machine &machine);

  /// Stores the weights as the bytes that they were before `zeroPoint` was
  /// taken off.
  void keepWeightsNarrow(int64_t zeroPoint);

  llvm::StringRef name() const {
    return instruction ? instruction->name : "multiply-add";
  }
  bool hasForm(DotInstruction::Form form) const {
    return instruction && instruction->form == form;
  }
  /// The operands that are as wide as one sum.
  int64_t operandsInSum() const { return bytesOf(sum) / bytesOf(input); }
  /// Whether its sums lack a number that follows from a pixel's inputs.
  bool needsPixelCorrection() const { return keptZeroPoint || isCrossed; }
  /// Of one row.
  mlir::VectorType sumsType() const {
    return VectorBuilder::vectorOf(lanes, sum);
  }

  /// The sums of `rows` as the one value that `apply` takes, and back.
  mlir::Value joinSums(VectorBuilder &e,
                       llvm::ArrayRef<mlir::Value> sums) const;
  Values splitSums(VectorBuilder &e, mlir::Value joined) const;
  /// `inputs` has one pointer for each of `rows`, a multiple of `alignment`.
  mlir::Value loadInputs(VectorBuilder &e, llvm::ArrayRef<Pointer> inputs,
                         int64_t alignment) const;
  mlir::Value loadWeights(VectorBuilder &e, Pointer weights) const;
  mlir::Value apply(VectorBuilder &e, mlir::Value sums, mlir::Value inputs,
                    mlir::Value weights) const;
  /// `steps` steps at once, given the inputs and weights of each.
  mlir::Value applySteps(VectorBuilder &e, mlir::Value sums,
                         llvm::ArrayRef<mlir::Value> inputs,
                         llvm::ArrayRef<mlir::Value> weights) const;
  int64_t steps() const { return isCrossed ? 2 : 1; }

  /// Null for one product in each lane.
  const DotInstruction *instruction = nullptr;
  /// Empty for plain arithmetic.
  llvm::StringRef intrinsic;
  int64_t rows = 1, lanes = 1, depth = 1;
  mlir::Type input, weight, sum;
  /// Added to each input, to make it unsigned.
  int64_t inputOffset = 0;
  /// Weights may be stored narrower, with this added, and widened when loaded.
  mlir::Type storedWeight;
  int64_t storedOffset = 0;
  /// If not 0, the weights are multiplied with this zero point left in, and the
  /// layer takes off its product with the sum of the inputs.
  int64_t keptZeroPoint = 0;
  /// If set, two steps take one multiply, by Winograd's inner product:
  ///
  ///     x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1.
  ///
  /// The layer takes off the last two terms, for each pixel and each channel.
  bool isCrossed = false;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_DOT_H
