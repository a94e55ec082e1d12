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
static std::vector<Number> transposeFilter(const std::vector<Number> &filter,
                                           size_t columns) {
  std::vector<Number> transposed;
  for (size_t column = 0; column < columns; ++column)
    for (size_t tap = column; tap < filter.size(); tap += columns)
      transposed.push_back(filter[tap]);
  return transposed;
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
    if (packing.runsAreColumns)
      filter = transposeFilter(filter, packing.runs);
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

template <typename Code>
static void scatterCodes(ArrayRef<int32_t> codes, int64_t offset, char *first,
                         int64_t lanes) {
  for (auto [step, code] : llvm::enumerate(codes)) {
    auto stored = Code(code + offset);
    std::memcpy(first + step * lanes * sizeof(Code), &stored, sizeof(Code));
  }
}

/// Writes one lane of a group's codes, into bytes that started as zeros.
static void packCodes(ArrayRef<int32_t> codes, const Packing &packing,
                      int64_t lane, int64_t lanes, char *bytes) {
  unsigned bits = packing.element.getIntOrFloatBitWidth();
  if (bits == 16)
    return scatterCodes<uint16_t>(codes, 0, bytes + 2 * lane, lanes);
  if (bits == 8)
    return scatterCodes<uint8_t>(codes, packing.offset, bytes + lane, lanes);
  int64_t unit = packing.panels.unit, half = unit / 2;
  char *first = bytes + lane / unit * half + lane % half;
  unsigned shift = lane % unit < half ? 0 : 4;
  for (auto [step, code] : llvm::enumerate(codes))
    first[step * lanes / 2] |= char((code + packing.offset) << shift);
}

static void packCodedPanel(const Filters &filters, const Packing &packing,
                           int64_t first, Lanes lanes, char *bytes) {
  const Coding &coding = *packing.coding;
  int64_t size = packing.bytesOfLanes(lanes.count),
          groupSize = filters.size() / coding.groups;
  std::fill_n(bytes, size, 0);
  std::vector<int32_t> codes(filters.size());
  for (int64_t lane = 0; lane < lanes.valid; ++lane) {
    filters.readCodes(first + lane, codes);
    for (int64_t group = 0; group < coding.groups; ++group) {
      char *next = bytes + group * (size / coding.groups);
      for (auto [step, type] :
           llvm::zip_equal(filters.formula.steps, coding.parameters)) {
        if (!type)
          continue;
        size_t width = getElementBytes(type);
        uint64_t bits = encodeFloat(type, step.operand->at(step.operand->locate(
                                              {first + lane, group, 0})));
        std::memcpy(next + lane * width, &bits, width);
        next += lanes.count * width;
      }
      packCodes(ArrayRef(codes).slice(group * groupSize, groupSize), packing,
                lane, lanes.count, next);
    }
  }
}

// TiedTables.cpp finds single weights in this layout.
void pack(const Filters &filters, const Packing &packing, char *bytes) {
  auto write = [&](const auto &packed) {
    encodeNumbers(ArrayRef(packed), packing.element, bytes);
    bytes += packed.size() * packing.element.getIntOrFloatBitWidth() / 8;
  };
  auto writePanel = [&](int64_t first, Lanes lanes) {
    if (packing.coding) {
      packCodedPanel(filters, packing, first, lanes, bytes);
      bytes += packing.bytesOfLanes(lanes.count);
    } else if (filters.formula.codes.constant.getElementType().isF32() &&
               filters.formula.steps.empty() && !packing.isWinograd) {
      std::fill_n(bytes, packing.bytesOfLanes(lanes.count), 0);
      filters.interleave(first, lanes, bytes);
      bytes += packing.bytesOfLanes(lanes.count);
    } else if (filters.areFloats) {
      write(packPanel<float>(filters, packing, first, lanes));
    } else {
      write(packPanel<int16_t>(filters, packing, first, lanes));
    }
  };
  const Panels &panels = packing.panels;
  for (int64_t number = 0; number < panels.wholePanels(); ++number)
    writePanel(number * panels.width, {panels.width, panels.width});
  writePanel(panels.restStart(), panels.restLanes());
}

} // namespace tosac::kernel
