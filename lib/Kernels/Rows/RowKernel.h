#ifndef TOSAC_LIB_KERNELS_ROWS_ROWKERNEL_H
#define TOSAC_LIB_KERNELS_ROWS_ROWKERNEL_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Rows/RowPlan.h"

namespace tosac::kernel {

/// Writes the kernel that `plan` describes.
void emitRows(KernelBuilder &k, const RowPlan &plan);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ROWS_ROWKERNEL_H
