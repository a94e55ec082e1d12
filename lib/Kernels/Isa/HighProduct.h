#ifndef TOSAC_LIB_KERNELS_ISA_HIGHPRODUCT_H
#define TOSAC_LIB_KERNELS_ISA_HIGHPRODUCT_H

#include "lib/Kernels/Emit/KernelBuilder.h"

namespace tosac::kernel {

/// Bits 32 to 63 of the product of two i32, or of two vectors of them.
/// `loadNextOfB` gives `b` from one element further on, or null if a load
/// cannot do that.
mlir::Value multiplyHigh(KernelBuilder &k, mlir::Value a, mlir::Value b,
                         bool isSigned,
                         llvm::function_ref<mlir::Value()> loadNextOfB);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_HIGHPRODUCT_H
