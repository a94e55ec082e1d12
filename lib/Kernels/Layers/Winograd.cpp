// F(2x2, 3x3) computes a 2x2 patch of outputs from a 4x4 patch of inputs with
// 16 multiplies for each pair of channels, where the direct kernel takes 36:
//
//     out = A' [ sum over channels of (G w G') * (B' in B) ] A.
//
// B and A only add and subtract. G halves, so integers use 2G and get four
// times the result. Their transformed inputs and weights are at most 4 * 128
// and 9 * 255, which fit i16. Sums may wrap on the way, so the result is exact
// as long as four times it fits in i32.

#include "lib/Kernels/Layers/Winograd.h"

#include "lib/Kernels/Layers/Epilogue.h"
#include "lib/Kernels/Layers/Stager.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

static constexpr int64_t kPatch = 4, kPositions = kPatch * kPatch;

static Dot chooseWinogradDot(KernelBuilder &k, const Contraction &c) {
  return c.isFloat ? Dot::forFloats(k.machine, k)
                   : Dot::forBytes(k.machine, k, c.needsWords());
}

bool suitsWinograd(KernelBuilder &k, const Contraction &c) {
  auto fits = [](const Window &w) {
    return w.kernel == 3 && w.stride == 1 && w.dilation == 1 && w.output >= 4;
  };
  // The transforms cost the same for any number of channels on the other side.
  constexpr int64_t kMinChannels = 16;
  if (k.machine.preferSize || c.isDepthwise || !fits(c.y) || !fits(c.x) ||
      std::min(c.inChannels, c.outChannels) < kMinChannels)
    return false;
  // The error of a float output depends on its neighbours' inputs too.
  if (c.isFloat)
    return !c.localBound && llvm::all_of(c.floatWeights, [](float weight) {
      return std::abs(weight) < 0x1p60f;
    });
  // A step of four bytes is already about twice as fast as one of two words.
  return chooseWinogradDot(k, c).depth == 2 && c.inputBits == 8 &&
         4 * c.largestSum() <= INT32_MAX;
}

/// `scale * (2G) w (2G)'`, as [output channel][position][input channel].
template <typename Number, typename Exact>
static std::vector<Number> transformFilters(ArrayRef<Number> filters,
                                            int64_t channels, Exact scale) {
  auto expand = [](Exact a, Exact b, Exact c, Exact *out, int step) {
    out[0] = 2 * a, out[step] = a + b + c, out[2 * step] = a - b + c,
    out[3 * step] = 2 * c;
  };
  std::vector<Number> transformed(filters.size() / 9 * kPositions);
  for (size_t filter = 0; filter < filters.size() / 9 / channels; ++filter) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      const Number *taps = filters.data() + filter * 9 * channels + channel;
      Exact tall[kPatch * 3], square[kPositions];
      for (int x = 0; x < 3; ++x)
        expand(taps[x * channels], taps[(3 + x) * channels],
               taps[(6 + x) * channels], tall + x, 3);
      for (int y = 0; y < kPatch; ++y)
        expand(tall[3 * y], tall[3 * y + 1], tall[3 * y + 2],
               square + kPatch * y, 1);
      Number *out =
          transformed.data() + filter * kPositions * channels + channel;
      for (int position = 0; position < kPositions; ++position)
        out[position * channels] = Number(square[position] * scale);
    }
  }
  return transformed;
}

namespace {

class Winograd {
public:
  Winograd(KernelBuilder &k, Layer &layer);
  void emit();

private:
  void planBands();
  /// Where patch `number` starts along a side. An odd side ends in an overlap.
  static Index patchStart(Index number, const Window &side) {
    return overlappingStart(number, 2, side.output);
  }
  void transformInputs(Index image, Index firstRow, Index rows);
  void transformPatch(Pointer patch, Pointer destination);
  /// The distance between patches in `products`, which also avoids one cache
  /// set.
  int64_t patchProducts() const { return (kPositions + 1) * tile.columns; }
  void multiplyPatches(Index firstPatch, Index count, const Panel &panel);
  void emitPatches(const Band &band, Index firstPatch, Index count,
                   const Panel &panel);
  void finishPatch(Index pixel, Pointer sums, const Panel &panel);

  KernelBuilder &k;
  const Contraction &c;
  Dot dot;
  Stager stager;
  Epilogue epilogue;
  /// In patches.
  int64_t height, width;
  int64_t bands = 1, tasks = 1;
  TileShape tile;
  /// If so, each position's weights serve a whole band before the next come in.
  /// If not, each tile is finished while its products are in the nearest cache.
  bool areWeightsFar = false;
  /// The distance between positions in `transformed`, which is
  /// [position][patch][channel].
  int64_t plane = 0;
  /// `products` is [patch][position][channel] for one panel.
  Pointer staged, transformed, products, weights;
};

} // namespace

Winograd::Winograd(KernelBuilder &k, Layer &layer)
    : k(k), c(layer.contraction), dot(chooseWinogradDot(k, c)),
      stager(k, layer, dot.input, 0),
      epilogue(k, layer, c.zeroPointCorrection(0)),
      height(ceilDiv(c.y.output, 2)), width(ceilDiv(c.x.output, 2)) {
  planBands();
  int64_t rows = ceilDiv(height, bands),
          lineElements = kCacheLineBytes / bytesOf(dot.input);
  // An odd number of cache lines apart, the positions fall into different sets.
  plane = (ceilDiv(rows * width * c.inChannels + dot.depth, lineElements) | 1) *
          lineElements;
  staged = k.scratch((2 * rows + 2) * stager.rowSize(), dot.input);
  transformed = k.scratch(kPositions * plane, dot.input);
  products = k.scratch(
      (areWeightsFar ? rows * width : tile.rows) * patchProducts(), dot.sum);

  Panels panels(c.outChannels, tile.columns, panelUnit(dot));
  auto pack = [&](const auto &filters) {
    return packWeights(k, dot, panels, ArrayRef(filters),
                       kPositions * c.inChannels, c.inChannels);
  };
  weights =
      c.isFloat
          ? pack(transformFilters(ArrayRef(c.floatWeights), c.inChannels, 0.25))
          : pack(transformFilters(ArrayRef(c.integerWeights), c.inChannels, 1));
}

void Winograd::planBands() {
  const CodegenProfile &cpu = k.machine.cpu;
  int64_t patchBytes = kPositions * c.inChannels * bytesOf(dot.input);
  areWeightsFar = patchBytes * c.outChannels > cpu.l2Bytes / 2;
  int64_t budget = areWeightsFar ? cpu.l2Bytes : cpu.l2Bytes / 8;
  tasks = k.tasksFor(c.macs());
  int64_t rows = std::max<int64_t>(budget / (patchBytes * width), 1);
  // Overlapping patches round a float differently. Within one band the last
  // always wins, whatever the number of tasks.
  int64_t leastRows = c.y.output % 2 ? 2 : 1;
  bands = countBands(ceilDiv(height, rows), height / leastRows, c.batch, tasks);
  int64_t patches = height / bands * width;
  tile = chooseTile(k.machine, dot, patches, c.outChannels, patches).first;
}

void Winograd::transformPatch(Pointer patch, Pointer destination) {
  auto transform = [&](ArrayRef<Value> d) {
    return Values{k.subtract(d[0], d[2]), k.add(d[1], d[2]),
                  k.subtract(d[2], d[1]), k.subtract(d[1], d[3])};
  };
  int64_t lanes = std::min<int64_t>(k.machine.cpu.vectorBits /
                                        dot.input.getIntOrFloatBitWidth(),
                                    llvm::bit_floor(uint64_t(c.inChannels)));
  k.loop(0, ceilDiv(c.inChannels, lanes), [&](Index step) {
    Index channel = overlappingStart(step, lanes, c.inChannels);
    Pointer from = patch + channel, to = destination + channel;
    SmallVector<Values> rows;
    auto addRow = [&] {
      Values row;
      for (int64_t x = 0; x < kPatch; ++x)
        row.push_back(k.load(
            from + int64_t(rows.size() * stager.rowSize() + x * c.inChannels),
            Lanes{lanes, lanes}));
      rows.push_back(transform(row));
    };
    // The last row is loaded only when the first is done with, to spare
    // registers.
    for (int y = 0; y < 3; ++y)
      addRow();
    for (int64_t x = 0; x < kPatch; ++x) {
      k.store(to + x * plane, k.subtract(rows[0][x], rows[2][x]));
      k.store(to + (kPatch + x) * plane, k.add(rows[1][x], rows[2][x]));
      k.store(to + (2 * kPatch + x) * plane,
              k.subtract(rows[2][x], rows[1][x]));
    }
    addRow();
    for (int64_t x = 0; x < kPatch; ++x)
      k.store(to + (3 * kPatch + x) * plane,
              k.subtract(rows[1][x], rows[3][x]));
  });
}

void Winograd::transformInputs(Index image, Index firstRow, Index rows) {
  Index top = patchStart(firstRow, c.y);
  k.loop(0, patchStart(firstRow + rows - 1, c.y) - top + kPatch,
         [&](Index row) {
           stager.stageRow(image, top + row, staged + row * stager.rowSize());
         });
  k.loop(0, rows, [&](Index row) {
    Pointer line =
        staged + (patchStart(firstRow + row, c.y) - top) * stager.rowSize();
    k.loop(0, width, [&](Index column) {
      transformPatch(line + patchStart(column, c.x) * c.inChannels,
                     transformed + (row * width + column) * c.inChannels);
    });
  });
}

void Winograd::multiplyPatches(Index firstPatch, Index count,
                               const Panel &panel) {
  int64_t length = roundUp(c.inChannels, dot.depth),
          columns = panel.lanes.count;
  Values zeros(columns / dot.lanes, k.number(dot.sumsType(), 0));
  k.loop(0, kPositions, [&](Index position) {
    Pointer filters =
        weights +
        (panel.packedFirst * kPositions + position * columns) * length;
    k.loop(0, (count + (tile.rows - 1)) / tile.rows, [&](Index step) {
      Index patch = overlappingStart(step, tile.rows, count);
      Pointer first = transformed +
                      (position * plane + (firstPatch + patch) * c.inChannels);
      auto inputs = llvm::map_to_vector(llvm::seq(tile.rows), [&](int64_t i) {
        return first + i * c.inChannels;
      });
      Lookahead next = Lookahead::share(
          areWeightsFar, filters + columns * length, columns * length, step,
          ceilDiv(height / bands * width, tile.rows));
      SmallVector<Values> sums =
          multiplyTile(k, dot, inputs, filters, {c.inChannels}, zeros, next);
      Pointer destination =
          products + (patch * patchProducts() + position * columns);
      for (auto [row, registers] : llvm::enumerate(sums))
        for (auto [column, sum] : llvm::enumerate(registers))
          k.store(destination +
                      int64_t(row * patchProducts() + column * dot.lanes),
                  sum);
    });
  });
}

void Winograd::finishPatch(Index pixel, Pointer sums, const Panel &panel) {
  auto transform = [&](ArrayRef<Value> m) {
    return Values{k.add(k.add(m[0], m[1]), m[2]),
                  k.subtract(k.subtract(m[1], m[2]), m[3])};
  };
  SmallVector<Values> outputs(4);
  Values starts = epilogue.start(panel, dot.lanes);
  for (auto [column, start] : llvm::enumerate(starts)) {
    SmallVector<Values> narrowed(2);
    for (int64_t y = 0; y < kPatch; ++y) {
      Values row;
      for (int64_t x = 0; x < kPatch; ++x)
        row.push_back(
            k.load(sums + int64_t((y * kPatch + x) * panel.lanes.count +
                                  column * dot.lanes),
                   dot.sumsType()));
      for (auto [x, value] : llvm::enumerate(transform(row)))
        narrowed[x].push_back(value);
    }
    for (int x : {0, 1}) {
      for (auto [y, value] : llvm::enumerate(transform(narrowed[x]))) {
        Value sum =
            c.isFloat
                ? value
                : k.make<arith::ShRSIOp>(value, k.integer(value.getType(), 2));
        outputs[2 * y + x].push_back(k.add(sum, start));
      }
    }
  }
  for (int64_t y : {0, 1})
    epilogue.finish(pixel + y * c.x.output, panel,
                    ArrayRef(outputs).slice(2 * y, 2));
}

void Winograd::emitPatches(const Band &band, Index firstPatch, Index count,
                           const Panel &panel) {
  multiplyPatches(firstPatch, count, panel);
  k.loop(0, count, [&](Index i) {
    Index patch = firstPatch + i;
    Index y = patchStart(band.firstRow + patch / width, c.y),
          x = patchStart(patch % width, c.x);
    finishPatch((band.image * c.y.output + y) * c.x.output + x,
                products + i * patchProducts(), panel);
  });
}

void Winograd::emit() {
  auto [begin, end] = k.share(c.batch * bands, tasks);
  k.loop(begin, end, [&](Index unit) {
    Band band = bandOf(unit, c.batch, bands, height);
    transformInputs(band.image, band.firstRow, band.rows);
    Index patches = band.rows * width;
    Panels(c.outChannels, tile.columns, panelUnit(dot))
        .emit(k, [&](const Panel &panel) {
          if (areWeightsFar)
            return emitPatches(band, 0, patches, panel);
          k.loop(0, (patches + (tile.rows - 1)) / tile.rows, [&](Index step) {
            emitPatches(band, overlappingStart(step, tile.rows, patches),
                        tile.rows, panel);
          });
        });
  });
}

void emitWinograd(KernelBuilder &k, Layer &layer) { Winograd(k, layer).emit(); }

} // namespace tosac::kernel
