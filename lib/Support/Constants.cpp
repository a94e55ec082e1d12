#include "lib/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cstring>

using namespace mlir;
using namespace tosac;

static_assert(std::endian::native == std::endian::little,
              "constants are read and written as little-endian bytes");

static unsigned getElementBits(Type type) {
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

unsigned tosac::getElementBytes(Type elementType) {
  return llvm::divideCeil(getElementBits(elementType), 8);
}

double tosac::decodeFloat(FloatType type, uint64_t bits) {
  if (type.getWidth() == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return APFloat(type.getFloatSemantics(), APInt(type.getWidth(), bits))
      .convertToDouble();
}

uint64_t tosac::encodeFloat(FloatType type, double value) {
  if (type.getWidth() == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &losesInfo);
  return rounded.bitcastToAPInt().getZExtValue();
}

Constant::Constant(ShapedType type, ArrayRef<char> stored)
    : type(type), stored(stored),
      elementBits(getElementBits(type.getElementType())),
      signExtends(elementBits > 1 &&
                  !type.getElementType().isUnsignedInteger()),
      splat(stored.size() == llvm::divideCeil(elementBits, 8)) {}

std::optional<Constant> Constant::get(Attribute attribute) {
  auto elements = dyn_cast_if_present<ElementsAttr>(attribute);
  if (!elements || !elements.getElementType().isIntOrIndexOrFloat() ||
      getElementBits(elements.getElementType()) > 64 ||
      getElementBits(elements.getElementType()) == 0)
    return std::nullopt;
  ShapedType type = elements.getShapedType();

  if (auto dense = dyn_cast<DenseElementsAttr>(attribute)) {
    if (!type.getElementType().isInteger(1) || dense.empty())
      return Constant(type, dense.getRawData());
    // A dense attribute packs eight booleans into a byte.
    if (dense.isSplat())
      return fromBytes(type, {static_cast<char>(dense.getSplatValue<bool>())});
    auto values = dense.getValues<bool>();
    return fromBytes(type, std::vector<char>(values.begin(), values.end()));
  }

  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  if (!resource || !type.hasStaticShape())
    return std::nullopt;
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (!blob ||
      blob->getData().size() != static_cast<uint64_t>(type.getNumElements()) *
                                    getElementBytes(type.getElementType()))
    return std::nullopt;
  Constant constant(type, blob->getData());
  constant.resource = resource;
  return constant;
}

Constant Constant::fromBytes(ShapedType type, std::vector<char> bytes) {
  auto owned = std::make_shared<const std::vector<char>>(std::move(bytes));
  Constant constant(type, *owned);
  assert((constant.splat ||
          owned->size() == static_cast<size_t>(constant.size()) *
                               getElementBytes(type.getElementType())) &&
         "expected every element, or one");
  constant.owned = std::move(owned);
  return constant;
}

Constant Constant::fromInts(ShapedType type, ArrayRef<int64_t> values) {
  size_t width = getElementBytes(type.getElementType());
  auto mask =
      llvm::maskTrailingOnes<uint64_t>(getElementBits(type.getElementType()));
  std::vector<char> bytes(values.size() * width);
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = static_cast<uint64_t>(values[i]) & mask;
    std::memcpy(&bytes[i * width], &bits, width);
  }
  return fromBytes(type, std::move(bytes));
}

Constant Constant::fromFloats(ShapedType type, ArrayRef<double> values) {
  auto floatType = cast<FloatType>(type.getElementType());
  size_t width = getElementBytes(floatType);
  std::vector<char> bytes(values.size() * width);
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = encodeFloat(floatType, values[i]);
    std::memcpy(&bytes[i * width], &bits, width);
  }
  return fromBytes(type, std::move(bytes));
}

ArrayRef<char> Constant::getBytes() const {
  if (!splat || size() == 1)
    return stored;
  if (!expanded) {
    std::vector<char> bytes(size() * stored.size());
    for (size_t at = 0, end = bytes.size(); at < end; at += stored.size())
      std::memcpy(bytes.data() + at, stored.data(), stored.size());
    expanded = std::make_shared<const std::vector<char>>(std::move(bytes));
  }
  return *expanded;
}

uint64_t Constant::getBits(int64_t index) const {
  size_t width = (elementBits + 7) / 8;
  uint64_t bits = 0;
  std::memcpy(&bits, stored.data() + (splat ? 0 : index * width), width);
  return bits & (~uint64_t{0} >> (64 - elementBits));
}

int64_t Constant::getInt(int64_t index) const {
  uint64_t bits = getBits(index);
  return signExtends ? llvm::SignExtend64(bits, elementBits)
                     : static_cast<int64_t>(bits);
}

double Constant::getFloat(int64_t index) const {
  if (elementBits == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(getBits(index)));
  return decodeFloat(cast<FloatType>(getElementType()), getBits(index));
}

SmallVector<int64_t> Constant::getInts() const {
  SmallVector<int64_t> values(size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = getInt(i);
  return values;
}

Constant Constant::withType(ShapedType newType) const {
  assert(getElementBits(newType.getElementType()) == elementBits &&
         (splat || newType.getNumElements() == size()));
  Constant result(newType, stored);
  result.owned = owned;
  if (newType.getNumElements() == size())
    result.resource = resource;
  return result;
}

Constant Constant::transpose(ArrayRef<int32_t> permutation) const {
  SmallVector<int64_t> sourceStrides = computeStrides(getShape());
  SmallVector<int64_t> shape, strides;
  for (int32_t axis : permutation) {
    shape.push_back(getShape()[axis]);
    strides.push_back(sourceStrides[axis]);
  }
  ShapedType resultType = getType().clone(shape);
  if (splat || stored.empty())
    return withType(resultType);

  const int64_t width = getElementBytes(getElementType());
  const int64_t rowLength = shape.back(), rowStep = strides.back() * width;
  std::vector<char> bytes(stored.size());
  SmallVector<int64_t> position(shape.size(), 0);
  for (char *to = bytes.data(), *end = to + bytes.size(); to != end;) {
    const char *from = stored.data() + linearize(position, strides) * width;
    for (int64_t i = 0; i < rowLength; ++i, to += width)
      std::memcpy(to, from + i * rowStep, width);
    for (size_t axis = shape.size() - 1; axis-- > 0;) {
      if (++position[axis] < shape[axis])
        break;
      position[axis] = 0;
    }
  }
  return fromBytes(resultType, std::move(bytes));
}

ElementsAttr Constant::getAttribute() const {
  if (resource)
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return getDenseAttribute();
}

DenseElementsAttr Constant::getDenseAttribute() const {
  ArrayRef<char> bytes = size() == 0 ? ArrayRef<char>() : stored;
  if (elementBits != 1)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  SmallVector<bool> values(bytes.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = getBits(i) != 0;
  return DenseElementsAttr::get(type, ArrayRef<bool>(values));
}

std::optional<Constant> tosac::getConstant(Value value) {
  if (auto op = value.getDefiningOp<tosa::ConstOp>())
    return Constant::get(op.getValues());
  if (auto op = value.getDefiningOp<tosa::ConstShapeOp>())
    return Constant::get(op.getValues());
  if (auto op = value.getDefiningOp<arith::ConstantOp>())
    return Constant::get(op.getValue());
  return std::nullopt;
}

std::optional<SmallVector<int64_t>> tosac::getConstantShape(Value value) {
  auto op = value.getDefiningOp<tosa::ConstShapeOp>();
  if (!op)
    return std::nullopt;
  // A shape of rank 0 may carry one placeholder element.
  if (cast<tosa::shapeType>(value.getType()).getRank() == 0)
    return SmallVector<int64_t>();
  return llvm::to_vector(op.getValues().getValues<int64_t>());
}

Value tosac::createConstant(OpBuilder &builder, Location loc,
                            const Constant &constant) {
  return tosa::ConstOp::create(builder, loc, constant.getType(),
                               constant.getAttribute());
}

Value tosac::createConstantShape(OpBuilder &builder, Location loc,
                                 ArrayRef<int64_t> extents) {
  return tosa::ConstShapeOp::create(
      builder, loc, tosa::shapeType::get(builder.getContext(), extents.size()),
      builder.getIndexTensorAttr(extents));
}
