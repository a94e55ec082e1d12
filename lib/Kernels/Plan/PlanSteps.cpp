// A dot of words that needs an add of its own is the slowest that vectors have.
// These are the ways to take fewer instructions for the same products, or to
// keep more of the core's units busy with them.

#include "lib/Kernels/Plan/LayerPlan.h"
#include "lib/Kernels/Weights/QuadSchedule.h"

using namespace mlir;

namespace tosac::kernel {

/// Beside a tile's sums: two of each operand, or a product among them.
static constexpr int64_t kOperandRegisters = 4;

/// Has the plan multiply bytes, if the weights allow few enough steps.
static std::optional<TileShape> sumInWords(const Machine &machine,
                                           LayerPlan &plan, int64_t pixels) {
  const Contraction &c = plan.contraction();
  const CodegenProfile &cpu = machine.cpu;
  std::optional<Dot> dot = Dot::forLightBytes(machine);
  // A schedule is larger than its weights, and few pixels wait for those.
  bool hasFewPixels = c.pixels() <= cpu.tuning.narrowWeightPixels;
  int64_t weights = c.weightCount();
  if (!dot || machine.savesMemory() || plan.layer->mayShareWeights ||
      c.runLength() != c.depth() || c.depth() > INT16_MAX ||
      weights > cpu.tuning.wideWeights ||
      (hasFewPixels && weights > cpu.l2Bytes / 4))
    return std::nullopt;

  // The wider a panel, the more often one of its lanes holds a step up. Each
  // sum takes two registers, one of them for its words.
  int64_t registers =
      c.outChannels == 3 * dot->lanes
          ? 3
          : std::min<int64_t>(ceilDiv(c.outChannels, dot->lanes), 2);
  int64_t rows = std::max<int64_t>(
      (cpu.vectorRegisters - kOperandRegisters) / (2 * registers), 1);
  int64_t sums = rows * registers, columns = registers * dot->lanes;
  // The time of a group, and of each input with a dot of words. It is counted
  // in bytes of weights for few pixels, and otherwise in instructions.
  auto timeOfGroup = [&](QuadGroup group) {
    if (hasFewPixels)
      return double((group.steps + group.hasStarts) * 4 * columns + 4);
    return double(group.steps * (1 + rows + registers + 2 * sums) +
                  group.hasStarts * (registers + sums) + sums + 3);
  };
  double timeOfInput = 1.3 * double(hasFewPixels ? columns : sums);
  plan.packing.schedule =
      scheduleQuads(c.filters(), plan.layer->inputLimits,
                    {c.outChannels, columns, dot->lanes}, timeOfGroup,
                    timeOfInput * double(c.depth()));
  if (!plan.packing.schedule)
    return std::nullopt;
  plan.dot = *dot;
  plan.inputOffset = chooseInputOffset(*dot, c);
  return TileShape{divideEvenly(pixels, rows), columns};
}

/// Crossing saves about a tenth. Each pixel's correction takes a pass over its
/// inputs, a sum of lanes, and an add to each of its sums.
static bool paysToCrossSteps(const Contraction &c, const Dot &dot) {
  constexpr double kMaxShareOfCorrections = 0.075;
  auto depth = double(c.depth()), channels = double(c.outChannels);
  return c.runLength() % (2 * dot.depth) == 0 &&
         1.25 / channels + 64 / (depth * channels) + 1 / depth <
             kMaxShareOfCorrections;
}

/// With one pixel, each weight is used once, by an instruction that loads it
/// too. That needs a wide panel, which stays in the nearest cache.
static std::optional<TileShape> findTileOfOnePixel(const Machine &machine,
                                                   const LayerPlan &plan) {
  constexpr int64_t kLeastRegisters = 8;
  const Contraction &c = plan.contraction();
  const Dot &dot = plan.dot;
  int64_t registerBytes = c.depth() * dot.lanes * bytesOf(dot.weight),
          most =
              std::min<int64_t>(machine.cpu.vectorRegisters - kOperandRegisters,
                                machine.cpu.l1Bytes * 5 / 8 / registerBytes);
  if (most < kLeastRegisters || c.outChannels % dot.lanes ||
      isLargeMatrix(machine, c, dot))
    return std::nullopt;
  int64_t registers = divideEvenly(c.outChannels / dot.lanes, most);
  if (registers < kLeastRegisters)
    return std::nullopt;
  return TileShape{1, registers * dot.lanes};
}

std::optional<TileShape> planFewerSteps(const Machine &machine, LayerPlan &plan,
                                        int64_t pixels) {
  const Contraction &c = plan.contraction();
  // Crossed steps add an input to a weight, which must stay within a word.
  if (c.isFloat || !c.constant || c.inputBits != 8 || machine.preferSize ||
      !plan.dot.input.isInteger(16) || plan.dot.intrinsic.empty() ||
      !machine.isa.has(Ability::SpareAdders))
    return std::nullopt;
  if (std::optional<TileShape> tile = sumInWords(machine, plan, pixels))
    return tile;
  // Widening weights keeps the spare units busy already, and one tile of pixels
  // waits for memory.
  if (plan.dot.storedWeight != plan.dot.weight ||
      c.pixels() <= machine.cpu.tuning.tileRows)
    return std::nullopt;
  plan.dot.isCrossed = paysToCrossSteps(c, plan.dot);
  return findTileOfOnePixel(machine, plan);
}

} // namespace tosac::kernel
