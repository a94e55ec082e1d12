// Plans that follow from the size of a layer's weights.

#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

/// A core keeps more reads in flight for several streams than for one.
static constexpr int64_t kMaxStreams = 4;
/// A byte from memory takes about as long as this many multiply-adds.
static constexpr int64_t kWorkPerByte = 4;

bool isLargeMatrix(const Machine &machine, const Contraction &c,
                   const Dot &dot) {
  constexpr int kLeastRegisters = 16;
  return c.constant && !c.isDepthwise && c.y.output == 1 && c.y.isPointwise() &&
         c.x.isPointwise() && c.weightCount() >= machine.cpu.l2Bytes / 16 &&
         !machine.preferSize && machine.lanes() > 1 &&
         machine.cpu.vectorRegisters >= kLeastRegisters &&
         (!dot.instruction || dot.hasForm(DotInstruction::Form::ByLane));
}

static int64_t findUnit(const Machine &machine, const LayerPlan &plan) {
  const std::optional<Coding> &coding = plan.contraction().coding;
  return panelUnit(machine, plan.dot) *
         (coding && coding->code.isInteger(4) ? 2 : 1);
}

std::optional<TileShape> findFixedTile(const Machine &machine,
                                       const LayerPlan &plan, int64_t pixels) {
  // A large matrix has one layout for any number of rows, so that layers and
  // entry points can share it.
  const Contraction &c = plan.contraction();
  int64_t unit = findUnit(machine, plan);
  if (unit == panelUnit(machine, plan.dot) &&
      !isLargeMatrix(machine, c, plan.dot))
    return std::nullopt;
  Tile preferred = c.isFloat ? machine.cpu.f32Tile : machine.cpu.i8Tile;
  int64_t most = std::min<int64_t>(
      preferred.rows, machine.preferSize ? 2 : machine.cpu.tuning.tileRows);
  TileShape tile{most, roundUp(preferred.columns, unit)};
  if (plan.dot.isCrossed)
    tile = shrinkToFit(machine, plan.dot, tile);
  return TileShape{divideEvenly(pixels, tile.rows), tile.columns};
}

void keepWeightsCoded(const Machine &machine, LayerPlan &plan) {
  const std::optional<Coding> &coding = plan.contraction().coding;
  if (!coding || plan.dot.weight == coding->code)
    return;
  Packing &packing = plan.packing;
  packing.coding = coding;
  packing.element = coding->code;
  packing.offset = coding->offset;
  packing.panels.unit = findUnit(machine, plan);
  // A pass over the panel costs about as much as widening it in two tiles.
  int64_t pixels = plan.height / plan.bands * plan.width;
  plan.widensPanels = pixels > 2 * plan.tile.rows && !machine.savesMemory();
}

static int64_t countStreams(const Machine &machine, const LayerPlan &plan) {
  // Beside the sums: a step's weights, an input, a product, and the constants
  // that take half bytes apart.
  int64_t registers = plan.tile.columns / plan.dot.lanes,
          constants = plan.packing.element.isInteger(4) ? 8 : 0,
          spare = machine.cpu.vectorRegisters - registers - 2 - constants,
          panels = plan.packing.panels.wholePanels();
  int64_t most = std::min(spare / (registers * plan.tile.rows), panels);
  return std::clamp<int64_t>(most, 1, kMaxStreams);
}

std::optional<LayerPlan> planMatrixVector(const Machine &machine, Layer &layer,
                                          int64_t &tasks) {
  const Contraction &c = layer.contraction;
  if (c.isDepthwise || c.pixels() > machine.cpu.tuning.tileRows ||
      !isLargeMatrix(machine, c, chooseDenseDot(machine, c)))
    return std::nullopt;
  LayerPlan plan = planDirect(machine, layer, Link::Alone, 1);
  if (plan.packing.schedule || plan.dot.isCrossed)
    return plan;
  if (!plan.flatLoop || plan.tile.rows < c.pixels() || plan.gatheredElements)
    return std::nullopt;
  plan.method = Method::MatrixVector;
  plan.areWeightsFar = true;
  plan.streams = countStreams(machine, plan);
  tasks =
      std::clamp<int64_t>(plan.packing.panels.wholePanels() / plan.streams, 1,
                          machine.tasksFor(std::max(
                              c.macs(), plan.packing.bytes() * kWorkPerByte)));
  return plan;
}

} // namespace tosac::kernel
