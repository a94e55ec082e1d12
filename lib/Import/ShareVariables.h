#ifndef TOSAC_LIB_IMPORT_SHAREVARIABLES_H
#define TOSAC_LIB_IMPORT_SHAREVARIABLES_H

#include "mlir/IR/BuiltinOps.h"

namespace tosac {

/// Gives imported models the same variables in the same order, so that they can
/// run on one arena. Variables of one name are one, and must agree. A model
/// that only writes one may declare it smaller: it then writes zeros past the
/// end of each axis. A failure has been reported as a diagnostic.
mlir::LogicalResult shareVariables(llvm::ArrayRef<mlir::ModuleOp> modules);

} // namespace tosac

#endif // TOSAC_LIB_IMPORT_SHAREVARIABLES_H
