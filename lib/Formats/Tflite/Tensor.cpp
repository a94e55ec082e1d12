#include "lib/Formats/Tflite/Tensor.h"

#include "lib/Formats/Tflite/Refusal.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

Type getStorageType(fb::TensorType type, MLIRContext *context) {
  using enum fb::TensorType;
  switch (type) {
  case BOOL:
    return IntegerType::get(context, 1);
  case INT2:
  case INT4:
  case UINT4:
  case INT8:
  case UINT8:
    return IntegerType::get(context, 8);
  case INT16:
  case UINT16:
    return IntegerType::get(context, 16);
  case INT32:
  case UINT32:
    return IntegerType::get(context, 32);
  case INT64:
  case UINT64:
    return IntegerType::get(context, 64);
  case FLOAT16:
    return Float16Type::get(context);
  case BFLOAT16:
    return BFloat16Type::get(context);
  case FLOAT32:
  case COMPLEX64:
    return Float32Type::get(context);
  case FLOAT64:
    return Float64Type::get(context);
  default:
    return nullptr;
  }
}

bool Tensor::isWideUnsigned() const {
  using enum fb::TensorType;
  return is(UINT16) || is(UINT32) || is(UINT64);
}

float Tensor::getScale() const {
  if (scales.empty() || isWideUnsigned())
    lackType();
  if (scales.size() > 1)
    lack("with a scale for each channel");
  return scales.front();
}

int64_t Tensor::getZeroPoint() const {
  if (zeroPoints.empty())
    return is(fb::TensorType::UINT8) ? -128 : 0;
  if (!llvm::all_equal(zeroPoints))
    lack("with a zero point for each channel");
  return zeroPoints.front();
}

Type Tensor::getDeclaredType() const {
  MLIRContext *context = storage.getContext();
  bool isUnsigned = is(fb::TensorType::UINT8) || isWideUnsigned();
  if (scales.size() != 1 || !std::isnormal(scales.front()) || getBits() > 32)
    return isUnsigned
               ? IntegerType::get(context, getBits(), IntegerType::Unsigned)
               : storage;
  using quant::QuantizedType;
  return quant::UniformQuantizedType::get(
      isUnsigned ? 0 : quant::QuantizationFlags::Signed, storage,
      Float32Type::get(context), scales.front(),
      getZeroPoint() + (is(fb::TensorType::UINT8) ? 128 : 0),
      QuantizedType::getDefaultMinimumForInteger(!isUnsigned, getBits()),
      QuantizedType::getDefaultMaximumForInteger(!isUnsigned, getBits()));
}

void Tensor::lackType() const {
  std::string name = StringRef(fb::EnumNameTensorType(type)).lower();
  lack(Twine("on ") + (isQuantized() ? "quantised " : "") +
       (name.empty() ? "an unknown type of" : name) + " tensors");
}

} // namespace tosac::tflite
