// Operators that combine the elements along axes.

#include "lib/Formats/Tflite/ExactFloats.h"
#include "lib/Formats/Tflite/Layer.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

static Extents getReducedAxes(const Layer &layer) {
  Extents axes = layer.getInts(1, "list of axes");
  if (layer.in().getRank() == 0)
    return {};
  for (int64_t &axis : axes)
    axis = resolveAxis(axis, layer.in().getRank());
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  return axes;
}

template <typename Op>
static Value reduceAxes(Layer &layer, Value x) {
  for (int64_t axis : getReducedAxes(layer))
    x = layer.b.reduce<Op>(x, axis);
  return x;
}

static Value dropReducedAxes(Layer &layer, Value x) {
  if (layer.getOptions<fb::ReducerOptions>().keep_dims())
    return x;
  Extents shape(getExtents(x)), axes = getReducedAxes(layer);
  for (int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return layer.b.reshape(x, shape);
}

/// LiteRT divides the mantissa, after the largest shift that keeps it in range.
static Multiplier divideMultiplier(Multiplier factor, int64_t count) {
  int shift = std::min<int>(llvm::Log2_64(count), 62 - factor.shift);
  return {(factor.mantissa << shift) / count, factor.shift + shift};
}

template <bool isMean>
static Value translateSumOrMean(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(), &out = layer.out();
  int64_t count = 1;
  if (isMean)
    for (int64_t axis : getReducedAxes(layer))
      count *= getFixed(x.getShape()[axis]);
  Value sum = reduceAxes<tosa::ReduceSumOp>(
      layer, x.isQuantized() ? widen(b, x) : toNumbers(b, x));
  require(count > 0, "has no elements");
  if (x.isQuantized()) {
    Multiplier factor(double{x.getScale()} / out.getScale());
    sum = narrow(b, sum, divideMultiplier(factor, count), out);
  } else if (count > 1 && layer.needsLastBit()) {
    sum = getExactQuotient(b, sum, b.filled({}, x.storage, count));
  } else {
    sum = fromNumbers(b, count == 1 ? sum : b.divide(sum, count), out);
  }
  return dropReducedAxes(layer, sum);
}

template <typename Op, typename BooleanOp = Op>
static Value translateReduce(Layer &layer) {
  if (layer.in().getBits() == 1)
    return dropReducedAxes(layer,
                           reduceAxes<BooleanOp>(layer, layer.in().value));
  if (layer.in().isWideUnsigned())
    layer.in().lackType();
  return dropReducedAxes(layer, reduceAxes<Op>(layer, layer.in().value));
}

/// LiteRT rescales after each factor, by an equal share of the result's scale.
static Value multiplyQuantized(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &x = layer.in();
  Extents order = getReducedAxes(layer), shape(x.getShape());
  int64_t count = 1;
  for (int64_t axis : order)
    count *= getFixed(std::exchange(shape[axis], 1));
  for (int64_t axis = 0; axis < x.getRank(); ++axis)
    if (!llvm::is_contained(order, axis))
      order.push_back(axis);
  Value factors =
      b.reshape(b.transpose(widen(b, x), order), {count, countElements(shape)});
  Multiplier share(x.getScale() / std::pow(layer.out().getScale(),
                                           1.0 / static_cast<double>(count)));
  Type wide = b.getIntegerType(48), wider = b.getI64Type();
  Values product{b.sliceAxis(factors, 0, 0, 1)};
  if (count > 1)
    product = b.repeat(count - 1, product, [&](Value round, Values &now) {
      Value next = b.cast(b.take(factors, 0, b.add(round, 1)), wider);
      next = b.cast(b.mul(b.cast(now[0], wider), next), wide);
      now[0] = rescale(b, next, share, b.getI32Type());
    });
  return b.reshape(narrow(b, b.cast(product[0], wide), share, layer.out()),
                   shape);
}

static Value translateProduct(Layer &layer) {
  Builder &b = layer.b;
  if (layer.in().isQuantized())
    return dropReducedAxes(layer, multiplyQuantized(layer));
  Value product =
      reduceAxes<tosa::ReduceProductOp>(layer, toNumbers(b, layer.in()));
  return dropReducedAxes(layer, fromNumbers(b, product, layer.out()));
}

static Value findLargest(Builder &b, Value x, int64_t axis, Type indexType) {
  Extents shape(getExtents(x));
  shape.erase(shape.begin() + axis);
  return b.emit<tosa::ArgMaxOp>(shape, indexType, x,
                                static_cast<uint32_t>(axis));
}

template <bool isMin>
static Value translateArgExtreme(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &input = layer.in();
  int64_t axis = resolveAxis(layer.getInt(1, "axis"), input.getRank());
  Value x = input.isWideUnsigned() ? toNumbers(b, input) : input.value;
  if (input.getBits() == 1)
    x = b.cast(x, b.getI8Type());
  if (isMin)
    x = input.isFloat() ? b.negate(x) : b.unary<tosa::BitwiseNotOp>(x);
  return findLargest(b, x, axis, layer.out().storage);
}

/// Each round takes the first of the largest elements that are left.
static Value translateTopK(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &input = layer.in();
  int64_t count = layer.getInt(1, "count");
  require(input.getRank() > 0 && count > 0 && count <= input.getShape().back(),
          "needs a count from 1 to the size of the last axis");
  int64_t depth = input.getShape().back();
  int64_t rows = countElements(input.getShape().drop_back());
  Value x = b.reshape(toNumbers(b, input), {rows, depth});
  Value smallest = b.reduce<tosa::ReduceMinOp>(x, 1), positions = b.iota(depth);
  Values state{b.filled({count, rows}, b.getI32Type(), 0),
               b.filled({rows, depth}, b.getI1Type(), 1)};
  state = b.repeat(count, state, [&](Value round, Values &now) {
    Value best = b.reduce<tosa::ReduceMaxOp>(b.select(now[1], x, smallest), 1);
    Value isBest = b.cast(b.both(now[1], b.equal(x, best)), b.getI8Type());
    Value first = findLargest(b, isBest, 1, b.getI32Type());
    now[0] = b.putRows(now[0], round, first);
    now[1] = b.both(now[1],
                    b.invert(b.equal(b.reshape(first, {rows, 1}), positions)));
  });
  Value indices = b.reshape(b.transpose(state[0], {1, 0}),
                            joinShapes(input.getShape().drop_back(), count));
  layer.out(1).value = b.cast(indices, layer.out(1).storage);
  return b.take(input.value, input.getRank() - 1, indices, input.getRank() - 1);
}

/// Each round adds the sums from twice as far back.
static Value translateCumsum(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::CumsumOptions>();
  if (layer.in().isQuantized())
    layer.in().lackType();
  int64_t axis = resolveAxis(layer.getInt(1, "axis"), layer.in().getRank());
  int64_t size = getFixed(layer.in().getShape()[axis]);
  auto delay = [&](Value x, int64_t steps) {
    bool isBack = options.reverse();
    x = b.padAxis(x, axis, isBack ? 0 : steps, isBack ? steps : 0, 0);
    return b.sliceAxis(x, axis, isBack ? steps : 0, size);
  };
  Value x = toNumbers(b, layer.in());
  if (options.exclusive())
    x = delay(x, 1);
  for (int64_t steps = 1; steps < size; steps *= 2)
    x = b.add(x, delay(x, steps));
  return fromNumbers(b, x, layer.out());
}

static Value translateBucketize(Layer &layer) {
  Builder &b = layer.b;
  const auto *bounds = layer.getOptions<fb::BucketizeOptions>().boundaries();
  ArrayRef<int64_t> shape = layer.in().getShape();
  if (!bounds || bounds->size() == 0)
    return b.filled(shape, b.getI32Type(), 0);
  Value x = b.cast(toNumbers(b, layer.in()), b.getF32Type());
  x = b.reshape(x, {countElements(shape), 1});
  SmallVector<double> limits(bounds->begin(), bounds->end());
  Value isPast = b.invert(b.greater(b.floats(limits.size(), limits), x));
  return b.reshape(
      b.reduce<tosa::ReduceSumOp>(b.cast(isPast, b.getI32Type()), 1), shape);
}

ArrayRef<Operator> getReductionOperators() {
  using namespace tosa;
  static const Operator table[] = {
      {Code::ARG_MAX, translateArgExtreme<false>, Open},
      {Code::ARG_MIN, translateArgExtreme<true>, Open},
      {Code::BUCKETIZE, translateBucketize, Open},
      {Code::CUMSUM, translateCumsum, Open},
      {Code::MEAN, translateSumOrMean<true>, Open},
      {Code::REDUCE_ALL, translateReduce<ReduceAllOp>, Open},
      {Code::REDUCE_ANY, translateReduce<ReduceAnyOp>, Open},
      {Code::REDUCE_MAX, translateReduce<ReduceMaxOp, ReduceAnyOp>, Open},
      {Code::REDUCE_MIN, translateReduce<ReduceMinOp, ReduceAllOp>, Open},
      {Code::REDUCE_PROD, translateProduct, Open},
      {Code::SUM, translateSumOrMean<false>, Open},
      {Code::TOPK_V2, translateTopK},
  };
  return table;
}

} // namespace tosac::tflite
