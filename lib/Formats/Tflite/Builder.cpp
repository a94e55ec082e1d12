#include "lib/Formats/Tflite/Builder.h"

#include "lib/Support/Limits.h"
#include "lib/Tosa/Evaluate.h"
#include "lib/Tosa/TypeRules.h"

#include <numeric>

using namespace mlir;

namespace tosac::tflite {

int64_t getFixed(int64_t extent) {
  require(extent != openExtent, "needs fixed sizes");
  return extent;
}

int64_t resolveAxis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank,
          "has no axis " + Twine(axis) + " in a tensor of rank " + Twine(rank));
  return axis < 0 ? axis + rank : axis;
}

static void checkElementCount(ArrayRef<int64_t> shape, unsigned width) {
  for (int64_t extent : shape)
    require(extent >= 0 || extent == openExtent, "gives a negative size");
  // Also where another extent is 0, so that no product of extents overflows.
  Extents positive(shape);
  llvm::replace(positive, int64_t{0}, int64_t{1});
  require(shape.size() <= maxTensorRank && getBytesWithinLimit(positive, width),
          "gives a tensor past the limit of " + Twine(maxTensorBytes >> 30) +
              " GiB and " + Twine(maxTensorRank) + " axes");
}

int64_t countElements(ArrayRef<int64_t> extents) {
  checkElementCount(extents, 1);
  return multiplyExtents(extents);
}

Extents broadcastShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  if (a.size() < b.size())
    std::swap(a, b);
  Extents shape(a);
  for (auto [extent, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(b)))
    if (extent == 1 || (extent == openExtent && other != 1))
      extent = other;
    else
      require(other == extent || other == 1 || other == openExtent,
              "cannot broadcast the sizes " + Twine(extent) + " and " +
                  Twine(other));
  return shape;
}

Extents joinShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b,
                   ArrayRef<int64_t> c) {
  Extents shape(a);
  llvm::append_range(shape, b);
  llvm::append_range(shape, c);
  return shape;
}

static bool isEmptyTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && llvm::is_contained(type.getShape(), 0);
}

Extents getKnownInts(Value value, StringRef what) {
  if (isEmptyTensor(value))
    return {};
  std::optional<Constant> constant = getConstant(value);
  require(constant.has_value(), "needs a constant " + what);
  require(isa<IntegerType>(constant->getElementType()) &&
              constant->size() <= 1 << 16,
          "needs a few integers for its " + what);
  Extents values = constant->getInts();
  // Sizes are 32 bits in LiteRT, so this keeps their meaning, and sums and
  // products of two cannot overflow.
  for (int64_t &number : values)
    number = std::clamp<int64_t>(number, INT32_MIN, INT32_MAX);
  return values;
}

RankedTensorType Builder::getCheckedType(Shape shape, Type elementType) {
  budget.spendOp();
  checkElementCount(shape, getElementBytes(elementType));
  return RankedTensorType::get(shape, elementType);
}

Value Builder::settle(Operation *op) {
  Value result = op->getResult(0);
  if (isEmptyTensor(result) || llvm::any_of(op->getOperands(), isEmptyTensor))
    lack("on tensors with no elements");
  if (std::optional<std::string> violation =
          findTypeViolation(op, Standard::Exported))
    refuse("has types that do not fit, since " + op->getName().getStringRef() +
           " " + *violation);
  RankedTensorType type = getTensorType(result);
  if (!type.hasStaticShape() || type.getNumElements() > foldLimit)
    return result;
  SmallVector<Constant> operands;
  int64_t work = type.getNumElements();
  for (Value operand : op->getOperands()) {
    std::optional<Constant> value = getConstant(operand);
    if (!value || value->size() > foldLimit)
      return result;
    work = std::max(work, value->size());
    operands.push_back(*value);
  }
  budget.spendBytes(work);
  Evaluation evaluation{op, operands, type, foldLimit};
  for (auto evaluate : {evaluateLayout, evaluateElementwise, evaluateReduction})
    if (std::optional<Constant> value = evaluate(evaluation)) {
      op->erase();
      return constant(*value);
    }
  return result;
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Value Builder::dense(DenseElementsAttr data) {
  budget.spendOp();
  return tosa::ConstOp::create(*this, data.getType(), data);
}

Value Builder::filled(Shape shape, Type elementType, double number) {
  RankedTensorType type = getCheckedType(shape, elementType);
  if (getFixed(multiplyExtents(shape)) == 0)
    return dense(DenseElementsAttr::get(type, ArrayRef<Attribute>()));
  if (isa<FloatType>(elementType))
    return constant(Constant::fromFloats(type, number));
  require(std::abs(number) < 0x1p63, "has a number that is out of range");
  return constant(Constant::fromInts(type, static_cast<int64_t>(number)));
}

Value Builder::ints(Shape shape, Type elementType, Shape values) {
  require(isa<IntegerType>(elementType), "needs an integer result");
  if (values.empty())
    return filled(shape, elementType, 0);
  budget.spendBytes(values.size(), getElementBytes(elementType));
  return constant(
      Constant::fromInts(getCheckedType(shape, elementType), values));
}

Value Builder::floats(Shape shape, ArrayRef<double> values) {
  if (values.empty())
    return filled(shape, getF32Type(), 0);
  budget.spendBytes(values.size(), sizeof(float));
  return constant(
      Constant::fromFloats(getCheckedType(shape, getF32Type()), values));
}

Value Builder::iota(int64_t count) {
  budget.spendBytes(getFixed(countElements(count)), sizeof(int64_t));
  return ints(count, getI32Type(), llvm::to_vector(llvm::seq(count)));
}

//===----------------------------------------------------------------------===//
// Elementwise
//===----------------------------------------------------------------------===//

Extents Builder::align(Term &a, Term &b) {
  Value some = a.value ? a.value : b.value;
  for (Term *term : {&a, &b})
    if (!term->value)
      term->value = filled(Extents(getExtents(some).size(), 1),
                           getScalarType(some), term->number);
  Extents shape = broadcastShapes(getExtents(a.value), getExtents(b.value));
  a.value = expandTo(a.value, shape.size());
  b.value = expandTo(b.value, shape.size());
  return shape;
}

Value Builder::add(Term a, Term b) { return binary<tosa::AddOp>(a, b); }
Value Builder::sub(Term a, Term b) { return binary<tosa::SubOp>(a, b); }
Value Builder::min(Term a, Term b) { return binary<tosa::MinimumOp>(a, b); }
Value Builder::max(Term a, Term b) { return binary<tosa::MaximumOp>(a, b); }
Value Builder::equal(Term a, Term b) { return compare<tosa::EqualOp>(a, b); }
Value Builder::invert(Value x) { return unary<tosa::LogicalNotOp>(x); }

Value Builder::mul(Term a, Term b, int shift) {
  return binary<tosa::MulOp>(a, b, scalar(getI8Type(), shift));
}

Value Builder::divide(Term a, Term b) {
  align(a, b);
  if (isa<IntegerType>(getScalarType(a.value)))
    return binary<tosa::IntDivOp>(a, b);
  return mul(a, unary<tosa::ReciprocalOp>(b.value));
}

Value Builder::shiftLeft(Term a, Term amount) {
  return binary<tosa::LogicalLeftShiftOp>(a, amount);
}

Value Builder::shiftRight(Term a, Term amount) {
  return binary<tosa::ArithmeticRightShiftOp>(a, amount, /*round=*/true);
}

Value Builder::bitAnd(Term a, Term b) {
  return binary<tosa::BitwiseAndOp>(a, b);
}

Value Builder::greater(Term a, Term b) {
  return compare<tosa::GreaterOp>(a, b);
}

Value Builder::atLeast(Term a, Term b) {
  return compare<tosa::GreaterEqualOp>(a, b);
}

Value Builder::both(Value a, Value b) {
  return binary<tosa::LogicalAndOp>(a, b);
}

Value Builder::either(Value a, Value b) {
  return binary<tosa::LogicalOrOp>(a, b);
}

Value Builder::select(Value condition, Term a, Term b) {
  Extents shape = broadcastShapes(align(a, b), getExtents(condition));
  Values operands;
  for (Value operand : {condition, a.value, b.value})
    operands.push_back(expandTo(operand, shape.size()));
  return emit<tosa::SelectOp>(shape, getScalarType(a.value), operands[0],
                              operands[1], operands[2]);
}

Value Builder::negate(Value x) {
  Value zero = scalar(getScalarType(x), 0);
  return unary<tosa::NegateOp>(x, zero, zero);
}

Value Builder::sqrt(Value x) {
  return unary<tosa::ReciprocalOp>(unary<tosa::RsqrtOp>(x));
}

Value Builder::clamp(Value x, double low, double high) {
  Type type = getScalarType(x);
  require(low <= high, "has an empty range of results");
  if (isa<FloatType>(type))
    return unary<tosa::ClampOp>(x, getFloatAttr(type, low),
                                getFloatAttr(type, high));
  unsigned bits = type.getIntOrFloatBitWidth();
  require(bits >= 8, "needs numbers");
  if (bits <= 16) {
    auto getBound = [&](double bound) {
      return getIntegerAttr(
          type, static_cast<int64_t>(std::clamp<double>(
                    bound, llvm::minIntN(bits), llvm::maxIntN(bits))));
    };
    return unary<tosa::ClampOp>(x, getBound(low), getBound(high));
  }
  if (low > static_cast<double>(llvm::minIntN(bits)))
    x = max(x, low);
  return high < static_cast<double>(llvm::maxIntN(bits)) ? min(x, high) : x;
}

Value Builder::cast(Value x, Type elementType) {
  if (getScalarType(x) == elementType)
    return x;
  return emit<tosa::CastOp>(getExtents(x), elementType, x);
}

//===----------------------------------------------------------------------===//
// Moving data
//===----------------------------------------------------------------------===//

Value Builder::reshape(Value x, Shape extents) {
  if (getExtents(x) == extents)
    return x;
  require(canReshapeTo(extents), "needs fixed sizes");
  int64_t before = countElements(getExtents(x)), after = countElements(extents);
  require(before == after || before == openExtent || after == openExtent,
          "cannot reshape " + Twine(before) + " elements to " + Twine(after));
  if (before == 0)
    return filled(extents, getScalarType(x), 0);
  return emit<tosa::ReshapeOp>(extents, getScalarType(x), x, shape(extents));
}

Value Builder::expandTo(Value x, int64_t rank) {
  int64_t missing = rank - std::ssize(getExtents(x));
  require(missing >= 0, "has an operand with too many axes");
  return reshape(x, joinShapes(Extents(missing, 1), getExtents(x)));
}

Value Builder::broadcast(Value x, Shape extents) {
  x = expandTo(x, extents.size());
  Extents multiples;
  for (auto [from, to] : llvm::zip_equal(getExtents(x), extents)) {
    require(from == to || getFixed(from) == 1,
            "cannot broadcast the size " + Twine(from) + " to " + Twine(to));
    multiples.push_back(from == to ? 1 : getFixed(to));
  }
  return tile(x, multiples);
}

Value Builder::tile(Value x, Shape multiples) {
  Extents extents(getExtents(x));
  require(multiples.size() == extents.size(), "needs a count for each axis");
  countElements(multiples);
  if (llvm::count(multiples, 1) == std::ssize(multiples))
    return x;
  for (auto [extent, multiple] : llvm::zip_equal(extents, multiples))
    if (extent != openExtent)
      extent *= multiple;
  if (llvm::is_contained(extents, 0))
    return filled(extents, getScalarType(x), 0);
  if (std::optional<Constant> value = getConstant(x);
      value && (value->isSplat() || value->size() == 1))
    return constant(Constant::fromBytes(
        getCheckedType(extents, getScalarType(x)), value->getStoredBytes()));
  return emit<tosa::TileOp>(extents, getScalarType(x), x, shape(multiples));
}

Value Builder::transpose(Value x, Shape permutation) {
  int64_t rank = getExtents(x).size();
  SmallVector<int32_t> axes;
  Extents extents;
  require(std::ssize(permutation) == rank, "needs a place for each axis");
  for (int64_t axis : permutation) {
    axis = resolveAxis(axis, rank);
    require(!llvm::is_contained(axes, axis), "names an axis twice");
    axes.push_back(axis);
    extents.push_back(getExtents(x)[axis]);
  }
  if (llvm::is_sorted(axes))
    return x;
  return emit<tosa::TransposeOp>(extents, getScalarType(x), x,
                                 ArrayRef<int32_t>(axes));
}

Value Builder::reverse(Value x, int64_t axis) {
  axis = resolveAxis(axis, getExtents(x).size());
  return unary<tosa::ReverseOp>(x, static_cast<uint32_t>(axis));
}

Value Builder::slice(Value x, Shape start, Shape size) {
  Shape extents = getExtents(x);
  require(start.size() == extents.size() && size.size() == extents.size(),
          "needs a start and a size for each axis");
  for (auto [first, count, extent] : llvm::zip_equal(start, size, extents))
    if (extent == openExtent && count == openExtent)
      require(first == 0, "needs fixed sizes");
    else
      require(first >= 0 && count >= 0 &&
                  (extent == openExtent || first + count <= extent),
              "reaches outside its input");
  if (size == extents)
    return x;
  if (llvm::is_contained(size, 0))
    return filled(size, getScalarType(x), 0);
  Value first = shape(start);
  return emit<tosa::SliceOp>(size, getScalarType(x), x, first, shape(size));
}

Value Builder::sliceAxis(Value x, int64_t axis, int64_t start, int64_t size) {
  Extents sizes(getExtents(x)), starts(sizes.size(), 0);
  axis = resolveAxis(axis, sizes.size());
  starts[axis] = start;
  sizes[axis] = size;
  return slice(x, starts, sizes);
}

Value Builder::pad(Value x, Shape padding, Term fill) {
  Extents extents(getExtents(x));
  require(padding.size() == 2 * extents.size() &&
              llvm::all_of(padding, [](int64_t size) { return size >= 0; }),
          "needs two sizes of 0 or more for each axis");
  if (llvm::count(padding, 0) == std::ssize(padding))
    return x;
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (extent != openExtent)
      extent += padding[2 * axis] + padding[2 * axis + 1];
  Type type = getScalarType(x);
  Value value =
      fill.value ? reshape(fill.value, 1) : filled(1, type, fill.number);
  return emit<tosa::PadOp>(extents, type, x, shape(padding), value);
}

Value Builder::padAxis(Value x, int64_t axis, int64_t before, int64_t after,
                       Term fill) {
  Extents padding(2 * getExtents(x).size(), 0);
  axis = resolveAxis(axis, getExtents(x).size());
  padding[2 * axis] = before;
  padding[2 * axis + 1] = after;
  return pad(x, padding, fill);
}

Value Builder::concat(ArrayRef<Value> parts, int64_t axis) {
  require(!parts.empty(), "has no inputs");
  Values full = llvm::filter_to_vector<6>(parts, std::not_fn(isEmptyTensor));
  if (full.size() <= 1)
    return full.empty() ? parts.front() : full.front();
  Extents extents(getExtents(full.front()));
  axis = resolveAxis(axis, extents.size());
  for (Value part : llvm::drop_begin(full)) {
    require(getExtents(part).size() == extents.size(),
            "joins tensors of different ranks");
    for (auto [i, extent, other] : llvm::enumerate(extents, getExtents(part)))
      if (int64_t(i) == axis)
        extent = extent == openExtent || other == openExtent ? openExtent
                                                             : extent + other;
      else if (extent == openExtent)
        extent = other;
      else
        require(other == extent || other == openExtent,
                "joins tensors whose other sizes differ");
  }
  return emit<tosa::ConcatOp>(extents, getScalarType(full.front()),
                              ValueRange(full), static_cast<uint32_t>(axis));
}

Value Builder::take(Value x, int64_t axis, Value indices, int64_t batchAxes) {
  Shape extents = getExtents(x), listed = getExtents(indices);
  require(isa<IntegerType>(getScalarType(indices)), "needs integer indices");
  require(batchAxes >= 0 && batchAxes <= axis &&
              batchAxes <= std::ssize(listed) &&
              extents.take_front(batchAxes) == listed.take_front(batchAxes),
          "has batch axes that do not match");
  Shape outer = extents.take_front(axis), inner = extents.drop_front(axis + 1);
  int64_t batches = countElements(extents.take_front(batchAxes));
  int64_t rows = countElements(outer), width = countElements(inner);
  int64_t count = countElements(listed.drop_front(batchAxes));

  indices = reshape(cast(indices, getI32Type()), {batches, count});
  if (int64_t copies = countElements(outer.drop_front(batchAxes)); copies != 1)
    indices = reshape(tile(indices, {1, getFixed(copies)}), {rows, count});
  Value table = reshape(x, {rows, extents[axis], width});
  Value taken = emit<tosa::GatherOp>({rows, count, width}, getScalarType(x),
                                     table, indices);
  return reshape(taken, joinShapes(outer, listed.drop_front(batchAxes), inner));
}

Value Builder::putRows(Value x, Value indices, Value rows) {
  int64_t count = countElements(getExtents(indices));
  require(count <= getExtents(x)[0], "has more indices than places");
  Value table = expandTo(x, 3);
  indices = reshape(cast(indices, getI32Type()), {1, count});
  rows = reshape(rows, {1, count, getExtents(x)[1]});
  return reshape(unary<tosa::ScatterOp>(table, indices, rows), getExtents(x));
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Values Builder::fillRegion(Region &region, ArrayRef<Value> like,
                           RegionBody body) {
  InsertionGuard guard(*this);
  Block *block = createBlock(&region);
  Values arguments;
  for (Value value : like)
    arguments.push_back(block->addArgument(value.getType(), getLoc()));
  Values results = body(arguments);
  tosa::YieldOp::create(*this, results);
  return results;
}

Values Builder::loop(ArrayRef<Value> initial, RegionBody condition,
                     RegionBody body) {
  if (llvm::any_of(initial, isEmptyTensor))
    lack("on tensors with no elements");
  auto op =
      tosa::WhileOp::create(*this, ValueRange(initial).getTypes(), initial);
  fillRegion(op.getCondGraph(), initial, condition);
  Values next = fillRegion(op.getBodyGraph(), initial, body);
  require(llvm::equal(ValueRange(next).getTypes(), op.getResultTypes()),
          "changes the shape of a tensor from one round to the next");
  return Values(op.getResults());
}

Values Builder::repeat(int64_t count, Values state,
                       function_ref<void(Value, Values &)> step) {
  Value zero = scalar(getI32Type(), 0);
  if (count == 1) {
    step(zero, state);
    return state;
  }
  state.push_back(zero);
  state = loop(
      state,
      [&](ArrayRef<Value> now) { return Values{greater(count, now.back())}; },
      [&](ArrayRef<Value> now) {
        Values next(now.drop_back());
        step(now.back(), next);
        next.push_back(add(now.back(), 1));
        return next;
      });
  state.pop_back();
  return state;
}

} // namespace tosac::tflite
