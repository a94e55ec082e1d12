// A table of 256 bytes, read with byte shuffles instead of a load for each
// lane.

#ifndef TOSAC_LIB_KERNELS_ISA_BYTETABLE_H
#define TOSAC_LIB_KERNELS_ISA_BYTETABLE_H

#include "lib/Kernels/Emit/KernelBuilder.h"

#include <array>

namespace tosac::kernel {

/// Indexed by the bits of a byte.
using ByteTable = std::array<int8_t, 256>;

/// Whether `machine` has shuffles that pay for this many lanes.
bool shufflesBytes(const Machine &machine, int64_t lanes);

/// The entry of `table` for each lane of `keys`, a vector of i8.
mlir::Value lookUpBytes(KernelBuilder &k, const ByteTable &table,
                        mlir::Value keys);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_BYTETABLE_H
