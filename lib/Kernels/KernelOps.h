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

#endif // TOSAC_LIB_KERNELS_KERNELOPS_H
