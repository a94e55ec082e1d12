// Which tensors a kernel can write its result over. Whether anything reads them
// later is for the caller to say.

#ifndef TOSAC_LIB_KERNELS_PLAN_INPLACE_H
#define TOSAC_LIB_KERNELS_PLAN_INPLACE_H

#include "lib/Kernels/Plan/LayerPlan.h"
#include "lib/Kernels/Plan/LoopPlan.h"

namespace tosac::kernel {

using IsFree = llvm::function_ref<bool(mlir::Value)>;

/// A tensor that `isFree`, and that the chain has finished reading wherever it
/// writes: its input, or one that its last tail adds. Null if there is none.
mlir::Value findOverwritable(const ChainPlan &plan, IsFree isFree);

/// The same for a map, whose last step must then not overlap the one before.
mlir::Value findOverwritable(const Group &group, const LoopPlan &plan,
                             IsFree isFree);

/// Whether an op after `position` reads `tensor`, or a view of it.
bool isReadAfter(mlir::Value tensor, mlir::Operation *position);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_PLAN_INPLACE_H
