#ifndef TOSAC_LIB_TOSA_VERIFYMODEL_H
#define TOSAC_LIB_TOSA_VERIFYMODEL_H

#include "lib/Tosa/TypeRules.h"

#include "mlir/IR/BuiltinOps.h"

namespace tosac {

/// Checks a module that need not have passed MLIR's verifier: against our
/// limits, the types of `standard`, every ERROR_IF condition that is known at
/// compile time, and last that verifier. Reports the first fault, with the
/// words "invalid TOSA" if it breaks the specification. The only change is an
/// identity after each pad that the verifier would wrongly refuse.
mlir::LogicalResult verifyModel(mlir::ModuleOp module, Standard standard);

} // namespace tosac

#endif // TOSAC_LIB_TOSA_VERIFYMODEL_H
