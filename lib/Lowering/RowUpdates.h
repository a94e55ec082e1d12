#ifndef TOSAC_LIB_LOWERING_ROWUPDATES_H
#define TOSAC_LIB_LOWERING_ROWUPDATES_H

#include "mlir/IR/BuiltinOps.h"

namespace tosac::lowering {

/// Lowers each `tosa.select` that replaces whole rows of a variable to loops
/// which write only those. It must run while the variables are still TOSA's.
void lowerRowUpdates(mlir::ModuleOp module);

} // namespace tosac::lowering

#endif // TOSAC_LIB_LOWERING_ROWUPDATES_H
