#ifndef TOSAC_LIB_SUPPORT_SORT_H
#define TOSAC_LIB_SUPPORT_SORT_H

#include <algorithm>

namespace tosac {

/// A stable sort for short lists. The one in libstdc++ 12 makes clang warn.
template <typename Range, typename Less>
void sortFewStably(Range &range, Less less) {
  for (auto next = range.begin(); next != range.end(); ++next)
    std::rotate(std::upper_bound(range.begin(), next, *next, less), next,
                next + 1);
}

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_SORT_H
