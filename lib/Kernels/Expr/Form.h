// Linear functions of a kernel's loop indices: how kernels address tensors.

#ifndef TOSAC_LIB_KERNELS_EXPR_FORM_H
#define TOSAC_LIB_KERNELS_EXPR_FORM_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace tosac::kernel {

using Shape = llvm::SmallVector<int64_t, 6>;

/// In place of a loop's number.
inline constexpr int kNoLoop = -1;

/// `offset + sum(strides[loop] * index[loop])`.
struct Form {
  int64_t offset = 0;
  Shape strides;

  static Form zero(size_t loops) { return {0, Shape(loops, 0)}; }
  /// The position in a dense tensor that has one axis for each loop. A loop of
  /// one step gets stride 0, so that equal functions compare equal.
  static Form rowMajor(llvm::ArrayRef<int64_t> shape);
  /// The index of one loop.
  static Form ofLoop(llvm::ArrayRef<int64_t> extents, size_t loop);

  void addScaled(const Form &other, int64_t factor);
  /// This form when each of its loops runs through one of `subscripts`, which
  /// are forms over `loops` other loops.
  Form compose(llvm::ArrayRef<Form> subscripts, size_t loops) const;
  bool isConstant() const;
  bool operator==(const Form &) const = default;
};

/// The subscripts in a dense tensor of `shape` of the position `flat`, if they
/// are linear in loops of `extents`.
std::optional<llvm::SmallVector<Form>>
splitForm(const Form &flat, llvm::ArrayRef<int64_t> extents,
          llvm::ArrayRef<int64_t> shape);

/// Merges neighbours in `order`, outermost first, through which every form
/// moves evenly. The inner loop takes both trip counts and the outer is left
/// with one step, so the forms stay valid as they are.
void coalesceLoops(llvm::MutableArrayRef<int64_t> extents,
                   llvm::ArrayRef<int> order, llvm::ArrayRef<Form> forms);

/// The loops of more than one step that move `form`, largest stride first.
llvm::SmallVector<int> loopsByStride(const Form &form,
                                     llvm::ArrayRef<int64_t> extents);

/// A vector of `count` lanes, of which the first `valid` exist in memory.
struct Lanes {
  int64_t count = 1, valid = 1;
};

inline int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t roundUp(int64_t a, int64_t b) { return ceilDiv(a, b) * b; }

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EXPR_FORM_H
