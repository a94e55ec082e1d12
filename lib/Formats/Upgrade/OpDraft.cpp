#include "lib/Formats/Upgrade/OpDraft.h"

#include "lib/Formats/Readers.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace tosac::upgrade {

static ArrayRef<NamedAttribute> getStagedProperties(Operation *staged) {
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(staged->getPropertiesAsAttribute());
  return properties ? properties.getValue() : ArrayRef<NamedAttribute>();
}

OpDraft::OpDraft(Operation *staged)
    : staged(staged), builder(staged->getLoc(), staged),
      name(staged->getName().stripDialect()), operands(staged->getOperands()),
      attributes(staged->getAttrs()), resultTypes(staged->getResultTypes()) {
  for (NamedAttribute property : getStagedProperties(staged))
    attributes.set(property.getName(), property.getValue());
}

bool OpDraft::takes(size_t count) const {
  return operands.size() == count && resultTypes.size() == 1 &&
         isa<TensorType>(resultTypes.front()) &&
         llvm::all_of(ValueRange(operands).getTypes(),
                      llvm::IsaPred<TensorType>);
}

Type OpDraft::getResultElementType() const {
  return getElementTypeOrSelf(resultTypes.front());
}

void OpDraft::renameAttribute(StringRef from, StringRef to) {
  if (!attributes.get(to) && attributes.get(from))
    attributes.set(to, attributes.erase(from));
}

void OpDraft::setDefault(StringRef attribute, Attribute value) {
  if (!attributes.get(attribute))
    attributes.set(attribute, value);
}

static std::optional<int64_t> getIntegerValue(Attribute attribute) {
  auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
  if (!integer)
    return std::nullopt;
  if (integer.getType().isUnsignedInteger() || integer.getType().isInteger(1))
    return integer.getValue().getLimitedValue(INT64_MAX);
  return integer.getValue().trySExtValue();
}

std::optional<int64_t> OpDraft::getInt(StringRef attribute) const {
  return getIntegerValue(attributes.get(attribute));
}

template <typename Array>
static bool copyDenseArray(Attribute attribute, Extents &values) {
  auto array = dyn_cast_if_present<Array>(attribute);
  if (array)
    llvm::append_range(values, array.asArrayRef());
  return static_cast<bool>(array);
}

std::optional<Extents> OpDraft::getInts(StringRef attribute) const {
  Attribute list = attributes.get(attribute);
  Extents values;
  if (copyDenseArray<DenseI64ArrayAttr>(list, values) ||
      copyDenseArray<DenseI32ArrayAttr>(list, values) ||
      copyDenseArray<DenseI16ArrayAttr>(list, values) ||
      copyDenseArray<DenseI8ArrayAttr>(list, values))
    return values;
  auto array = dyn_cast_if_present<ArrayAttr>(list);
  if (!array)
    return std::nullopt;
  for (Attribute element : array) {
    std::optional<int64_t> value = getIntegerValue(element);
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

Type getScalarStorageType(Type elementType) {
  if (elementType.isIntOrFloat())
    return elementType;
  Type signless = getSignlessElementType(elementType);
  if (!hasUnsignedStorage(elementType))
    return signless;
  return IntegerType::get(signless.getContext(),
                          signless.getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

void OpDraft::appendConstant(StringRef role, ArrayRef<int64_t> values,
                             Type elementType, bool isUnsigned) {
  if (!isSupportedElementType(elementType)) {
    refuse() << "has elements of " << elementType
             << ", which is not supported; use the types of TOSA 1.0";
    return;
  }
  if (values.empty()) {
    refuse() << "has an empty " << role << "; export the model again";
    return;
  }
  auto type = RankedTensorType::get(static_cast<int64_t>(values.size()),
                                    getScalarStorageType(elementType));
  if (isa<FloatType>(elementType)) {
    operands.push_back(builder.constant(
        Constant::fromFloats(type, llvm::to_vector_of<double>(values))));
    return;
  }
  unsigned width = type.getElementTypeBitWidth();
  for (int64_t value : values)
    if (isUnsigned ? !llvm::isUIntN(width, value)
                   : !llvm::isIntN(width, value)) {
      refuse() << "has the " << role << " " << value << ", which does not fit "
               << type.getElementType() << "; export the model again";
      return;
    }
  operands.push_back(builder.constant(Constant::fromInts(type, values)));
}

void OpDraft::appendZeroPoint(int64_t value, Type elementType) {
  appendConstant("zero point", value, elementType,
                 hasUnsignedStorage(elementType));
}

Value OpDraft::reshape(Value input, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(input));
  return tosa::ReshapeOp::create(builder, type, input, builder.shape(shape));
}

InFlightDiagnostic OpDraft::refuse() {
  isRefused = true;
  return emitError(staged->getLoc())
         << "'tosa." << getExcerpt(staged->getName().stripDialect()) << "' ";
}

/// A dialect's own attributes, and the notes that TensorFlow leaves on ops.
static bool isAnnotation(StringRef attribute) {
  return attribute.contains('.') || attribute.starts_with("_") ||
         attribute == "name" || attribute == "device";
}

/// MLIR drops a property of the wrong kind in silence, and one that the op
/// lacks would be ignored, though it may change the op's meaning.
LogicalResult OpDraft::checkAttributesWereTaken(Operation *op) {
  if (!op->isRegistered())
    return success();
  for (StringAttr inherent : op->getName().getAttributeNames())
    if (attributes.get(inherent) && !op->getAttr(inherent))
      return refuse() << "has a value for " << inherent
                      << " that it cannot take; export the model again";
  for (NamedAttribute leftover : op->getDiscardableAttrs())
    if (!isAnnotation(leftover.getName()) &&
        !(isa<tosa::CastOp>(op) && leftover.getName() == "input_unsigned"))
      return refuse() << "has the attribute '" << getExcerpt(leftover.getName())
                      << "', which TOSA 1.0 lacks; export it as TOSA 1.0, or "
                         "remove the attribute if it is only a note";
  return success();
}

LogicalResult OpDraft::replace() {
  if (isRefused)
    return failure();
  OperationState state(staged->getLoc(), ("tosa." + name).str(), operands,
                       resultTypes, attributes, staged->getSuccessors());
  for (Region &region : staged->getRegions())
    state.addRegion()->takeBody(region);
  Operation *op = builder.create(state);
  if (failed(checkAttributesWereTaken(op)))
    return failure();
  if (finalShape)
    op = tosa::ReshapeOp::create(builder, staged->getResult(0).getType(),
                                 op->getResult(0), builder.shape(*finalShape));
  staged->replaceAllUsesWith(op);
  staged->erase();
  return success();
}

} // namespace tosac::upgrade
