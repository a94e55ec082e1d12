#include "lib/Kernels/Weights/Packing.h"

using namespace mlir;

namespace tosac::kernel {

/// `G w G' / 4` for floats and `(2G) w (2G)'` for integers, as
/// [position][input channel]. Layers/Winograd.cpp has the method.
template <typename Number>
static std::vector<Number> transformFilter(const std::vector<Number> &filter) {
  constexpr bool kIsFloat = std::is_same_v<Number, float>;
  using Exact = std::conditional_t<kIsFloat, double, int>;
  auto expand = [](Exact a, Exact b, Exact c, Exact *out, int step) {
    out[0] = 2 * a, out[step] = a + b + c, out[2 * step] = a - b + c,
    out[3 * step] = 2 * c;
  };
  int64_t channels = filter.size() / 9;
  std::vector<Number> transformed(kPositions * channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const Number *taps = filter.data() + channel;
    Exact tall[kPatch * 3], square[kPositions];
    for (int x = 0; x < 3; ++x)
      expand(taps[x * channels], taps[(3 + x) * channels],
             taps[(6 + x) * channels], tall + x, 3);
    for (int y = 0; y < kPatch; ++y)
      expand(tall[3 * y], tall[3 * y + 1], tall[3 * y + 2], square + kPatch * y,
             1);
    for (int position = 0; position < kPositions; ++position)
      transformed[position * channels + channel] =
          Number(square[position] / (kIsFloat ? 16 : 1));
  }
  return transformed;
}

template <typename Number>
static std::vector<Number> packPanel(const Filters &filters,
                                     const Packing &packing, int64_t first,
                                     Lanes lanes) {
  std::vector<Number> packed(lanes.count * packing.filterSize(),
                             Number(packing.offset));
  int64_t depth = packing.depth, length = packing.runLength;
  for (int64_t lane = 0; lane < lanes.valid; ++lane) {
    std::vector<Number> filter = filters.read<Number>(first + lane);
    if (packing.isWinograd)
      filter = transformFilter(filter);
    const Number *weight = filter.data();
    for (int64_t run = 0; run < packing.runs; ++run)
      for (int64_t at = 0, step = run * packing.paddedRun() * lanes.count +
                                  lane * depth;
           at < length; at += depth, step += lanes.count * depth)
        for (int64_t i = 0; i < depth && at + i < length; ++i)
          packed[step + (packing.splitsPairs ? i / 2 + i % 2 * 2 : i)] =
              Number(*weight++ + packing.offset);
  }
  return packed;
}

void pack(const Filters &filters, const Packing &packing, char *bytes) {
  auto write = [&](const auto &packed) {
    encodeNumbers(ArrayRef(packed), packing.element, bytes);
    bytes += packed.size() * packing.element.getIntOrFloatBitWidth() / 8;
  };
  auto writePanel = [&](int64_t first, Lanes lanes) {
    if (filters.constant.getElementType().isF32())
      write(packPanel<float>(filters, packing, first, lanes));
    else
      write(packPanel<int16_t>(filters, packing, first, lanes));
  };
  const Panels &panels = packing.panels;
  for (int64_t number = 0; number < panels.wholePanels(); ++number)
    writePanel(number * panels.width, {panels.width, panels.width});
  writePanel(panels.restStart(), panels.restLanes());
}

} // namespace tosac::kernel
