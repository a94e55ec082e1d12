#ifndef TOSAC_LIB_CODEGEN_STATUSES_H
#define TOSAC_LIB_CODEGEN_STATUSES_H

#include "lib/Dialect/Interface.h"

namespace tosac {

/// In a module of LLVM functions, makes the run function and every function
/// that can fail return a status, and each `cf.assert` an early return. Records
/// what the statuses mean.
mlir::LogicalResult returnStatuses(mlir::ModuleOp module,
                                   ModelInterface &interface);

} // namespace tosac

#endif // TOSAC_LIB_CODEGEN_STATUSES_H
