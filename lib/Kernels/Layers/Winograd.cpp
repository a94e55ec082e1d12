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
//
// F(4x4, 3x3) takes 36 multiplies for 144. For floats, B can multiply the
// largest input by 28, and A and G together a sum by 9. So inputs are taken at
// 1/32, weights at 1/16, and the result times 512. Its error is largest for a
// filter with one weight in a corner, and there 0.8 of what TOSA allows.
//
// Integers interpolate at 1 and 2, and use 24G, with a 4 of its last row moved
// into A. Inputs then grow 100 times and weights 144 times, which fit i16, and
// the result 576 times. Nine is odd, so that factor can be undone modulo 2^32:
// the result is exact as long as 64 times it fits in i32.
//
// With a stride of 2, a line of two outputs takes five multiplies for six:
//
//     a (d0 - d2) + b d1 + (a + c) d2,    b d3 + c (d4 - d2) + (a + c) d2.
//
// So a 2x2 patch takes 25 for 36. Products that go into the same outputs share
// a sum, and the scales are those of F(2x2, 3x3).

#include "lib/Kernels/Layers/Winograd.h"

#include "lib/Kernels/Weights/StridedPatch.h"

#include "mlir/IR/TypeUtilities.h"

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
  /// Where patch `number` starts along an axis. The last may overlap.
  Index patchStart(Index number, const Window &axis) const {
    return overlappingStart(number, side, axis.output);
  }
  void transformInputs(Index image, Index firstRow, Index rows);
  void transformPatch(Pointer patch, Pointer destination);
  /// The distance between patches in `products`, which also avoids one cache
  /// set.
  int64_t patchProducts() const {
    return ((isStrided ? 9 : positions) + 1) * tile.columns;
  }
  void multiplyPatches(Index firstPatch, Index count, const Panel &panel);
  /// Product number `product` is the sum over `terms` positions from
  /// `position`.
  void multiplyPositions(Index firstPatch, Index count, const Panel &panel,
                         Index product, Index position, int64_t terms);
  /// The outputs of a patch, row by row, for one register of its products.
  Values joinPatch(Pointer sums, int64_t stride);
  void emitPatches(const Band &band, Index firstPatch, Index count,
                   const Panel &panel);
  void finishPatch(Index pixel, Pointer sums, const Panel &panel);

  const bool isStrided = c.x.stride == 2;
  /// The outputs and the inputs along one side of a patch, and all its inputs.
  const int64_t side = plan.packing.winogradSide, span = c.x.reach(side),
                positions = span * span;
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
  transformed = k.scratch(positions * plane, dot.input);
  products = k.scratch((plan.areWeightsFar ? rows * plan.width : tile.rows) *
                           patchProducts(),
                       dot.sum);
}

/// `x * factor + y`.
static Value addScaled(VectorBuilder &e, Value x, double factor, Value y) {
  return e.multiplyAdd(x, e.real(x.getType(), factor), y);
}

static Value timesNumber(VectorBuilder &e, Value x, double factor) {
  return e.make<arith::MulFOp>(x, e.real(x.getType(), factor));
}

static Value shiftLeft(VectorBuilder &e, Value x, int64_t bits) {
  return e.make<arith::ShLIOp>(x, e.integer(x.getType(), bits));
}

/// `B' d`, for six integers in a line.
static Values spreadSixIntegers(VectorBuilder &e, ArrayRef<Value> d) {
  Value even = e.subtract(d[4], d[2]), odd = e.subtract(d[3], d[1]);
  Value nearEven = e.subtract(d[4], shiftLeft(e, d[2], 2)),
        nearOdd = e.subtract(d[3], shiftLeft(e, d[1], 2));
  Value farOdd = e.add(odd, odd),
        first = e.add(shiftLeft(e, e.subtract(d[0], d[2]), 2), even),
        last = e.subtract(d[5], d[3]);
  return {first,
          e.add(nearEven, nearOdd),
          e.subtract(nearEven, nearOdd),
          e.add(even, farOdd),
          e.subtract(even, farOdd),
          e.subtract(last, shiftLeft(e, odd, 2))};
}

/// `B' d`, for four, five or six inputs in a line.
static Values spreadInputs(VectorBuilder &e, ArrayRef<Value> d) {
  if (d.size() == 4)
    return {e.subtract(d[0], d[2]), e.add(d[1], d[2]), e.subtract(d[2], d[1]),
            e.subtract(d[1], d[3])};
  if (d.size() == kStridedSpan)
    return {e.subtract(d[0], d[2]), d[1], d[3], e.subtract(d[4], d[2]), d[2]};
  if (getElementTypeOrSelf(d[0]).isInteger())
    return spreadSixIntegers(e, d);
  constexpr double kNear = kNearPoint * kNearPoint,
                   kFar = kFarPoint * kFarPoint;
  auto atEnd = [&](int first) {
    return addScaled(e, d[first], kNear * kFar,
                     addScaled(e, d[first + 2], -kNear - kFar, d[first + 4]));
  };
  Values spread{atEnd(0)};
  for (auto [point, other] :
       {std::pair(kNearPoint, kFar), std::pair(kFarPoint, kNear)}) {
    Value even = addScaled(e, d[2], -other, d[4]),
          odd = addScaled(e, d[1], -other, d[3]);
    spread.append(
        {addScaled(e, odd, point, even), addScaled(e, odd, -point, even)});
  }
  spread.push_back(atEnd(1));
  return spread;
}

/// The same of floats, taken at a quarter or at 1/32.
static Values spreadScaledInputs(VectorBuilder &e, ArrayRef<Value> d) {
  if (d.size() > 4)
    return spreadInputs(e, llvm::map_to_vector(d, [&](Value x) {
                          return timesNumber(e, x,
                                             d.size() == 6 ? 1.0 / 32 : 0.25);
                        }));
  Value second = timesNumber(e, d[1], 0.25),
        lessThird = timesNumber(e, d[2], -0.25);
  return {addScaled(e, d[0], 0.25, lessThird), e.subtract(second, lessThird),
          addScaled(e, d[2], 0.25, e.make<arith::NegFOp>(second)),
          addScaled(e, d[3], -0.25, second)};
}

/// `A' m`, for four or six sums in a line.
static Values joinProducts(VectorBuilder &e, ArrayRef<Value> m) {
  if (m.size() == 4)
    return {e.add(e.add(m[0], m[1]), m[2]),
            e.subtract(e.subtract(m[1], m[2]), m[3])};
  Value nearEven = e.add(m[1], m[2]), nearOdd = e.subtract(m[1], m[2]),
        farEven = e.add(m[3], m[4]), farOdd = e.subtract(m[3], m[4]);
  if (getElementTypeOrSelf(m[0]).isInteger()) {
    Value twice = e.add(farOdd, farOdd);
    return {e.add(e.add(m[0], nearEven), farEven), e.add(nearOdd, twice),
            e.add(nearEven, shiftLeft(e, farEven, 2)),
            e.add(nearOdd, shiftLeft(e, e.add(twice, m[5]), 2))};
  }
  constexpr double kNear = kNearPoint * kNearPoint,
                   kFar = kFarPoint * kFarPoint;
  return {e.add(e.add(m[0], nearEven), farEven),
          addScaled(e, nearOdd, kNearPoint, timesNumber(e, farOdd, kFarPoint)),
          addScaled(e, nearEven, kNear, timesNumber(e, farEven, kFar)),
          addScaled(e, nearOdd, kNear * kNearPoint,
                    addScaled(e, farOdd, kFar * kFarPoint, m[5]))};
}

/// An integer sum, from 4 or 576 times it.
static Value divideOut(VectorBuilder &e, Value multiple, int64_t side) {
  constexpr uint32_t kInverseOfNine = 0x38e38e39;
  static_assert(9 * kInverseOfNine == 1);
  Type type = multiple.getType();
  if (side == 4)
    multiple = e.make<arith::MulIOp>(multiple, e.integer(type, kInverseOfNine));
  return e.make<arith::ShRSIOp>(multiple, e.integer(type, side == 4 ? 6 : 2));
}

static Values columnOf(ArrayRef<Values> rows, int64_t x) {
  return llvm::map_to_vector<6>(rows,
                                [&](const Values &row) { return row[x]; });
}

void Winograd::transformPatch(Pointer patch, Pointer destination) {
  int64_t lanes = std::min<int64_t>(k.machine.cpu.vectorBits /
                                        dot.input.getIntOrFloatBitWidth(),
                                    llvm::bit_floor(uint64_t(c.inChannels)));
  k.loop(0, ceilDiv(c.inChannels, lanes), [&](Index step) {
    Index channel = overlappingStart(step, lanes, c.inChannels);
    Pointer from = patch + channel, to = destination + channel;
    SmallVector<Values> rows;
    auto addRow = [&] {
      Values row;
      for (int64_t x = 0; x < span; ++x)
        row.push_back(
            k.load(from + int64_t(rows.size() * c.rowSize() + x * c.inChannels),
                   Lanes{lanes, lanes}));
      rows.push_back(c.isFloat ? spreadScaledInputs(k, row)
                               : spreadInputs(k, row));
    };
    for (int64_t y = 0; y < span - 1; ++y)
      addRow();
    if (span > 4) {
      addRow();
      for (int64_t x = 0; x < span; ++x)
        for (auto [y, value] :
             llvm::enumerate(spreadInputs(k, columnOf(rows, x))))
          k.store(to + (isStrided ? placeInStridedPatch(y, x)
                                  : int64_t(y) * span + x) *
                           plane,
                  value);
      return;
    }
    // The last row is loaded only when the first is done with, so that a small
    // patch stays in registers.
    for (int64_t x = 0; x < span; ++x) {
      k.store(to + x * plane, k.subtract(rows[0][x], rows[2][x]));
      k.store(to + (span + x) * plane, k.add(rows[1][x], rows[2][x]));
      k.store(to + (2 * span + x) * plane, k.subtract(rows[2][x], rows[1][x]));
    }
    addRow();
    for (int64_t x = 0; x < span; ++x)
      k.store(to + (3 * span + x) * plane, k.subtract(rows[1][x], rows[3][x]));
  });
}

void Winograd::transformInputs(Index image, Index firstRow, Index rows) {
  auto inputStart = [&](Index number, const Window &axis) {
    return patchStart(number, axis) * axis.stride;
  };
  Index top = inputStart(firstRow, c.y);
  k.loop(0, inputStart(firstRow + rows - 1, c.y) - top + span, [&](Index row) {
    stager.stageRow(image, top + row, staged + row * c.rowSize());
  });
  k.loop(0, rows, [&](Index row) {
    Pointer line =
        staged + (inputStart(firstRow + row, c.y) - top) * c.rowSize();
    k.loop(0, plan.width, [&](Index column) {
      transformPatch(line + inputStart(column, c.x) * c.inChannels,
                     transformed + (row * plan.width + column) * c.inChannels);
    });
  });
}

void Winograd::multiplyPositions(Index firstPatch, Index count,
                                 const Panel &panel, Index product,
                                 Index position, int64_t terms) {
  int64_t length = roundUp(c.inChannels, dot.depth),
          columns = panel.lanes.count, size = terms * columns * length;
  Values zeros(columns / dot.lanes, k.number(dot.sumsType(), 0));
  Pointer filters =
      weights + (panel.packedFirst * positions + position * columns) * length;
  k.loop(0, (count + (tile.rows - 1)) / tile.rows, [&](Index step) {
    Index patch = overlappingStart(step, tile.rows, count);
    Pointer first =
        transformed + (position * plane + (firstPatch + patch) * c.inChannels);
    auto inputs = llvm::map_to_vector(llvm::seq(tile.rows), [&](int64_t i) {
      return first + i * c.inChannels;
    });
    Lookahead next = Lookahead::share(
        plan.areWeightsFar, filters + size, size, step,
        ceilDiv(plan.height / plan.bands * plan.width, tile.rows));
    SmallVector<Values> sums =
        multiplyTile(k, plan, inputs, filters, {c.inChannels, {{terms, plane}}},
                     zeros, next);
    Pointer destination =
        products + (patch * patchProducts() + product * columns);
    for (auto [row, registers] : llvm::enumerate(sums))
      for (auto [column, sum] : llvm::enumerate(registers))
        k.store(destination +
                    int64_t(row * patchProducts() + column * dot.lanes),
                sum);
  });
}

void Winograd::multiplyPatches(Index firstPatch, Index count,
                               const Panel &panel) {
  int64_t product = 0, position = 0;
  auto multiply = [&](int64_t sums, int64_t terms) {
    k.loop(0, sums, [&](Index i) {
      multiplyPositions(firstPatch, count, panel, i + product,
                        i * terms + position, terms);
    });
    product += sums;
    position += sums * terms;
  };
  if (!isStrided)
    return multiply(positions, 1);
  multiply(4, 4);
  multiply(4, 2);
  multiply(1, 1);
}

Values Winograd::joinPatch(Pointer sums, int64_t stride) {
  auto load = [&](int64_t product) {
    return k.load(sums + product * stride, dot.sumsType());
  };
  Values outputs(side * side);
  if (isStrided) {
    Value all = load(8);
    for (int64_t y : {0, 1}) {
      Value inRow = k.add(all, load(4 + y));
      for (int64_t x : {0, 1}) {
        Value shared = k.add(inRow, load(6 + x));
        outputs[2 * y + x] = k.add(shared, load(2 * y + x));
      }
    }
    return outputs;
  }
  SmallVector<Values> rows;
  for (int64_t y = 0; y < span; ++y)
    rows.push_back(joinProducts(
        k, llvm::map_to_vector(llvm::seq(y * span, (y + 1) * span), load)));
  for (int64_t x = 0; x < side; ++x)
    for (auto [y, value] : llvm::enumerate(joinProducts(k, columnOf(rows, x))))
      outputs[side * y + x] = value;
  return outputs;
}

void Winograd::finishPatch(Index pixel, Pointer sums, const Panel &panel) {
  SmallVector<Values> outputs(side * side);
  Values starts = epilogue.start(panel, dot.lanes);
  for (auto [column, start] : llvm::enumerate(starts)) {
    Values joined =
        joinPatch(sums + int64_t(column) * dot.lanes, panel.lanes.count);
    for (auto [output, value] : llvm::zip_equal(outputs, joined))
      output.push_back(c.isFloat
                           ? addScaled(k, value, side == 2 ? 16 : 512, start)
                           : k.add(divideOut(k, value, side), start));
  }
  for (int64_t y = 0; y < side; ++y)
    epilogue.finish(pixel + y * c.x.output, panel,
                    ArrayRef(outputs).slice(side * y, side));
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
