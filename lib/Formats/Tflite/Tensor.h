#ifndef TOSAC_LIB_FORMATS_TFLITE_TENSOR_H
#define TOSAC_LIB_FORMATS_TFLITE_TENSOR_H

#include "lib/Formats/tflite_generated.h"
#include "lib/Tosa/TosaBuilder.h"

#include <string>

namespace tosac::tflite {

/// A tensor of the file, with the TOSA value that stands for it.
///
/// TOSA computes on signed numbers, so a uint8 tensor is held as i8 with 128
/// taken from each element and from the zero point. Narrower integers are
/// unpacked to i8.
struct Tensor {
  mlir::Value value;
  /// Of a complex tensor, whose `value` is the real part.
  mlir::Value imaginary;
  /// Of a resource handle, which has no `value`.
  std::string variable;

  fb::TensorType type = fb::TensorType::FLOAT32;
  mlir::Type storage;
  /// None, one, or one for each position along `axis`.
  llvm::SmallVector<float, 1> scales;
  llvm::SmallVector<int64_t, 1> zeroPoints;
  int64_t axis = 0;
  /// If not 0, each run of this many elements has a scale of its own.
  int64_t block = 0;

  llvm::ArrayRef<int64_t> getShape() const { return getExtents(value); }
  int64_t getRank() const { return getTensorType(value).getRank(); }
  unsigned getBits() const { return storage.getIntOrFloatBitWidth(); }

  bool is(fb::TensorType other) const { return type == other; }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(storage); }
  /// Whether LiteRT's arithmetic heeds the scale, which it does not for int32.
  bool isQuantized() const { return !scales.empty() && getBits() <= 16; }
  /// Whether it is uint16 or wider, and so held as bits that TOSA would
  /// misread.
  bool isWideUnsigned() const;

  /// Each refuses a tensor that has several.
  float getScale() const;
  int64_t getZeroPoint() const;
  int64_t getLowest() const { return llvm::minIntN(getBits()); }
  int64_t getHighest() const { return llvm::maxIntN(getBits()); }

  /// The element type for a port's record: quantised, unsigned or `storage`.
  mlir::Type getDeclaredType() const;

  Tensor with(mlir::Value other) const {
    Tensor copy = *this;
    copy.value = other;
    return copy;
  }

  /// Refuses the operator as lacking a form for this tensor's type.
  [[noreturn]] void lackType() const;
};

/// The type that holds the elements, or null if TOSA has none.
mlir::Type getStorageType(fb::TensorType type, mlir::MLIRContext *context);

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_TENSOR_H
