#include "lib/Kernels/Layers/Convolution.h"

#include "lib/Kernels/Fusion/Nest.h"
#include "lib/Kernels/Layers/PanelReader.h"
#include "lib/Kernels/Layers/ScheduledPanel.h"

using namespace mlir;

namespace tosac::kernel {

static std::vector<int64_t> findChannelCorrections(const LayerPlan &plan) {
  const Contraction &c = plan.contraction();
  std::vector<int64_t> corrections = c.zeroPointCorrection(plan.inputOffset);
  if (!plan.dot.isCrossed)
    return corrections;
  Filters filters = c.filters();
  size_t step = plan.dot.depth;
  for (auto [channel, correction] : llvm::enumerate(corrections)) {
    std::vector<int16_t> filter = filters.read<int16_t>(channel);
    for (size_t first = 0; first < filter.size(); first += 2 * step)
      for (size_t at = first; at < first + step; ++at)
        correction -= filter[at] * filter[at + step];
    correction = int32_t(correction);
  }
  return corrections;
}

Convolution::Convolution(KernelBuilder &k, const LayerPlan &plan,
                         WeightStore &store)
    : RowEmitter(k, plan, store, findChannelCorrections(plan)) {
  if (plan.gatheredElements)
    gathered = k.scratch(plan.gatheredElements, dot.input);
  if (plan.widensPanels)
    widened = k.scratch(tile.columns * plan.packing.filterSize(), dot.weight);
  if (dot.needsPixelCorrection())
    corrections =
        k.scratch(ceilDiv(plan.height, plan.bands) * plan.width, dot.sum);
  if (dot.hasForm(DotInstruction::Form::Tiles)) {
    unit.emplace(k, dot);
    tileSums = k.scratch(tile.rows * tile.columns, dot.sum);
  }
}

/// Packs filters that lie one after the other, as the store would.
void Convolution::packFilters() {
  const Packing &packing = plan.packing;
  Pointer filters = k.tensor(skipReshapes(c.weights));
  forEachPanel(k, packing.panels, [&](const Panel &panel) {
    int64_t width = panel.lanes.count;
    k.loop(0, width, [&](Index lane) {
      Index channel = panel.first + smaller(lane, panel.lanes.valid - 1);
      k.loop(0, packing.runs, [&](Index run) {
        Pointer from = filters +
                       (channel * packing.runs + run) * packing.runLength,
                to = weights +
                     (panel.packedFirst * packing.filterSize() +
                      run * (packing.paddedRun() * width) + lane * dot.depth);
        auto place = [&](Index at) {
          return to + (at / dot.depth * (dot.depth * width) + at % dot.depth);
        };
        k.loop(0, packing.runLength, [&](Index at) {
          Value weight = takeZeroPointOff(k.load(from + at));
          k.store(place(at), weight);
        });
        for (int64_t at = packing.runLength; at < packing.paddedRun(); ++at)
          k.store(place(at), k.number(dot.weight, 0));
      });
    });
  });
}

void Convolution::emitBands(int64_t tasks) {
  auto [begin, end] = k.share(plan.images * plan.bands, tasks);
  k.loop(begin, end, [&](Index number) {
    Band band = bandOf(number, plan.images, plan.bands, plan.height);
    if (!c.constant && !c.isChannelLast) {
      k.branch(k.isEqual(number, begin), [&] { packFilters(); });
    } else if (!c.constant) {
      Value startsImage = k.isEqual(band.number, 0);
      k.branch(k.make<arith::OrIOp>(startsImage, k.isEqual(number, begin)),
               [&] { packMatrix(band.image); });
    }
    emitBand(band.image, band.firstRow, band.rows);
  });
}

void Convolution::emitRow(Index image, Index row, Index firstRow) {
  if (!producer)
    return emitBand(image, row, 1);
  // The rows that are still needed move up, so taps stay a fixed step apart.
  if (int64_t kept = c.y.span() - c.y.stride; kept > 0)
    k.branch(k.isInside(row - firstRow - 1, plan.height), [&] {
      k.loop(0, kept, [&](Index number) {
        Pointer to = staged + number * c.rowSize();
        k.copy(to, to + c.y.stride * c.rowSize(), c.rowSize());
      });
    });
  Index top = row * c.y.stride;
  stageNewRows(image, row, firstRow, [&](Index paddedRow) {
    return staged + (c.y.span() == 1 ? 0 : paddedRow - top) * c.rowSize();
  });
  multiplyBand(image, row, 1, staged, stridesOver(c.rowSize(), c.inChannels));
}

Index Convolution::firstPixelOf(Index row) const {
  return plan.flatLoop
             ? overlappingStart(row, plan.width, c.pixels() / plan.images)
             : row * plan.width;
}

Convolution::Strides Convolution::stridesOver(int64_t row,
                                              int64_t pixel) const {
  return {row * c.y.stride, pixel * c.x.stride, row * c.y.dilation,
          pixel * c.x.dilation};
}

void Convolution::emitBand(Index image, Index firstRow, Index rows) {
  if (plan.direct) {
    const Form &form = plan.direct->form;
    Pointer input =
        k.buffer(*plan.direct) +
        evaluate(form,
                 {image, plan.flatLoop ? 0 : firstRow * c.y.stride, 0, 0, 0});
    return multiplyBand(
        image, firstRow, rows, input,
        stridesOver(form.strides[Row],
                    form.strides[plan.flatLoop.value_or(Column)]));
  }
  int64_t rowSize = plan.flatLoop ? plan.width * c.inChannels : c.rowSize();
  k.loop(0, (rows - 1) * c.y.stride + c.y.span(), [&](Index row) {
    if (!plan.flatLoop)
      return stager.stageRow(image, firstRow * c.y.stride + row,
                             staged + row * rowSize);
    SmallVector<Index> origin{image, 0, 0, 0, 0};
    origin[*plan.flatLoop] =
        origin[*plan.flatLoop] + firstPixelOf(firstRow + row);
    stager.stagePixels(origin, *plan.flatLoop, plan.width,
                       staged + row * rowSize);
  });
  multiplyBand(image, firstRow, rows, staged,
               stridesOver(rowSize, c.inChannels));
}

/// Copies whole steps. What one takes beyond its run is overwritten by the
/// next, or meets weights of 0.
void Convolution::gatherBand(Index rows, Pointer input, Strides strides) {
  int64_t run = c.runLength(), size = plan.packing.filterSize();
  Type step = k.vectorOf(dot.depth, dot.input);
  k.loop(0, rows, [&](Index row) {
    k.loop(0, plan.width, [&](Index column) {
      Pointer from =
                  k.pin(input + (row * strides.row + column * strides.pixel)),
              to = k.pin(gathered + (row * plan.width + column) * size);
      auto copyRun = [&](Index y) {
        k.loop(0, ceilDiv(run, dot.depth), [&](Index number) {
          Index at = number * dot.depth;
          k.store(to + (y * run + at),
                  k.load(from + (y * strides.tapRow + at), step));
        });
      };
      constexpr int64_t kMaxUnrolledRuns = 16;
      if (c.y.kernel <= kMaxUnrolledRuns)
        llvm::for_each(llvm::seq(c.y.kernel), copyRun);
      else
        k.loop(0, c.y.kernel, copyRun);
    });
  });
}

void Convolution::findCorrections(Index rows, Pointer input, Strides strides,
                                  const Reduction &reduction) {
  k.loop(0, rows, [&](Index row) {
    k.loop(0, plan.width, [&](Index column) {
      Pointer pixel = input + (row * strides.row + column * strides.pixel);
      k.store(corrections + (row * plan.width + column),
              findPixelCorrection(k, dot, pixel, reduction));
    });
  });
}

void Convolution::multiplyBand(Index image, Index firstRow, Index rows,
                               Pointer input, Strides strides) {
  Reduction reduction{plan.packing.runLength, {{c.y.kernel, strides.tapRow}}};
  if (c.x.dilation > 1)
    reduction.loops.push_back({c.x.kernel, strides.tapColumn});
  int64_t filterSize = plan.packing.filterSize();
  if (plan.gatheredElements) {
    gatherBand(rows, input, strides);
    input = gathered;
    strides = {plan.width * filterSize, filterSize};
    reduction.loops.clear();
  }
  if (dot.needsPixelCorrection())
    findCorrections(rows, input, strides, reduction);
  Index imageStart = image * (c.pixels() / plan.images);

  int64_t tilesInRow = ceilDiv(plan.width, tile.rows);
  int64_t tilesInBand =
      plan.wrapsRows ? ceilDiv(plan.height / plan.bands * plan.width, tile.rows)
                     : plan.height / plan.bands * tilesInRow;

  Pointer offsets;
  if (plan.wrapsRows) {
    std::vector<int64_t> table;
    for (int64_t pixel = 0;
         pixel < ceilDiv(plan.height, plan.bands) * plan.width; ++pixel)
      table.push_back(pixel / plan.width * strides.row +
                      pixel % plan.width * strides.pixel);
    offsets = k.numbers(ArrayRef(table), k.indexType);
  }
  if (unit)
    unit->acquire();
  forEachPanel(k, plan.packing.panels, [&](const Panel &panel) {
    PanelReader reader(k, plan, weights, panel);
    Pointer panelWeights =
        plan.widensPanels ? reader.widenInto(widened) : reader.start;
    auto readStep = [&](Index step) { return reader.read(step); };
    bool isCoded = plan.packing.coding && !plan.widensPanels;
    std::optional<ScheduledPanel> scheduled;
    if (plan.packing.schedule)
      scheduled.emplace(k, plan, weights, panel);
    auto emitTile = [&](Index number, Index pixel, Index pixelInBand,
                        function_ref<Pointer(int64_t)> inputOf) {
      if (unit) {
        multiplyInTileUnit(k, *unit, plan, inputOf(0), strides.pixel,
                           panelWeights, panel.lanes.count, reduction,
                           tileSums);
        return epilogue.finishStored(imageStart + pixel, panel, tileSums,
                                     tile.rows, dot.sumsType(),
                                     epilogue.start(panel, dot.lanes));
      }
      epilogue.prefetch(imageStart + pixel, panel, tile.rows);
      SmallVector<Pointer> inputs =
          llvm::map_to_vector(llvm::seq(tile.rows), inputOf);
      if (scheduled)
        return epilogue.finish(
            imageStart + pixel, panel,
            scheduled->multiply(inputs, epilogue.start(panel, dot.lanes),
                                number, tilesInBand));
      SmallVector<Values> start(tile.rows, epilogue.start(panel, dot.lanes));
      for (int64_t i = 0; dot.needsPixelCorrection() && i < tile.rows; ++i) {
        Value lack =
            k.broadcast(k.load(corrections + (pixelInBand + i)), dot.lanes);
        for (Value &sum : start[i])
          sum = k.add(sum, lack);
      }
      Lookahead next =
          Lookahead::share(plan.areWeightsFar, reader.start + reader.size,
                           reader.size, number, tilesInBand);
      SmallVector<Values> sums = multiplyTile(
          k, plan, inputs, panelWeights, reduction, start, next,
          isCoded ? function_ref<Values(Index)>(readStep) : nullptr);
      epilogue.finish(imageStart + pixel, panel, sums);
    };
    if (plan.wrapsRows)
      return k.loop(
          0, (rows * plan.width + (tile.rows - 1)) / tile.rows,
          [&](Index step) {
            Index pixel = overlappingStart(step, tile.rows, rows * plan.width);
            emitTile(step, firstRow * plan.width + pixel, pixel,
                     [&](int64_t i) {
                       return input + k.index(k.load(offsets + (pixel + i)));
                     });
          });
    k.loop(0, rows, [&](Index row) {
      Index rowStart = firstPixelOf(firstRow + row);
      Pointer rowInput =
          input + (plan.direct && plan.flatLoop ? rowStart * strides.pixel
                                                : row * strides.row);
      k.loop(0, tilesInRow, [&](Index step) {
        Index column = overlappingStart(step, tile.rows, plan.width);
        Pointer first = rowInput + column * strides.pixel;
        emitTile(row * tilesInRow + step, rowStart + column,
                 row * plan.width + column,
                 [&](int64_t i) { return first + i * strides.pixel; });
      });
    });
  });
  if (unit)
    unit->release();
}

} // namespace tosac::kernel
