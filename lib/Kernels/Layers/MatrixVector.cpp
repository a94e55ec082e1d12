// A layer of one tile of pixels uses each weight once, so its time is that of
// memory. Its panels are cut into a few long runs, and one panel of each is
// summed at once: a core fetches long streams better than short ones, and
// several better than one.

#include "lib/Kernels/Layers/MatrixVector.h"

#include "lib/Kernels/Layers/PanelReader.h"

using namespace mlir;

namespace tosac::kernel {

/// How far each stream is fetched ahead.
static constexpr int64_t kAheadBytes = 2048;

namespace {

class MatrixVector : LayerEmitter {
public:
  MatrixVector(KernelBuilder &k, const LayerPlan &plan, WeightStore &store)
      : LayerEmitter(k, plan, store,
                     plan.contraction().zeroPointCorrection(plan.inputOffset)) {
  }

  void emit(int64_t tasks);

private:
  /// Sums are given as [panel][row][register].
  Values addGroup(MutableArrayRef<PanelReader> readers, Index group,
                  ValueRange sums);
  Values addSteps(MutableArrayRef<PanelReader> readers,
                  ArrayRef<PanelReader::Run> runs, Index group,
                  ValueRange sums);
  void emitPanels(ArrayRef<Panel> panels);
  void fetchScales(const Panel &panel);
  void divideInputs();

  Pointer input;
  /// If the dot keeps the weights' zero point, what each row's sums lack.
  Values corrections;
  int64_t rowStride = 0;
  double headroom = plan.packing.coding ? plan.packing.coding->headroom : 0;
};

} // namespace

Values MatrixVector::addSteps(MutableArrayRef<PanelReader> readers,
                              ArrayRef<PanelReader::Run> runs, Index group,
                              ValueRange sums) {
  // A turn of the loop takes whole cache lines, if the steps divide so.
  int64_t element = bytesOf(readers[0].start.element),
          line = kCacheLineBytes / element, steps = readers[0].stepsInGroup,
          unrolled = ceilDiv(line, readers[0].stepSize);
  while (steps % unrolled)
    --unrolled;
  // With so little work for each line, a core runs far enough ahead by itself.
  bool fetches = tile.rows > 1 || !readers[0].start.element.isF32();
  Pointer inputs = input + group * (steps * dot.depth);
  return k.loop(0, steps / unrolled, sums, [&](Index turn, ValueRange carried) {
    Index first = turn * unrolled;
    for (auto [reader, run] : llvm::zip_equal(readers, runs))
      for (int64_t at = 0; fetches && at < unrolled * reader.stepSize;
           at += line)
        k.prefetch(run.first +
                   (first * reader.stepSize + (at + kAheadBytes / element)));
    Values next(carried);
    for (int64_t step = 0; step < unrolled; ++step) {
      Values values(tile.rows);
      Value *sum = next.begin();
      for (auto [reader, run] : llvm::zip_equal(readers, runs)) {
        Values weights = reader.read(run, first + step);
        for (auto [row, value] : llvm::enumerate(values)) {
          if (!value)
            value = dot.loadInputs(k,
                                   inputs + ((first + step) * dot.depth +
                                             int64_t(row) * rowStride),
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

Values MatrixVector::addGroup(MutableArrayRef<PanelReader> readers, Index group,
                              ValueRange sums) {
  auto runs = llvm::map_to_vector(
      readers, [&](PanelReader &reader) { return reader.openGroup(group); });
  if (headroom == 0)
    return addSteps(readers, runs, group, sums);
  Values scales;
  for (PanelReader::Run &run : runs) {
    Values &own = run.operands.back();
    for (int64_t row = 0; row < tile.rows; ++row)
      llvm::append_range(scales, own);
    llvm::fill(own, Value());
  }
  Values parts = addSteps(readers, runs, group,
                          Values(sums.size(), k.number(dot.sumsType(), 0)));
  Value factor = k.real(dot.sumsType(), headroom);
  for (auto [part, scale, sum] : llvm::zip_equal(parts, scales, sums))
    part = k.multiplyAdd(part, k.make<arith::MulFOp>(scale, factor), sum);
  return parts;
}

void MatrixVector::divideInputs() {
  Pointer divided = k.scratch(tile.rows * c.inChannels, dot.input);
  Value factor = k.real(dot.sumsType(), 1 / headroom);
  k.loop(0, tile.rows, [&](Index row) {
    auto divide = [&](Index at, Lanes lanes) {
      Value values = k.load(input + (row * rowStride + at), lanes);
      k.store(divided + (row * c.inChannels + at),
              k.make<arith::MulFOp>(values, factor), lanes);
    };
    int64_t whole = c.inChannels / dot.lanes, rest = c.inChannels % dot.lanes;
    if (whole)
      k.loop(0, whole, [&](Index number) {
        divide(number * dot.lanes, {dot.lanes, dot.lanes});
      });
    if (rest)
      divide(whole * dot.lanes, {dot.lanes, rest});
  });
  input = divided;
  rowStride = c.inChannels;
}

/// What the tail reads for each channel lies as far away as the weights do.
void MatrixVector::fetchScales(const Panel &panel) {
  const Group &tail = *plan.layer->epilogue;
  for (const Expr *node : tail.program.nodes())
    if (node->kind == Kind::Load && node->operands.empty() &&
        node->buffer->tensor && getConstant(node->buffer->tensor) &&
        node->form.strides == tail.channelForm.strides)
      k.prefetch(k.buffer(*node) + (panel.first + node->form.offset));
}

void MatrixVector::emitPanels(ArrayRef<Panel> panels) {
  SmallVector<PanelReader, 4> readers;
  Values sums;
  for (const Panel &panel : panels) {
    readers.emplace_back(k, plan, weights, panel);
    fetchScales(panel);
    Values start = epilogue.start(panel, dot.lanes);
    for (int64_t row = 0; row < tile.rows; ++row)
      for (Value first : start)
        sums.push_back(dot.keptZeroPoint ? k.add(first, corrections[row])
                                         : first);
  }
  sums =
      k.loop(0, readers[0].groups, sums, [&](Index group, ValueRange carried) {
        return addGroup(readers, group, carried);
      });
  ArrayRef<Value> left = sums;
  for (const Panel &panel : panels) {
    int64_t count = tile.rows * panel.lanes.count / dot.lanes;
    epilogue.finish(0, panel, splitIntoRows(left.take_front(count), tile.rows));
    left = left.drop_front(count);
  }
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
  if (headroom != 0)
    divideInputs();
  for (int64_t row = 0; dot.keptZeroPoint && row < tile.rows; ++row)
    corrections.push_back(k.broadcast(
        findPixelCorrection(k, dot, input + row * rowStride, {c.inChannels}),
        dot.lanes));
  const Panels &panels = plan.packing.panels;
  int64_t whole = panels.wholePanels(), width = panels.width;
  auto wholePanel = [&](Index number) {
    Index first = number * width;
    return Panel{first, first, {width, width}};
  };
  int64_t length = whole / plan.streams, units = std::max<int64_t>(length, 1);
  auto [begin, end] = k.share(units, tasks);
  if (length)
    k.loop(begin, end, [&](Index number) {
      SmallVector<Panel> together;
      for (int64_t stream = 0; stream < plan.streams; ++stream)
        together.push_back(wholePanel(number + stream * length));
      emitPanels(together);
    });
  // The rest overlaps the last whole panel, so one task has both.
  SmallVector<Panel> last;
  for (int64_t number = length * plan.streams; number < whole; ++number)
    last.push_back(wholePanel(number));
  if (Lanes rest = panels.restLanes(); rest.count)
    last.push_back({panels.restStart(), whole * width, rest});
  if (!last.empty())
    k.branch(k.isEqual(end, units), [&] { emitPanels(last); });
}

void emitMatrixVector(KernelBuilder &k, const LayerPlan &plan,
                      WeightStore &store, int64_t tasks) {
  MatrixVector(k, plan, store).emit(tasks);
}

} // namespace tosac::kernel
