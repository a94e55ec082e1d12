#include "lib/Kernels/Weights/Filters.h"

#include <cmath>
#include <cstring>

using namespace mlir;

namespace tosac::kernel {

template <typename Number>
std::vector<Number> Filters::read(int64_t channel) const {
  constexpr bool kIsFloat = std::is_same_v<Number, float>;
  constexpr int64_t kBytes = kIsFloat ? sizeof(float) : 1;
  [[maybe_unused]] unsigned bits = constant.getType().getElementTypeBitWidth();
  std::vector<Number> filter(size());
  const char *next = constant.getStoredBytes().data();
  int64_t step = 0;
  if (!constant.isSplat()) {
    next += channel * (isChannelLast ? 1 : size()) * kBytes;
    step = (isChannelLast ? channels : 1) * kBytes;
  }
  for (auto [index, weight] : llvm::enumerate(filter)) {
    if constexpr (kIsFloat)
      std::memcpy(&weight, next + index * step, kBytes);
    else
      weight = llvm::SignExtend32(next[index * step], bits) - zeroPoint;
  }
  return filter;
}

template std::vector<float> Filters::read(int64_t) const;
template std::vector<int16_t> Filters::read(int64_t) const;

std::vector<Filters::Sums> Filters::addUp() const {
  std::vector<Sums> all(channels);
  for (auto [channel, sums] : llvm::enumerate(all)) {
    for (int16_t weight : read<int16_t>(channel)) {
      sums.positive += std::max<int16_t>(weight, 0);
      sums.negative += std::min<int16_t>(weight, 0);
    }
  }
  return all;
}

bool Filters::areBelow(float bound) const {
  return llvm::all_of(llvm::seq(channels), [&](int64_t channel) {
    return llvm::all_of(read<float>(channel),
                        [&](float weight) { return std::abs(weight) < bound; });
  });
}

} // namespace tosac::kernel
