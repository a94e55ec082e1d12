#ifndef TOSAC_LIB_SUPPORT_SCALE_H
#define TOSAC_LIB_SUPPORT_SCALE_H

#include <cstdint>

namespace tosac {

/// Holds any product or shift of two 64-bit integers.
using Wide = __int128;

/// The arithmetic of the specification's `apply_scale`, and of its shifting
/// `mul`, for a `shift` from 1 to 63. The result is exact: whether it fits its
/// type is for the caller to judge.
constexpr Wide applyScale(int64_t value, int64_t multiplier, int64_t shift,
                          bool doubleRound = false) {
  Wide round = Wide(1) << (shift - 1);
  if (doubleRound && shift > 31)
    round += value >= 0 ? 1 << 30 : -(1 << 30);
  return (Wide(value) * multiplier + round) >> shift;
}

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_SCALE_H
