#ifndef TOSAC_LIB_KERNELS_FUSION_MATCHFILTERS_H
#define TOSAC_LIB_KERNELS_FUSION_MATCHFILTERS_H

#include "lib/Kernels/Weights/Filters.h"

namespace tosac::kernel {

/// `weights` as the filters of `channels`, if it is a constant, or floats that
/// follow from constants by casts, moves, sums and products.
std::optional<Filters> matchFilters(mlir::Value weights, int64_t channels,
                                    bool isChannelLast);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_MATCHFILTERS_H
