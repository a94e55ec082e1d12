// The order of the 5x5 positions in Winograd's patch for a stride of 2.

#ifndef TOSAC_LIB_KERNELS_WEIGHTS_STRIDEDPATCH_H
#define TOSAC_LIB_KERNELS_WEIGHTS_STRIDEDPATCH_H

#include <cstdint>

namespace tosac::kernel {

inline constexpr int64_t kStridedSpan = 5;

/// Along a line, two positions go into the first output, two into the second,
/// and the last into both. Those that go into the same outputs lie together:
/// four for each output, two for each row, two for each column, and one for
/// all.
constexpr int64_t placeInStridedPatch(int64_t y, int64_t x) {
  if (y == 4)
    return 20 + x;
  return x == 4 ? 16 + y : y / 2 * 8 + x / 2 * 4 + y % 2 * 2 + x % 2;
}

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_STRIDEDPATCH_H
