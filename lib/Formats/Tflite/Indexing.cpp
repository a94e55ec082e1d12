// Operators that read or write at positions that a tensor gives.

#include "lib/Formats/Tflite/Layer.h"

using namespace mlir;

namespace tosac::tflite {

static Value getIndices(const Layer &layer, size_t input) {
  if (layer.in(input).isFloat())
    layer.in(input).lackType();
  return layer.b.cast(toNumbers(layer.b, layer.in(input)),
                      layer.b.getI32Type());
}

/// 0, 1, ... along `axis` of a tensor whose other extents are 1.
static Value countAlong(Builder &b, ArrayRef<int64_t> shape, int64_t axis) {
  Extents extents(shape.size(), 1);
  extents[axis] = shape[axis];
  return b.reshape(b.iota(shape[axis]), extents);
}

/// The last axis of `indices` has a position along each leading axis of
/// `shape`. This gives their rows when those axes are one.
static Value flattenIndices(Builder &b, Value indices,
                            ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> listed = getExtents(indices);
  require(!listed.empty() && getFixed(listed.back()) > 0 &&
              listed.back() <= std::ssize(shape),
          "has indices that do not fit the tensor's rank");
  Extents strides;
  for (int64_t axis = 1; axis <= listed.back(); ++axis)
    strides.push_back(
        getFixed(countElements(shape.slice(axis, listed.back() - axis))));
  if (strides.size() > 1)
    indices = b.mul(indices, b.ints(strides.size(), b.getI32Type(), strides));
  return b.reshape(b.reduce<tosa::ReduceSumOp>(indices, -1),
                   listed.drop_back());
}

static Value translateGather(Layer &layer) {
  const auto &options = layer.getOptions<fb::GatherOptions>();
  int64_t batchAxes = options.batch_axes();
  return layer.b.take(
      layer.in().value, resolveAxis(options.axis(), layer.in().getRank()),
      getIndices(layer, 1),
      batchAxes < 0 ? batchAxes + layer.in(1).getRank() : batchAxes);
}

static Value translateGatherNd(Layer &layer) {
  Builder &b = layer.b;
  ArrayRef<int64_t> shape = layer.in().getShape();
  Value rows = flattenIndices(b, getIndices(layer, 1), shape);
  int64_t depth = layer.in(1).getShape().back();
  Value table = b.reshape(layer.in().value,
                          joinShapes(countElements(shape.take_front(depth)),
                                     shape.drop_front(depth)));
  return b.take(table, 0, rows);
}

/// A hybrid table stays in integers, and only the rows taken become floats.
static Value translateEmbeddingLookup(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &table = layer.in(1);
  require(table.getRank() >= 2 && layer.in().getRank() == 1,
          "needs a table and a list of rows");
  Value indices = getIndices(layer, 0), rows = b.take(table.value, 0, indices);
  if (table.isFloat() || !layer.out().isFloat())
    return rows;
  if (table.scales.size() <= 1)
    return getFloatWeights(b, table.with(rows));
  require(table.block != 0 || table.axis == 0, "needs a scale for each row");
  int64_t count = getFixed(table.getShape()[0]),
          scaleCount = table.scales.size();
  int64_t blocks = scaleCount / count;
  require(blocks > 0, "needs a scale for each row");
  Value scales = b.floats(scaleCount, SmallVector<double>(table.scales.begin(),
                                                          table.scales.end()));
  scales = b.take(b.reshape(scales, {count, blocks, 1}), 0, indices);
  int64_t width =
      getFixed(countElements(table.getShape().drop_front())) / blocks;
  Tensor unscaled =
      table.with(b.reshape(rows, {getExtents(rows)[0], blocks, width}));
  unscaled.scales = {1};
  unscaled.block = 0;
  return b.reshape(b.mul(getFloatWeights(b, unscaled), scales),
                   getExtents(rows));
}

static Value translateOneHot(Layer &layer) {
  Builder &b = layer.b;
  Value indices = getIndices(layer, 0);
  Extents shape(getExtents(indices));
  int64_t axis = resolveAxis(layer.getOptions<fb::OneHotOptions>().axis(),
                             shape.size() + 1);
  shape.insert(shape.begin() + axis, 1);
  indices = b.reshape(indices, shape);
  shape[axis] = layer.getInt(1, "depth");
  Value isHot = b.equal(indices, countAlong(b, shape, axis));
  Value on = b.reshape(layer.in(2).value, {});
  return b.select(isHot, on, b.reshape(layer.in(3).value, {}));
}

static bool areKnownToDiffer(Value indices) {
  std::optional<Constant> known = getConstant(indices);
  if (!known || known->isSplat())
    return false;
  Extents values = known->getInts();
  llvm::sort(values);
  return llvm::adjacent_find(values) == values.end();
}

/// Adds each row of `updates` to the row at its index, in a matrix of zeros.
static Value sumIntoRows(Builder &b, int64_t count, int64_t width,
                         Value indices, Value updates) {
  int64_t size = countElements(getExtents(indices));
  indices = b.reshape(indices, size);
  updates = b.reshape(updates, {size, width});
  Value sums = b.filled({count, width}, getScalarType(updates), 0);
  if (areKnownToDiffer(indices))
    return b.putRows(sums, indices, updates);
  return b.repeat(size, {sums}, [&](Value round, Values &now) {
    Value row = b.take(indices, 0, round), before = b.take(now[0], 0, row);
    now[0] = b.putRows(now[0], row, b.add(before, b.take(updates, 0, round)));
  })[0];
}

static Value translateScatterNd(Layer &layer) {
  Builder &b = layer.b;
  Extents shape = layer.getInts(2, "shape");
  Value rows = flattenIndices(b, getIndices(layer, 0), shape);
  int64_t depth = layer.in(0).getShape().back();
  const Tensor &updates = layer.in(1);
  Value sums = sumIntoRows(b, countElements(ArrayRef(shape).take_front(depth)),
                           countElements(ArrayRef(shape).drop_front(depth)),
                           rows, toNumbers(b, updates));
  return b.reshape(fromNumbers(b, sums, layer.out()), shape);
}

static Value translateSegmentSum(Layer &layer) {
  Builder &b = layer.b;
  Extents shape(layer.in().getShape()),
      segments = layer.getInts(1, "list of segments");
  require(!shape.empty() && !segments.empty(), "needs rows");
  shape[0] = *llvm::max_element(segments) + 1;
  Value sums =
      sumIntoRows(b, shape[0], countElements(ArrayRef(shape).drop_front()),
                  getIndices(layer, 1), toNumbers(b, layer.in()));
  return b.reshape(fromNumbers(b, sums, layer.out()), shape);
}

static Value translateSparseToDense(Layer &layer) {
  Builder &b = layer.b;
  Extents shape = layer.getInts(1, "shape");
  Value indices = getIndices(layer, 0);
  if (getExtents(indices).size() < 2)
    indices = b.reshape(indices, {countElements(getExtents(indices)), 1});
  require(getExtents(indices).back() == std::ssize(shape),
          "needs an index for each axis");
  Value rows = flattenIndices(b, indices, shape);
  Value dense =
      b.broadcast(b.reshape(layer.in(3).value, {}), {countElements(shape), 1});
  Value values = b.broadcast(layer.in(2).value, getExtents(rows));
  return b.reshape(b.putRows(dense, rows, values), shape);
}

/// A scatter of the update's longest runs. The start is clamped so that the
/// update fits.
static Value translateDynamicUpdateSlice(Layer &layer) {
  Builder &b = layer.b;
  ArrayRef<int64_t> shape = layer.in(0).getShape(),
                    part = layer.in(1).getShape();
  require(shape.size() == part.size(), "needs an update of the same rank");
  int64_t depth = shape.size();
  while (depth > 0 && shape[depth - 1] == part[depth - 1])
    --depth;
  if (depth == 0)
    return layer.in(1).value;
  Value starts = getIndices(layer, 2), rows;
  for (int64_t axis = 0; axis < depth; ++axis) {
    Value start =
        b.clamp(b.sliceAxis(starts, 0, axis, 1), 0, shape[axis] - part[axis]);
    Value position = b.add(start, countAlong(b, part.take_front(depth), axis));
    rows = rows ? b.add(b.mul(rows, shape[axis]), position) : position;
  }
  Value table =
      b.reshape(layer.in(0).value, {countElements(shape.take_front(depth)),
                                    countElements(shape.drop_front(depth))});
  return b.reshape(b.putRows(table, rows, layer.in(1).value), shape);
}

static Value translateReverseSequence(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::ReverseSequenceOptions>();
  int64_t rank = layer.in().getRank();
  Extents order{resolveAxis(options.batch_axis(), rank),
                resolveAxis(options.sequence_axis(), rank)};
  for (int64_t axis = 0; axis < rank; ++axis)
    if (!llvm::is_contained(order, axis))
      order.push_back(axis);
  Value x = b.transpose(layer.in().value, order);
  Value lengths = b.reshape(getIndices(layer, 1), {getExtents(x)[0], 1});
  Value steps = b.iota(getExtents(x)[1]),
        mirrored = b.sub(b.sub(lengths, 1), steps);
  x = b.take(x, 1, b.select(b.atLeast(mirrored, 0), mirrored, steps), 1);
  Extents back(rank);
  for (auto [i, axis] : llvm::enumerate(order))
    back[axis] = i;
  return b.transpose(x, back);
}

/// `diagonal` where the last two indices of `shape` are equal, else `rest`.
static Value selectDiagonal(Builder &b, ArrayRef<int64_t> shape, Value diagonal,
                            Term rest) {
  ArrayRef<int64_t> matrix = shape.take_back(2);
  diagonal =
      b.padAxis(diagonal, -1, 0, matrix[0] - getExtents(diagonal).back(), 0);
  diagonal = b.reshape(diagonal, joinShapes(shape.drop_back(), 1));
  Value rows = countAlong(b, matrix, 0);
  return b.select(b.equal(rows, countAlong(b, matrix, 1)), diagonal, rest);
}

static Value translateMatrixDiag(Layer &layer) {
  const Tensor &x = layer.in();
  require(x.getRank() > 0, "needs an axis");
  return selectDiagonal(layer.b, joinShapes(x.getShape(), x.getShape().back()),
                        x.value, x.is(fb::TensorType::UINT8) ? -128 : 0);
}

static Value translateMatrixSetDiag(Layer &layer) {
  require(layer.in(0).getRank() > 1 && layer.in(1).getRank() > 0,
          "needs matrices");
  return selectDiagonal(layer.b, layer.in(0).getShape(), layer.in(1).value,
                        layer.in(0).value);
}

ArrayRef<Operator> getIndexingOperators() {
  static const Operator table[] = {
      {Code::DYNAMIC_UPDATE_SLICE, translateDynamicUpdateSlice},
      {Code::EMBEDDING_LOOKUP, translateEmbeddingLookup, Open},
      {Code::GATHER, translateGather, Open | Moves},
      {Code::GATHER_ND, translateGatherNd, Open | Moves},
      {Code::MATRIX_DIAG, translateMatrixDiag},
      {Code::MATRIX_SET_DIAG, translateMatrixSetDiag},
      {Code::ONE_HOT, translateOneHot, Open},
      {Code::REVERSE_SEQUENCE, translateReverseSequence},
      {Code::SCATTER_ND, translateScatterNd},
      {Code::SEGMENT_SUM, translateSegmentSum},
      {Code::SPARSE_TO_DENSE, translateSparseToDense},
  };
  return table;
}

} // namespace tosac::tflite
