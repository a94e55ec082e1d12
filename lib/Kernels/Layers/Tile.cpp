#include "lib/Kernels/Layers/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

void forEachPanel(VectorBuilder &e, const Panels &panels,
                  function_ref<void(const Panel &)> body) {
  int64_t width = panels.width;
  if (panels.wholePanels())
    e.loop(0, panels.wholePanels(), [&](Index number) {
      Index first = number * width;
      body({first, first, {width, width}});
    });
  if (Lanes rest = panels.restLanes(); rest.count)
    body({panels.restStart(), panels.wholePanels() * width, rest});
}

void forEachInTile(int64_t rows, int64_t registers,
                   function_ref<void(int64_t, int64_t)> body) {
  for (int64_t i = 0; i < rows * registers; ++i)
    rows >= registers ? body(i / registers, i % registers)
                      : body(i % rows, i / rows);
}

SmallVector<Values> splitIntoRows(ArrayRef<Value> sums, int64_t rows) {
  size_t registers = sums.size() / rows;
  return llvm::map_to_vector(llvm::seq(rows), [&](int64_t row) {
    return Values(sums.slice(row * registers, registers));
  });
}

Band bandOf(Index unit, int64_t images, int64_t bands, int64_t height) {
  Index image = images == 1 ? 0 : unit / bands,
        number = images == 1 ? unit : unit % bands;
  if (height % bands == 0)
    return {image, number, number * (height / bands), height / bands};
  Index first = number * height / bands;
  return {image, number, first, (number + 1) * height / bands - first};
}

namespace {

struct TileLoops {
  /// The sums after `loops`, from the inputs at `offset` and the weights of
  /// `firstStep`.
  Values emit(ArrayRef<Reduction::Loop> loops, Index offset, Index firstStep,
              ValueRange sums);
  int64_t chooseUnrolling() const;
  void emitTaps(Index offset, Index step, Values &sums);

  KernelBuilder &k;
  const Dot &dot;
  ArrayRef<Pointer> rows;
  Pointer weights;
  int64_t registers, stepsInRun, unrolledDots, alignment;
  Pointer ahead = {};
  int64_t aheadInStep = 0;
  function_ref<Values(Index)> readStep = nullptr;
  /// If set, the tile slides along this axis of the kernel.
  const Window *sliding = nullptr;
};

} // namespace

void multiplyStep(KernelBuilder &k, const Dot &dot, ArrayRef<Pointer> rows,
                  Index offset, Pointer weights, int64_t alignment,
                  Values &sums, ArrayRef<Value> loaded) {
  int64_t height = rows.size() / dot.rows, registers = sums.size() / height,
          size = dot.lanes * dot.depth;
  SmallVector<Values> inputs(height), filters(registers);
  for (auto [filter, value] : llvm::zip(filters, loaded))
    filter = {value};
  forEachInTile(height, registers, [&](int64_t row, int64_t column) {
    for (int64_t next = filters[column].size(); next < dot.steps(); ++next)
      filters[column].push_back(
          dot.loadWeights(k, weights + (next * registers + column) * size));
    for (int64_t next = inputs[row].size(); next < dot.steps(); ++next)
      inputs[row].push_back(dot.loadInputs(
          k,
          llvm::map_to_vector(rows.slice(row * dot.rows, dot.rows),
                              [&](Pointer first) {
                                return first + (offset + next * dot.depth);
                              }),
          alignment));
    Value &sum = sums[row * registers + column];
    sum = dot.applySteps(k, sum, inputs[row], filters[column]);
  });
}

/// The same step of each tap in a run, input by input.
void TileLoops::emitTaps(Index offset, Index step, Values &sums) {
  int64_t stepsInTap = stepsInRun / sliding->kernel, height = rows.size(),
          size = dot.lanes * dot.depth;
  Pointer first = rows.front() + offset,
          stepWeights = weights + step * (registers * size);
  Values filters;
  for (int64_t tap = 0; tap < sliding->kernel; ++tap)
    for (int64_t column = 0; column < registers; ++column)
      filters.push_back(dot.loadWeights(
          k, stepWeights + (tap * stepsInTap * registers + column) * size));
  for (int64_t pixel = 0; pixel < sliding->reach(height); ++pixel) {
    Value input =
        dot.loadInputs(k, first + pixel * stepsInTap * dot.depth, alignment);
    for (int64_t row = 0; row < height; ++row) {
      int64_t tap = pixel - row * sliding->stride;
      if (tap < 0 || tap >= sliding->kernel)
        continue;
      for (int64_t column = 0; column < registers; ++column) {
        Value &sum = sums[row * registers + column];
        sum = dot.apply(k, sum, input, filters[tap * registers + column]);
      }
    }
  }
}

int64_t TileLoops::chooseUnrolling() const {
  int64_t steps =
      std::max<int64_t>(unrolledDots / (rows.size() * registers), 1);
  steps = std::max(steps, dot.steps());
  while (stepsInRun % steps || steps % dot.steps())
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
  if (sliding)
    return k.loop(0, stepsInRun / sliding->kernel, sums,
                  [&](Index i, ValueRange carried) {
                    Values next(carried);
                    emitTaps(offset + i * dot.depth, firstStep + i, next);
                    return next;
                  });
  int64_t unrolled = chooseUnrolling();
  return k.loop(
      0, stepsInRun / unrolled, sums, [&](Index i, ValueRange carried) {
        Values next(carried);
        Index groupOffset = offset + i * (unrolled * dot.depth),
              groupStep = firstStep + i * unrolled;
        for (int64_t element = 0; element < unrolled * aheadInStep;
             element += kCacheLineBytes / bytesOf(ahead.element))
          k.prefetch(ahead + (groupStep * aheadInStep + element));
        for (int64_t step = 0; step < unrolled; step += dot.steps())
          multiplyStep(k, dot, rows, groupOffset + step * dot.depth,
                       weights + (groupStep + step) *
                                     (registers * dot.lanes * dot.depth),
                       alignment, next,
                       readStep ? readStep(groupStep + step) : Values());
        return next;
      });
}

Lookahead Lookahead::share(bool areFar, Pointer next, int64_t count,
                           Index number, int64_t tiles) {
  // With more tiles than this, the first one's wait hardly shows.
  constexpr int64_t kMaxTiles = 64;
  if (!areFar || tiles > kMaxTiles)
    return {};
  int64_t part = ceilDiv(count, tiles);
  return {next + number * part, part};
}

SmallVector<Values> multiplyTile(KernelBuilder &k, const LayerPlan &plan,
                                 ArrayRef<Pointer> rows, Pointer weights,
                                 const Reduction &reduction,
                                 ArrayRef<Values> start,
                                 const Lookahead &lookahead,
                                 function_ref<Values(Index)> readStep) {
  // The last row stands in for those that a step has beyond the tile.
  const Dot &dot = plan.dot;
  SmallVector<Pointer> padded(rows);
  padded.resize(roundUp(rows.size(), dot.rows), rows.back());
  SmallVector<Values> byRow(start);
  byRow.resize(padded.size(), start.back());
  int64_t registers = start.front().size();
  Values sums;
  for (size_t row = 0; row < padded.size(); row += dot.rows)
    for (int64_t column = 0; column < registers; ++column)
      sums.push_back(dot.joinSums(
          k,
          llvm::map_to_vector(ArrayRef(byRow).slice(row, dot.rows),
                              [&](const Values &of) { return of[column]; })));
  TileLoops loops{k,
                  dot,
                  padded,
                  weights,
                  registers,
                  ceilDiv(reduction.length, dot.depth),
                  plan.unrolledDots,
                  plan.inputAlignment};
  int64_t steps = loops.stepsInRun;
  for (const Reduction::Loop &loop : reduction.loops)
    steps *= loop.count;
  loops.readStep = readStep;
  if (plan.sharesInputs)
    loops.sliding = &plan.contraction().x;
  loops.ahead = lookahead.first;
  loops.aheadInStep = ceilDiv(lookahead.count, steps);
  sums = loops.emit(reduction.loops, 0, 0, sums);
  for (auto [index, joined] : llvm::enumerate(sums))
    for (auto [row, sum] : llvm::enumerate(dot.splitSums(k, joined)))
      byRow[index / registers * dot.rows + row][index % registers] = sum;
  byRow.resize(rows.size());
  return byRow;
}

/// What multiplies each of the first `count` of `inputs` in the excess of a
/// pixel's sums. The others get 0.
static Value findFactors(KernelBuilder &k, const Dot &dot, Value inputs,
                         int64_t count) {
  int32_t size = dot.lanes * dot.depth, step = dot.depth;
  Value others = dot.isCrossed ? inputs : k.integer(inputs.getType(), 1);
  SmallVector<int32_t> places;
  for (int32_t at = 0; at < size; ++at)
    places.push_back(at >= count || at / step % dot.steps() ? size + at
                     : dot.isCrossed                        ? at + step
                                                            : at);
  return k.make<LLVM::ShuffleVectorOp>(others, k.integer(inputs.getType(), 0),
                                       places);
}

static Value sumRuns(KernelBuilder &k, const Dot &dot, Pointer inputs,
                     ArrayRef<Reduction::Loop> loops, int64_t length,
                     Value sums) {
  if (!loops.empty())
    return k
        .loop(0, loops.front().count, sums,
              [&](Index i, ValueRange carried) {
                return Values{sumRuns(k, dot, inputs + i * loops.front().stride,
                                      loops.drop_front(), length,
                                      carried.front())};
              })
        .front();
  int64_t size = dot.lanes * dot.depth;
  VectorType type = k.vectorOf(size, dot.input);
  auto add = [&](Value before, Index first, int64_t count) {
    Value loaded = k.load(inputs + first, type);
    return dot.apply(k, before, loaded, findFactors(k, dot, loaded, count));
  };
  if (length >= size)
    sums = k.loop(0, length / size, sums, [&](Index i, ValueRange carried) {
              return Values{add(carried.front(), i * size, size)};
            }).front();
  return length % size ? add(sums, length / size * size, length % size) : sums;
}

Value findPixelCorrection(KernelBuilder &k, const Dot &dot, Pointer inputs,
                          const Reduction &reduction) {
  Value sums = sumRuns(k, dot, inputs, reduction.loops, reduction.length,
                       k.integer(dot.sumsType(), 0));
  Value sum = k.make<vector::ReductionOp>(vector::CombiningKind::ADD, sums);
  return k.make<arith::MulIOp>(
      sum, k.integer(dot.sum, dot.isCrossed ? -1 : -dot.keptZeroPoint));
}

void multiplyInTileUnit(KernelBuilder &k, TileUnit &unit, const LayerPlan &plan,
                        Pointer inputs, int64_t stride, Pointer weights,
                        int64_t channels, const Reduction &reduction,
                        Pointer sums) {
  constexpr int64_t kColumns = TileUnit::kColumns;
  const Dot &dot = plan.dot;
  auto forEachBlock = [&](function_ref<void(int64_t, int64_t)> body) {
    for (int64_t row = 0; row < plan.tile.rows / dot.rows; ++row)
      for (int64_t column = 0; column < channels / kColumns; ++column)
        body(row, column);
  };
  auto emitStep = [&](Index offset, Index step) {
    Pointer input = inputs + offset,
            weight = weights + step * (channels * dot.depth);
    forEachBlock([&](int64_t row, int64_t column) {
      if (column == 0)
        unit.loadInputs(row, input + row * dot.rows * stride, stride);
      if (row == 0)
        unit.loadWeights(column,
                         weight + column * dot.operandsInSum() * kColumns,
                         dot.operandsInSum() * channels);
      unit.multiply(row, column);
    });
  };
  SmallVector<Reduction::Loop, 2> loops = reduction.loops;
  loops.push_back({ceilDiv(reduction.length, dot.depth), dot.depth});
  std::function<void(size_t, Index, Index)> emitLoop =
      [&](size_t level, Index offset, Index step) {
        if (level == loops.size())
          return emitStep(offset, step);
        k.loop(0, loops[level].count, [&](Index i) {
          emitLoop(level + 1, offset + i * loops[level].stride,
                   step * loops[level].count + i);
        });
      };

  forEachBlock(
      [&](int64_t row, int64_t column) { unit.clearSums(row, column); });
  emitLoop(0, 0, 0);
  forEachBlock([&](int64_t row, int64_t column) {
    unit.storeSums(row, column,
                   sums + (row * dot.rows * channels + column * kColumns),
                   channels);
  });
}

} // namespace tosac::kernel
