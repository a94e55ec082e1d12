#ifndef TOSAC_LIB_KERNELS_WEIGHTS_FILTERS_H
#define TOSAC_LIB_KERNELS_WEIGHTS_FILTERS_H

#include "lib/Support/Constants.h"

namespace tosac::kernel {

/// A layer's known weights, seen as one filter for each output channel. It
/// holds no copy of them.
struct Filters {
  /// Of the positive weights of one filter, and of the negative ones.
  struct Sums {
    int64_t positive = 0, negative = 0;
  };

  /// The weights of one filter.
  int64_t size() const { return constant.size() / channels; }
  /// One filter, in the order tap, input channel. `Number` is float for f32,
  /// and int16_t for integers, which have their zero point taken off.
  template <typename Number>
  std::vector<Number> read(int64_t channel) const;
  /// For integers.
  std::vector<Sums> addUp() const;
  /// For floats: whether every magnitude is below `bound`.
  bool areBelow(float bound) const;

  Constant constant;
  int64_t channels = 1;
  /// Whether the output channel is the constant's last axis, not its first.
  bool isChannelLast = false;
  int64_t zeroPoint = 0;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_FILTERS_H
