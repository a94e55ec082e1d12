#include "lib/Kernels/Isa/Bytes.h"
#include "lib/Kernels/Isa/TileUnit.h"
#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

/// The one of `loops` along which all of their pixels can be counted.
static std::optional<InputLoop> findFlatLoop(const Program &input,
                                             ArrayRef<int> loops) {
  Shape merged = input.extents;
  coalesceLoops(merged, loops, input.forms());
  auto left =
      llvm::filter_to_vector(loops, [&](int loop) { return merged[loop] > 1; });
  if (left.size() > 1)
    return std::nullopt;
  return left.empty() ? Column : InputLoop(left.front());
}

/// Two blocks of rows by two of channels fill the tile registers.
static TileShape fitTileUnit(Dot &dot, int64_t pixels) {
  int64_t blocks = pixels > 16 ? 2 : 1;
  dot.rows =
      std::min(ceilDiv(divideEvenly(pixels, 32), blocks), pixels / blocks);
  return {blocks * dot.rows, 2 * TileUnit::kColumns};
}

static void chooseDirectTile(const Machine &machine, LayerPlan &plan, Link link,
                             const Steps &steps) {
  const Contraction &c = plan.contraction();
  const Program &input = plan.layer->prologue->program;
  if (link == Link::Alone && c.y.isPointwise() && c.x.isPointwise()) {
    if (c.constant &&
        (plan.flatLoop = findFlatLoop(input, {Batch, Row, Column})))
      plan.images = 1;
    else
      plan.flatLoop = findFlatLoop(input, {Row, Column});
  }
  int64_t pixels = c.pixels() / plan.images;
  int64_t inLine = plan.flatLoop ? pixels : plan.width;
  bool usesTiles = plan.dot.hasForm(DotInstruction::Form::Tiles);
  std::optional<TileShape> fixed =
      steps.tile ? TileShape{divideEvenly(inLine, steps.tile->rows),
                             steps.tile->columns}
                 : findFixedTile(machine, plan, inLine);
  auto [inRow, timeInRow] =
      usesTiles ? std::pair(fitTileUnit(plan.dot, inLine), 0.0)
                : chooseTile(machine, plan.dot, inLine, c.outChannels,
                             machine.cpu.tuning.tileRows, steps.mostColumns);
  plan.tile = fixed.value_or(inRow);
  if (plan.flatLoop) {
    plan.width = plan.tile.rows;
    plan.height = ceilDiv(pixels, plan.width);
  } else if (link == Link::Alone && !usesTiles && !fixed) {
    constexpr double kWrappingCost = 1.04;
    auto [wrapping, timeWrapping] =
        chooseTile(machine, plan.dot, pixels, c.outChannels,
                   machine.cpu.tuning.wrappingRows, steps.mostColumns);
    plan.wrapsRows = timeWrapping * kWrappingCost < timeInRow;
    plan.tile = plan.wrapsRows ? wrapping : inRow;
  }
}

/// Every band reads all weights, and every panel all of the band's input. So
/// bands are small if the weights stay in a near cache, and large if not.
static void chooseDirectBands(const Machine &machine, LayerPlan &plan,
                              int64_t rowSize, int64_t tasks) {
  const Contraction &c = plan.contraction();
  const CodegenProfile &cpu = machine.cpu;
  int64_t weightBytes = c.weightCount() * bytesOf(plan.dot.storedWeight);
  plan.areWeightsFar = c.constant && !machine.preferSize &&
                       weightBytes > cpu.l2Bytes / 8 &&
                       c.pixels() > cpu.tuning.narrowWeightPixels;
  int64_t budget = weightBytes > cpu.l2Bytes / 2 ? cpu.l2Bytes / 2
                   : weightBytes > cpu.l1Bytes / 2 || c.coding
                       ? cpu.l2Bytes / 8
                       : cpu.l1Bytes / 2;
  bool isTight = machine.savesMemory();
  if (isTight)
    budget =
        std::min(budget, machine.preferSize ? 0 : machine.workingBytes / 16);
  int64_t rows = budget / (rowSize * bytesOf(plan.dot.input) * c.y.stride);
  int64_t leastRows = ceilDiv(plan.tile.rows, plan.width);
  rows = std::max(rows, plan.wrapsRows && !isTight ? 8 * leastRows : leastRows);
  plan.bands = countBands(ceilDiv(plan.height, rows), plan.height / leastRows,
                          plan.images, tasks);
}

/// Whether long steps waste more on padding each short run than it costs to
/// copy the runs together.
static bool paysToGather(const Contraction &c, const Dot &dot) {
  int64_t runs = c.depth() / c.runLength(),
          steps = runs * ceilDiv(c.runLength(), dot.depth),
          saved = steps - ceilDiv(c.depth(), dot.depth);
  return dot.depth >= 8 && c.x.dilation == 1 &&
         saved * c.outChannels > 2 * steps * dot.lanes * dot.rows;
}

/// A narrow tile loads an input for nearly every dot. Neighbouring pixels can
/// share them, if the weights of all taps in a row fit in registers.
static bool paysToShareInputs(const Machine &machine, const LayerPlan &plan) {
  const Contraction &c = plan.contraction();
  const Dot &dot = plan.dot;
  int64_t registers =
      ceilDiv(std::min(plan.tile.columns, c.outChannels), dot.lanes);
  return dot.hasForm(DotInstruction::Form::ByLane) && !machine.preferSize &&
         !dot.isCrossed && !plan.wrapsRows && !plan.gatheredElements &&
         !plan.areWeightsFar && c.x.dilation == 1 && c.x.stride < c.x.kernel &&
         c.inChannels % dot.depth == 0 &&
         (plan.tile.rows + c.x.kernel) * registers + 2 <=
             machine.cpu.vectorRegisters;
}

LayerPlan planDirect(const Machine &machine, Layer &layer, Link link,
                     int64_t tasks) {
  const Contraction &c = layer.contraction;
  Steps steps = chooseSteps(machine, layer);
  LayerPlan plan{.layer = &layer,
                 .method = Method::Direct,
                 .dot = steps.dot,
                 .images = c.batch,
                 .height = c.y.output,
                 .width = c.x.output,
                 .unrolledDots =
                     machine.preferSize ? 1 : machine.cpu.tuning.unrolledDots};
  // The layer before packs its results into words with this added, and then
  // need not take it off.
  bool takesPackedWords = link == Link::Fed && packsBytes(machine) &&
                          c.inputBits == 8 && plan.dot.input.isInteger(16);
  plan.inputOffset =
      takesPackedWords ? kScaledOffset : chooseInputOffset(plan.dot, c);

  // Reading in place must not run past a sum's inputs, which may end the
  // tensor.
  int64_t runLength = c.runLength();
  bool usesTiles = plan.dot.hasForm(DotInstruction::Form::Tiles);
  const Expr *load = link == Link::Fed ? nullptr : findPlainLoad(plan);
  if (load && !plan.dot.needsPixelCorrection() && !c.y.isPadded() &&
      !c.x.isPadded() && runLength % plan.dot.depth == 0 &&
      (runLength == c.inChannels || load->form.strides[Column] == c.inChannels))
    plan.direct = load;

  chooseDirectTile(machine, plan, link, steps);
  bool gathers = !usesTiles && paysToGather(c, plan.dot);
  if (gathers)
    runLength = c.depth();
  plan.packing = choosePacking(
      plan, usesTiles ? TileUnit::kColumns : panelUnit(machine, plan.dot),
      c.depth() / runLength, runLength);
  plan.packing.schedule = std::move(steps.schedule);
  int64_t rowSize = plan.flatLoop ? plan.width * c.inChannels : c.rowSize(),
          gatheredRow = gathers ? plan.width * plan.packing.filterSize() : 0;
  if (link == Link::Alone)
    chooseDirectBands(machine, plan, std::max(rowSize, gatheredRow), tasks);
  else
    plan.bands = plan.height;
  int64_t rows = ceilDiv(plan.height, plan.bands);
  // A step reads on past a run, and so does a register that sums its inputs.
  int64_t slack =
      plan.dot.depth * (plan.dot.needsPixelCorrection() ? plan.dot.lanes : 1);
  if (!plan.direct)
    plan.stagedElements = c.y.reach(rows) * rowSize + slack;
  if (gathers)
    plan.gatheredElements = rows * gatheredRow + plan.dot.depth;
  plan.sharesInputs = paysToShareInputs(machine, plan);
  // Each sum's inputs start at a whole staged pixel.
  if (gathers ||
      (!plan.direct && c.inChannels * bytesOf(plan.dot.input) % 4 == 0))
    plan.inputAlignment = 4;
  // If a turn reached the next pixel's inputs, LLVM would load them once and
  // spill them.
  if (plan.dot.hasForm(DotInstruction::Form::PairsInScalars) &&
      c.x.kernel > 1 && c.inChannels % plan.dot.depth == 0)
    plan.unrolledDots =
        std::min(plan.unrolledDots, plan.tile.rows * plan.tile.columns *
                                        c.inChannels / plan.dot.depth);
  keepWeightsCoded(machine, plan);
  return plan;
}

} // namespace tosac::kernel
