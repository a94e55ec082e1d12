#include "lib/Kernels/Plan/TileShape.h"

using namespace mlir;

namespace tosac::kernel {

/// The time of one step, in multiply-adds. A core issues about as many loads as
/// multiply-adds, and a float sum must wait for its last step.
static double timeOfStep(const Machine &machine, const Dot &dot, int64_t rows,
                         int64_t registers) {
  constexpr double kLoopOverhead = 0.8;
  // A core that multiplies pairs in scalars issues one instruction at a time.
  if (dot.hasForm(DotInstruction::Form::PairsInScalars))
    return 2 * rows * registers + rows + 3 * registers + kLoopOverhead;
  rows = roundUp(rows, dot.rows);
  int64_t latency =
      isa<FloatType>(dot.sum) ? machine.cpu.tuning.floatLatency : 0;
  int64_t widening = dot.storedWeight != dot.weight ? registers : 0;
  // A panel of floats seldom fits the nearest cache, and a register from the
  // next takes about three multiply-adds' time. Small cores have no such cache.
  constexpr double kFetch = 3.2;
  bool isFetched =
      latency && machine.lanes() > 1 && machine.cpu.vectorRegisters >= 16;
  return std::max<double>(
             std::max({rows * registers, rows + registers, latency}),
             isFetched ? kFetch * registers : 0) +
         0.5 * widening + kLoopOverhead;
}

static bool fitsRegisters(const Machine &machine, const Dot &dot,
                          TileShape tile) {
  // Beside the sums: one whole side, one register of the other, a product.
  int64_t registers = tile.columns / dot.lanes,
          operands = std::min(tile.rows, registers) + 1 + dot.sum.isInteger();
  return tile.rows * registers + dot.steps() * operands <=
         machine.cpu.vectorRegisters;
}

TileShape shrinkToFit(const Machine &machine, const Dot &dot, TileShape tile) {
  while (tile.rows > 1 && !fitsRegisters(machine, dot, tile))
    --tile.rows;
  return tile;
}

std::pair<TileShape, double> chooseTile(const Machine &machine, const Dot &dot,
                                        int64_t pixels, int64_t channels,
                                        int64_t maxRows, int64_t maxColumns) {
  constexpr int64_t kMaxRegisters = 8;
  bool isFloat = isa<FloatType>(dot.sum);
  Tile preferred = isFloat ? machine.cpu.f32Tile : machine.cpu.i8Tile;
  int64_t unit = panelUnit(machine, dot),
          preferredColumns =
              roundUp(ceilDiv(preferred.columns, bytesOf(dot.sum) / 4), unit);
  int64_t sums = preferred.rows * preferredColumns / dot.lanes;
  auto timeOf = [&](TileShape tile) {
    int64_t rest = roundUp(channels % tile.columns, unit) / dot.lanes;
    int64_t panels = channels / tile.columns;
    double time =
        panels * timeOfStep(machine, dot, tile.rows, tile.columns / dot.lanes) +
        (rest ? timeOfStep(machine, dot, tile.rows, rest) : 0);
    return time * ceilDiv(pixels, tile.rows) / pixels;
  };

  maxRows = std::min(maxRows, pixels);
  TileShape best{std::min<int64_t>(preferred.rows, maxRows), preferredColumns};
  if (dot.isCrossed)
    best = shrinkToFit(machine, dot, best);
  if (machine.preferSize)
    return {{std::min<int64_t>(best.rows, 2), best.columns}, 1};
  for (int64_t columns = unit;
       columns <= std::min({roundUp(channels, unit), kMaxRegisters * dot.lanes,
                            maxColumns});
       columns += unit) {
    int64_t registers = columns / dot.lanes;
    for (int64_t rows = 1; rows <= std::min(maxRows, sums / registers);
         ++rows) {
      if (fitsRegisters(machine, dot, {rows, columns}) &&
          timeOf({rows, columns}) < timeOf(best))
        best = {rows, columns};
    }
  }
  return {best, timeOf(best)};
}

} // namespace tosac::kernel
