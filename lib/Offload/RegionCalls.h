#ifndef TOSAC_LIB_OFFLOAD_REGIONCALLS_H
#define TOSAC_LIB_OFFLOAD_REGIONCALLS_H

#include "lib/Placement/Placement.h"
#include "lib/Target/Driver/Call.h"

namespace tosac {

struct PlacedCall {
  FusedGroup group;
  /// Its `layer.index` is that of the head in `Placement::ops`.
  Call call;
};

/// The calls of a region, in the order in which they run.
std::vector<PlacedCall> getRegionCalls(const Placement &placement,
                                       const PlacedRegion &region);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_REGIONCALLS_H
