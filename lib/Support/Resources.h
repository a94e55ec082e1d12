#ifndef TOSAC_LIB_SUPPORT_RESOURCES_H
#define TOSAC_LIB_SUPPORT_RESOURCES_H

#include "mlir/IR/BuiltinOps.h"

namespace tosac {

/// Frees the bytes of each `dense_resource` that none of `modules` needs, which
/// their context would keep for good. They must be all that it still has.
void releaseUnusedResources(llvm::ArrayRef<mlir::ModuleOp> modules);

/// Asks for huge pages under memory that is about to be filled, which is then
/// several times as fast.
void preferHugePages(llvm::MutableArrayRef<char> bytes);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_RESOURCES_H
