// Reading and building constant tensors as bytes, whichever attribute holds
// them.

#ifndef TOSAC_LIB_SUPPORT_CONSTANTS_H
#define TOSAC_LIB_SUPPORT_CONSTANTS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace tosac {

/// The bytes that one element takes in a Constant: its bits rounded up to whole
/// bytes, so 1 for i1 and i4, and 6 for i48.
unsigned getElementBytes(mlir::Type elementType);

/// A tensor of known integers or floats, row-major and little-endian. It views
/// an attribute's storage where it can, and is cheap to copy.
class Constant {
public:
  /// Views a dense, splat or `dense_resource` attribute. Fails for any other,
  /// and for a resource whose data is missing or of the wrong size.
  static std::optional<Constant> get(mlir::Attribute attribute);

  /// Takes `bytes`, which hold every element of `type`, or one for a splat.
  static Constant fromBytes(mlir::ShapedType type, std::vector<char> bytes);
  /// Truncates `values`: one for every element, or one for a splat.
  static Constant fromInts(mlir::ShapedType type,
                           llvm::ArrayRef<int64_t> values);
  /// Rounds `values`: one for every element, or one for a splat.
  static Constant fromFloats(mlir::ShapedType type,
                             llvm::ArrayRef<double> values);

  mlir::ShapedType getType() const { return type; }
  mlir::Type getElementType() const { return type.getElementType(); }
  llvm::ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t size() const { return type.getNumElements(); }

  /// Whether one stored element stands for all of them.
  bool isSplat() const { return splat; }
  /// The stored elements: only one for a splat.
  llvm::ArrayRef<char> getStoredBytes() const { return stored; }
  /// Every element. A splat is expanded on the first call, and the result lives
  /// as long as this object.
  llvm::ArrayRef<char> getBytes() const;

  /// The bits of an element, zero-extended.
  uint64_t getBits(int64_t index) const;
  /// An integer element, sign-extended unless its type is unsigned or i1.
  int64_t getInt(int64_t index) const;
  /// A float element. Every supported float type fits a double exactly.
  double getFloat(int64_t index) const;
  /// Every element, as `getInt` gives it.
  llvm::SmallVector<int64_t> getInts() const;

  /// The same bytes as another type of equal count and width, without a copy.
  Constant withType(mlir::ShapedType newType) const;
  /// Axis `i` of the result is axis `permutation[i]` of this.
  Constant transpose(llvm::ArrayRef<int32_t> permutation) const;

  /// A dense attribute, or the resource that this views. A dense attribute's
  /// bytes stay in the context for good, so make one only for a final value.
  mlir::ElementsAttr getAttribute() const;
  /// Always a dense attribute, which upstream's matchers need.
  mlir::DenseElementsAttr getDenseAttribute() const;

private:
  Constant(mlir::ShapedType type, llvm::ArrayRef<char> stored);

  mlir::ShapedType type;
  llvm::ArrayRef<char> stored;
  unsigned elementBits;
  bool signExtends;
  bool splat;
  mlir::DenseResourceElementsAttr resource;
  std::shared_ptr<const std::vector<char>> owned;
  mutable std::shared_ptr<const std::vector<char>> expanded;
};

/// The value of a `tosa.const`, `tosa.const_shape` or tensor `arith.constant`.
std::optional<Constant> getConstant(mlir::Value value);

/// The extents of a `tosa.const_shape`.
std::optional<llvm::SmallVector<int64_t>> getConstantShape(mlir::Value value);

/// Builds a `tosa.const`.
mlir::Value createConstant(mlir::OpBuilder &builder, mlir::Location loc,
                           const Constant &constant);

/// Builds a `tosa.const_shape`.
mlir::Value createConstantShape(mlir::OpBuilder &builder, mlir::Location loc,
                                llvm::ArrayRef<int64_t> extents);

/// The float of `type` that has these bits.
double decodeFloat(mlir::FloatType type, uint64_t bits);

/// The bits of the float of `type` nearest to `value`, ties to even.
uint64_t encodeFloat(mlir::FloatType type, double value);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_CONSTANTS_H
