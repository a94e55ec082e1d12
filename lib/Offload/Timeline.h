// What the units with a scratchpad do, and when, by the profile's figures.

#ifndef TOSAC_LIB_OFFLOAD_TIMELINE_H
#define TOSAC_LIB_OFFLOAD_TIMELINE_H

#include "lib/Placement/Cost.h"

#include <array>

namespace tosac {

struct Placement;
struct Profile;

/// One layer's way through a scratchpad.
struct TiledLayer {
  /// A stretch of work, in cycles from the layer's start.
  struct Span {
    enum Lane { Engine, Load, Store };
    Lane lane;
    double begin, end;
  };

  /// An index into `Placement::ops`.
  size_t op = 0;
  /// The rows, columns and channels of the largest tile's output.
  std::array<int64_t, 3> tile = {};
  int64_t tiles = 0;
  /// The most that it has in the scratchpad, and all that it moves.
  int64_t usedBytes = 0, movedBytes = 0;
  bool channelsOuter = false, isDoubleBuffered = false, findsInput = false,
       keepsOutput = false, isPrefetched = false;
  double cycles = 0, engineCycles = 0, transferCycles = 0;
  /// Those that are too close to tell apart in a picture are joined.
  std::vector<Span> spans;
};

/// Steps through the transfers and tiles that the code will make, and puts
/// their cycles and bytes in place of the roofline's in `cost`.
std::vector<TiledLayer> simulateTiles(const Placement &placement,
                                      const Profile &profile, Cost &cost);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_TIMELINE_H
