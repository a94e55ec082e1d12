#include "lib/Formats/Tflite/File.h"

#include "lib/Formats/Readers.h"
#include "lib/Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

void Budget::spendBytes(uint64_t count, uint64_t bytesEach) {
  uint64_t bytes = llvm::SaturatingMultiply(count, bytesEach);
  if (bytes > bytesLeft)
    throw FileError{"the model unfolds to more than the limit of 16 times its "
                    "file's size plus 64 MiB; make it smaller, or split it"};
  bytesLeft -= bytes;
}

void Budget::spendOp() {
  if (++ops > maxModelOps)
    throw FileError{"the model has more than the limit of " +
                    std::to_string(maxModelOps) + " operations; split it"};
}

File::File(MLIRContext &context, StringRef bytes)
    : budget(bytes.size()), context(context), bytes(bytes) {
  // A larger file keeps its tensors' data after the flatbuffer proper.
  size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  // Shared lists could keep the verifier busy for hours. Unshared, each table
  // takes several bytes.
  flatbuffers::Verifier verifier(bytes.bytes_begin(), size, 64, size);
  if (!fb::VerifyModelBuffer(verifier))
    throw FileError{"the .tflite file is damaged or cut short at " +
                    std::to_string(bytes.size()) +
                    " bytes; copy or export it again"};
  model = fb::GetModel(bytes.data());
  if (model->version() != 3)
    throw FileError{"the .tflite file has version " +
                    std::to_string(model->version()) +
                    " of the format, and only 3 is read; export it again"};
}

template <typename T>
static const T &
getListed(const flatbuffers::Vector<flatbuffers::Offset<T>> *list,
          int64_t index, StringRef what) {
  if (!list || index < 0 || index >= list->size())
    reportDamage("it has no " + what + " " + Twine(index));
  return *list->Get(index);
}

const fb::Graph &File::getGraph(int64_t index) const {
  return getListed(model->graphs(), index, "graph");
}

const fb::Tensor &File::getTensor(const fb::Graph &graph, int64_t index) const {
  return getListed(graph.tensors(), index, "tensor");
}

fb::BuiltinOperator File::getCode(const fb::Operator &op) const {
  const auto &code = getListed(model->codes(), op.code(), "operator code");
  return static_cast<fb::BuiltinOperator>(
      std::max<int32_t>(code.small_code(), code.code()));
}

std::string File::getName(const fb::Operator &op) const {
  fb::BuiltinOperator code = getCode(op);
  if (code == fb::BuiltinOperator::CUSTOM)
    if (const auto *name = model->codes()->Get(op.code())->custom_name())
      return getExcerpt({name->c_str(), name->size()});
  StringRef name = fb::EnumNameBuiltinOperator(code);
  return name.empty() ? "operator " + std::to_string(llvm::to_underlying(code))
                      : name.str();
}

StringRef File::read(const flatbuffers::String *text) {
  if (!text)
    return "";
  budget.spendBytes(text->size());
  return {text->c_str(), text->size()};
}

StringRef File::getOutside(uint64_t offset, uint64_t size) const {
  if (offset > bytes.size() || size > bytes.size() - offset)
    reportDamage("some data lies past its end");
  return bytes.substr(offset, size);
}

static StringRef toText(const flatbuffers::Vector<uint8_t> *data) {
  return data ? llvm::toStringRef(ArrayRef(data->data(), data->size())) : "";
}

StringRef File::getCustomOptions(const fb::Operator &op) {
  StringRef options = op.custom_offset() > 1
                          ? getOutside(op.custom_offset(), op.custom_size())
                          : toText(op.custom_options());
  budget.spendBytes(options.size());
  return options;
}

static Extents checkSavedShape(Extents shape, fb::TensorType type,
                               MLIRContext &context) {
  for (int64_t &extent : shape)
    if (extent < 0)
      extent = ShapedType::kDynamic;
  Type storage = getStorageType(type, &context);
  if (shape.size() > maxTensorRank ||
      !getBytesWithinLimit(shape, storage ? getElementBytes(storage) : 1))
    throw FileError{"a tensor is past the limit of " +
                    std::to_string(maxTensorBytes >> 30) + " GiB and " +
                    std::to_string(maxTensorRank) + " axes; make it smaller"};
  return shape;
}

Extents File::getSavedShape(const fb::Tensor &tensor) {
  return checkSavedShape(read(tensor.shape()), tensor.type(), context);
}

Extents File::getOpenShape(const fb::Tensor &tensor) {
  Extents shape = read(tensor.signature());
  return shape.empty() ? getSavedShape(tensor)
                       : checkSavedShape(shape, tensor.type(), context);
}

void File::readBlockScales(const fb::Graph &graph,
                           const fb::BlockQuantization &blocks,
                           Tensor &tensor) {
  std::optional<Constant> scales =
      Constant::get(getData(getTensor(graph, blocks.scales())));
  if (!scales || !isa<FloatType>(scales->getElementType()) ||
      blocks.zero_points() >= 0 || blocks.block() < 1)
    lack("on blocks that have zero points, or no constant scales");
  budget.spendBytes(scales->size(), sizeof(float));
  tensor.block = blocks.block();
  for (int64_t i = 0; i < scales->size(); ++i)
    tensor.scales.push_back(scales->getFloat(i));
}

Tensor File::describe(const fb::Graph &graph, const fb::Tensor &declared) {
  Tensor tensor{.type = declared.type(),
                .storage = getStorageType(declared.type(), &context)};
  const fb::Quantization *quantization = declared.quantization();
  if (!tensor.storage) {
    // A stand-in, so that the operators around it can still be looked at.
    tensor.storage = IntegerType::get(&context, 8);
    return tensor;
  }
  if (!quantization || tensor.isFloat() || tensor.getBits() == 1)
    return tensor;
  if (quantization->details_type() != fb::QuantizationDetails::NONE) {
    const auto *blocks = quantization->details_as_BlockQuantization();
    if (!blocks)
      lack("on tensors with a custom quantisation");
    readBlockScales(graph, *blocks, tensor);
    return tensor;
  }
  if (const auto *scales = quantization->scales()) {
    budget.spendBytes(scales->size(), sizeof(float));
    tensor.scales.assign(scales->begin(), scales->end());
  }
  if (llvm::any_of(tensor.scales, [](float scale) {
        return !std::isfinite(scale) || scale < 0;
      }))
    reportDamage("a scale is negative or not finite");
  if (tensor.scales.size() == 1 && tensor.scales.front() == 0)
    tensor.scales.clear();
  if (tensor.scales.empty())
    return tensor;
  tensor.axis = quantization->axis();
  for (int64_t zeroPoint : read(quantization->zero_points())) {
    bool isUnsigned =
        tensor.is(fb::TensorType::UINT8) || tensor.isWideUnsigned();
    if (isUnsigned ? !llvm::isUIntN(tensor.getBits(), zeroPoint)
                   : !llvm::isIntN(tensor.getBits(), zeroPoint))
      reportDamage("the zero point " + Twine(zeroPoint) +
                   " is outside its type");
    tensor.zeroPoints.push_back(zeroPoint -
                                (tensor.is(fb::TensorType::UINT8) ? 128 : 0));
  }
  return tensor;
}

/// The first element is in the low bits of each byte.
static std::vector<char> unpackNarrowInts(StringRef packed, unsigned bits,
                                          bool isSigned) {
  std::vector<char> elements;
  elements.reserve(packed.size() * 8 / bits);
  for (uint8_t byte : packed.bytes())
    for (unsigned shift = 0; shift < 8; shift += bits) {
      uint64_t field = (byte >> shift) & llvm::maxUIntN(bits);
      elements.push_back(isSigned ? llvm::SignExtend64(field, bits) : field);
    }
  return elements;
}

DenseElementsAttr File::getData(const fb::Tensor &tensor) {
  using enum fb::TensorType;
  if (tensor.external_buffer() != 0)
    lack("with weights in another file");
  StringRef stored;
  if (tensor.buffer() != 0) {
    const auto &buffer = getListed(model->buffers(), tensor.buffer(), "buffer");
    stored = buffer.offset() > 1 ? getOutside(buffer.offset(), buffer.size())
                                 : toText(buffer.data());
  }
  Extents shape = getSavedShape(tensor);
  Type storage = getStorageType(tensor.type(), &context);
  if (!storage || tensor.type() == COMPLEX64)
    Tensor{.type = tensor.type()}.lackType();
  auto type = RankedTensorType::get(shape, storage);
  if (llvm::is_contained(shape, 0) && type.hasStaticShape())
    return DenseElementsAttr::get(type, ArrayRef<Attribute>());
  if (stored.empty() && !tensor.sparsity())
    return nullptr;
  if (!type.hasStaticShape())
    reportDamage("a constant has an open extent");

  // Signatures and unrolled loops use the same weights many times.
  DenseElementsAttr &known =
      constants[{tensor.buffer(), llvm::to_underlying(tensor.type()), type,
                 tensor.sparsity()}];
  if (known)
    return known;
  size_t width = getElementBytes(storage);
  size_t size = type.getNumElements() * width;
  budget.spendBytes(std::max(size, stored.size()));
  std::vector<char> data;
  if (llvm::is_contained({INT2, INT4, UINT4}, tensor.type()))
    data = unpackNarrowInts(stored, tensor.type() == INT2 ? 2 : 4,
                            tensor.type() != UINT4);
  else
    data.assign(stored.begin(), stored.end());
  if (tensor.sparsity())
    data = densify(*tensor.sparsity(), shape, width, data);
  if (data.size() < size)
    reportDamage(Twine(stored.size()) + " bytes are too few for " +
                 describeType(type));
  data.resize(size);
  if (tensor.type() == UINT8 || tensor.type() == BOOL)
    for (char &byte : data)
      byte = tensor.type() == BOOL ? byte != 0 : byte ^ 0x80;
  return known = Constant::fromBytes(type, std::move(data)).getDenseAttribute();
}

} // namespace tosac::tflite
