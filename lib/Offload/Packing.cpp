#include "lib/Offload/Packing.h"

#include "lib/Support/Constants.h"

#include <cstring>

using namespace mlir;
using namespace tosac;

/// For each axis and each index along it, the offset in elements that it adds.
using AxisOffsets = std::array<SmallVector<int64_t>, 4>;

static AxisOffsets getAxisOffsets(ArrayRef<LayoutStep> layout,
                                  const TileShape &shape) {
  TileShape blocks = {1, 1, 1, 1};
  for (LayoutStep step : layout)
    if (step.block)
      blocks[step.axis] = step.block;
  AxisOffsets offsets;
  for (auto [list, extent] : llvm::zip_equal(offsets, shape))
    list.resize(extent);
  int64_t stride = 1;
  for (LayoutStep step : llvm::reverse(layout)) {
    int64_t block = blocks[step.axis];
    for (auto [index, offset] : llvm::enumerate(offsets[step.axis]))
      offset += stride * (step.block ? index % block : index / block);
    stride *= step.block ? block : llvm::divideCeil(shape[step.axis], block);
  }
  return offsets;
}

namespace {

class ConstantsPacker {
public:
  explicit ConstantsPacker(const Call &call) : call(call) {
    if (call.packsWeights)
      weights = getConstant(call.weights);
  }

  /// Writes one constant, for `count` channels from `first`.
  void pack(Slot slot, int64_t first, int64_t count, int64_t weightBytes,
            char *to) const;

private:
  void packWeights(int64_t first, int64_t count, char *to) const;

  const Call &call;
  std::optional<Constant> weights;
};

} // namespace

void ConstantsPacker::packWeights(int64_t first, int64_t count,
                                  char *to) const {
  TileShape shape = call.getWeightShape(count);
  AxisOffsets packed = getAxisOffsets(call.rule->call->layout, shape);
  int64_t terms = shape[1] * shape[2] * shape[3];
  // In TOSA only a conv2d has its output channels outermost.
  bool channelsFirst = call.layer.op == CallOp::Conv;
  int64_t termStride = channelsFirst ? 1 : call.layer.output.shape[ChannelAxis];
  int64_t width = getElementBytes(weights->getElementType());
  const char *from = weights->getBytes().data();
  for (int64_t channel = 0; channel < count; ++channel) {
    int64_t source = (first + channel) * (channelsFirst ? terms : 1);
    for (int64_t row : packed[1])
      for (int64_t column : packed[2])
        for (int64_t depth : packed[3]) {
          int64_t target = packed[0][channel] + row + column + depth;
          std::copy_n(from + source * width, width, to + target * width);
          source += termStride;
        }
  }
}

void ConstantsPacker::pack(Slot slot, int64_t first, int64_t count,
                           int64_t weightBytes, char *to) const {
  if (slot == Slot::Weights) {
    if (!call.multiplies()) {
      llvm::copy(weights->getBytes(), to);
      return;
    }
    // Weights that only fill a block then add nothing to any sum.
    std::memset(to, call.layer.weightZeroPoint, weightBytes);
    return packWeights(first, count, to);
  }

  // Floats have at most one bias, so adding bits to zero copies them.
  SmallVector<uint32_t> words(count);
  ArrayRef<Value> terms = call.biases;
  if (slot != Slot::Bias)
    terms = slot == Slot::Shifts ? call.shifts : call.multipliers;
  for (Value term : terms) {
    Constant values = *getConstant(term);
    for (auto [index, word] : llvm::enumerate(words))
      word += values.getBits(values.size() == 1 ? 0 : first + index);
  }
  if (slot == Slot::Shifts)
    llvm::copy(words, to);
  else
    std::memcpy(to, words.data(), words.size_in_bytes());
}

std::vector<char> tosac::packCallConstants(const Call &call, const Unit &unit,
                                           int64_t channels, int64_t stride) {
  int64_t total = call.layer.output.shape[ChannelAxis];
  ConstantsLayout layout(call, unit, channels);
  ConstantsPacker packer(call);
  std::vector<char> bytes;
  for (int64_t first = 0; first < total && layout.bytes; first += channels) {
    int64_t count = std::min(channels, total - first);
    int64_t start = first / channels * stride;
    int64_t weightBytes = ConstantsLayout(call, unit, count).weightBytes;
    bytes.resize(start + layout.bytes - layout.weightBytes + weightBytes);
    for (auto [slot, offset] : layout.offsets)
      packer.pack(slot, first, count, weightBytes, &bytes[start + offset]);
  }
  return bytes;
}
