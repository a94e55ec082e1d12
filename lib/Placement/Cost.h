// What a placed model costs. Every number here is an estimate from the
// profile's figures, and must be shown as one.

#ifndef TOSAC_LIB_PLACEMENT_COST_H
#define TOSAC_LIB_PLACEMENT_COST_H

#include "lib/Target/Cost/OpCost.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tosac {

struct RegionCost {
  int64_t macs = 0;
  /// Its ops, the launch and the transfers.
  double cycles = 0;
  int64_t trafficBytes = 0;
  /// Its inputs and outputs.
  int64_t transferBytes = 0;
  int64_t peakBytes = 0;
};

struct MemoryUse {
  std::string name;
  int64_t capacityBytes = 0;
  /// At the peak, constants included.
  int64_t usedBytes = 0;
};

struct Cost {
  /// In the order of `Placement::ops` and `Placement::regions`.
  std::vector<OpCost> ops;
  std::vector<RegionCost> regions;
  /// In the order of `Profile::memories`.
  std::vector<MemoryUse> memories;

  int64_t macs = 0;
  double cycles = 0;
  /// 0 if the profile gives no clock.
  double seconds = 0;
  int64_t trafficBytes = 0;
  int64_t weightBytes = 0;
  /// The largest `OpCost::liveBytes`, and the index of its op.
  int64_t peakBytes = 0;
  size_t peakOp = 0;

  /// What the figures assume, one line each: that an open dimension is 1, that
  /// a loop runs once.
  std::vector<std::string> assumptions;
};

} // namespace tosac

#endif // TOSAC_LIB_PLACEMENT_COST_H
