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

void Filters::interleave(int64_t first, Lanes lanes, char *bytes) const {
  const Strided &codes = formula.codes;
  const char *stored = codes.constant.getStoredBytes().data();
  auto copy = [&](auto width) {
    int64_t across = codes.form.strides[Filter] * width,
            along = codes.form.strides[InGroup] * width;
    for (int64_t group = 0; group < groups; ++group) {
      const char *from = stored + codes.locate({first, group, 0}) * width;
      for (int64_t step = 0; step < groupSize; ++step) {
        for (int64_t lane = 0; lane < lanes.valid; ++lane)
          std::memcpy(bytes + lane * width, from + lane * across, width);
        from += along;
        bytes += lanes.count * width;
      }
    }
  };
  // A copy of a known width is one instruction.
  int64_t width = getElementBytes(codes.constant.getElementType());
  if (width == 1)
    copy(std::integral_constant<int64_t, 1>());
  else if (width == 4)
    copy(std::integral_constant<int64_t, 4>());
  else
    copy(width);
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
