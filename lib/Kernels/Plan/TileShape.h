#ifndef TOSAC_LIB_KERNELS_PLAN_TILESHAPE_H
#define TOSAC_LIB_KERNELS_PLAN_TILESHAPE_H

#include "lib/Kernels/Isa/Dot.h"

namespace tosac::kernel {

/// The sums that are in registers at once: pixels by output channels.
struct TileShape {
  int64_t rows = 1, columns = 1;
};

/// The narrowest panel that `dot` can serve.
inline int64_t panelUnit(const Machine &machine, const Dot &dot) {
  return std::max(dot.lanes, machine.leastLanes());
}

/// `tile` with as many of its rows as leave registers for the dot's operands.
TileShape shrinkToFit(const Machine &machine, const Dot &dot, TileShape tile);

/// The tile that covers `pixels` by `channels` fastest, and its estimated time
/// for each pixel. It holds no more sums than the profile's tile.
std::pair<TileShape, double> chooseTile(const Machine &machine, const Dot &dot,
                                        int64_t pixels, int64_t channels,
                                        int64_t maxRows,
                                        int64_t maxColumns = INT64_MAX);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_PLAN_TILESHAPE_H
