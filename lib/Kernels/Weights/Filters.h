#ifndef TOSAC_LIB_KERNELS_WEIGHTS_FILTERS_H
#define TOSAC_LIB_KERNELS_WEIGHTS_FILTERS_H

#include "lib/Kernels/Weights/Formula.h"

namespace tosac::kernel {

/// The loops over which a layer's weights are read. Each filter is cut into
/// groups, and a scale or zero point does not change within one.
enum WeightLoop { Filter, FilterGroup, InGroup };

/// A layer's known weights, seen as one filter for each output channel. It
/// holds no copy of them.
struct Filters {
  /// Of the positive weights of one filter, and of the negative ones.
  struct Sums {
    int64_t positive = 0, negative = 0;
  };

  /// `isChannelLast` says whether the output channel is the constant's last
  /// axis, not its first.
  static Filters dense(const Constant &constant, int64_t channels,
                       bool isChannelLast, int64_t zeroPoint = 0);

  /// The weights of one filter.
  int64_t size() const { return groups * groupSize; }
  /// One filter, in the order tap, input channel. `Number` is float for floats,
  /// and int16_t for integers, which have their zero point taken off.
  template <typename Number>
  std::vector<Number> read(int64_t channel) const;
  /// The stored elements of one filter, before any step: the values of
  /// integers, and the bits of floats. They must fit 32 bits.
  void readCodes(int64_t channel, llvm::MutableArrayRef<int32_t> codes) const;
  /// Copies the stored elements of `lanes.valid` filters, from `first` on, to
  /// their places in `bytes`, which are [step][lane].
  void interleave(int64_t first, Lanes lanes, char *bytes) const;
  /// For integers.
  std::vector<Sums> addUp() const;
  /// For floats: whether every magnitude is below `bound`.
  bool areBelow(float bound) const;

  /// Over the loops `WeightLoop`.
  Formula formula;
  int64_t channels = 1, groups = 1, groupSize = 1;
  int64_t zeroPoint = 0;
  /// Whether the weights are floats, whatever their codes are.
  bool areFloats = false;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_FILTERS_H
