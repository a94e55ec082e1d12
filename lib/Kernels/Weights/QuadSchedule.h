// Weights for a dot that sums each pair of bytes in a word, and so does twice
// the products of one that takes words. It is exact only if the weights keep
// each word from overflowing, whatever the inputs are. So they are dealt out to
// steps that may overlap, and the steps to groups whose words can be added
// before they are widened.

#ifndef TOSAC_LIB_KERNELS_WEIGHTS_QUADSCHEDULE_H
#define TOSAC_LIB_KERNELS_WEIGHTS_QUADSCHEDULE_H

#include "lib/Kernels/Weights/Filters.h"

namespace tosac::kernel {

struct Panels;

/// Steps whose sums are added up in words.
struct QuadGroup {
  bool operator==(const QuadGroup &) const = default;

  int64_t steps = 1;
  /// Whether each word starts from a number of its own, and not from 0. That
  /// takes an add, but leaves room for heavier weights.
  bool hasStarts = false;
};

/// A layer's weights as `scheduleQuads` writes them.
struct QuadSchedule {
  bool operator==(const QuadSchedule &) const = default;

  QuadGroup group;
  std::vector<char> bytes;
};

/// The bytes of a schedule start with these numbers for each panel, in 32 bits.
enum PanelField {
  GroupCount,
  /// Where a table starts that has, for each step of each group, the first of
  /// its four inputs, in 16 bits.
  InputsStart,
  /// Where the number starts that each lane's sum lacks, in 32 bits. Then come,
  /// for each group, any starts of its words, and its weights as
  /// [step][lane][4].
  WeightsStart,
  PanelFields,
};

/// The fastest schedule of integer filters, for unsigned inputs that are at
/// most `limits`, if there are any. Nothing if a panel would reach `deadline`.
std::optional<QuadSchedule> scheduleQuads(
    const Filters &filters, std::vector<uint8_t> limits, const Panels &panels,
    llvm::function_ref<double(QuadGroup)> timeOfGroup, double deadline);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_QUADSCHEDULE_H
