#ifndef TOSAC_LIB_IMPORT_INPUTSHAPES_H
#define TOSAC_LIB_IMPORT_INPUTSHAPES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tosac {

/// The shapes of the first inputs of `entry`, once they are pinned to `texts`
/// such as "1x8x?x3" or "scalar". Reports one that the model cannot take.
mlir::FailureOr<llvm::SmallVector<llvm::SmallVector<int64_t>>>
getPinnedShapes(mlir::func::FuncOp entry, llvm::ArrayRef<std::string> texts);

} // namespace tosac

#endif // TOSAC_LIB_IMPORT_INPUTSHAPES_H
