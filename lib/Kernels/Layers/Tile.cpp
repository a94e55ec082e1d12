#include "lib/Kernels/Layers/Tile.h"

using namespace mlir;

namespace tosac::kernel {

std::optional<Panel> Panels::rest() const {
  int64_t count = roundUp(channels % width, unit);
  if (count == 0)
    return std::nullopt;
  return Panel{std::max<int64_t>(channels - count, 0),
               channels / width * width,
               {count, std::min(count, channels)}};
}

void Panels::emit(Emitter &e, function_ref<void(const Panel &)> body) const {
  if (channels >= width)
    e.loop(0, channels / width, [&](Index number) {
      Index first = number * width;
      body({first, first, {width, width}});
    });
  if (std::optional<Panel> last = rest())
    body(*last);
}

SmallVector<Panel> Panels::list() const {
  SmallVector<Panel> panels;
  for (int64_t first = 0; first + width <= channels; first += width)
    panels.push_back({first, first, {width, width}});
  if (std::optional<Panel> last = rest())
    panels.push_back(*last);
  return panels;
}

Band bandOf(Index unit, int64_t images, int64_t bands, int64_t height) {
  Index image = images == 1 ? 0 : unit / bands,
        number = images == 1 ? unit : unit % bands;
  if (height % bands == 0)
    return {image, number, number * (height / bands), height / bands};
  Index first = number * height / bands;
  return {image, number, first, (number + 1) * height / bands - first};
}

/// The time of one step, in multiply-adds. A core issues about as many loads as
/// multiply-adds, and a float sum can take a step only once in eight.
static double timeOfStep(const Dot &dot, int64_t rows, int64_t registers) {
  constexpr double kLoopOverhead = 0.8;
  int64_t latency = isa<FloatType>(dot.sum) ? 9 : 0;
  int64_t widening = dot.storedWeight != dot.weight ? registers : 0;
  return std::max({rows * registers, rows + registers, latency}) +
         0.5 * widening + kLoopOverhead;
}

std::pair<TileShape, double> chooseTile(const Machine &machine, const Dot &dot,
                                        int64_t pixels, int64_t channels,
                                        int64_t maxRows) {
  constexpr int64_t kMaxRegisters = 8;
  bool isFloat = isa<FloatType>(dot.sum);
  Tile preferred = isFloat ? machine.cpu.f32Tile : machine.cpu.i8Tile;
  int64_t unit = panelUnit(dot),
          preferredColumns = roundUp(preferred.columns, unit);
  int64_t sums = preferred.rows * preferredColumns / dot.lanes;
  auto timeOf = [&](TileShape tile) {
    int64_t rest = roundUp(channels % tile.columns, unit) / dot.lanes;
    int64_t panels = channels / tile.columns;
    double time =
        panels * timeOfStep(dot, tile.rows, tile.columns / dot.lanes) +
        (rest ? timeOfStep(dot, tile.rows, rest) : 0);
    return time * ceilDiv(pixels, tile.rows) / pixels;
  };

  maxRows = std::min(maxRows, pixels);
  TileShape best{std::min<int64_t>(preferred.rows, maxRows), preferredColumns};
  if (machine.preferSize)
    return {{std::min<int64_t>(best.rows, 2), best.columns}, 1};
  for (int64_t columns = unit;
       columns <= std::min(roundUp(channels, unit), kMaxRegisters * dot.lanes);
       columns += unit) {
    int64_t registers = columns / dot.lanes;
    for (int64_t rows = 1; rows <= std::min(maxRows, sums / registers);
         ++rows) {
      // Beside the sums: one whole side, one register of the other, a product.
      int64_t needed =
          rows * registers + std::min(rows, registers) + 1 + !isFloat;
      if (needed <= machine.cpu.vectorRegisters &&
          timeOf({rows, columns}) < timeOf(best))
        best = {rows, columns};
    }
  }
  return {best, timeOf(best)};
}

template <typename Number>
Pointer packWeights(KernelBuilder &k, const Dot &dot, const Panels &panels,
                    ArrayRef<Number> filters, int64_t filterSize,
                    int64_t length) {
  int64_t paddedLength = roundUp(length, dot.depth), runs = filterSize / length;
  std::vector<Number> packed(panels.packedChannels() * runs * paddedLength,
                             Number(dot.storedOffset));
  for (const Panel &panel : panels.list()) {
    for (int64_t lane = 0; lane < panel.lanes.valid; ++lane) {
      const Number *weight =
          filters.data() + (panel.first.constant + lane) * filterSize;
      Number *step = packed.data() +
                     panel.packedFirst.constant * runs * paddedLength +
                     lane * dot.depth;
      for (int64_t run = 0; run < runs; ++run)
        for (int64_t first = 0; first < length;
             first += dot.depth, step += panel.lanes.count * dot.depth)
          for (int64_t i = 0; i < dot.depth && first + i < length; ++i)
            step[i] = Number(*weight++ + dot.storedOffset);
    }
  }
  return k.numbers(ArrayRef(packed), dot.storedWeight);
}

template Pointer packWeights(KernelBuilder &, const Dot &, const Panels &,
                             ArrayRef<float>, int64_t, int64_t);
template Pointer packWeights(KernelBuilder &, const Dot &, const Panels &,
                             ArrayRef<int16_t>, int64_t, int64_t);

namespace {

struct TileLoops {
  /// The sums after `loops`, from the inputs at `offset` and the weights of
  /// `firstStep`.
  Values emit(ArrayRef<Reduction::Loop> loops, Index offset, Index firstStep,
              ValueRange sums);
  void emitStep(Index offset, Index step, Values &sums);
  int64_t chooseUnrolling() const;

  KernelBuilder &k;
  const Dot &dot;
  ArrayRef<Pointer> rows;
  Pointer weights;
  int64_t registers, stepsInRun;
  Pointer ahead = {};
  int64_t aheadInStep = 0;
};

} // namespace

void TileLoops::emitStep(Index offset, Index step, Values &sums) {
  // Each operand is loaded just before its first use, and the shorter side is
  // the one that stays in registers.
  Values inputs(rows.size()), filters(registers);
  Pointer stepWeights = weights + step * (registers * dot.lanes * dot.depth);
  int64_t height = rows.size();
  for (int64_t i = 0; i < height * registers; ++i) {
    int64_t row = height >= registers ? i / registers : i % height;
    int64_t column = height >= registers ? i % registers : i / height;
    if (!filters[column])
      filters[column] =
          dot.loadWeights(k, stepWeights + column * dot.lanes * dot.depth);
    if (!inputs[row])
      inputs[row] = dot.loadInputs(k, rows[row] + offset);
    Value &sum = sums[row * registers + column];
    sum = dot.apply(k, sum, inputs[row], filters[column]);
  }
}

int64_t TileLoops::chooseUnrolling() const {
  constexpr int64_t kMaxUnrolledDots = 24;
  int64_t steps =
      k.machine.preferSize
          ? 1
          : std::max<int64_t>(kMaxUnrolledDots / (rows.size() * registers), 1);
  while (stepsInRun % steps)
    --steps;
  return steps;
}

Values TileLoops::emit(ArrayRef<Reduction::Loop> loops, Index offset,
                       Index firstStep, ValueRange sums) {
  if (!loops.empty()) {
    int64_t innerSteps = stepsInRun;
    for (const Reduction::Loop &inner : loops.drop_front())
      innerSteps *= inner.count;
    return k.loop(
        0, loops.front().count, sums, [&](Index i, ValueRange carried) {
          return emit(loops.drop_front(), offset + i * loops.front().stride,
                      firstStep + i * innerSteps, carried);
        });
  }
  int64_t unrolled = chooseUnrolling();
  return k.loop(
      0, stepsInRun / unrolled, sums, [&](Index i, ValueRange carried) {
        Values next(carried);
        Index groupOffset = offset + i * (unrolled * dot.depth),
              groupStep = firstStep + i * unrolled;
        for (int64_t element = 0; element < unrolled * aheadInStep;
             element += kCacheLineBytes / bytesOf(ahead.element))
          k.prefetch(ahead + (groupStep * aheadInStep + element));
        for (int64_t step = 0; step < unrolled; ++step)
          emitStep(groupOffset + step * dot.depth, groupStep + step, next);
        return next;
      });
}

Lookahead Lookahead::share(bool areFar, Pointer next, int64_t count,
                           Index number, int64_t tiles) {
  // With more tiles than this, the first one's wait hardly shows.
  constexpr int64_t kMaxTiles = 48;
  if (!areFar || tiles > kMaxTiles)
    return {};
  int64_t part = ceilDiv(count, tiles);
  return {next + number * part, part};
}

SmallVector<Values> multiplyTile(KernelBuilder &k, const Dot &dot,
                                 ArrayRef<Pointer> rows, Pointer weights,
                                 const Reduction &reduction,
                                 ArrayRef<Value> start,
                                 const Lookahead &lookahead) {
  Values sums;
  for (size_t row = 0; row < rows.size(); ++row)
    llvm::append_range(sums, start);
  TileLoops loops{k,
                  dot,
                  rows,
                  weights,
                  int64_t(start.size()),
                  ceilDiv(reduction.length, dot.depth)};
  int64_t steps = loops.stepsInRun;
  for (const Reduction::Loop &loop : reduction.loops)
    steps *= loop.count;
  loops.ahead = lookahead.first;
  loops.aheadInStep = ceilDiv(lookahead.count, steps);
  sums = loops.emit(reduction.loops, 0, 0, sums);
  SmallVector<Values> byRow;
  for (size_t row = 0; row < rows.size(); ++row)
    byRow.emplace_back(ArrayRef(sums).slice(row * start.size(), start.size()));
  return byRow;
}

} // namespace tosac::kernel
