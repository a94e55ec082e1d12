#ifndef TOSAC_LIB_KERNELS_WEIGHTS_CODING_H
#define TOSAC_LIB_KERNELS_WEIGHTS_CODING_H

#include "lib/Kernels/Weights/Filters.h"

namespace tosac::kernel {

/// How float weights are stored in fewer bits. A kernel applies the steps of
/// their formula to the codes, so it multiplies by exactly the model's weights,
/// unless it uses the `headroom`.
struct Coding {
  /// Nothing unless it would take less room than f32.
  static std::optional<Coding> choose(const Filters &filters);

  /// Of one group of one channel.
  int64_t parameterBits() const;
  bool operator==(const Coding &) const = default;

  /// i4, which is unsigned, i8, f16 or bf16.
  mlir::Type code;
  /// Added to each integer, to bring it into the range of `code`.
  int64_t offset = 0;
  /// The parts of a filter that have parameters of their own.
  int64_t groups = 1;
  /// For each step, the type in which its operand is stored. Null if it has
  /// none, or one number for all weights.
  llvm::SmallVector<mlir::FloatType, 2> parameters;
  /// Whether the first step adds or subtracts small whole numbers, which can
  /// join `offset` with no rounding.
  bool startsWithZeroPoint = false;
  /// If not 0, the last step is a scale that may be applied to each group's sum
  /// instead. The inputs must then be divided by this power of two, and the
  /// scale multiplied.
  double headroom = 0;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_CODING_H
