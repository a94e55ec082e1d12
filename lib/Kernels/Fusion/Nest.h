#ifndef TOSAC_LIB_KERNELS_FUSION_NEST_H
#define TOSAC_LIB_KERNELS_FUSION_NEST_H

#include "lib/Kernels/Expr/Form.h"

#include "mlir/IR/Operation.h"

namespace tosac::kernel {

/// An op seen as a static loop nest over dense tensors: a Linalg op, a slice or
/// a reshape.
struct Nest {
  struct Access {
    mlir::Value tensor;
    Form form;
    /// What stands for the element in a Linalg body; null in a plain copy.
    mlir::Value argument;
  };

  /// Fails for an op that generated kernels cannot compute.
  static std::optional<Nest> of(mlir::Operation *op);

  /// The indices of this nest's loops, as forms over loops of `outerExtents`,
  /// at which it writes the position `flat` of its first result.
  std::optional<llvm::SmallVector<Form>>
  locate(const Form &flat, llvm::ArrayRef<int64_t> outerExtents) const;
  int64_t points() const;
  bool isElementwise() const {
    return reductionLoops.empty() && writes.size() == 1;
  }

  /// Checks and loop indices stay out of a contraction's kernel.
  bool fitsInTile() const { return !hasChecks && indexedLoops.empty(); }

  Shape extents;
  llvm::SmallVector<int> reductionLoops;
  /// The inputs that are used, and for each result, where it starts from.
  llvm::SmallVector<Access> reads, writes;
  /// The loops whose index the body uses.
  llvm::SmallVector<int> indexedLoops;
  mlir::Block *body = nullptr;
  bool hasChecks = false;
  /// Whether the op only renames or repeats elements, so that every user may
  /// read through it at no cost.
  bool isView = false;
};

/// Whether kernels can load and store tensors of this type.
bool isKernelTensor(mlir::Type type);

/// The tensor that `value` is a reshape of, or itself.
mlir::Value skipReshapes(mlir::Value value);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_NEST_H
