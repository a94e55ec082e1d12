// Moving bytes between rows of memory and the 32-bit lanes of registers, where
// LLVM's own choice takes twice the instructions.

#ifndef TOSAC_LIB_KERNELS_ISA_BYTES_H
#define TOSAC_LIB_KERNELS_ISA_BYTES_H

#include "lib/Kernels/Emit/KernelBuilder.h"

namespace tosac::kernel {

/// Whether the CPU has these steps for the profile's registers.
bool packsBytes(const Machine &machine);

/// How many registers of 32-bit lanes narrow to bytes faster together than one
/// by one.
int64_t registersToPack(const Machine &machine);

/// Whether `lanes` are from two up to that many whole registers.
bool packsTogether(const Machine &machine, int64_t lanes);

/// 32-bit lanes as bytes, with saturation. Null unless it `packsTogether`.
mlir::Value packBytes(KernelBuilder &k, mlir::Value wide);

/// The low word of each 32-bit lane, limited to an unsigned byte, as `element`s
/// of 8 or 16 bits. The high words must be negative. Needs `packsTogether`.
mlir::Value packLowWords(KernelBuilder &k, mlir::Value wide,
                         mlir::Type element);

/// The same limit for two registers, whose lanes stay where they are, and get
/// `high` as their high words.
mlir::Value limitLowWords(KernelBuilder &k, mlir::Value wide, int64_t high);

/// Puts up to four rows of bytes side by side: byte `n` of each 32-bit lane
/// comes from row `n`. Needs `packsBytes`.
class RowWeaver {
public:
  /// Make it outside of loops.
  explicit RowWeaver(KernelBuilder &k);

  /// Takes one byte for each lane from each of `rows`. The other bytes are 0.
  mlir::Value weave(llvm::ArrayRef<Pointer> rows) const;

private:
  KernelBuilder &k;
  /// For each row, where each byte of the result lies in it.
  Values places;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_BYTES_H
