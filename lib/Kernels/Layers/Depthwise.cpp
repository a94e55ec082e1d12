// Channels lie in the lanes, and a tile slides along the row, so that each
// input is loaded once for each row of the kernel. Input rows are staged once,
// into a ring.
//
// Bytes are summed as floats, where one instruction multiplies and adds. Unless
// the tail takes floats, a sum starts from 1.5 * 2^23: while it moves by less
// than 2^22, every step is exact and its bits are those of the start plus the
// integer sum.
//
// A dot of four bytes does better still. The inputs of four rows are woven into
// each lane, and one step takes a column of the kernel.

#include "lib/Kernels/Layers/Depthwise.h"

#include "lib/Kernels/Isa/Bytes.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

class Depthwise : public RowEmitter {
public:
  Depthwise(KernelBuilder &k, const LayerPlan &plan, WeightStore &store)
      : RowEmitter(k, plan, store,
                   plan.contraction().zeroPointCorrection(plan.inputOffset)) {
    if (dot.depth > 1)
      weaver.emplace(k);
  }

  void prepare() override {
    if (!c.constant)
      packMatrix(0);
    // An input that is read in place has one staged row, of padding.
    if (plan.direct && c.y.isPadded())
      stager.fillWithPadding(staged, c.rowSize());
  }
  void emitRow(Index image, Index row, Index firstRow) override;

private:
  /// The inputs of one tile.
  struct Inputs {
    /// The first input under a row of the kernel.
    function_ref<Pointer(Index)> rowStart;
    /// The columns from there that are not padding left out of the input.
    int64_t begin = 0, end = INT64_MAX;
  };

  Pointer rowAt(Index image, Index paddedRow);
  void emitTile(Index pixel, const Panel &panel, const Inputs &inputs);
  void multiplyTaps(ArrayRef<Pointer> rows, Pointer taps, int64_t columns,
                    const Inputs &inputs, int64_t width,
                    MutableArrayRef<Value> sums);

  std::optional<RowWeaver> weaver;
};

} // namespace

/// The start of a row of the padded image.
Pointer Depthwise::rowAt(Index image, Index paddedRow) {
  if (!plan.direct)
    return staged + paddedRow % c.y.span() * c.rowSize();
  Index row = paddedRow - c.y.padBefore;
  Pointer inside = k.buffer(*plan.direct) +
                   (evaluate(plan.direct->form, {image, row, 0, 0, 0}) -
                    c.x.padBefore * c.pixelSize());
  if (!c.y.isPadded())
    return inside;
  Value isInside = k.isInside(row, c.y.input), address = k.address(inside);
  return {k.make<arith::SelectOp>(isInside, address, k.address(staged)),
          dot.input};
}

void Depthwise::emitRow(Index image, Index row, Index firstRow) {
  if (!plan.direct)
    stageNewRows(image, row, firstRow,
                 [&](Index paddedRow) { return rowAt(image, paddedRow); });
  auto locate = [&](Index tap) {
    return rowAt(image, row * c.y.stride + tap * c.y.dilation);
  };
  SmallVector<Pointer> rows;
  if (plan.unrollsRows)
    rows = llvm::map_to_vector(llvm::seq(c.y.kernel), locate);

  auto emitTiles = [&](Index step, int64_t begin, int64_t end) {
    Index column = overlappingStart(step, tile.rows, c.x.output);
    forEachPanel(k, plan.packing.panels, [&](const Panel &panel) {
      Index offset = column * (c.x.stride * c.pixelSize()) + panel.first;
      auto rowStart = [&](Index tap) {
        return (rows.empty() ? locate(tap) : rows[tap.constant]) + offset;
      };
      emitTile((image * c.y.output + row) * c.x.output + column, panel,
               {rowStart, begin, end});
    });
  };
  int64_t steps = ceilDiv(c.x.output, tile.rows), first = 0;
  auto emitIfAtEdge = [&](int64_t step) {
    int64_t begin =
        c.x.padBefore -
        overlappingStart(step, tile.rows, c.x.output).constant * c.x.stride;
    bool isAtEdge =
        plan.direct && (begin > 0 || begin + c.x.input < c.x.reach(tile.rows));
    if (isAtEdge)
      emitTiles(step, begin, begin + c.x.input);
    return isAtEdge;
  };
  while (first < steps && emitIfAtEdge(first))
    ++first;
  while (first < steps && emitIfAtEdge(steps - 1))
    --steps;
  if (first < steps)
    k.loop(first, steps, [&](Index step) { emitTiles(step, 0, INT64_MAX); });
}

/// Adds `columns` taps of the kernel's `rows` to `sums`, which are
/// [pixel][register].
void Depthwise::multiplyTaps(ArrayRef<Pointer> rows, Pointer taps,
                             int64_t columns, const Inputs &inputs,
                             int64_t width, MutableArrayRef<Value> sums) {
  // Input by input keeps a row of weights in registers; tap by tap, the inputs.
  SmallVector<std::pair<int64_t, int64_t>> order;
  for (int64_t tap = 0; tap < columns; ++tap)
    for (int64_t pixel = 0; pixel < tile.rows; ++pixel)
      order.emplace_back(pixel * c.x.stride + tap * c.x.dilation, tap);
  if (columns <= tile.rows)
    llvm::sort(order);
  int64_t registers = sums.size() / tile.rows;
  int64_t tapSize =
      registers * dot.lanes * (weaver ? plan.packing.paddedRun() : 1);
  auto load = [&](int64_t column, int64_t lane) {
    int64_t at = column * c.pixelSize() + lane;
    if (weaver)
      return weaver->weave(
          llvm::map_to_vector(rows, [&](Pointer row) { return row + at; }));
    return k.convert(
        k.load(rows.front() + at,
               Lanes{dot.lanes, std::min(dot.lanes, width - lane)}),
        dot.sum);
  };
  for (int64_t index = 0; index < registers; ++index) {
    int64_t lane = index * dot.lanes;
    DenseMap<int64_t, Value> loaded;
    Values filters(columns);
    for (auto [column, tap] : order) {
      if (column < inputs.begin || column >= inputs.end)
        continue;
      if (!filters[tap])
        filters[tap] =
            dot.loadWeights(k, taps + (tap * tapSize + lane * dot.depth));
      Value &input = loaded[column];
      if (!input)
        input = load(column, lane);
      Value &sum =
          sums[(column - tap * c.x.dilation) / c.x.stride * registers + index];
      if (dot.keptZeroPoint)
        sum = dot.apply(k, sum, input,
                        k.integer(input.getType(), -dot.keptZeroPoint));
      sum = weaver ? dot.apply(k, sum, input, filters[tap])
                   : k.multiplyAdd(input, filters[tap], sum);
    }
  }
}

void Depthwise::emitTile(Index pixel, const Panel &panel,
                         const Inputs &inputs) {
  int64_t registers = panel.lanes.count / dot.lanes;
  bool carriesIntegers =
      !c.isFloat && dot.sum.isF32() && !epilogue.takesFloats(c.largestSum());
  Values start = carriesIntegers
                     ? Values(registers, k.real(dot.sumsType(), kWholeFloats))
                     : epilogue.start(panel, dot.lanes);
  for (Value &first : start)
    first = k.convert(first, dot.sum);
  Values sums;
  for (int64_t i = 0; i < tile.rows; ++i)
    llvm::append_range(sums, start);

  int64_t columns = plan.unrolledColumns;
  Pointer filters =
      k.pin(weights + panel.packedFirst * plan.packing.filterSize());
  auto addKernelRow = [&](Index y, ValueRange before) {
    Pointer row = k.pin(inputs.rowStart(y));
    return k.loop(
        0, c.x.kernel / columns, before, [&](Index x, ValueRange carried) {
          Values next(carried);
          multiplyTaps(row + x * (c.x.dilation * c.pixelSize()),
                       filters + (y * c.x.kernel + x) * panel.lanes.count,
                       columns, inputs, panel.lanes.valid, next);
          return next;
        });
  };
  if (weaver) {
    SmallVector<Pointer> rows =
        llvm::map_to_vector(llvm::seq(c.y.kernel), inputs.rowStart);
    for (int64_t y = 0; y < c.y.kernel; y += dot.depth)
      multiplyTaps(ArrayRef(rows).drop_front(y).take_front(dot.depth),
                   filters + y * panel.lanes.count, columns, inputs,
                   panel.lanes.valid, sums);
  } else if (plan.unrollsRows) {
    for (int64_t y = 0; y < c.y.kernel; ++y)
      sums = addKernelRow(y, sums);
  } else {
    sums = k.loop(0, c.y.kernel, sums, addKernelRow);
  }

  if (carriesIntegers) {
    start = epilogue.start(panel, dot.lanes);
    for (Value &first : start)
      first = k.subtract(first, k.integer(first.getType(), kWholeFloatBits));
    for (auto [index, sum] : llvm::enumerate(sums))
      sum = k.add(k.bitcast(sum, k.getI32Type()), start[index % registers]);
  }
  epilogue.finish(pixel, panel, splitIntoRows(sums, tile.rows));
}

std::unique_ptr<RowEmitter>
makeDepthwise(KernelBuilder &k, const LayerPlan &plan, WeightStore &store) {
  return std::make_unique<Depthwise>(k, plan, store);
}

} // namespace tosac::kernel
