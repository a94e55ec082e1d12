// The time that one fused group takes. Placement decides by it, and the cost
// report adds it up, so the two agree.

#ifndef TOSAC_LIB_TARGET_COST_ROOFLINE_H
#define TOSAC_LIB_TARGET_COST_ROOFLINE_H

#include "lib/Target/Cost/Groups.h"
#include "lib/Target/Cost/OpCost.h"
#include "lib/Target/Cost/Sizes.h"

namespace tosac {

/// Whether the op's result is its operand's memory under another type.
bool isView(mlir::Operation *op);

/// The memory that constants are read from; null if the profile declares none.
const Memory *getWeightMemory(const Profile &profile);

class Roofline {
public:
  Roofline(const Profile &profile, mlir::ModuleOp module)
      : sizes(module), profile(profile) {}

  /// `liveBytes` says how much of the group's traffic spills out of the nearest
  /// memory; it is at least what the group itself reads and writes.
  OpCost onUnit(const FusedGroup &group, const Unit &unit, const Rates &rates,
                int64_t liveBytes = 0);
  OpCost onCpu(const FusedGroup &group, int64_t liveBytes = 0);

  /// The cycles to move `bytes` of tensors while `liveBytes` are alive, for
  /// `unit`; null is the CPU, or a crossing.
  double getTransferCycles(int64_t bytes, int64_t liveBytes,
                           const Unit *unit = nullptr) const;

  /// The bytes of a constant as `unit` stores it; null is the CPU.
  int64_t getStoredBytes(mlir::Value constant, const Unit *unit);

  const Sizes sizes;

private:
  struct Traffic {
    int64_t bytes = 0;
    double tensorCycles = 0, weightCycles = 0;
  };
  Traffic getTraffic(const FusedGroup &group, const Unit *unit,
                     int64_t liveBytes);

  const Profile &profile;
  llvm::DenseMap<mlir::Value, int64_t> compressedBytes;
};

} // namespace tosac

#endif // TOSAC_LIB_TARGET_COST_ROOFLINE_H
