// F(2x2, 3x3) computes a 2x2 patch of outputs from a 4x4 patch of inputs with
// 16 multiplies for each pair of channels, where the direct kernel takes 36:
//
//     out = A' [ sum over channels of (G w G') * (B' in B) ] A.
//
// B and A only add and subtract. G halves, so integers use 2G and get four
// times the result. Their transformed inputs and weights are at most 4 * 128
// and 9 * 255, which fit i16. Sums may wrap on the way, so the result is exact
// as long as four times it fits in i32.
//
// A float on the way can be 16 times the direct kernel's largest. So inputs and
// weights are each taken at a quarter, and the result times 16, which changes
// no rounding above the subnormals.

#include "lib/Kernels/Layers/Winograd.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

/// If the weights are far, each position's serve a whole band before the next
/// come in. If not, each tile is finished while its products are in the nearest
/// cache.
class Winograd : LayerEmitter {
public:
  Winograd(KernelBuilder &k, const LayerPlan &plan, WeightStore &store);
  void emit(int64_t tasks);

private:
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

  /// The distance between positions in `transformed`, which is
  /// [position][patch][channel].
  int64_t plane = 0;
  /// `products` is [patch][position][channel] for one panel.
  Pointer transformed, products;
};

} // namespace

Winograd::Winograd(KernelBuilder &k, const LayerPlan &plan, WeightStore &store)
    : LayerEmitter(k, plan, store, plan.contraction().zeroPointCorrection(0)) {
  int64_t rows = ceilDiv(plan.height, plan.bands),
          lineElements = kCacheLineBytes / bytesOf(dot.input);
  // An odd number of cache lines apart, the positions fall into different sets.
  plane = (ceilDiv(rows * plan.width * c.inChannels + dot.depth, lineElements) |
           1) *
          lineElements;
  transformed = k.scratch(kPositions * plane, dot.input);
  products = k.scratch((plan.areWeightsFar ? rows * plan.width : tile.rows) *
                           patchProducts(),
                       dot.sum);
}

void Winograd::transformPatch(Pointer patch, Pointer destination) {
  auto transform = [&](ArrayRef<Value> d) {
    if (!c.isFloat)
      return Values{k.subtract(d[0], d[2]), k.add(d[1], d[2]),
                    k.subtract(d[2], d[1]), k.subtract(d[1], d[3])};
    Value quarter = k.real(d[0].getType(), 0.25),
          less = k.real(d[0].getType(), -0.25);
    Value second = k.make<arith::MulFOp>(d[1], quarter),
          lessThird = k.make<arith::MulFOp>(d[2], less);
    return Values{k.multiplyAdd(d[0], quarter, lessThird),
                  k.subtract(second, lessThird),
                  k.multiplyAdd(d[2], quarter, k.make<arith::NegFOp>(second)),
                  k.multiplyAdd(d[3], less, second)};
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
        row.push_back(
            k.load(from + int64_t(rows.size() * c.rowSize() + x * c.inChannels),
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
           stager.stageRow(image, top + row, staged + row * c.rowSize());
         });
  k.loop(0, rows, [&](Index row) {
    Pointer line =
        staged + (patchStart(firstRow + row, c.y) - top) * c.rowSize();
    k.loop(0, plan.width, [&](Index column) {
      transformPatch(line + patchStart(column, c.x) * c.inChannels,
                     transformed + (row * plan.width + column) * c.inChannels);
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
          plan.areWeightsFar, filters + columns * length, columns * length,
          step, ceilDiv(plan.height / plan.bands * plan.width, tile.rows));
      SmallVector<Values> sums =
          multiplyTile(k, plan, inputs, filters, {c.inChannels}, zeros, next);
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
        Type type = value.getType();
        outputs[2 * y + x].push_back(
            c.isFloat ? k.multiplyAdd(value, k.real(type, 16), start)
                      : k.add(k.make<arith::ShRSIOp>(value, k.integer(type, 2)),
                              start));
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
    Index y = patchStart(band.firstRow + patch / plan.width, c.y),
          x = patchStart(patch % plan.width, c.x);
    finishPatch((band.image * c.y.output + y) * c.x.output + x,
                products + i * patchProducts(), panel);
  });
}

void Winograd::emit(int64_t tasks) {
  auto [begin, end] = k.share(c.batch * plan.bands, tasks);
  k.loop(begin, end, [&](Index unit) {
    Band band = bandOf(unit, c.batch, plan.bands, plan.height);
    transformInputs(band.image, band.firstRow, band.rows);
    Index patches = band.rows * plan.width;
    forEachPanel(k, plan.packing.panels, [&](const Panel &panel) {
      if (plan.areWeightsFar)
        return emitPatches(band, 0, patches, panel);
      k.loop(0, (patches + (tile.rows - 1)) / tile.rows, [&](Index step) {
        emitPatches(band, overlappingStart(step, tile.rows, patches), tile.rows,
                    panel);
      });
    });
  });
}

void emitWinograd(KernelBuilder &k, const LayerPlan &plan, WeightStore &store,
                  int64_t tasks) {
  Winograd(k, plan, store).emit(tasks);
}

} // namespace tosac::kernel
