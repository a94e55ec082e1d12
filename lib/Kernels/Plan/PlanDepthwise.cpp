#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

static constexpr int64_t kMaxUnrolledColumns = 16;

/// One multiply-add in each lane, on operands that are already as wide as the
/// sum. Layers/Depthwise.cpp says when floats can sum integers.
static Dot chooseDepthwiseDot(const Machine &machine, const Contraction &c) {
  Dot dot = Dot::forFloats(machine);
  if (!c.isFloat &&
      (machine.preferSize || !machine.isa.has(Ability::FastFloats) ||
       c.largestSum() >= 1 << 22)) {
    dot.weight = dot.sum = IntegerType::get(machine.context, 32);
    dot.input = IntegerType::get(machine.context, c.inputBits);
    dot.keepWeightsNarrow(c.weightZeroPoint);
  }
  return dot;
}

static TileShape chooseDepthwiseTile(const Machine &machine,
                                     const Contraction &c, const Dot &dot) {
  int64_t lanes = dot.lanes;
  if (machine.preferSize)
    return {1, lanes};
  Tile most = machine.cpu.depthwiseTile;
  TileShape tile{
      1, roundUp(std::min<int64_t>(c.outChannels, most.columns), lanes)};
  // Beside the sums, registers hold one input and a row of the kernel. Of
  // narrow weights, one is loaded again instead.
  int64_t sums =
      machine.cpu.vectorRegisters - (dot.storedWeight == dot.weight ? 4 : 3);
  int64_t widest =
      std::clamp<int64_t>(sums / (tile.columns / lanes), 1, most.rows);
  auto time = [&](int64_t rows) {
    return ceilDiv(c.x.output, rows) * (2 * rows + 1);
  };
  for (int64_t rows = 2; rows <= std::min(widest, c.x.output); ++rows)
    if (time(rows) <= time(tile.rows))
      tile.rows = rows;
  return tile;
}

LayerPlan planDepthwise(const Machine &machine, Layer &layer, Link link) {
  const Contraction &c = layer.contraction;
  Dot dot = chooseDepthwiseDot(machine, c);
  LayerPlan plan{.layer = &layer,
                 .method = Method::Depthwise,
                 .dot = dot,
                 .tile = chooseDepthwiseTile(machine, c, dot),
                 .images = c.batch,
                 .height = c.y.output,
                 .width = c.x.output,
                 .bands = c.y.output,
                 .unrollsRows = c.taps() <= machine.cpu.tuning.unrolledTaps &&
                                !machine.preferSize,
                 .unrolledColumns =
                     c.x.kernel <= kMaxUnrolledColumns ? c.x.kernel : 1};
  plan.packing = choosePacking(plan, dot.lanes, 1, c.taps());

  // Float padding adds nothing, so the tiles at the ends of a row can skip it.
  bool skipsPadding =
      c.isFloat && !machine.preferSize && plan.unrolledColumns == c.x.kernel &&
      std::max(c.x.padBefore, c.x.padAfter()) <= plan.tile.rows * c.x.stride;
  const Expr *load = link == Link::Fed ? nullptr : findPlainLoad(plan);
  if (load && (!c.x.isPadded() || skipsPadding) &&
      (c.x.input == 1 || load->form.strides[Column] == c.pixelSize()))
    plan.direct = load;
  if (!plan.direct || c.y.isPadded())
    plan.stagedElements = (plan.direct ? 1 : c.y.span()) * c.rowSize();
  return plan;
}

} // namespace tosac::kernel
