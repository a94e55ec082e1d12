#include "lib/Kernels/Weights/Filters.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

Filters Filters::dense(const Constant &constant, int64_t channels,
                       bool isChannelLast, int64_t zeroPoint) {
  int64_t size = constant.size() / channels;
  Form form = Form::zero(3);
  if (!constant.isSplat() && channels > 1)
    form.strides[Filter] = isChannelLast ? 1 : size;
  if (!constant.isSplat() && size > 1)
    form.strides[InGroup] = isChannelLast ? channels : 1;
  return {{{constant, form}},
          channels,
          1,
          size,
          zeroPoint,
          isa<FloatType>(constant.getElementType())};
}

void Filters::readCodes(int64_t channel, MutableArrayRef<int32_t> codes) const {
  const auto &[constant, form] = formula.codes;
  bool isFloat = isa<FloatType>(constant.getElementType());
  unsigned bits = constant.getType().getElementTypeBitWidth();
  const char *bytes = constant.getStoredBytes().data();
  int64_t stride = form.strides[InGroup];
  for (int64_t group = 0; group < groups; ++group) {
    int64_t at = formula.codes.locate({channel, group, 0});
    for (int32_t &code : codes.slice(group * groupSize, groupSize)) {
      code = bits == 8 ? int8_t(bytes[at])
             : isFloat ? int32_t(constant.getBits(at))
                       : int32_t(constant.getInt(at));
      at += stride;
    }
  }
}

template <typename Number>
std::vector<Number> Filters::read(int64_t channel) const {
  std::vector<Number> filter(size());
  if constexpr (std::is_same_v<Number, float>) {
    for (int64_t group = 0; group < groups; ++group)
      formula.evaluate({channel, group, 0}, MutableArrayRef(filter).slice(
                                                group * groupSize, groupSize));
  } else {
    std::vector<int32_t> codes(size());
    readCodes(channel, codes);
    for (auto [weight, code] : llvm::zip_equal(filter, codes))
      weight = code - zeroPoint;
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
