// Replaces a region's ops by routines that call its unit's driver.

#ifndef TOSAC_LIB_OFFLOAD_EMITCALLS_H
#define TOSAC_LIB_OFFLOAD_EMITCALLS_H

#include "lib/Offload/RegionCalls.h"

#include "mlir/IR/SymbolTable.h"

namespace tosac {

// Each builds the routines after the ops of their groups, which it leaves, and
// returns the tensor that stands for each call's result. That is null where it
// never leaves the scratchpad.

/// One call for each layer, on tensors in the arena.
llvm::SmallVector<mlir::Value> emitDirectCalls(llvm::ArrayRef<PlacedCall> calls,
                                               const Unit &unit,
                                               mlir::SymbolTable &symbols);

/// A loop of transfers and calls for each layer.
llvm::SmallVector<mlir::Value> emitTiledCalls(llvm::ArrayRef<PlacedCall> calls,
                                              const Unit &unit,
                                              mlir::SymbolTable &symbols,
                                              bool storesAll);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_EMITCALLS_H
