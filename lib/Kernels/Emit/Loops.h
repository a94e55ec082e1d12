// Kernels for everything but contractions: a program in vectorised loops.

#ifndef TOSAC_LIB_KERNELS_EMIT_LOOPS_H
#define TOSAC_LIB_KERNELS_EMIT_LOOPS_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Plan/LoopPlan.h"

namespace tosac::kernel {

/// A box of a program's points.
struct Box {
  llvm::SmallVector<Index, 6> origin;
  Shape extents;
};

/// Where an output's values go: each point's at `start` plus `form` there.
struct Destination {
  Pointer start;
  Form form;
};

/// Runs all of `program`.
void emitLoops(KernelBuilder &k, const Program &program, const LoopPlan &plan);

/// Runs part of a program with one output.
void emitLoops(KernelBuilder &k, const Program &program, const Box &box,
               const Destination &destination);

/// The running values of a reduction, `before` and `after` a step that overlaps
/// the one before it, so that only its last `count` lanes are new.
mlir::Value takeLastLanes(VectorBuilder &e, mlir::Value before,
                          mlir::Value after, int64_t count);

/// Combines lanes until the first `count` hold all of them.
mlir::Value
foldLanes(VectorBuilder &e, mlir::Value vector, int64_t count,
          llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_LOOPS_H
