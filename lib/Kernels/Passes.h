#ifndef TOSAC_LIB_KERNELS_PASSES_H
#define TOSAC_LIB_KERNELS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tosac {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lib/Kernels/Passes.h.inc"

/// Registers the kernel dialect and its bufferization.
void registerKernelDialect(mlir::DialectRegistry &registry);

} // namespace tosac

#endif // TOSAC_LIB_KERNELS_PASSES_H
