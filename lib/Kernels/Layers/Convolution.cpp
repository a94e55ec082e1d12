#include "lib/Kernels/Layers/Convolution.h"

#include "lib/Kernels/Fusion/Nest.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

/// With no more pixels than this, reading weights takes longer than using them.
static constexpr int64_t kMaxPixelsForNarrowWeights = 3;
/// Rows of a tile that wraps each hold an address in a general register.
static constexpr int64_t kMaxWrappingRows = 6, kMaxRows = 12;

static Dot chooseDot(KernelBuilder &k, const Contraction &c) {
  if (c.isFloat)
    return Dot::forFloats(k.machine, k);
  if (!c.constant)
    return Dot::forPairs(k.machine, k);
  Dot dot = Dot::forBytes(k.machine, k, c.needsWords());
  if (k.machine.preferSize || c.pixels() <= kMaxPixelsForNarrowWeights) {
    dot.storedWeight = k.getI8Type();
    dot.storedOffset = c.weightZeroPoint;
  }
  return dot;
}

/// Known weights take the input's zero point into the bias. Otherwise it is
/// taken off each input.
static int64_t stagingOffset(const Contraction &c, const Dot &dot) {
  return c.constant ? dot.inputOffset : -c.inputZeroPoint;
}

Convolution::Convolution(KernelBuilder &k, Layer &layer, Schedule schedule)
    : k(k), c(layer.contraction), schedule(schedule), dot(chooseDot(k, c)),
      stager(k, layer, dot.input, stagingOffset(c, dot)),
      epilogue(k, layer, c.zeroPointCorrection(stagingOffset(c, dot))),
      images(c.batch), height(c.y.output), width(c.x.output),
      runLength(c.inChannels * (c.x.dilation == 1 ? c.x.kernel : 1)) {
  // Reading in place must not run past a sum's inputs, which may end the
  // tensor.
  direct = stager.plainLoad();
  if (!direct || c.y.isPadded() || c.x.isPadded() ||
      runLength % dot.depth != 0 ||
      (runLength > c.inChannels &&
       direct->form.strides[Column] != c.inChannels))
    direct = nullptr;
  planRows();
  planBands();

  Panels panels(c.outChannels, tile.columns, panelUnit(dot));
  if (!c.constant)
    weights = k.scratch(panels.packedChannels() * roundUp(runLength, dot.depth),
                        dot.weight);
  else if (c.isFloat)
    weights = packWeights(k, dot, panels, ArrayRef(c.floatWeights), c.depth(),
                          runLength);
  else
    weights = packWeights(k, dot, panels, ArrayRef(c.integerWeights), c.depth(),
                          runLength);
}

void Convolution::planRows() {
  if (schedule == Schedule::Whole && c.y.isPointwise() && c.x.isPointwise()) {
    if (c.constant && (flatLoop = stager.findFlatLoop({Batch, Row, Column})))
      images = 1;
    else
      flatLoop = stager.findFlatLoop({Row, Column});
  }
  int64_t pixels = c.pixels() / images;
  auto [inRow, timeInRow] = chooseTile(
      k.machine, dot, flatLoop ? pixels : width, c.outChannels, kMaxRows);
  tile = inRow;
  if (flatLoop) {
    width = tile.rows;
    height = ceilDiv(pixels, width);
  } else if (schedule == Schedule::Whole) {
    constexpr double kWrappingCost = 1.04;
    auto [wrapping, timeWrapping] =
        chooseTile(k.machine, dot, pixels, c.outChannels, kMaxWrappingRows);
    wrapsRows = timeWrapping * kWrappingCost < timeInRow;
    tile = wrapsRows ? wrapping : inRow;
  }
}

/// Every band reads all weights, and every panel all of the band's input. So
/// bands are small if the weights stay in a near cache, and large if not.
void Convolution::planBands() {
  int64_t rowSize = flatLoop ? width * c.inChannels : stager.rowSize();
  if (schedule == Schedule::Whole) {
    const CodegenProfile &cpu = k.machine.cpu;
    int64_t weightBytes = c.outChannels * c.depth() * bytesOf(dot.storedWeight);
    areWeightsFar = c.constant && !k.machine.preferSize &&
                    weightBytes > cpu.l2Bytes / 8 &&
                    c.pixels() > kMaxPixelsForNarrowWeights;
    int64_t budget = weightBytes > cpu.l2Bytes / 2   ? cpu.l2Bytes / 2
                     : weightBytes > cpu.l1Bytes / 2 ? cpu.l2Bytes / 8
                                                     : cpu.l1Bytes / 2;
    int64_t rows = (k.machine.preferSize ? 0 : budget) /
                   (rowSize * bytesOf(dot.input) * c.y.stride);
    int64_t leastRows = ceilDiv(tile.rows, width);
    tasks = k.tasksFor(c.macs());
    rows = std::max(rows, wrapsRows && !k.machine.preferSize ? 8 * leastRows
                                                             : leastRows);
    bands =
        countBands(ceilDiv(height, rows), height / leastRows, images, tasks);
  }
  int64_t rows = schedule == Schedule::Whole ? ceilDiv(height, bands) : 1;
  if (!direct || schedule == Schedule::ByRow)
    staged = k.scratch(c.y.reach(rows) * rowSize + dot.depth, dot.input);
}

/// Packs one matrix of weights as `packWeights` would.
void Convolution::packAtRunTime(Index image) {
  int64_t depth = c.inChannels, channels = c.outChannels;
  Pointer matrix =
      k.tensor(skipReshapes(c.weights)) + image * (depth * channels);
  Panels(channels, tile.columns, panelUnit(dot))
      .emit(k, [&](const Panel &panel) {
        auto packStep = [&](Index step, int64_t rows) {
          Values loaded(dot.depth,
                        k.number(k.vectorOf(panel.lanes.count, dot.weight), 0));
          for (int64_t row = 0; row < rows; ++row) {
            Value raw =
                k.convert(k.load(matrix + ((step * dot.depth + row) * channels +
                                           panel.first),
                                 panel.lanes),
                          dot.weight);
            loaded[row] = c.weightZeroPoint
                              ? k.subtract(raw, k.integer(raw.getType(),
                                                          c.weightZeroPoint))
                              : raw;
          }
          Value packed =
              dot.depth == 1
                  ? loaded[0]
                  : k.make<vector::InterleaveOp>(loaded[0], loaded[1]);
          k.store(weights + (panel.packedFirst * roundUp(depth, dot.depth) +
                             step * (panel.lanes.count * dot.depth)),
                  packed);
        };
        if (depth >= dot.depth)
          k.loop(0, depth / dot.depth,
                 [&](Index step) { packStep(step, dot.depth); });
        if (depth % dot.depth)
          packStep(depth / dot.depth, depth % dot.depth);
      });
}

void Convolution::emit() {
  auto [begin, end] = k.share(images * bands, tasks);
  k.loop(begin, end, [&](Index unit) {
    Band band = bandOf(unit, images, bands, height);
    if (!c.constant) {
      Value startsImage = k.isEqual(band.number, 0);
      k.branch(k.make<arith::OrIOp>(startsImage, k.isEqual(unit, begin)),
               [&] { packAtRunTime(band.image); });
    }
    emitBand(band.image, band.firstRow, band.rows);
  });
}

Index Convolution::firstPixelOf(Index row) const {
  return flatLoop ? overlappingStart(row, width, c.pixels() / images)
                  : row * width;
}

Convolution::Strides Convolution::stridesOver(int64_t row,
                                              int64_t pixel) const {
  return {row * c.y.stride, pixel * c.x.stride, row * c.y.dilation,
          pixel * c.x.dilation};
}

void Convolution::emitBand(Index image, Index firstRow, Index rows) {
  if (direct) {
    const Form &form = direct->form;
    Pointer input =
        k.buffer(*direct) +
        evaluate(form, {image, flatLoop ? 0 : firstRow * c.y.stride, 0, 0, 0});
    return multiplyBand(image, firstRow, rows, input,
                        stridesOver(form.strides[Row],
                                    form.strides[flatLoop.value_or(Column)]));
  }
  int64_t rowSize = flatLoop ? width * c.inChannels : stager.rowSize();
  k.loop(0, (rows - 1) * c.y.stride + c.y.span(), [&](Index row) {
    if (!flatLoop)
      return stager.stageRow(image, firstRow * c.y.stride + row,
                             staged + row * rowSize);
    SmallVector<Index> origin{image, 0, 0, 0, 0};
    origin[*flatLoop] = origin[*flatLoop] + firstPixelOf(firstRow + row);
    stager.stagePixels(origin, *flatLoop, width, staged + row * rowSize);
  });
  multiplyBand(image, firstRow, rows, staged,
               stridesOver(rowSize, c.inChannels));
}

void Convolution::multiplyBand(Index image, Index firstRow, Index rows,
                               Pointer input, Strides strides) {
  Reduction reduction{runLength, {{c.y.kernel, strides.tapRow}}};
  if (c.x.dilation > 1)
    reduction.loops.push_back({c.x.kernel, strides.tapColumn});
  int64_t filterSize = c.depth() / runLength * roundUp(runLength, dot.depth);
  Index imageStart = image * (c.pixels() / images);

  int64_t tilesInRow = ceilDiv(width, tile.rows);
  int64_t tilesInBand = wrapsRows ? ceilDiv(height / bands * width, tile.rows)
                                  : height / bands * tilesInRow;

  Pointer offsets;
  if (wrapsRows) {
    std::vector<int64_t> table;
    for (int64_t pixel = 0; pixel < ceilDiv(height, bands) * width; ++pixel)
      table.push_back(pixel / width * strides.row +
                      pixel % width * strides.pixel);
    offsets = k.numbers(ArrayRef(table), k.indexType);
  }
  Panels(c.outChannels, tile.columns, panelUnit(dot))
      .emit(k, [&](const Panel &panel) {
        Pointer panelWeights = weights + panel.packedFirst * filterSize;
        int64_t panelSize = panel.lanes.count * filterSize;
        auto emitTile = [&](Index number, Index pixel,
                            function_ref<Pointer(int64_t)> inputOf) {
          SmallVector<Pointer> inputs =
              llvm::map_to_vector(llvm::seq(tile.rows), inputOf);
          Values start = epilogue.start(panel, dot.lanes);
          Lookahead next =
              Lookahead::share(areWeightsFar, panelWeights + panelSize,
                               panelSize, number, tilesInBand);
          epilogue.finish(imageStart + pixel, panel,
                          multiplyTile(k, dot, inputs, panelWeights, reduction,
                                       start, next));
        };
        if (wrapsRows)
          return k.loop(
              0, (rows * width + (tile.rows - 1)) / tile.rows, [&](Index step) {
                Index pixel = overlappingStart(step, tile.rows, rows * width);
                emitTile(step, firstRow * width + pixel, [&](int64_t i) {
                  return input + k.index(k.load(offsets + (pixel + i)));
                });
              });
        k.loop(0, rows, [&](Index row) {
          Index rowStart = firstPixelOf(firstRow + row);
          Pointer rowInput =
              input + (direct && flatLoop ? rowStart * strides.pixel
                                          : row * strides.row);
          k.loop(0, tilesInRow, [&](Index step) {
            Index column = overlappingStart(step, tile.rows, width);
            Pointer first = rowInput + column * strides.pixel;
            emitTile(row * tilesInRow + step, rowStart + column,
                     [&](int64_t i) { return first + i * strides.pixel; });
          });
        });
      });
}

} // namespace tosac::kernel
