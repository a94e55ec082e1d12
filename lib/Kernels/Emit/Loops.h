// Kernels for everything but contractions: a program in vectorised loops.

#ifndef TOSAC_LIB_KERNELS_EMIT_LOOPS_H
#define TOSAC_LIB_KERNELS_EMIT_LOOPS_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Expr/Program.h"

namespace tosac::kernel {

/// A box of a program's points.
struct Box {
  llvm::SmallVector<Index, 6> origin;
  Shape extents;
};

/// Runs all of `program`, shared between tasks where that pays.
void emitLoops(KernelBuilder &k, const Program &program);

/// Runs part of a program with one output, which goes to `destination` at the
/// output's form.
void emitLoops(KernelBuilder &k, const Program &program, const Box &box,
               Pointer destination);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_LOOPS_H
