#ifndef TOSAC_LIB_OFFLOAD_PACKING_H
#define TOSAC_LIB_OFFLOAD_PACKING_H

#include "lib/Target/Driver/Tile.h"

namespace tosac {

/// The call's constants as its unit reads them: a `ConstantsLayout` for each
/// `channels` output channels, with `stride` bytes from one to the next.
std::vector<char> packCallConstants(const Call &call, const Unit &unit,
                                    int64_t channels, int64_t stride);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_PACKING_H
