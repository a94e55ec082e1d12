#ifndef TOSAC_LIB_TARGET_COST_OPCOST_H
#define TOSAC_LIB_TARGET_COST_OPCOST_H

#include <cstdint>

namespace tosac {

// Cycles are those of the profile's clock; a fallback's are converted to it.

struct OpCost {
  int64_t macs = 0;
  /// 0 for a fused op, which the op that it is fused into pays for.
  double cycles = 0;
  /// Read from and written to memory, weights included.
  int64_t trafficBytes = 0;
  /// Tensors alive while the op runs, without constants.
  int64_t liveBytes = 0;
  /// Whether moving its data takes longer than computing.
  bool memoryBound = false;
};

} // namespace tosac

#endif // TOSAC_LIB_TARGET_COST_OPCOST_H
