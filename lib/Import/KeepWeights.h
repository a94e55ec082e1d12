#ifndef TOSAC_LIB_IMPORT_KEEPWEIGHTS_H
#define TOSAC_LIB_IMPORT_KEEPWEIGHTS_H

#include "mlir/IR/Operation.h"

namespace tosac {

/// Whether folding `op` would widen or copy weights that the target's kernels
/// read as the model stores them.
bool keepsWeightsAsStored(mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_IMPORT_KEEPWEIGHTS_H
