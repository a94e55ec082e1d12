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

/// Constants go to their memory, and tensors fill those that `unit` can write,
/// nearest first. What fits nowhere counts against the last that the CPU can.
std::vector<MemoryUse> fillMemories(const Profile &profile, int64_t weightBytes,
                                    int64_t tensorBytes,
                                    const Unit *unit = nullptr);

/// The memory that holds more than it can, or null.
const MemoryUse *findOverfull(llvm::ArrayRef<MemoryUse> uses);

/// Names the missing bytes and the largest tensors at the peak. It is only a
/// warning, since a unit's own compiler may need less than the estimate.
void warnIfShortOfMemory(const Placement &placement, const Profile &profile);

} // namespace tosac

#endif // TOSAC_LIB_PLACEMENT_ESTIMATE_H
