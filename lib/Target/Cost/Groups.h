// Ops that run as one, so that the tensors between them never reach memory.

#ifndef TOSAC_LIB_TARGET_COST_GROUPS_H
#define TOSAC_LIB_TARGET_COST_GROUPS_H

#include "lib/Target/Profile.h"

#include "mlir/IR/Operation.h"

#include <vector>

namespace tosac {

struct FusedGroup {
  /// The op that the others are fused into.
  mlir::Operation *head = nullptr;
  /// In block order. Only the last one's results are used outside the group.
  llvm::SmallVector<mlir::Operation *> ops;
};

/// The ops of `block` that do work: all but constants and the terminator.
llvm::SmallVector<mlir::Operation *> getWorkingOps(mlir::Block &block);

/// What the CPU's kernels fuse into `op`.
const OpRule &getCpuRule(mlir::Operation *op);

/// Splits `ops` into groups, in the order of their last ops. `ruleOf` says what
/// an op would fuse; `mayFuse` is asked for each such op, with the head first.
std::vector<FusedGroup> formGroups(
    llvm::ArrayRef<mlir::Operation *> ops,
    llvm::function_ref<const OpRule &(mlir::Operation *)> ruleOf,
    llvm::function_ref<bool(mlir::Operation *, mlir::Operation *)> mayFuse);

/// Groups `ops` as they run on the CPU.
std::vector<FusedGroup> formCpuGroups(llvm::ArrayRef<mlir::Operation *> ops);

/// The values that `ops`, in block order, exchange with everything else.
struct Boundary {
  explicit Boundary(llvm::ArrayRef<mlir::Operation *> ops);

  llvm::SmallVector<mlir::Value> inputs, constants, outputs;
};

} // namespace tosac

#endif // TOSAC_LIB_TARGET_COST_GROUPS_H
