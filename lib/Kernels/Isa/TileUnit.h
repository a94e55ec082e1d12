// AMX: eight registers that each hold a matrix, and are loaded from and stored
// to memory by rows.

#ifndef TOSAC_LIB_KERNELS_ISA_TILEUNIT_H
#define TOSAC_LIB_KERNELS_ISA_TILEUNIT_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Isa/Dot.h"

namespace tosac::kernel {

/// Multiplies up to two blocks of inputs by up to two of weights. A block of
/// inputs is `dot.rows` by `dot.depth` operands. Each row of a block of weights
/// has four bytes of operands for each of `kColumns` channels.
///
/// Without the dot's intrinsic, the registers are scratch memory.
class TileUnit {
public:
  static constexpr int64_t kColumns = 16;

  TileUnit(KernelBuilder &k, const Dot &dot);

  /// The registers may be used from `acquire` to `release`.
  void acquire();
  void release();

  void clearSums(int64_t input, int64_t weight);
  /// `stride` is the elements from one row to the next.
  void loadInputs(int64_t input, Pointer first, int64_t stride);
  void loadWeights(int64_t weight, Pointer first, int64_t stride);
  void multiply(int64_t input, int64_t weight);
  void storeSums(int64_t input, int64_t weight, Pointer first, int64_t stride);

private:
  struct Register {
    int64_t number, rows, rowBytes;
  };

  Register sumsOf(int64_t input, int64_t weight) const;
  Register inputsOf(int64_t input) const;
  Register weightsOf(int64_t weight) const;
  void call(llvm::StringRef intrinsic, llvm::ArrayRef<Register> registers,
            mlir::ValueRange others = {});
  void move(Register tile, Pointer first, int64_t stride, bool isLoad);
  Pointer emulatedRow(Register tile, Index row) const;

  KernelBuilder &k;
  const Dot &dot;
  /// The shapes of the registers, or else the emulated registers.
  Pointer memory;
};

/// Makes `function` ask Linux for the registers first, and fail if refused.
void requestTileUnit(mlir::func::FuncOp function);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_TILEUNIT_H
