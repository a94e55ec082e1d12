#ifndef TOSAC_LIB_SUPPORT_INLINE_H
#define TOSAC_LIB_SUPPORT_INLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tosac {

/// Inlines every call under `entry`, and erases the module's other functions.
/// Unlike upstream's inliner, it folds nothing. Recursion is an error, and so
/// is a result of more than `maxOps`.
mlir::LogicalResult inlineIntoEntry(mlir::func::FuncOp entry, uint64_t maxOps);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_INLINE_H
