#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

/// Whether reading the weights takes longer than using them.
static bool hasFewPixels(const Machine &machine, const Contraction &c) {
  return c.pixels() <= machine.cpu.tuning.narrowWeightPixels;
}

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

static void chooseDirectTile(const Machine &machine, LayerPlan &plan,
                             Link link) {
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
  auto [inRow, timeInRow] =
      chooseTile(machine, plan.dot, plan.flatLoop ? pixels : plan.width,
                 c.outChannels, machine.cpu.tuning.tileRows);
  plan.tile = inRow;
  if (plan.flatLoop) {
    plan.width = plan.tile.rows;
    plan.height = ceilDiv(pixels, plan.width);
  } else if (link == Link::Alone) {
    constexpr double kWrappingCost = 1.04;
    auto [wrapping, timeWrapping] =
        chooseTile(machine, plan.dot, pixels, c.outChannels,
                   machine.cpu.tuning.wrappingRows);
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
  int64_t weightBytes =
      c.outChannels * c.depth() * bytesOf(plan.dot.storedWeight);
  plan.areWeightsFar = c.constant && !machine.preferSize &&
                       weightBytes > cpu.l2Bytes / 8 &&
                       !hasFewPixels(machine, c);
  int64_t budget = weightBytes > cpu.l2Bytes / 2   ? cpu.l2Bytes / 2
                   : weightBytes > cpu.l1Bytes / 2 ? cpu.l2Bytes / 8
                                                   : cpu.l1Bytes / 2;
  int64_t rows = (machine.preferSize ? 0 : budget) /
                 (rowSize * bytesOf(plan.dot.input) * c.y.stride);
  int64_t leastRows = ceilDiv(plan.tile.rows, plan.width);
  rows = std::max(rows, plan.wrapsRows && !machine.preferSize ? 8 * leastRows
                                                              : leastRows);
  plan.bands = countBands(ceilDiv(plan.height, rows), plan.height / leastRows,
                          plan.images, tasks);
}

LayerPlan planDirect(const Machine &machine, Layer &layer, Link link,
                     int64_t tasks) {
  const Contraction &c = layer.contraction;
  LayerPlan plan{.layer = &layer,
                 .method = Method::Direct,
                 .dot = chooseDenseDot(machine, c),
                 .images = c.batch,
                 .height = c.y.output,
                 .width = c.x.output,
                 .unrolledDots =
                     machine.preferSize ? 1 : machine.cpu.tuning.unrolledDots};
  if (!c.isFloat && c.constant &&
      (machine.preferSize || hasFewPixels(machine, c)))
    plan.dot.keepWeightsNarrow(c.weightZeroPoint);
  // Known weights take the input's zero point into the bias. Otherwise it is
  // taken off each input.
  plan.inputOffset = c.constant ? plan.dot.inputOffset : -c.inputZeroPoint;

  // Reading in place must not run past a sum's inputs, which may end the
  // tensor.
  int64_t runLength = c.inChannels * (c.x.dilation == 1 ? c.x.kernel : 1);
  const Expr *load = link == Link::Fed ? nullptr : findPlainLoad(plan);
  if (load && !c.y.isPadded() && !c.x.isPadded() &&
      runLength % plan.dot.depth == 0 &&
      (runLength == c.inChannels || load->form.strides[Column] == c.inChannels))
    plan.direct = load;

  chooseDirectTile(machine, plan, link);
  plan.packing = choosePacking(plan, panelUnit(plan.dot), c.depth() / runLength,
                               runLength);
  int64_t rowSize = plan.flatLoop ? plan.width * c.inChannels : c.rowSize();
  if (link == Link::Alone)
    chooseDirectBands(machine, plan, rowSize, tasks);
  else
    plan.bands = plan.height;
  if (!plan.direct)
    plan.stagedElements =
        c.y.reach(ceilDiv(plan.height, plan.bands)) * rowSize + plan.dot.depth;
  return plan;
}

} // namespace tosac::kernel
