#include "lib/Tosa/TosaBuilder.h"

#include "lib/Tosa/Evaluate.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tosac;

RankedTensorType tosac::getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

ArrayRef<int64_t> tosac::getExtents(Value value) {
  return getTensorType(value).getShape();
}

Type tosac::getScalarType(Value value) { return getElementTypeOrSelf(value); }

bool tosac::hasRanks(Operation *op) {
  return llvm::none_of(op->getOperandTypes(),
                       llvm::IsaPred<UnrankedTensorType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>);
}

Operation *tosac::getOnlyUser(Value value) {
  return value.hasOneUse() ? *value.user_begin() : nullptr;
}

std::optional<int64_t> tosac::getUniformInt(Value value) {
  std::optional<Constant> values = getConstant(value);
  if (!values || !isa<IntegerType>(values->getElementType()) ||
      values->size() == 0)
    return std::nullopt;
  int64_t first = values->getInt(0);
  for (int64_t i = 1; !values->isSplat() && i < values->size(); ++i)
    if (values->getInt(i) != first)
      return std::nullopt;
  return first;
}

bool tosac::canReshapeTo(ArrayRef<int64_t> shape) {
  return llvm::count_if(shape, ShapedType::isDynamic) <= 1;
}

int64_t tosac::multiplyExtents(ArrayRef<int64_t> extents) {
  return ShapedType::isDynamicShape(extents)
             ? ShapedType::kDynamic
             : ShapedType::getNumElements(extents);
}

std::string tosac::describeType(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

Value TosaBuilder::constant(const Constant &value) {
  return createConstant(*this, getLoc(), value);
}

Value TosaBuilder::splat(ArrayRef<int64_t> shape, Type elementType,
                         int64_t value) {
  auto type = RankedTensorType::get(shape, elementType);
  return constant(isa<FloatType>(elementType)
                      ? Constant::fromFloats(type, static_cast<double>(value))
                      : Constant::fromInts(type, value));
}

Value TosaBuilder::shape(ArrayRef<int64_t> extents) {
  Extents spelled(extents);
  llvm::replace(spelled, ShapedType::kDynamic, int64_t{-1});
  return createConstantShape(*this, getLoc(), spelled);
}

Value TosaBuilder::reshape(Value input, ArrayRef<int64_t> extents) {
  assert(canReshapeTo(extents) && "a reshape infers only one extent");
  RankedTensorType type = getTensorType(input).clone(extents);
  if (input.getType() == type)
    return input;
  if (auto earlier = input.getDefiningOp<tosa::ReshapeOp>();
      earlier && hasRanks(earlier))
    return reshape(earlier.getInput1(), extents);
  if (std::optional<Constant> values = getConstant(input);
      values && type.hasStaticShape())
    return constant(values->withType(type));
  return tosa::ReshapeOp::create(*this, type, input, shape(extents));
}

Value TosaBuilder::transpose(Value input, ArrayRef<int32_t> permutation) {
  if (llvm::is_sorted(permutation))
    return input;
  if (std::optional<Constant> values = getConstant(input))
    return constant(values->transpose(permutation));
  Extents extents;
  for (int32_t axis : permutation)
    extents.push_back(getExtents(input)[axis]);
  return tosa::TransposeOp::create(*this, getTensorType(input).clone(extents),
                                   input, permutation);
}

static bool isAllZero(ArrayRef<int64_t> values) {
  return llvm::all_of(values, [](int64_t value) { return value == 0; });
}

Value TosaBuilder::slice(Value input, ArrayRef<int64_t> start,
                         ArrayRef<int64_t> size) {
  if (isAllZero(start) && size == getExtents(input))
    return input;
  if (auto earlier = input.getDefiningOp<tosa::SliceOp>();
      earlier && hasRanks(earlier) && !ShapedType::isDynamicShape(size))
    if (std::optional<Extents> offsets = getConstantShape(earlier.getStart())) {
      for (auto [offset, more] : llvm::zip_equal(*offsets, start))
        offset += more;
      return slice(earlier.getInput1(), *offsets, size);
    }
  Value starts = shape(start);
  return fold(tosa::SliceOp::create(*this, getTensorType(input).clone(size),
                                    input, starts, shape(size)));
}

Value TosaBuilder::sliceAxis(Value input, int axis, int64_t start,
                             int64_t size) {
  Extents sizes(getExtents(input)), starts(sizes.size(), 0);
  starts[axis] = start;
  sizes[axis] = size;
  return slice(input, starts, sizes);
}

Value TosaBuilder::pad(Value input, ArrayRef<int64_t> padding, Value fill) {
  if (isAllZero(padding))
    return input;
  Extents extents(getExtents(input));
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (ShapedType::isStatic(extent))
      extent += padding[2 * axis] + padding[2 * axis + 1];
  return fold(tosa::PadOp::create(*this, getTensorType(input).clone(extents),
                                  input, shape(padding), fill));
}

Value TosaBuilder::resizeAxis(Value input, int axis, int64_t before,
                              int64_t after, Value fill) {
  Extents padding(2 * getExtents(input).size(), 0);
  padding[2 * axis] = std::max<int64_t>(before, 0);
  padding[2 * axis + 1] = std::max<int64_t>(after, 0);
  Value padded = pad(input, padding, fill);
  if (before >= 0 && after >= 0)
    return padded;
  return sliceAxis(padded, axis, std::max<int64_t>(-before, 0),
                   before + getExtents(input)[axis] + after);
}

Value TosaBuilder::concat(ArrayRef<Value> inputs, int axis) {
  // TOSA's level 8k allows no more inputs.
  constexpr size_t mostInputs = 64;
  if (inputs.size() == 1)
    return inputs.front();
  if (inputs.size() > mostInputs) {
    SmallVector<Value> groups;
    for (size_t first = 0; first < inputs.size(); first += mostInputs)
      groups.push_back(
          concat(inputs.drop_front(first).take_front(mostInputs), axis));
    return concat(groups, axis);
  }
  Extents extents(getExtents(inputs.front()));
  for (Value input : inputs.drop_front())
    extents[axis] += getExtents(input)[axis];
  return fold(tosa::ConcatOp::create(
      *this, getTensorType(inputs.front()).clone(extents), inputs, axis));
}

Value TosaBuilder::tile(Value input, ArrayRef<int64_t> multiples) {
  if (multiplyExtents(multiples) == 1)
    return input;
  Extents extents(getExtents(input));
  for (auto [extent, multiple] : llvm::zip_equal(extents, multiples))
    extent *= multiple;
  return fold(tosa::TileOp::create(*this, getTensorType(input).clone(extents),
                                   input, shape(multiples)));
}

Value TosaBuilder::fold(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0));
  SmallVector<Constant> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Constant> values = getConstant(operand);
    if (!values || !type.hasStaticShape())
      return op->getResult(0);
    operands.push_back(std::move(*values));
  }
  constexpr int64_t mostElements = int64_t{1} << 28;
  std::optional<Constant> result =
      evaluateLayout({op, operands, type, mostElements});
  if (!result)
    return op->getResult(0);
  op->erase();
  return constant(*result);
}

Value TosaBuilder::cast(Value input, Type elementType) {
  if (getScalarType(input) == elementType)
    return input;
  return tosa::CastOp::create(*this, getTensorType(input).clone(elementType),
                              input);
}

Value TosaBuilder::addBias(Value input, Value bias) {
  if (getUniformInt(bias) == 0)
    return input;
  Extents extents(getExtents(input).size(), 1);
  extents.back() = getExtents(bias).front();
  return tosa::AddOp::create(*this, input.getType(), input,
                             reshape(bias, extents));
}

Operation *TosaBuilder::cloneOnto(Operation *op, Value input,
                                  ArrayRef<int64_t> resultShape) {
  Operation *copy = clone(*op);
  copy->setOperand(0, input);
  Value result = copy->getResult(0);
  result.setType(getTensorType(result).clone(resultShape));
  return copy;
}
