// Operators that give tensors a shape, or tell it.

#include "lib/Formats/Tflite/Layer.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

static Value translateReshape(Layer &layer) {
  const Tensor &x = layer.in();
  Extents shape;
  if (layer.has(1) && layer.in(1).getRank() == 1) {
    shape = layer.getResultShape(1);
  } else {
    shape = layer.file.read(layer.getOptions<fb::ReshapeOptions>().shape());
    // Old files spell a scalar so.
    if (shape == Extents{0})
      shape.clear();
    llvm::replace(shape, int64_t{-1}, openExtent);
  }
  require(canReshapeTo(shape), "has more than one size of -1");
  int64_t count = countElements(x.getShape());
  if (int64_t *unknown = llvm::find(shape, openExtent);
      unknown != shape.end() && count != openExtent) {
    *unknown = 1;
    *unknown = count / std::max<int64_t>(countElements(shape), 1);
  }
  return layer.b.reshape(x.value, shape);
}

static Value insertAxis(Builder &b, Value x, int64_t axis) {
  Extents shape(getExtents(x));
  shape.insert(shape.begin() + resolveAxis(axis, shape.size() + 1), 1);
  return b.reshape(x, shape);
}

static Value translateExpandDims(Layer &layer) {
  return insertAxis(layer.b, layer.in().value, layer.getInt(1, "axis"));
}

static Value translateSqueeze(Layer &layer) {
  Extents axes = layer.file.read(layer.getOptions<fb::SqueezeOptions>().axes()),
          shape;
  for (int64_t &axis : axes)
    axis = resolveAxis(axis, layer.in().getRank());
  for (auto [axis, extent] : llvm::enumerate(layer.in().getShape()))
    if (axes.empty() ? getFixed(extent) != 1
                     : !llvm::is_contained(axes, int64_t(axis)))
      shape.push_back(extent);
  return layer.b.reshape(layer.in().value, shape);
}

static Value translateTranspose(Layer &layer) {
  return layer.b.transpose(layer.in().value, layer.getInts(1, "permutation"));
}

static Value translateReverse(Layer &layer) {
  Value x = layer.in().value;
  for (int64_t axis : layer.getInts(1, "list of axes"))
    x = layer.b.reverse(x, axis);
  return x;
}

/// LiteRT rescales uint8 inputs in floats, and copies all others.
static Value getConcatenated(Builder &b, const Tensor &x,
                             const Tensor &result) {
  if (!x.is(fb::TensorType::UINT8) || !x.isQuantized() ||
      !result.isQuantized() ||
      (x.getScale() == result.getScale() &&
       x.getZeroPoint() == result.getZeroPoint()))
    return x.value;
  float factor = x.getScale() * (1 / result.getScale());
  float offset = -(x.getZeroPoint() + 128) * factor;
  return lookUpBytes(b, x.value, [&](int64_t byte) {
    float steps = std::round((byte + 128) * factor + offset);
    return static_cast<int64_t>(std::fmin(std::fmax(steps, -512), 512)) +
           result.getZeroPoint();
  });
}

static Value translateConcatenation(Layer &layer) {
  const auto &options = layer.getOptions<fb::ConcatenationOptions>();
  Values parts;
  for (size_t index = 0; index < layer.inputs.size(); ++index)
    parts.push_back(getConcatenated(layer.b, layer.in(index), layer.out()));
  return activate(layer.b, layer.b.concat(parts, options.axis()), layer.out(),
                  options.activation());
}

static Value translatePack(Layer &layer) {
  int64_t axis = layer.getOptions<fb::PackOptions>().axis();
  Values parts = layer.getValues();
  for (Value &part : parts)
    part = insertAxis(layer.b, part, axis);
  return layer.b.concat(parts, axis);
}

static Value translateTile(Layer &layer) {
  return layer.b.tile(layer.in().value, layer.getInts(1, "list of counts"));
}

static Value translateBroadcastTo(Layer &layer) {
  return layer.b.broadcast(layer.in().value, layer.getInts(1, "shape"));
}

static Value translateFill(Layer &layer) {
  return layer.b.broadcast(layer.b.reshape(layer.in(1).value, {}),
                           layer.getInts(0, "shape"));
}

/// LiteRT clears the bytes, whatever the zero point.
static Value translateZerosLike(Layer &layer) {
  return layer.b.filled(layer.in().getShape(), layer.in().storage,
                        layer.in().is(fb::TensorType::UINT8) ? -128 : 0);
}

static Value translateSpaceToDepth(Layer &layer) {
  Builder &b = layer.b;
  int64_t block = layer.getOptions<fb::SpaceToDepthOptions>().block();
  ArrayRef<int64_t> shape = layer.in().getShape();
  require(shape.size() == 4 && block > 0, "needs rank 4 and a positive block");
  int64_t height = getFixed(shape[1]) / block,
          width = getFixed(shape[2]) / block;
  require(height * block == shape[1] && width * block == shape[2],
          "needs whole blocks");
  int64_t row = block * getFixed(shape[3]);
  Value x = b.reshape(layer.in().value,
                      {countElements({shape[0], height}), block, width, row});
  return b.reshape(b.transpose(x, {0, 2, 1, 3}),
                   {shape[0], height, width, countElements({block, row})});
}

static Value translateDepthToSpace(Layer &layer) {
  Builder &b = layer.b;
  int64_t block = layer.getOptions<fb::DepthToSpaceOptions>().block();
  ArrayRef<int64_t> shape = layer.in().getShape();
  require(shape.size() == 4 && block > 0, "needs rank 4 and a positive block");
  require(getFixed(shape[3]) % (block * block) == 0, "needs whole blocks");
  Value x = b.reshape(layer.in().value, {countElements(shape.take_front(2)),
                                         shape[2], block, shape[3] / block});
  return b.reshape(b.transpose(x, {0, 2, 1, 3}),
                   {shape[0], getFixed(shape[1]) * block,
                    getFixed(shape[2]) * block, shape[3] / block / block});
}

/// The blocks, and the amounts before and after each axis of the input.
static std::pair<Extents, Extents> getBlocksAndEdges(const Layer &layer) {
  Extents blocks = layer.getInts(1, "block"),
          edges = layer.getInts(2, "padding");
  require(std::ssize(blocks) + 2 == layer.in().getRank() &&
              edges.size() == 2 * blocks.size() &&
              llvm::all_of(blocks, [](int64_t block) { return block > 0; }),
          "needs a positive block and two edges for each spatial axis");
  return {blocks, joinShapes({0, 0}, edges, {0, 0})};
}

static Value translateSpaceToBatch(Layer &layer) {
  Builder &b = layer.b;
  auto [blocks, padding] = getBlocksAndEdges(layer);
  Value x = b.pad(layer.in().value, padding, layer.out().getZeroPoint());
  ArrayRef<int64_t> shape = getExtents(x);
  // From [N, H, a, W, b, C] to [a, b, N, H, W, C].
  Extents split{shape.front()}, moved, kept{0};
  Extents result{countElements(joinShapes(blocks, shape.front()))};
  for (auto [i, block] : llvm::enumerate(blocks)) {
    require(getFixed(shape[i + 1]) % block == 0, "needs whole blocks");
    split.append({shape[i + 1] / block, block});
    result.push_back(shape[i + 1] / block);
    kept.push_back(2 * i + 1);
    moved.push_back(2 * i + 2);
  }
  x = b.reshape(x, joinShapes(split, shape.back()));
  x = b.transpose(x, joinShapes(moved, kept, split.size()));
  return b.reshape(x, joinShapes(result, shape.back()));
}

static Value translateBatchToSpace(Layer &layer) {
  Builder &b = layer.b;
  auto [blocks, crops] = getBlocksAndEdges(layer);
  ArrayRef<int64_t> shape = layer.in().getShape();
  int64_t count = blocks.size(), batch = shape.front();
  if (batch != openExtent)
    batch /= countElements(blocks);
  // From [a, b, N, H, W, C] to [N, H, a, W, b, C].
  Extents order{count}, whole{batch}, start{0}, size{batch};
  for (int64_t i = 0; i < count; ++i) {
    order.append({count + 1 + i, i});
    whole.push_back(getFixed(shape[i + 1]) * blocks[i]);
    start.push_back(crops[2 * i + 2]);
    size.push_back(whole.back() - start.back() - crops[2 * i + 3]);
  }
  Value x = b.reshape(layer.in().value,
                      joinShapes(blocks, batch, shape.drop_front()));
  x = b.transpose(x, joinShapes(order, 2 * count + 1));
  x = b.reshape(x, joinShapes(whole, shape.back()));
  return b.slice(x, joinShapes(start, 0), joinShapes(size, shape.back()));
}

static ArrayRef<int64_t> getInputShape(const Layer &layer) {
  const Tensor &x = layer.getAnyInput(0);
  if (!x.value)
    x.lackType();
  return x.getShape();
}

static Value listSizes(Layer &layer, ArrayRef<int64_t> sizes) {
  return layer.b.ints(sizes.size(), layer.out().storage, sizes);
}

static Value translateBroadcastArgs(Layer &layer) {
  return listSizes(layer, broadcastShapes(layer.getInts(0, "shape"),
                                          layer.getInts(1, "shape")));
}

static Value translateRank(Layer &layer) {
  return layer.b.filled({}, layer.out().storage, getInputShape(layer).size());
}

static Value translateRange(Layer &layer) {
  Builder &b = layer.b;
  double numbers[3];
  for (auto [i, number] : llvm::enumerate(numbers)) {
    std::optional<Constant> known =
        getConstant(b.reshape(layer.in(i).value, {}));
    require(known.has_value(), "needs constant limits");
    number = layer.in(i).isFloat() ? known->getFloat(0) : known->getInt(0);
  }
  auto [start, limit, step] = numbers;
  double count = (limit - start) / step;
  // LiteRT counts floats in their own precision.
  if (layer.in().isFloat())
    count = float(limit - start) / float(step);
  require(count >= 0 && count <= INT32_MAX,
          "has a step that does not reach its limit");
  Value steps = b.iota(static_cast<int64_t>(std::ceil(count)));
  if (count == 0)
    return b.filled(0, layer.in().storage, 0);
  return b.add(b.mul(b.cast(steps, layer.in().storage), step), start);
}

ArrayRef<Operator> getLayoutOperators() {
  static const Operator table[] = {
      {Code::BATCH_TO_SPACE_ND, translateBatchToSpace, Open},
      {Code::BROADCAST_ARGS, translateBroadcastArgs},
      {Code::BROADCAST_TO, translateBroadcastTo, Open | Moves},
      {Code::CONCATENATION, translateConcatenation, Open | Moves},
      {Code::DEPTH_TO_SPACE, translateDepthToSpace, Open},
      {Code::EXPAND_DIMS, translateExpandDims, Open | Moves},
      {Code::FILL, translateFill},
      {Code::PACK, translatePack, Open | Moves},
      {Code::RANGE, translateRange},
      {Code::RANK, translateRank, Open},
      {Code::RESHAPE, translateReshape, Open | Moves},
      {Code::REVERSE_V2, translateReverse, Open | Moves},
      {Code::SHAPE, [](Layer &l) { return listSizes(l, getInputShape(l)); }},
      {Code::SPACE_TO_BATCH_ND, translateSpaceToBatch, Open},
      {Code::SPACE_TO_DEPTH, translateSpaceToDepth, Open},
      {Code::SQUEEZE, translateSqueeze, Open | Moves},
      {Code::TILE, translateTile, Open | Moves},
      {Code::TRANSPOSE, translateTranspose, Open | Moves},
      {Code::ZEROS_LIKE, translateZerosLike},
  };
  return table;
}

} // namespace tosac::tflite
