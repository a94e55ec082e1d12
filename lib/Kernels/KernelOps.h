#ifndef TOSAC_LIB_KERNELS_KERNELOPS_H
#define TOSAC_LIB_KERNELS_KERNELOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "lib/Kernels/KernelDialect.h.inc"

#define GET_OP_CLASSES
#include "lib/Kernels/KernelOps.h.inc"

namespace tosac {

/// Marks a function as a generated kernel.
inline constexpr llvm::StringLiteral kKernelAttrName = "tosac.kernel";

} // namespace tosac

#endif // TOSAC_LIB_KERNELS_KERNELOPS_H
