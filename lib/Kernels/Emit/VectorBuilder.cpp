#include "lib/Kernels/Emit/VectorBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

template <typename Op>
static Index combineAtRunTime(Index a, Index b) {
  VectorBuilder &e = a.dynamic ? *a.builder : *b.builder;
  Value first = e.value(a);
  return {e, e.make<Op>(first, e.value(b))};
}

static Index withConstant(Index index, int64_t constant) {
  index.constant = constant;
  return index;
}

Index operator+(Index a, Index b) {
  Index sum = a.dynamic ? a : b;
  if (a.dynamic && b.dynamic)
    sum =
        combineAtRunTime<arith::AddIOp>(withConstant(a, 0), withConstant(b, 0));
  return withConstant(sum, a.constant + b.constant);
}

Index operator-(Index a, Index b) {
  if (a.dynamic == b.dynamic)
    return a.constant - b.constant;
  if (!b.dynamic)
    return a + -b.constant;
  return combineAtRunTime<arith::SubIOp>(withConstant(a, 0),
                                         withConstant(b, 0)) +
         (a.constant - b.constant);
}

Index operator*(Index a, int64_t factor) {
  if (!a.dynamic || factor == 0)
    return a.constant * factor;
  return factor == 1
             ? a
             : combineAtRunTime<arith::MulIOp>(withConstant(a, 0), factor) +
                   a.constant * factor;
}

Index operator/(Index a, int64_t divisor) {
  if (!a.dynamic)
    return a.constant / divisor;
  return divisor == 1 ? a : combineAtRunTime<arith::DivUIOp>(a, divisor);
}

Index operator%(Index a, int64_t divisor) {
  return !a.dynamic || divisor == 1
             ? a.constant % divisor
             : combineAtRunTime<arith::RemUIOp>(a, divisor);
}

Index smaller(Index a, Index b) {
  return a.dynamic || b.dynamic ? combineAtRunTime<arith::MinSIOp>(a, b)
                                : std::min(a.constant, b.constant);
}

Index larger(Index a, Index b) {
  return a.dynamic || b.dynamic ? combineAtRunTime<arith::MaxSIOp>(a, b)
                                : std::max(a.constant, b.constant);
}

Index evaluate(const Form &form, ArrayRef<Index> indices) {
  Index position = form.offset;
  for (auto [index, stride] : llvm::zip_equal(indices, form.strides))
    position = position + index * stride;
  return position;
}

Index overlappingStart(Index step, int64_t size, Index total) {
  return !total.dynamic && total.constant % size == 0
             ? step * size
             : smaller(step * size, total - size);
}

Pointer operator+(Pointer pointer, Index elements) {
  pointer.offset += elements.constant;
  if (VectorBuilder *e = elements.builder; elements.dynamic)
    pointer.base =
        e->make<LLVM::GEPOp>(e->pointerType, pointer.element, pointer.base,
                             ValueRange(elements.dynamic));
  return pointer;
}

VectorBuilder::VectorBuilder(Location loc, unsigned pointerBits)
    : ImplicitLocOpBuilder(loc, loc.getContext()),
      indexType(getIntegerType(pointerBits)),
      pointerType(LLVM::LLVMPointerType::get(loc.getContext())) {}

Value VectorBuilder::value(Index index) {
  if (index.dynamic && index.constant == 0)
    return index.dynamic;
  Value constant = integer(indexType, index.constant);
  return index.dynamic ? make<arith::AddIOp>(index.dynamic, constant)
                       : constant;
}

Index VectorBuilder::index(Value value) {
  return {*this, convert(value, indexType)};
}

static TypedAttr splatIfVector(Type type, TypedAttr scalar) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? cast<TypedAttr>(
                      DenseElementsAttr::get(vector, Attribute(scalar)))
                : scalar;
}

Value VectorBuilder::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  APInt bits = APInt(64, value, /*isSigned=*/true)
                   .trunc(element.getIntOrFloatBitWidth());
  return make<arith::ConstantOp>(
      splatIfVector(type, getIntegerAttr(element, bits)));
}

Value VectorBuilder::real(Type type, double value) {
  return make<arith::ConstantOp>(
      splatIfVector(type, getFloatAttr(getElementTypeOrSelf(type), value)));
}

static bool holdsFloats(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

Value VectorBuilder::number(Type type, int64_t value) {
  return holdsFloats(type) ? real(type, value) : integer(type, value);
}

Value VectorBuilder::isInside(Index index, int64_t size) {
  Value position = value(index);
  return make<arith::CmpIOp>(arith::CmpIPredicate::ult, position, value(size));
}

Value VectorBuilder::isEqual(Index a, Index b) {
  Value first = value(a);
  return make<arith::CmpIOp>(arith::CmpIPredicate::eq, first, value(b));
}

Type VectorBuilder::shapedLike(Value like, Type element) {
  auto vector = dyn_cast<VectorType>(like.getType());
  return vector ? vector.clone(element) : element;
}

Value VectorBuilder::convert(Value value, Type element) {
  Type from = getElementTypeOrSelf(value), to = shapedLike(value, element);
  if (from == element)
    return value;
  if (holdsFloats(from))
    return from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth()
               ? createOrFold<arith::ExtFOp>(to, value)
               : make<arith::TruncFOp>(to, value);
  if (holdsFloats(element))
    return make<arith::SIToFPOp>(to, value);
  if (from.getIntOrFloatBitWidth() > element.getIntOrFloatBitWidth())
    return make<arith::TruncIOp>(to, value);
  return from.isInteger(1) ? make<arith::ExtUIOp>(to, value)
                           : make<arith::ExtSIOp>(to, value);
}

Value VectorBuilder::broadcast(Value value, int64_t count) {
  if (isa<VectorType>(value.getType()))
    return value;
  VectorType type = vectorOf(count, value.getType());
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    return make<arith::ConstantOp>(splatIfVector(type, constant.getValue()));
  return make<vector::BroadcastOp>(type, value);
}

Value VectorBuilder::bitcast(Value value, Type element) {
  auto from = dyn_cast<VectorType>(value.getType());
  if (!from)
    return make<arith::BitcastOp>(element, value);
  int64_t count = from.getNumElements() * from.getElementTypeBitWidth() /
                  element.getIntOrFloatBitWidth();
  return from.getElementType() == element
             ? value
             : make<LLVM::BitcastOp>(vectorOf(count, element), value);
}

static int64_t countOf(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

Value VectorBuilder::slice(Value vector, int64_t first, int64_t count) {
  if (count == countOf(vector))
    return vector;
  return make<LLVM::ShuffleVectorOp>(
      vector, vector,
      llvm::to_vector(llvm::seq<int32_t>(first, first + count)));
}

Value VectorBuilder::concatenate(ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  Value low = concatenate(vectors.take_front(vectors.size() / 2));
  Value high = concatenate(vectors.drop_front(vectors.size() / 2));
  return make<LLVM::ShuffleVectorOp>(
      low, high, llvm::to_vector(llvm::seq<int32_t>(2 * countOf(low))));
}

Value VectorBuilder::intrinsic(const Twine &name, Type result,
                               ValueRange arguments) {
  return LLVM::CallIntrinsicOp::create(*this, result, getStringAttr(name),
                                       arguments)
      .getResult(0);
}

Value VectorBuilder::add(Value a, Value b) {
  return holdsFloats(a.getType()) ? make<arith::AddFOp>(a, b)
                                  : make<arith::AddIOp>(a, b);
}

Value VectorBuilder::subtract(Value a, Value b) {
  return holdsFloats(a.getType()) ? make<arith::SubFOp>(a, b)
                                  : make<arith::SubIOp>(a, b);
}

Value VectorBuilder::multiplyAdd(Value a, Value b, Value sum) {
  return holdsFloats(a.getType()) ? make<LLVM::FMulAddOp>(a, b, sum)
                                  : add(sum, make<arith::MulIOp>(a, b));
}

Value VectorBuilder::address(Pointer pointer) {
  if (pointer.offset == 0)
    return pointer.base;
  return make<LLVM::GEPOp>(pointerType, pointer.element, pointer.base,
                           ValueRange(value(pointer.offset)));
}

Value VectorBuilder::load(Pointer pointer) {
  return load(pointer, pointer.element);
}

Value VectorBuilder::load(Pointer pointer, Type type, int64_t alignment) {
  return make<LLVM::LoadOp>(type, address(pointer),
                            std::max(alignment, bytesOf(pointer.element)));
}

Value VectorBuilder::load(Pointer pointer, Lanes lanes) {
  Value loaded = load(pointer, vectorOf(lanes.valid, pointer.element));
  if (lanes.valid == lanes.count)
    return loaded;
  SmallVector<int32_t> mask = llvm::to_vector(llvm::seq<int32_t>(lanes.valid));
  mask.resize(lanes.count, 0);
  return make<LLVM::ShuffleVectorOp>(loaded, loaded, mask);
}

void VectorBuilder::store(Pointer pointer, Value value) {
  LLVM::StoreOp::create(*this, value, address(pointer),
                        bytesOf(pointer.element));
}

void VectorBuilder::store(Pointer pointer, Value vector, Lanes lanes) {
  store(pointer, slice(vector, 0, lanes.valid));
}

void VectorBuilder::copy(Pointer to, Pointer from, int64_t count) {
  Value target = address(to), source = address(from);
  LLVM::MemcpyOp::create(*this, target, source,
                         value(count * bytesOf(to.element)),
                         /*isVolatile=*/false);
}

/// LLVM's strength reduction does not look through a freeze. It would take
/// longer than all other passes, and on Cortex-M give each load a register.
Pointer VectorBuilder::pin(Pointer pointer) {
  return {make<LLVM::FreezeOp>(address(pointer)), pointer.element};
}

void VectorBuilder::prefetch(Pointer pointer) {
  LLVM::Prefetch::create(*this, address(pointer), /*rw=*/0, /*hint=*/3,
                         /*cache=*/1);
}

Values VectorBuilder::loop(Index begin, Index end, ValueRange carried,
                           LoopBody body) {
  if (begin.dynamic == end.dynamic && end.constant - begin.constant == 1)
    return body(begin, carried);
  // The test comes last, which is the form that LLVM's back end wants.
  Value last = value(end);
  Values initial{value(begin)};
  llvm::append_range(initial, carried);
  auto before = [&](OpBuilder &, Location, ValueRange arguments) {
    Index counter(*this, arguments.front());
    Values next = body(counter, arguments.drop_front());
    next.insert(next.begin(), value(counter + 1));
    scf::ConditionOp::create(
        *this,
        make<arith::CmpIOp>(arith::CmpIPredicate::ne, next.front(), last),
        next);
  };
  auto after = [&](OpBuilder &, Location, ValueRange arguments) {
    scf::YieldOp::create(*this, arguments);
  };
  auto op = scf::WhileOp::create(*this, ValueRange(initial).getTypes(), initial,
                                 before, after);
  return Values(op.getResults().drop_front());
}

void VectorBuilder::loop(Index begin, Index end,
                         function_ref<void(Index)> body) {
  loop(begin, end, {}, [&](Index counter, ValueRange) {
    body(counter);
    return Values();
  });
}

void VectorBuilder::branch(Value condition, function_ref<void()> ifTrue,
                           function_ref<void()> ifFalse) {
  auto op =
      scf::IfOp::create(*this, condition, /*withElseRegion=*/bool(ifFalse));
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  ifTrue();
  if (ifFalse) {
    setInsertionPointToStart(op.elseBlock());
    ifFalse();
  }
}

} // namespace tosac::kernel
