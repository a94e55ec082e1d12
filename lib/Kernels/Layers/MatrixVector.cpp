// A layer of one tile of pixels uses each weight once, so its time is that of
// memory. Tasks take panels. Each panel is read as several streams, while the
// same places of the next one are fetched into the second cache.

#include "lib/Kernels/Layers/MatrixVector.h"

#include "lib/Kernels/Layers/PanelReader.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

class MatrixVector : LayerEmitter {
public:
  MatrixVector(KernelBuilder &k, const LayerPlan &plan, WeightStore &store)
      : LayerEmitter(k, plan, store,
                     plan.contraction().zeroPointCorrection(plan.inputOffset)) {
  }

  void emit(int64_t tasks);

private:
  /// Sums are given as [stream][row][register].
  Values addSteps(PanelReader &reader, Index group, int64_t firstStep,
                  int64_t steps, ValueRange sums);
  Values addPanel(PanelReader &reader, ValueRange sums);
  void emitPanel(const Panel &panel);

  Pointer input;
  /// If the dot keeps the weights' zero point, what each row's sums lack.
  Values corrections;
  int64_t rowStride = 0, tileSums = 0;
};

} // namespace

/// Each stream takes `steps` of `group`, and starts where the one before ends.
Values MatrixVector::addSteps(PanelReader &reader, Index group,
                              int64_t firstStep, int64_t steps,
                              ValueRange sums) {
  // A turn of the loop takes whole cache lines, if the steps divide so.
  int64_t line = kCacheLineBytes / bytesOf(reader.start.element),
          unrolled = ceilDiv(line, reader.stepSize);
  while (steps % unrolled)
    --unrolled;
  PanelReader::Run run = reader.openGroup(group);
  Pointer inputs = input + group * (reader.stepsInGroup * dot.depth);
  return k.loop(0, steps / unrolled, sums, [&](Index turn, ValueRange carried) {
    Values next(carried);
    Index first = turn * unrolled + firstStep;
    for (int64_t stream = 0; stream < std::ssize(next) / tileSums; ++stream) {
      Index start = first + stream * steps;
      for (int64_t at = 0; at < unrolled * reader.stepSize; at += line)
        k.prefetch(run.first + (start * reader.stepSize + at + reader.size), 2);
      for (int64_t step = 0; step < unrolled; ++step) {
        Values weights = reader.read(run, start + step);
        Value *sum = &next[stream * tileSums];
        for (int64_t row = 0; row < tile.rows; ++row) {
          Value value = dot.loadInputs(
              k, inputs + ((start + step) * dot.depth + row * rowStride),
              plan.inputAlignment);
          for (Value weight : weights) {
            *sum = dot.apply(k, *sum, value, weight);
            ++sum;
          }
        }
      }
    }
    return next;
  });
}

Values MatrixVector::addPanel(PanelReader &reader, ValueRange sums) {
  int64_t streams = plan.streams;
  if (reader.groups > 1)
    return k.loop(0, reader.groups, sums, [&](Index turn, ValueRange carried) {
      Index group = turn % streams * (reader.groups / streams) + turn / streams;
      k.prefetch(reader.start +
                     (group * (reader.size / reader.groups) + reader.size),
                 2);
      return addSteps(reader, group, 0, reader.stepsInGroup, carried);
    });
  Values parts(sums);
  parts.resize(streams * tileSums, k.number(dot.sumsType(), 0));
  int64_t steps = reader.stepsInGroup / streams,
          rest = reader.stepsInGroup % streams;
  parts = addSteps(reader, 0, 0, steps, parts);
  for (int64_t at = tileSums; at < std::ssize(parts); ++at)
    parts[at % tileSums] = k.add(parts[at % tileSums], parts[at]);
  parts.resize(tileSums);
  return rest ? addSteps(reader, 0, steps * streams, rest, parts) : parts;
}

void MatrixVector::emitPanel(const Panel &panel) {
  Values start = epilogue.start(panel, dot.lanes), sums;
  for (int64_t row = 0; row < tile.rows; ++row)
    for (Value first : start)
      sums.push_back(dot.keptZeroPoint ? k.add(first, corrections[row])
                                       : first);
  tileSums = std::ssize(sums);
  PanelReader reader(k, plan, weights, panel);
  sums = addPanel(reader, sums);
  SmallVector<Values> rows;
  for (int64_t row = 0; row < tile.rows; ++row)
    rows.emplace_back(ArrayRef(sums).slice(row * start.size(), start.size()));
  epilogue.finish(0, panel, rows);
}

void MatrixVector::emit(int64_t tasks) {
  if (plan.direct) {
    input = k.buffer(*plan.direct) + plan.direct->form.offset;
    rowStride = plan.direct->form.strides[*plan.flatLoop];
  } else {
    stager.stagePixels({0, 0, 0, 0, 0}, *plan.flatLoop, tile.rows, staged);
    input = staged;
    rowStride = c.inChannels;
  }
  for (int64_t row = 0; dot.keptZeroPoint && row < tile.rows; ++row)
    corrections.push_back(k.broadcast(
        undoKeptZeroPoint(k, dot, input + row * rowStride, {c.inChannels}),
        dot.lanes));
  const Panels &panels = plan.packing.panels;
  int64_t whole = panels.wholePanels(), width = panels.width;
  auto [begin, end] = k.share(std::max<int64_t>(whole, 1), tasks);
  if (whole)
    k.loop(begin, end, [&](Index number) {
      Index first = number * width;
      emitPanel({first, first, {width, width}});
    });
  // The rest overlaps the last whole panel, so one task has both.
  if (Lanes rest = panels.restLanes(); rest.count)
    k.branch(k.isEqual(end, std::max<int64_t>(whole, 1)),
             [&] { emitPanel({panels.restStart(), whole * width, rest}); });
}

void emitMatrixVector(KernelBuilder &k, const LayerPlan &plan,
                      WeightStore &store, int64_t tasks) {
  MatrixVector(k, plan, store).emit(tasks);
}

} // namespace tosac::kernel
