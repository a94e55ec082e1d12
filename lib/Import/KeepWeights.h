// Weights stay as the model stores them, if kernels can read them so.

#ifndef TOSAC_LIB_IMPORT_KEEPWEIGHTS_H
#define TOSAC_LIB_IMPORT_KEEPWEIGHTS_H

#include "mlir/IR/Operation.h"

namespace tosac {

/// The ops whose results follow from constants alone.
using KnownOps = llvm::DenseSet<mlir::Operation *>;

/// Whether folding `op` would widen or copy weights that the target's kernels
/// read as the model stores them.
bool keepsWeightsAsStored(mlir::Operation *op, const KnownOps &known);

/// Has each gather from a table that the model widens take rows of the narrow
/// table, and widen only those. Ops that it erases stay in `known`.
void gatherBeforeWidening(mlir::Operation *root, const KnownOps &known);

} // namespace tosac

#endif // TOSAC_LIB_IMPORT_KEEPWEIGHTS_H
