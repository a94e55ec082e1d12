#ifndef TOSAC_LIB_KERNELS_WEIGHTS_WEIGHTSTORE_H
#define TOSAC_LIB_KERNELS_WEIGHTS_WEIGHTSTORE_H

#include "lib/Kernels/Weights/Packing.h"

#include <map>

namespace tosac::kernel {

/// The packed weights of a module. Layers with equal weights in an equal layout
/// share one copy, whatever their biases, zero points and scales.
class WeightStore {
public:
  /// A tensor of bytes, which the context owns.
  mlir::ElementsAttr get(const Filters &filters, const Packing &packing);

private:
  struct Entry {
    Filters filters;
    Packing packing;
    mlir::ElementsAttr bytes;
  };

  /// By a hash of the weights as the model has them.
  std::multimap<uint64_t, Entry> entries;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_WEIGHTSTORE_H
