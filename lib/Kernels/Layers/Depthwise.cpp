// Channels lie in the lanes, and a tile slides along the row, so that each
// input is loaded once for each row of the kernel. Input rows are staged once,
// into a ring.
//
// Bytes are summed as floats, where one instruction multiplies and adds. A sum
// starts from 1.5 * 2^23: while it moves by less than 2^22, every step is exact
// and its bits are those of the start plus the integer sum.

#include "lib/Kernels/Layers/Depthwise.h"

#include "lib/Kernels/Layers/Convolution.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tosac::kernel {

static constexpr float kFloatSumStart = 0x1.8p23f;
/// Kernels up to this size have no loops over their taps.
static constexpr int64_t kMaxUnrolledTaps = 25, kMaxUnrolledColumns = 16;

static std::vector<int64_t> correctionOf(const Contraction &c, bool inFloats) {
  std::vector<int64_t> correction = c.zeroPointCorrection(0);
  if (inFloats)
    for (int64_t &value : correction)
      value = int32_t(value - llvm::bit_cast<int32_t>(kFloatSumStart));
  return correction;
}

/// One multiply-add in each lane, on operands that are already as wide as the
/// sum.
static Dot chooseDepthwiseDot(KernelBuilder &k, const Contraction &c) {
  Dot dot = Dot::forFloats(k.machine, k);
  if (!c.isFloat && (k.machine.preferSize || c.largestSum() >= 1 << 22)) {
    dot.weight = dot.sum = k.getI32Type();
    dot.input = k.getIntegerType(c.inputBits);
    dot.storedWeight = k.getI8Type();
    dot.storedOffset = c.weightZeroPoint;
  }
  return dot;
}

namespace {

class Depthwise {
public:
  Depthwise(KernelBuilder &k, const DepthwiseChain &chain);
  void emit();

private:
  /// The inputs of one tile.
  struct Inputs {
    /// The first input under a row of the kernel.
    function_ref<Pointer(Index)> rowStart;
    /// The columns from there that are not padding left out of the input.
    int64_t begin = 0, end = INT64_MAX;
  };

  void stageRows(Index image, Index row, Index firstRow);
  Pointer rowAt(Index image, Index paddedRow);
  void emitRow(Index image, Index row);
  void emitTile(Index pixel, const Panel &panel, const Inputs &inputs);
  void multiplyTaps(Pointer row, Pointer taps, int64_t columns,
                    const Inputs &inputs, int64_t width,
                    MutableArrayRef<Value> sums);

  KernelBuilder &k;
  DepthwiseChain chain;
  const Contraction &c;
  Dot dot;
  Stager stager;
  Epilogue epilogue;
  std::optional<Convolution> producer, consumer;
  TileShape tile;
  /// Set if the input is read where it lies. `staged` is then a row of padding.
  const Expr *direct = nullptr;
  int64_t pixelStride;
  Pointer staged, weights;
};

} // namespace

Depthwise::Depthwise(KernelBuilder &k, const DepthwiseChain &chain)
    : k(k), chain(chain), c(chain.depthwise->contraction),
      dot(chooseDepthwiseDot(k, c)), stager(k, *chain.depthwise, dot.input, 0),
      epilogue(k, *chain.depthwise, correctionOf(c, dot.sum.isF32())),
      pixelStride(c.outChannels) {
  if (chain.producer)
    producer.emplace(k, *chain.producer, Convolution::Schedule::ByRow);
  if (chain.consumer) {
    consumer.emplace(k, *chain.consumer, Convolution::Schedule::ByRow);
    Program &tail = chain.depthwise->epilogue->program;
    if (int64_t offset = consumer->inputOffset())
      tail.outputs.front().value = tail.graph.binary(
          Kind::Add, tail.outputs.front().value, tail.graph.constant(offset));
  }

  // Beside the sums, registers hold one input and a row of the kernel.
  int64_t sums = k.machine.preferSize ? 1 : k.machine.cpu.vectorRegisters - 4;
  tile.columns = std::min(
      roundUp(c.outChannels, dot.lanes),
      k.machine.preferSize ? dot.lanes : std::max<int64_t>(16, dot.lanes));
  int64_t widest = std::clamp<int64_t>(sums / (tile.columns / dot.lanes), 1, 8);
  auto time = [&](int64_t rows) {
    return ceilDiv(c.x.output, rows) * (2 * rows + 1);
  };
  for (int64_t rows = 2; rows <= std::min(widest, c.x.output); ++rows)
    if (time(rows) <= time(tile.rows))
      tile.rows = rows;

  // Float padding adds nothing, so the tiles at the ends of a row can skip it.
  bool skipsPadding =
      c.isFloat && !k.machine.preferSize && c.x.kernel <= kMaxUnrolledColumns &&
      std::max(c.x.padBefore, c.x.padAfter()) <= tile.rows * c.x.stride;
  direct = producer || (c.x.isPadded() && !skipsPadding) ? nullptr
                                                         : stager.plainLoad();
  if (direct && c.x.input > 1 && direct->form.strides[Column] != pixelStride)
    direct = nullptr;
  if (!direct || c.y.isPadded())
    staged = k.scratch((direct ? 1 : c.y.span()) * stager.rowSize(), dot.input);

  Panels panels(c.outChannels, tile.columns, dot.lanes);
  weights = c.isFloat ? packWeights(k, dot, panels, ArrayRef(c.floatWeights),
                                    c.taps(), c.taps())
                      : packWeights(k, dot, panels, ArrayRef(c.integerWeights),
                                    c.taps(), c.taps());
}

/// Makes `layer` write `row` of its result, and no other, to `destination`.
static void redirectRow(KernelBuilder &k, const Layer &layer, Index image,
                        Index row, Pointer destination) {
  const Contraction &c = layer.contraction;
  Index rowStart = (image * c.y.output + row) * (c.x.output * c.outChannels);
  k.bind(layer.root()->getResult(0), destination + (0 - rowStart));
}

void Depthwise::emit() {
  int64_t work = 4 * c.macs();
  for (const Layer *layer : {chain.producer, chain.consumer})
    work += layer ? layer->contraction.macs() : 0;
  if (direct && c.y.isPadded())
    stager.fillWithPadding(staged, stager.rowSize());
  auto [firstRow, endRow] = k.share(c.y.output, k.tasksFor(work));
  k.loop(0, c.batch, [&](Index image) {
    k.loop(firstRow, endRow, [&](Index row) {
      if (!direct)
        stageRows(image, row, firstRow);
      if (consumer)
        redirectRow(k, *chain.depthwise, image, row, consumer->stagedRow());
      emitRow(image, row);
      if (consumer)
        consumer->multiplyRow(image, row);
    });
  });
}

/// Brings the rows under output `row` that are not yet in the ring.
void Depthwise::stageRows(Index image, Index row, Index firstRow) {
  Index top = row * c.y.stride, first = top;
  if (int64_t kept = c.y.span() - c.y.stride; kept > 0)
    first = top + smaller(row - firstRow, 1) * kept;
  auto produce = [&](Index inputRow, Pointer destination) {
    redirectRow(k, *chain.producer, image, inputRow, destination);
    producer->emitRow(image, inputRow);
  };
  k.loop(first, top + c.y.span(), [&](Index paddedRow) {
    stager.stageRow(image, paddedRow, rowAt(image, paddedRow),
                    producer ? function_ref<void(Index, Pointer)>(produce)
                             : nullptr);
  });
}

/// The start of a row of the padded image.
Pointer Depthwise::rowAt(Index image, Index paddedRow) {
  if (!direct)
    return staged + paddedRow % c.y.span() * stager.rowSize();
  Index row = paddedRow - c.y.padBefore;
  Pointer inside =
      k.buffer(*direct) + (evaluate(direct->form, {image, row, 0, 0, 0}) -
                           c.x.padBefore * pixelStride);
  if (!c.y.isPadded())
    return inside;
  Value isInside = k.isInside(row, c.y.input), address = k.address(inside);
  return {k.make<arith::SelectOp>(isInside, address, k.address(staged)),
          dot.input};
}

void Depthwise::emitRow(Index image, Index row) {
  auto locate = [&](Index tap) {
    return rowAt(image, row * c.y.stride + tap * c.y.dilation);
  };
  SmallVector<Pointer> rows;
  if (c.taps() <= kMaxUnrolledTaps && !k.machine.preferSize)
    rows = llvm::map_to_vector(llvm::seq(c.y.kernel), locate);

  auto emitTiles = [&](Index step, int64_t begin, int64_t end) {
    Index column = overlappingStart(step, tile.rows, c.x.output);
    Panels(c.outChannels, tile.columns, dot.lanes)
        .emit(k, [&](const Panel &panel) {
          Index offset = column * (c.x.stride * pixelStride) + panel.first;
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
        direct && (begin > 0 || begin + c.x.input < c.x.reach(tile.rows));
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

/// Adds `columns` taps of one kernel row to `sums`, which are
/// [pixel][register].
void Depthwise::multiplyTaps(Pointer row, Pointer taps, int64_t columns,
                             const Inputs &inputs, int64_t width,
                             MutableArrayRef<Value> sums) {
  // Input by input keeps a row of weights in registers; tap by tap, the inputs.
  SmallVector<std::pair<int64_t, int64_t>> order;
  for (int64_t tap = 0; tap < columns; ++tap)
    for (int64_t pixel = 0; pixel < tile.rows; ++pixel)
      order.emplace_back(pixel * c.x.stride + tap * c.x.dilation, tap);
  if (columns <= tile.rows)
    llvm::sort(order);
  int64_t registers = sums.size() / tile.rows;
  for (int64_t index = 0; index < registers; ++index) {
    int64_t lane = index * dot.lanes;
    DenseMap<int64_t, Value> loaded;
    Values filters(columns);
    for (auto [column, tap] : order) {
      if (column < inputs.begin || column >= inputs.end)
        continue;
      if (!filters[tap])
        filters[tap] =
            dot.loadWeights(k, taps + (tap * registers * dot.lanes + lane));
      Value &input = loaded[column];
      if (!input)
        input = k.convert(
            k.load(row + (column * pixelStride + lane),
                   Lanes{dot.lanes, std::min(dot.lanes, width - lane)}),
            dot.sum);
      Value &sum =
          sums[(column - tap * c.x.dilation) / c.x.stride * registers + index];
      sum = k.multiplyAdd(input, filters[tap], sum);
    }
  }
}

void Depthwise::emitTile(Index pixel, const Panel &panel,
                         const Inputs &inputs) {
  int64_t registers = panel.lanes.count / dot.lanes;
  bool carriesIntegers = !c.isFloat && dot.sum.isF32();
  Values start = carriesIntegers
                     ? Values(registers, k.real(dot.sumsType(), kFloatSumStart))
                     : epilogue.start(panel, dot.lanes);
  Values sums;
  for (int64_t i = 0; i < tile.rows; ++i)
    llvm::append_range(sums, start);

  int64_t columns = c.x.kernel <= kMaxUnrolledColumns ? c.x.kernel : 1;
  Pointer filters = weights + panel.packedFirst * c.taps();
  auto addKernelRow = [&](Index y, ValueRange before) {
    Pointer row = inputs.rowStart(y);
    return k.loop(
        0, c.x.kernel / columns, before, [&](Index x, ValueRange carried) {
          Values next(carried);
          multiplyTaps(row + x * (c.x.dilation * pixelStride),
                       filters + (y * c.x.kernel + x) * panel.lanes.count,
                       columns, inputs, panel.lanes.valid, next);
          return next;
        });
  };
  if (c.taps() <= kMaxUnrolledTaps && !k.machine.preferSize)
    for (int64_t y = 0; y < c.y.kernel; ++y)
      sums = addKernelRow(y, sums);
  else
    sums = k.loop(0, c.y.kernel, sums, addKernelRow);

  if (carriesIntegers) {
    start = epilogue.start(panel, dot.lanes);
    for (auto [index, sum] : llvm::enumerate(sums))
      sum = k.add(k.bitcast(sum, k.getI32Type()), start[index % registers]);
  }
  SmallVector<Values> byPixel;
  for (int64_t i = 0; i < tile.rows; ++i)
    byPixel.emplace_back(ArrayRef(sums).slice(i * registers, registers));
  epilogue.finish(pixel, panel, byPixel);
}

bool suitsRowFusion(const Machine &machine, const Layer &producer,
                    const Layer &consumer) {
  const Contraction &from = producer.contraction, &to = consumer.contraction;
  const Contraction &dense = from.isDepthwise ? to : from;
  if (from.isDepthwise == to.isDepthwise || !dense.constant ||
      (from.isDepthwise && !(to.y.isPointwise() && to.x.isPointwise())))
    return false;
  Value between = producer.root()->getResult(0);
  const Expr *read = consumer.prologue->program.outputs.front().value;
  Shape shape{from.batch, from.y.output, from.x.output, from.outChannels, 1};
  if (!between.hasOneUse() || (to.pad && !to.pad->hasOneUse()) ||
      to.input != between || isa<tensor::InsertSliceOp>(producer.root()) ||
      producer.epilogue->program.outputs.front().form !=
          producer.epilogue->sumForm ||
      to.inputExtents() != shape || read->kind != Kind::Load ||
      read->form != Form::rowMajor(shape))
    return false;
  // Each row reads all of the dense layer's weights, and ends in a partial
  // tile.
  constexpr int64_t kMinRowPixels = 24;
  return machine.preferSize ||
         (from.x.output >= kMinRowPixels &&
          dense.outChannels * dense.depth() * 4 <= machine.cpu.l2Bytes / 2);
}

void emitDepthwise(KernelBuilder &k, const DepthwiseChain &chain) {
  Depthwise(k, chain).emit();
}

} // namespace tosac::kernel
