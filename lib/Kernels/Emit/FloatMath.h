#ifndef TOSAC_LIB_KERNELS_EMIT_FLOATMATH_H
#define TOSAC_LIB_KERNELS_EMIT_FLOATMATH_H

#include "lib/Kernels/Emit/VectorBuilder.h"

namespace tosac::kernel {

/// What `prototype` computes on `operands`, if it is a float op that LLVM would
/// turn into library calls or needless steps. Null for any other.
mlir::Value emitFloatMath(VectorBuilder &e, mlir::Operation *prototype,
                          llvm::ArrayRef<mlir::Value> operands);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_FLOATMATH_H
