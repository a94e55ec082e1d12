#include "lib/Formats/FlatbufferEncoding.h"

#include "lib/Support/Limits.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tosac;

template <typename Ours, typename Theirs>
static constexpr bool haveSameValue(Ours ours, Theirs theirs) {
  return static_cast<uint32_t>(ours) == static_cast<uint32_t>(theirs);
}

// Modes are converted by their numbers, and an op's number is its table's.
static_assert(haveSameValue(tosa::NanPropagationMode::IGNORE,
                            fb::NanPropagationMode::IGNORE) &&
              haveSameValue(tosa::ResizeMode::BILINEAR,
                            fb::ResizeMode::BILINEAR) &&
              haveSameValue(tosa::RoundingMode::INEXACT_ROUND,
                            fb::RoundingMode::INEXACT_ROUND) &&
              haveSameValue(tosa::RoundingMode::DOUBLE_ROUND,
                            fb::RoundingMode::DOUBLE_ROUND) &&
              haveSameValue(fb::Op::MAX, fb::Attribute::MAX));

Type tosac::decodeType(fb::DType type, MLIRContext &context) {
  Builder builder(&context);
  switch (type) {
  case fb::DType::BOOL:
    return builder.getI1Type();
  case fb::DType::INT4:
    return builder.getI4Type();
  case fb::DType::INT8:
    return builder.getI8Type();
  case fb::DType::INT16:
    return builder.getI16Type();
  case fb::DType::INT32:
    return builder.getI32Type();
  case fb::DType::INT48:
    return builder.getIntegerType(48);
  case fb::DType::INT64:
    return builder.getI64Type();
  case fb::DType::FP16:
    return builder.getF16Type();
  case fb::DType::BF16:
    return builder.getBF16Type();
  case fb::DType::FP32:
    return builder.getF32Type();
  case fb::DType::FP8E4M3:
    return builder.getType<Float8E4M3FNType>();
  case fb::DType::FP8E5M2:
    return builder.getType<Float8E5M2Type>();
  default:
    return nullptr;
  }
}

fb::DType tosac::encodeType(Type elementType) {
  for (fb::DType type : fb::EnumValuesDType())
    if (decodeType(type, *elementType.getContext()) == elementType)
      return type;
  return fb::DType::UNKNOWN;
}

// Data is laid out as in a Constant, except that two i4 share a byte, the first
// in its low half.

std::optional<Constant> tosac::decodeData(ShapedType type,
                                          ArrayRef<uint8_t> bytes) {
  Type element = type.getElementType();
  size_t size = type.getNumElements() * getElementBytes(element);
  if (bytes.size() < (element.isInteger(4) ? (size + 1) / 2 : size))
    return std::nullopt;
  if (!element.isInteger(4) && !element.isInteger(1)) {
    const auto *first = reinterpret_cast<const char *>(bytes.data());
    return Constant::fromBytes(type, std::vector<char>(first, first + size));
  }
  bool isBool = element.isInteger(1);
  std::vector<char> unpacked(size);
  for (size_t i = 0; i < size; ++i)
    unpacked[i] = isBool ? bytes[i] != 0 : bytes[i / 2] >> (i % 2 * 4) & 0xf;
  return Constant::fromBytes(type, std::move(unpacked));
}

std::vector<uint8_t> tosac::encodeData(const Constant &constant) {
  if (!constant.getElementType().isInteger(4)) {
    ArrayRef<char> bytes = constant.getBytes();
    const auto *first = reinterpret_cast<const uint8_t *>(bytes.data());
    return {first, first + bytes.size()};
  }
  std::vector<uint8_t> packed((constant.size() + 1) / 2);
  for (int64_t i = 0, end = constant.size(); i < end; ++i)
    packed[i / 2] |= constant.getBits(i) << (i % 2 * 4);
  return packed;
}

std::string tosac::decodeOpName(fb::Op op) {
  return "tosa." + StringRef(fb::EnumNameOp(op)).lower();
}

fb::Op tosac::encodeOpName(OperationName name) {
  if (name.getDialectNamespace() == "tosa")
    for (fb::Op op : fb::EnumValuesOp())
      if (name.stripDialect().equals_insensitive(fb::EnumNameOp(op)))
        return op;
  return fb::Op::UNKNOWN;
}

namespace {

/// One field of an attribute table, from the schema's own description of it.
struct AttributeField {
  StringRef name;
  flatbuffers::voffset_t offset;
  flatbuffers::ElementaryType type;
  bool isVector;
};

} // namespace

static SmallVector<AttributeField> getAttributeFields(fb::Op op) {
  const flatbuffers::TypeTable &tables = *fb::AttributeTypeTable();
  const flatbuffers::TypeTable &table =
      *tables.type_refs[tables.type_codes[static_cast<size_t>(op)]
                            .sequence_ref]();
  SmallVector<AttributeField> fields;
  for (flatbuffers::voffset_t i = 0; i < table.num_elems; ++i)
    fields.push_back({table.names[i], flatbuffers::FieldIndexToOffset(i),
                      static_cast<flatbuffers::ElementaryType>(
                          table.type_codes[i].base_type),
                      table.type_codes[i].is_repeating != 0});
  return fields;
}

template <typename T>
static ArrayRef<T> getVectorField(const flatbuffers::Table &table,
                                  const AttributeField &field) {
  const auto *vector =
      table.GetPointer<const flatbuffers::Vector<T> *>(field.offset);
  return vector ? ArrayRef<T>(vector->data(), vector->size()) : ArrayRef<T>();
}

template <typename EnumAttr, typename Enum>
static Attribute getModeAttr(MLIRContext &context, std::optional<Enum> mode) {
  return mode ? EnumAttr::get(&context, *mode) : Attribute();
}

static Attribute decodeEnumField(StringRef name, uint32_t value,
                                 MLIRContext &context) {
  using namespace mlir::tosa;
  if (name == "acc_type") {
    Type type = decodeType(static_cast<fb::DType>(value), context);
    return type ? TypeAttr::get(type) : Attribute();
  }
  if (name == "mode")
    return getModeAttr<ResizeModeAttr>(context, symbolizeResizeMode(value));
  if (name == "rounding_mode")
    return getModeAttr<RoundingModeAttr>(context, symbolizeRoundingMode(value));
  // Writers leave nan_mode out for integers, which have no NaN.
  return getModeAttr<NanPropagationModeAttr>(
      context, value == 0 ? NanPropagationMode::PROPAGATE
                          : symbolizeNanPropagationMode(value));
}

static Attribute decodeBound(ArrayRef<uint8_t> bytes, Type type) {
  std::optional<Constant> bound =
      type ? decodeData(RankedTensorType::get({}, type), bytes) : std::nullopt;
  return bound ? bound->getDenseAttribute().getSplatValue<Attribute>()
               : Attribute();
}

/// Null if the field holds no valid value.
static Attribute decodeField(const flatbuffers::Table &table,
                             const AttributeField &field, Type inputType,
                             MLIRContext &context) {
  Builder builder(&context);
  if (field.name == "min_val" || field.name == "max_val")
    return decodeBound(getVectorField<uint8_t>(table, field), inputType);
  if (field.type == flatbuffers::ET_STRING ||
      field.type == flatbuffers::ET_UCHAR) {
    ArrayRef<char> text = getVectorField<char>(table, field);
    return builder.getStringAttr(StringRef(text.data(), text.size()));
  }
  if (field.isVector) {
    ArrayRef<int32_t> values = getVectorField<int32_t>(table, field);
    if (values.size() > maxTensorRank)
      return nullptr;
    if (field.name == "perms")
      return builder.getDenseI32ArrayAttr(values);
    return builder.getDenseI64ArrayAttr(llvm::to_vector_of<int64_t>(values));
  }
  if (field.type == flatbuffers::ET_BOOL)
    return builder.getBoolAttr(table.GetField<uint8_t>(field.offset, 0) != 0);
  if (field.type == flatbuffers::ET_INT)
    return builder.getI32IntegerAttr(table.GetField<int32_t>(field.offset, 0));
  return decodeEnumField(field.name, table.GetField<uint32_t>(field.offset, 0),
                         context);
}

std::optional<std::string> tosac::decodeAttributes(const fb::TosaOperator &op,
                                                   Type inputType,
                                                   MLIRContext &context,
                                                   NamedAttrList &attributes) {
  SmallVector<AttributeField> fields = getAttributeFields(op.op());
  // Only a table of the declared kind has been verified.
  if (!op.attribute() || !haveSameValue(op.op(), op.attribute_type())) {
    // A cast had no fields until the 1.1 draft.
    if (fields.empty() || op.op() == fb::Op::CAST)
      return std::nullopt;
    return "lacks its attributes";
  }
  const auto &table = *static_cast<const flatbuffers::Table *>(op.attribute());
  for (const AttributeField &field : fields) {
    Attribute value = decodeField(table, field, inputType, context);
    if (!value)
      return ("has no valid " + field.name).str();
    attributes.set(field.name, value);
  }
  return std::nullopt;
}

/// A string or a vector, or a null offset for a value that lies in the table.
static flatbuffers::Offset<void>
encodeIndirectField(flatbuffers::FlatBufferBuilder &builder,
                    const AttributeField &field, Attribute value) {
  if (field.type == flatbuffers::ET_STRING)
    return builder.CreateString(cast<StringAttr>(value).str()).Union();
  if (!field.isVector)
    return {};
  if (auto perms = dyn_cast<DenseI32ArrayAttr>(value))
    return builder.CreateVector(perms.asArrayRef().vec()).Union();
  if (auto sizes = dyn_cast<DenseI64ArrayAttr>(value))
    return builder
        .CreateVector(std::vector<int32_t>(sizes.asArrayRef().begin(),
                                           sizes.asArrayRef().end()))
        .Union();
  std::vector<uint8_t> bytes;
  if (auto text = dyn_cast<StringAttr>(value))
    bytes.assign(text.begin(), text.end());
  else
    bytes = encodeData(*Constant::get(DenseElementsAttr::get(
        RankedTensorType::get({}, cast<TypedAttr>(value).getType()), value)));
  builder.ForceVectorAlignment(bytes.size(), 1, 8);
  return builder.CreateVector(bytes).Union();
}

static uint32_t encodeScalarField(Attribute value) {
  using namespace mlir::tosa;
  return llvm::TypeSwitch<Attribute, uint32_t>(value)
      .Case([](TypeAttr type) {
        return static_cast<uint32_t>(encodeType(type.getValue()));
      })
      .Case<NanPropagationModeAttr, ResizeModeAttr, RoundingModeAttr>(
          [](auto mode) { return static_cast<uint32_t>(mode.getValue()); })
      .Case(
          [](IntegerAttr number) { return number.getValue().getZExtValue(); });
}

flatbuffers::Offset<void>
tosac::encodeAttributes(flatbuffers::FlatBufferBuilder &builder, fb::Op op,
                        const NamedAttrList &attributes) {
  SmallVector<AttributeField> fields = getAttributeFields(op);
  llvm::erase_if(fields, [&](const AttributeField &field) {
    return !attributes.get(field.name);
  });
  // What a table points to must be written before the table starts.
  auto offsets = llvm::map_to_vector(fields, [&](const AttributeField &field) {
    return encodeIndirectField(builder, field, attributes.get(field.name));
  });
  flatbuffers::uoffset_t start = builder.StartTable();
  for (auto [field, offset] : llvm::zip_equal(fields, offsets)) {
    Attribute value = attributes.get(field.name);
    if (!offset.IsNull())
      builder.AddOffset(field.offset, offset);
    else if (field.type == flatbuffers::ET_BOOL)
      builder.AddElement<uint8_t>(field.offset, encodeScalarField(value), 0);
    else
      builder.AddElement<uint32_t>(field.offset, encodeScalarField(value), 0);
  }
  return builder.EndTable(start);
}
