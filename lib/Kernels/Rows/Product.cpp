#include "lib/Kernels/Rows/Product.h"

#include "lib/Kernels/Emit/ExprEmitter.h"
#include "lib/Kernels/Emit/Loops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

RowBuffer RowBuffer::make(KernelBuilder &k, int64_t rows, int64_t width,
                          Type element) {
  // Whole registers may be stored, and a dot may read to the end of its step.
  int64_t stride = roundUp(width, std::max<int64_t>(k.machine.lanes(), 4));
  // Rows that are a large power of two apart would share one set of a cache.
  constexpr int64_t kCacheWayBytes = 1024;
  if (stride * bytesOf(element) % kCacheWayBytes == 0)
    stride += kCacheLineBytes / bytesOf(element);
  return {k.scratch(rows * stride, element), rows == 1 ? 0 : stride};
}

ProductEmitter::ProductEmitter(KernelBuilder &k, const RowPlan &plan,
                               const RowProduct &product, RowBuffer factors,
                               RowBuffer sums)
    : factors(factors), sums(sums), k(k), group(*plan.group), product(product),
      dot(product.tiles.dot), packing(product.tiles.packing),
      tile(product.tiles.tile), bandRows(plan.bandRows),
      depth(packing.runLength), width(packing.panels.channels) {
  if (product.method == RowProduct::Packed)
    packed = k.scratch(packing.size(), dot.weight);
}

Value ProductEmitter::readMatrix(ArrayRef<Index> indices, Index row,
                                 Index column, int vectorLoop, Lanes lanes) {
  SmallVector<Index, 6> at(indices);
  at[group.depthLoop()] = row;
  at[group.columnLoop()] = column;
  // A matrix that is read in place is read once, so it comes from far away.
  constexpr int64_t kStepsAhead = 12;
  int across =
      vectorLoop == group.depthLoop() ? group.columnLoop() : group.depthLoop();
  if (product.method != RowProduct::Packed &&
      depth * width * 4 > k.machine.cpu.l1Bytes / 2 && !k.machine.preferSize)
    for (const Expr *node : postOrder(product.step->matrix))
      if (node->buffer && node->operands.empty() && node->strideAlong(across))
        k.prefetch(k.buffer(*node) + (evaluate(node->form, at) +
                                      kStepsAhead * node->strideAlong(across)));
  return ExprEmitter(k, at, vectorLoop, lanes)
      .emitInLanes(product.step->matrix, dot.weight);
}

/// Packs one unit of a panel's lanes, from lane `first`. Only `depths` of the
/// step exist.
void ProductEmitter::packStep(ArrayRef<Index> indices, const Panel &panel,
                              Index first, Index step, int64_t depths) {
  int64_t unit = packing.panels.unit;
  Lanes lanes{unit, first.dynamic
                        ? unit
                        : std::min(unit, panel.lanes.valid - first.constant)};
  Values rows(dot.depth, k.number(k.vectorOf(unit, dot.weight), 0));
  for (int64_t row = 0; row < depths; ++row)
    rows[row] = readMatrix(indices, step * dot.depth + row, panel.first + first,
                           group.columnLoop(), lanes);
  SmallVector<int32_t> order;
  for (int64_t i = 0; i < unit * dot.depth; ++i)
    order.push_back(i % dot.depth * unit + i / dot.depth);
  Value joined = k.concatenate(rows);
  k.store(packed + (panel.packedFirst * packing.filterSize() +
                    (step * panel.lanes.count + first) * dot.depth),
          k.make<LLVM::ShuffleVectorOp>(joined, joined, order));
}

void ProductEmitter::pack(ArrayRef<Index> indices) {
  if (product.method != RowProduct::Packed)
    return;
  int64_t unit = packing.panels.unit, steps = depth / dot.depth;
  forEachPanel(k, packing.panels, [&](const Panel &panel) {
    auto packUnit = [&](Index number) {
      if (steps)
        k.loop(0, steps, [&](Index step) {
          packStep(indices, panel, number * unit, step, dot.depth);
        });
      if (depth % dot.depth)
        packStep(indices, panel, number * unit, steps, depth % dot.depth);
    };
    if (panel.lanes.valid >= unit)
      k.loop(0, panel.lanes.valid / unit, packUnit);
    if (panel.lanes.valid % unit)
      packUnit(panel.lanes.valid / unit);
  });
}

SmallVector<Values> ProductEmitter::multiplyInPlace(ArrayRef<Index> indices,
                                                    ArrayRef<Pointer> rows,
                                                    const Panel &panel) {
  size_t registers = ceilDiv(panel.lanes.valid, dot.lanes);
  Values zeros(rows.size() * registers, k.number(dot.sumsType(), 0));
  Values all = k.loop(0, depth, zeros, [&](Index step, ValueRange carried) {
    Values next(carried), spread(rows.size()), parts(registers);
    forEachInTile(rows.size(), registers, [&](int64_t row, int64_t column) {
      int64_t first = column * dot.lanes;
      if (!parts[column])
        parts[column] = readMatrix(
            indices, step, panel.first + first, group.columnLoop(),
            {dot.lanes, std::min(dot.lanes, panel.lanes.valid - first)});
      if (!spread[row])
        spread[row] = k.broadcast(k.load(rows[row] + step), dot.lanes);
      Value &sum = next[row * registers + column];
      sum = k.multiplyAdd(spread[row], parts[column], sum);
    });
    return next;
  });
  return splitIntoRows(all, rows.size());
}

void ProductEmitter::multiplyPanels(ArrayRef<Index> indices) {
  forEachPanel(k, packing.panels, [&](const Panel &panel) {
    k.loop(0, ceilDiv(bandRows, tile.rows), [&](Index number) {
      Index firstRow = overlappingStart(number, tile.rows, bandRows);
      Pointer input = factors[firstRow], output = sums[firstRow] + panel.first;
      SmallVector<Pointer> rows;
      for (int64_t row = 0; row < tile.rows; ++row)
        rows.push_back(input + row * factors.stride);
      SmallVector<Values> totals =
          product.method == RowProduct::Packed
              ? multiplyTile(k, product.tiles, rows,
                             packed + panel.packedFirst * packing.filterSize(),
                             {depth},
                             Values(panel.lanes.count / dot.lanes,
                                    k.number(dot.sumsType(), 0)),
                             {})
              : multiplyInPlace(indices, rows, panel);
      for (auto [row, registers] : llvm::enumerate(totals))
        for (auto [part, total] : llvm::enumerate(registers))
          k.store(output + int64_t(row * sums.stride + part * dot.lanes),
                  total);
    });
  });
}

/// For each row of a tile, `lanes` numbers that add up to its sum at `column`.
Values ProductEmitter::sumAlongDepth(ArrayRef<Index> indices, Index firstRow,
                                     Index column, int64_t lanes) {
  auto addRun = [&](Index first, ValueRange running) {
    Value matrix =
        readMatrix(indices, first, column, group.depthLoop(), {lanes, lanes});
    Values next;
    for (auto [row, sum] : llvm::enumerate(running))
      next.push_back(k.multiplyAdd(
          k.load(factors[firstRow + int64_t(row)] + first, {lanes, lanes}),
          matrix, sum));
    return next;
  };
  int64_t runs = depth / lanes, unrolled = k.machine.preferSize ? 1 : 4;
  while (runs % unrolled)
    --unrolled;
  Values totals(tile.rows, k.number(k.vectorOf(lanes, dot.sum), 0));
  totals =
      k.loop(0, runs / unrolled, totals, [&](Index turn, ValueRange carried) {
        Values next(carried);
        for (int64_t run = 0; run < unrolled; ++run)
          next = addRun((turn * unrolled + run) * lanes, next);
        return next;
      });
  if (depth % lanes) {
    Values last = addRun(depth - lanes, totals);
    for (auto [total, overlapping] : llvm::zip_equal(totals, last))
      total = takeLastLanes(k, total, overlapping, depth % lanes);
  }
  return totals;
}

/// Lane `i` of the result is the sum of the lanes of `vectors[i]`. There are as
/// many vectors as lanes.
static Value addUpEach(VectorBuilder &e, Values vectors) {
  while (vectors.size() > 1) {
    Values fewer;
    for (size_t i = 0; i < vectors.size(); i += 2) {
      auto halves = vector::DeinterleaveOp::create(
          e, e.concatenate(ArrayRef(vectors).slice(i, 2)));
      fewer.push_back(e.add(halves.getRes1(), halves.getRes2()));
    }
    vectors = fewer;
  }
  return vectors.front();
}

void ProductEmitter::multiplyAlongDepth(ArrayRef<Index> indices) {
  int64_t lanes =
      llvm::bit_floor(uint64_t(std::min({dot.lanes, depth, width})));
  RowBuffer partial = RowBuffer::make(k, tile.rows, lanes * lanes, dot.sum);
  auto multiplyColumns = [&](Index firstRow, Index firstColumn) {
    k.loop(0, lanes, [&](Index column) {
      Values totals =
          sumAlongDepth(indices, firstRow, firstColumn + column, lanes);
      for (auto [row, total] : llvm::enumerate(totals))
        k.store(partial[int64_t(row)] + column * lanes, total);
    });
    k.loop(0, tile.rows, [&](Index row) {
      Pointer first = partial[row];
      Values columns;
      for (int64_t column = 0; column < lanes; ++column)
        columns.push_back(k.load(first + column * lanes, {lanes, lanes}));
      k.store(sums[firstRow + row] + firstColumn, addUpEach(k, columns));
    });
  };
  k.loop(0, ceilDiv(width, lanes), [&](Index step) {
    k.loop(0, ceilDiv(bandRows, tile.rows), [&](Index number) {
      multiplyColumns(overlappingStart(number, tile.rows, bandRows),
                      overlappingStart(step, lanes, width));
    });
  });
}

void ProductEmitter::multiply(ArrayRef<Index> indices) {
  if (product.method == RowProduct::AlongDepth)
    multiplyAlongDepth(indices);
  else
    multiplyPanels(indices);
}

} // namespace tosac::kernel
