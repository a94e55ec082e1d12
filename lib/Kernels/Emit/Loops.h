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

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_LOOPS_H
