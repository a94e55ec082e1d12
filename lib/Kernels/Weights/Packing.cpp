#include "lib/Kernels/Weights/Packing.h"

#include "lib/Kernels/Weights/StridedPatch.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

/// Writes `G (a, b, c)` for a `span` of 6 inputs, and twice that for fewer.
static void expandTaps(double a, double b, double c, int64_t span, double *out,
                       int64_t step) {
  if (span == kStridedSpan) {
    for (auto [index, value] : llvm::enumerate(std::array{a, b, b, c, a + c}))
      out[index * step] = 2 * value;
    return;
  }
  if (span == 4) {
    out[0] = 2 * a, out[step] = a + b + c, out[2 * step] = a - b + c,
    out[3 * step] = 2 * c;
    return;
  }
  constexpr double kNear = kNearPoint * kNearPoint,
                   kFar = kFarPoint * kFarPoint;
  *out = a / (kNear * kFar);
  for (double point : {kNearPoint, -kNearPoint, kFarPoint, -kFarPoint}) {
    double square = point * point;
    *(out += step) = (a + b * point + c * square) *
                     (0.5 / (square * (2 * square - kNear - kFar)));
  }
  out[step] = c;
}

/// The same for integers, which must stay whole.
static void expandWholeTaps(double a, double b, double c, int64_t span,
                            double *out, int64_t step) {
  if (span < 6)
    return expandTaps(a, b, c, span, out, step);
  for (auto [index, value] :
       llvm::enumerate(std::array{6 * a, -4 * (a + b + c), -4 * (a - b + c),
                                  a + 2 * b + 4 * c, a - 2 * b + 4 * c, 6 * c}))
    out[index * step] = value;
}

/// Expands a filter both ways, as [position][input channel], and takes a
/// sixteenth of a float. Layers/Winograd.cpp has the method.
template <typename Number>
static std::vector<Number> transformFilter(const std::vector<Number> &filter,
                                           int64_t span) {
  constexpr bool kIsFloat = std::is_same_v<Number, float>;
  constexpr double kScale = kIsFloat ? 1.0 / 16 : 1;
  constexpr auto kExpand = kIsFloat ? expandTaps : expandWholeTaps;
  int64_t channels = filter.size() / 9;
  std::vector<Number> transformed(span * span * channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const Number *taps = filter.data() + channel;
    double tall[6 * 3], square[6 * 6];
    for (int64_t x = 0; x < 3; ++x)
      kExpand(taps[x * channels], taps[(3 + x) * channels],
              taps[(6 + x) * channels], span, tall + x, 3);
    for (int64_t y = 0; y < span; ++y)
      kExpand(tall[3 * y], tall[3 * y + 1], tall[3 * y + 2], span,
              square + span * y, 1);
    for (int64_t at = 0; at < span * span; ++at) {
      int64_t position =
          span == kStridedSpan ? placeInStridedPatch(at / span, at % span) : at;
      transformed[position * channels + channel] = Number(square[at] * kScale);
    }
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
    if (packing.winogradSide)
      filter = transformFilter(filter, std::llround(std::sqrt(packing.runs)));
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
  if (packing.schedule) {
    llvm::copy(packing.schedule->bytes, bytes);
    return;
  }
  auto write = [&](const auto &packed) {
    encodeNumbers(ArrayRef(packed), packing.element, bytes);
    bytes += packed.size() * packing.element.getIntOrFloatBitWidth() / 8;
  };
  auto writePanel = [&](int64_t first, Lanes lanes) {
    if (packing.coding) {
      packCodedPanel(filters, packing, first, lanes, bytes);
      bytes += packing.bytesOfLanes(lanes.count);
    } else if (filters.formula.codes.constant.getElementType().isF32() &&
               filters.formula.steps.empty() && !packing.winogradSide) {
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
