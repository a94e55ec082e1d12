// The order in which a kernel reads its weights.

#ifndef TOSAC_LIB_KERNELS_WEIGHTS_PACKING_H
#define TOSAC_LIB_KERNELS_WEIGHTS_PACKING_H

#include "lib/Kernels/Weights/Coding.h"
#include "lib/Kernels/Weights/QuadSchedule.h"

namespace tosac::kernel {

/// Winograd's F(4x4, 3x3) interpolates at 0, infinity, and plus and minus
/// these. They give a quarter of the error of the usual 1 and 2.
inline constexpr double kNearPoint = 0.625, kFarPoint = 1.5;

/// Channels cut into panels of `width`. The rest is a narrower panel, a whole
/// number of `unit`s, that overlaps the one before it.
struct Panels {
  int64_t wholePanels() const { return channels / width; }
  int64_t packedChannels() const { return roundUp(channels, unit); }
  /// Its count is 0 if there is no rest.
  Lanes restLanes() const {
    int64_t count = roundUp(channels % width, unit);
    return {count, std::min(count, channels)};
  }
  int64_t restStart() const { return channels - restLanes().valid; }
  bool operator==(const Panels &) const = default;

  int64_t channels = 1, width = 1, unit = 1;
};

/// Filters laid out as [panel][run][step][lane][depth]. With a `coding`, a
/// panel is a row of groups, each [parameter][lane] and then [step][lane]. Two
/// neighbouring registers of 4-bit codes share their bytes, the first in the
/// low halves.
struct Packing {
  /// Each run is padded with zeros to whole `runUnit`s.
  int64_t paddedRun() const { return roundUp(runLength, runUnit); }
  /// The elements of one channel.
  int64_t filterSize() const { return runs * paddedRun(); }
  int64_t size() const {
    return schedule ? bytes() : panels.packedChannels() * filterSize();
  }
  /// Of the weights and parameters of `lanes` channels.
  int64_t bytesOfLanes(int64_t lanes) const {
    return lanes *
           (filterSize() * element.getIntOrFloatBitWidth() +
            (coding ? coding->groups * coding->parameterBits() : 0)) /
           8;
  }
  int64_t bytes() const {
    return schedule ? int64_t(schedule->bytes.size())
                    : bytesOfLanes(panels.packedChannels());
  }
  bool operator==(const Packing &) const = default;

  Panels panels;
  /// A run is the weights whose inputs lie in a row.
  int64_t runs = 1, runLength = 1, depth = 1, runUnit = 1;
  mlir::Type element;
  /// Added to each weight.
  int64_t offset = 0;
  /// If not 0, a run is one position of the 3x3 filter as it is transformed
  /// for patches of this many outputs a side: 2 or 4. With a stride of 2
  /// there are 25 runs, in the order of StridedPatch.h.
  int64_t winogradSide = 0;
  /// If set, the four weights of a step lie in the order 0, 2, 1, 3.
  bool splitsPairs = false;
  /// If set, a run is one column of a depthwise filter.
  bool runsAreColumns = false;
  /// Set for floats that are stored as narrower codes.
  std::optional<Coding> coding;
  /// If set, it has the layout, and only `panels` and the sizes of the whole
  /// still hold.
  std::optional<QuadSchedule> schedule;
};

/// Writes the `packing.bytes()` of `filters`.
void pack(const Filters &filters, const Packing &packing, char *bytes);

/// Writes `values` as little-endian `element`s: integers, f32, or bf16, which
/// must hold them exactly.
template <typename Number>
void encodeNumbers(llvm::ArrayRef<Number> values, mlir::Type element,
                   char *bytes) {
  size_t size = element.getIntOrFloatBitWidth() / 8;
  bool isFloat = llvm::isa<mlir::FloatType>(element);
  for (Number value : values) {
    uint64_t bits =
        isFloat ? llvm::bit_cast<uint32_t>(float(value)) >> (32 - 8 * size)
                : int64_t(value);
    for (size_t byte = 0; byte < size; ++byte)
      *bytes++ = char(bits >> 8 * byte);
  }
}

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_PACKING_H
