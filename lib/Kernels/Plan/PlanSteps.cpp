// A dot of words that needs an add of its own is the slowest that vectors have.
// These are the ways to take fewer instructions for the same products, or to
// keep more of the core's units busy with them.

#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

/// Beside a tile's sums: two of each operand, or a product among them.
static constexpr int64_t kOperandRegisters = 4;

/// Steps that multiply bytes, if the weights allow few enough of them.
static std::optional<Steps> sumInWords(const Machine &machine,
                                       const Layer &layer) {
  const Contraction &c = layer.contraction;
  const CodegenProfile &cpu = machine.cpu;
  std::optional<Dot> dot = Dot::forLightBytes(machine);
  if (!dot || machine.savesMemory() || layer.surroundings.mayShareWeights ||
      c.runLength() != c.depth() || c.depth() > INT16_MAX ||
      c.weightCount() > cpu.tuning.wideWeights)
    return std::nullopt;
  // A schedule is larger than its weights, and few pixels wait for those. Nor
  // can threads share out its panels.
  bool hasFewPixels = c.pixels() <= cpu.tuning.narrowWeightPixels,
       isLarge = isLargeMatrix(machine, c, chooseDenseDot(machine, c));
  if ((hasFewPixels && c.weightCount() > cpu.l2Bytes / 4) ||
      (isLarge && machine.threads > 1 && c.pixels() <= cpu.tuning.tileRows))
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
  // Time is counted in bytes of weights for few pixels, and otherwise in
  // instructions.
  auto timeOfGroup = [&](QuadGroup group) {
    if (hasFewPixels)
      return double((group.steps + group.hasStarts) * 4 * columns + 4);
    return double(group.steps * (1 + rows + registers + 2 * sums) +
                  group.hasStarts * (registers + sums) + sums + 3);
  };
  // What a dot of words takes for each product of a register, or each weight.
  constexpr double kUsualTime = 1.3;
  // A large matrix has one layout, whatever comes before it.
  std::optional<QuadSchedule> schedule = scheduleQuads(
      c.filters(),
      isLarge ? std::vector<uint8_t>() : layer.surroundings.inputLimits,
      {c.outChannels, columns, dot->lanes}, timeOfGroup,
      kUsualTime * double(c.depth() * (hasFewPixels ? columns : sums)));
  int64_t bytesAsWords = 2 * roundUp(c.outChannels, dot->lanes) * c.depth();
  if (!schedule || int64_t(schedule->bytes.size()) > bytesAsWords)
    return std::nullopt;
  return Steps{*dot, TileShape{rows, columns}, std::move(schedule)};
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

/// The registers of a panel that stays in the nearest cache beside its inputs.
static int64_t countNearRegisters(const Machine &machine, const Contraction &c,
                                  const Dot &dot) {
  return machine.cpu.l1Bytes * 5 / 8 /
         (c.depth() * dot.lanes * bytesOf(dot.weight));
}

/// With one pixel, each weight is used once, by an instruction that loads it
/// too. That needs a wide panel, and a near one.
static std::optional<TileShape> findTileOfOnePixel(const Machine &machine,
                                                   const Contraction &c,
                                                   const Dot &dot) {
  constexpr int64_t kLeastRegisters = 8;
  int64_t most = std::min(machine.cpu.vectorRegisters - kOperandRegisters,
                          countNearRegisters(machine, c, dot));
  if (most < kLeastRegisters || c.outChannels % dot.lanes ||
      isLargeMatrix(machine, c, dot))
    return std::nullopt;
  int64_t registers = divideEvenly(c.outChannels / dot.lanes, most);
  if (registers < kLeastRegisters)
    return std::nullopt;
  return TileShape{1, registers * dot.lanes};
}

Steps chooseSteps(const Machine &machine, const Layer &layer) {
  const Contraction &c = layer.contraction;
  Steps steps{chooseDenseDot(machine, c)};
  Dot &dot = steps.dot;
  bool hasKnownBytes = !c.isFloat && c.constant && c.inputBits == 8,
       takesWords = dot.input.isInteger(16) && !dot.intrinsic.empty();
  if (!hasKnownBytes || !takesWords || machine.preferSize ||
      !machine.isa.has(Ability::SpareAdders))
    return steps;
  if (std::optional<Steps> inWords = sumInWords(machine, layer))
    return std::move(*inWords);
  // Widening weights keeps the spare units busy already, and one tile of pixels
  // waits for memory.
  if (dot.storedWeight != dot.weight ||
      c.pixels() <= machine.cpu.tuning.tileRows)
    return steps;
  // The sum of an input and a weight, of nine bits each, fits a word.
  dot.isCrossed = paysToCrossSteps(c, dot);
  steps.tile = findTileOfOnePixel(machine, c, dot);
  // A crossed tile is so small that a wide one would wait for a far panel.
  if (dot.isCrossed)
    steps.mostColumns =
        std::max<int64_t>(countNearRegisters(machine, c, dot), 2) * dot.lanes;
  return steps;
}

} // namespace tosac::kernel
