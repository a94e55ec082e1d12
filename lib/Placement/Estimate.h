// A roofline model of a placed module.

#ifndef TOSAC_LIB_PLACEMENT_ESTIMATE_H
#define TOSAC_LIB_PLACEMENT_ESTIMATE_H

#include "lib/Placement/Cost.h"
#include "lib/Placement/Placement.h"

namespace tosac {

Cost estimateCost(const Placement &placement, const Profile &profile);

/// How a module would fare, for a rewrite that weighs a copy of some ops.
struct Outlook {
  double cycles = 0;
  size_t ops = 0;
  llvm::SmallVector<mlir::Operation *> onCpu;
};

/// Places `module`, and estimates it as a report would.
Outlook estimateOutlook(mlir::ModuleOp module, const Profile &profile);

/// Emits an error that names the tensors alive at the peak, if they and the
/// constants exceed all of the profile's memories.
mlir::LogicalResult checkFitsMemory(const Placement &placement,
                                    const Profile &profile);

} // namespace tosac

#endif // TOSAC_LIB_PLACEMENT_ESTIMATE_H
