#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

static bool suitsWinograd(const Machine &machine, const Contraction &c,
                          const Dot &dot) {
  auto fits = [&](const Window &w) {
    return w.kernel == 3 && w.stride <= 2 && w.stride == c.x.stride &&
           w.dilation == 1 && w.output >= 4;
  };
  // The transforms cost the same for any number of channels on the other side.
  if (machine.savesMemory() || !c.constant || !fits(c.y) || !fits(c.x) ||
      std::min(c.inChannels, c.outChannels) <
          machine.cpu.tuning.winogradChannels)
    return false;
  // Transformed weights are f32, and at least 16 for each 9.
  if (c.coding && c.weightCount() > machine.cpu.tuning.wideWeights)
    return false;
  // The error of a float output depends on its neighbours' inputs too.
  if (c.isFloat)
    return dot.input.isF32() && !c.localBound && c.filters().areBelow(0x1p60f);
  // A step of four bytes is already about twice as fast as one of two words.
  return dot.depth <= 2 && dot.storedWeight.isInteger(16) && c.inputBits == 8 &&
         4 * c.largestSum() <= INT32_MAX;
}

/// The time of `tiles` that each use the same `weights` once.
static int64_t timeOfProducts(const Contraction &c, int64_t weights,
                              int64_t tiles) {
  // Fetching a weight takes about as long as using it this often.
  return weights * (tiles + (c.isFloat ? 8 : 4));
}

static int64_t timeOfPatches(const Contraction &c, int64_t side) {
  return timeOfProducts(c, c.y.reach(side) * c.x.reach(side),
                        ceilDiv(c.y.output, side) * ceilDiv(c.x.output, side));
}

/// Where vectors may be broken up into scalars, larger transforms spill more
/// than they save.
static bool hasRealVectors(const Machine &machine, const Dot &dot) {
  return dot.instruction ? !dot.intrinsic.empty()
                         : machine.isa.has(Ability::FusedFloats);
}

/// Patches of more than 4x4 inputs make narrow weights at least five times as
/// large, which only a small layer or a small model can afford.
static bool hasRoomForPatches(const Machine &machine, const Layer &layer,
                              int64_t side) {
  const Contraction &c = layer.contraction;
  int64_t bytes = c.y.reach(side) * c.x.reach(side) * c.inChannels *
                  c.outChannels * (c.isFloat ? 4 : 2),
          room = machine.cpu.tuning.wideWeights;
  return bytes <= room ||
         (c.isFloat ? !c.coding : layer.surroundings.weightsOfBlock <= room);
}

static bool paysWithStride(const Machine &machine, const Layer &layer,
                           const Dot &dot) {
  const Contraction &c = layer.contraction;
  return hasRealVectors(machine, dot) && hasRoomForPatches(machine, layer, 2) &&
         timeOfPatches(c, 2) <
             timeOfProducts(c, c.taps(), c.y.output * c.x.output);
}

/// Larger patches take fewer multiplies, but have more weights to fetch and
/// overlap more at the edges.
static int64_t choosePatchSide(const Machine &machine, const Layer &layer,
                               const Dot &dot) {
  const Contraction &c = layer.contraction;
  // Narrow float weights would grow eightfold or more.
  if (c.x.stride > 1 || c.coding || !hasRoomForPatches(machine, layer, 4) ||
      (!c.isFloat && !hasRealVectors(machine, dot)))
    return 2;
  // Integers must stay within 16 bits, and their sums within 32.
  if (!c.isFloat && (std::abs(c.weightZeroPoint) > INT16_MAX / 144 - 128 ||
                     64 * c.largestSum() > INT32_MAX))
    return 2;
  return timeOfPatches(c, 4) < timeOfPatches(c, 2) ? 4 : 2;
}

std::optional<LayerPlan> planWinograd(const Machine &machine, Layer &layer,
                                      int64_t tasks) {
  const Contraction &c = layer.contraction;
  Dot dot = chooseDenseDot(machine, c);
  if (!suitsWinograd(machine, c, dot) ||
      (c.x.stride > 1 && !paysWithStride(machine, layer, dot)))
    return std::nullopt;
  int64_t side = choosePatchSide(machine, layer, dot),
          positions = c.y.reach(side) * c.x.reach(side);
  LayerPlan plan{.layer = &layer,
                 .method = Method::Winograd,
                 .dot = dot,
                 .images = c.batch,
                 .height = ceilDiv(c.y.output, side),
                 .width = ceilDiv(c.x.output, side),
                 .unrolledDots = machine.cpu.tuning.unrolledDots};

  const CodegenProfile &cpu = machine.cpu;
  int64_t patchBytes = positions * c.inChannels * bytesOf(plan.dot.input);
  plan.areWeightsFar = patchBytes * c.outChannels > cpu.l2Bytes / 2;
  int64_t budget = plan.areWeightsFar ? cpu.l2Bytes : cpu.l2Bytes / 8;
  int64_t rows = std::max<int64_t>(budget / (patchBytes * plan.width), 1);
  // Overlapping patches round a float differently. Within one band the last
  // always wins, whatever the number of tasks.
  int64_t leastRows = c.y.output % side ? 2 : 1;
  plan.bands = countBands(ceilDiv(plan.height, rows), plan.height / leastRows,
                          c.batch, tasks);
  plan.stagedElements =
      c.y.reach(side * ceilDiv(plan.height, plan.bands)) * c.rowSize();

  int64_t patches = plan.height / plan.bands * plan.width;
  plan.tile =
      chooseTile(machine, plan.dot, patches, c.outChannels, patches).first;
  plan.packing = choosePacking(plan, panelUnit(machine, plan.dot), positions,
                               c.inChannels);
  plan.packing.winogradSide = side;
  return plan;
}

} // namespace tosac::kernel
