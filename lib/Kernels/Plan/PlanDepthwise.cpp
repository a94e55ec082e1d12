#include "lib/Kernels/Isa/Bytes.h"
#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

static constexpr int64_t kMaxUnrolledColumns = 16;

/// Whether a dot of bytes should take the inputs under a column of the kernel.
/// They are woven together once, and then serve each column.
static bool paysToWeaveRows(const Machine &machine, const Contraction &c) {
  // The negated zero point must be a byte too.
  return c.constant && !c.isFloat && c.inputBits == 8 &&
         c.weightZeroPoint != INT8_MIN && packsBytes(machine) &&
         c.outChannels >= machine.lanes() && c.y.kernel > 1 && c.x.kernel > 1 &&
         c.x.kernel <= kMaxUnrolledColumns &&
         c.taps() <= machine.cpu.tuning.unrolledTaps;
}

/// Otherwise one multiply-add in each lane, on operands that are already as
/// wide as the sum. Layers/Depthwise.cpp says when floats can sum integers.
static Dot chooseDepthwiseDot(const Machine &machine, const Contraction &c) {
  if (std::optional<Dot> quads = Dot::forQuads(machine, c.weightZeroPoint);
      quads && paysToWeaveRows(machine, c))
    return *quads;
  if (c.hasLongSums) {
    Dot dot = Dot::forLongSums(machine);
    dot.weight = dot.storedWeight = dot.sum;
    return dot;
  }
  Dot dot = Dot::forFloats(machine);
  if (c.isFloat ||
      (!machine.preferSize && machine.isa.has(Ability::FastFloats) &&
       c.largestSum() < 1 << 22))
    return dot;
  dot.weight = dot.storedWeight = dot.sum =
      IntegerType::get(machine.context, 32);
  dot.input = IntegerType::get(machine.context, c.constant ? c.inputBits : 16);
  if (c.constant)
    dot.keepWeightsNarrow(c.weightZeroPoint);
  return dot;
}

/// Whether bytes that are summed as floats should stay bytes until they are
/// loaded: if that saves staging them, or keeps their rows in the nearest
/// cache.
static bool paysToConvertAtEachUse(const Machine &machine, const Contraction &c,
                                   const Dot &dot) {
  return !c.isFloat && c.inputBits == 8 && c.constant && dot.input.isF32() &&
         packsBytes(machine) &&
         (!c.x.isPadded() ||
          c.y.span() * c.rowSize() * bytesOf(dot.input) > machine.cpu.l1Bytes);
}

static TileShape chooseDepthwiseTile(const Machine &machine,
                                     const Contraction &c, const Dot &dot) {
  int64_t lanes = dot.lanes;
  if (machine.preferSize)
    return {1, lanes};
  Tile most = machine.cpu.depthwiseTile;
  // The longer a tile, the fewer inputs are converted twice.
  if (dot.input.isInteger() && dot.sum.isF32())
    most = {most.rows * std::max<int>(most.columns / lanes, 1), int(lanes)};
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
  if (link == Link::Alone && paysToConvertAtEachUse(machine, c, dot))
    dot.input = IntegerType::get(machine.context, 8);
  LayerPlan plan{.layer = &layer,
                 .method = Method::Depthwise,
                 .dot = dot,
                 .tile = chooseDepthwiseTile(machine, c, dot),
                 .inputOffset = chooseInputOffset(dot, c),
                 .images = c.batch,
                 .height = c.y.output,
                 .width = c.x.output,
                 .bands = c.y.output,
                 .unrollsRows = c.taps() <= machine.cpu.tuning.unrolledTaps &&
                                !machine.preferSize,
                 .unrolledColumns =
                     c.x.kernel <= kMaxUnrolledColumns ? c.x.kernel : 1};
  bool weaves = dot.depth > 1;
  plan.packing = weaves ? choosePacking(plan, dot.lanes, c.x.kernel, c.y.kernel)
                        : choosePacking(plan, dot.lanes, 1, c.taps());
  plan.packing.runsAreColumns = weaves;

  // Float padding adds nothing, so the tiles at the ends of a row can skip it.
  bool skipsPadding =
      c.isFloat && !machine.preferSize && plan.unrolledColumns == c.x.kernel &&
      std::max(c.x.padBefore, c.x.padAfter()) <= plan.tile.rows * c.x.stride;
  const Expr *load =
      link == Link::Fed || weaves ? nullptr : findPlainLoad(plan);
  if (load && (!c.x.isPadded() || skipsPadding) &&
      (c.x.input == 1 || load->form.strides[Column] == c.pixelSize()))
    plan.direct = load;
  if (!plan.direct || c.y.isPadded())
    plan.stagedElements = (plan.direct ? 1 : c.y.span()) * c.rowSize();
  // Weaving reads whole registers of the last pixel.
  if (weaves)
    plan.stagedElements += dot.lanes;
  return plan;
}

} // namespace tosac::kernel
