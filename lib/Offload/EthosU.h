// A region as one call of Arm's Ethos-U core driver.

#ifndef TOSAC_LIB_OFFLOAD_ETHOSU_H
#define TOSAC_LIB_OFFLOAD_ETHOSU_H

#include "lib/Target/Driver/Driver.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tosac {

/// The driver refuses a base address that is no multiple of this.
constexpr int64_t ethosUAlignment = 16;

/// The driver's functions that the code calls.
llvm::ArrayRef<llvm::StringRef> getEthosUFunctions();

/// Compiles `region` with Vela, and makes it return what the NPU computes. Its
/// ops are left, without uses.
mlir::LogicalResult offloadToEthosU(mlir::func::FuncOp region, size_t number,
                                    const Unit &unit,
                                    mlir::SymbolTable &symbols);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_ETHOSU_H
