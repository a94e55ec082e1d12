// Data movement on tensors with at most one open extent, in as few ops and axes
// as it takes: units limit the rank, and TOSA has none above 6.

#ifndef TOSAC_LIB_REWRITE_SHARED_MOVEMENT_H
#define TOSAC_LIB_REWRITE_SHARED_MOVEMENT_H

#include "lib/Tosa/TosaBuilder.h"

namespace tosac {

/// `shape` with another extent on one axis.
Extents withExtent(llvm::ArrayRef<int64_t> shape, int axis, int64_t extent);

/// Views `input` as `view`, transposes that, and views the result as `result`.
mlir::Value regroup(TosaBuilder &builder, mlir::Value input,
                    llvm::ArrayRef<int64_t> view,
                    llvm::ArrayRef<int32_t> permutation,
                    llvm::ArrayRef<int64_t> result);

/// `count` positions along `axis`, `step` apart.
struct Sampling {
  int axis;
  int64_t first, count, step;
};

/// The sampled positions, with the axes in rising order. An axis that does not
/// end on a whole step is padded with `fill`, so pad it first to share that.
mlir::Value subsample(TosaBuilder &builder, mlir::Value input,
                      llvm::ArrayRef<Sampling> samplings, mlir::Value fill);

/// Takes one position along `axis` from each of `parts` in turn.
mlir::Value interleaveParts(TosaBuilder &builder,
                            llvm::ArrayRef<mlir::Value> parts, int axis);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SHARED_MOVEMENT_H
