#include "driver/Arrays.h"

#include "lib/Dialect/Interface.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace tosac;

NpyType tosac::getNpyType(Type element) {
  unsigned bytes = getStorageBytes(element);
  if (element.isInteger(1))
    return {NpyType::Bool, bytes};
  // NumPy lacks these floats. Arm's tools write their bits in these ways.
  if (isa<Float8E5M2Type>(element) || element.isUnsignedInteger())
    return {NpyType::Unsigned, bytes};
  if (isa<FloatType>(element) && (element.isBF16() || bytes == 1))
    return {NpyType::Raw, bytes};
  return {isa<FloatType>(element) ? NpyType::Float : NpyType::Signed, bytes};
}

static bool isFloatAsBits(Type element) {
  return isa<FloatType>(element) && getNpyType(element).kind != NpyType::Float;
}

static std::string formatShape(ArrayRef<int64_t> shape) {
  auto format = [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  };
  return "[" + llvm::join(llvm::map_range(shape, format), "x") + "]";
}

std::string tosac::describeArray(const NpyArray &array) {
  return array.type.getName() + formatShape(array.shape);
}

std::string tosac::describeArray(ShapedType type) {
  std::string text = getNpyType(type.getElementType()).getName() +
                     (type.hasRank() ? formatShape(type.getShape()) : "[...]");
  if (isFloatAsBits(type.getElementType()))
    text += llvm::formatv(" (the bits of {0})", type.getElementType());
  return text;
}

bool tosac::fitsType(const NpyArray &array, ShapedType type) {
  Type element = type.getElementType();
  NpyType needed = getNpyType(element);
  // Bits come as void or unsigned, and ml_dtypes saves fp8e5m2 as '<f1'.
  bool holdsBits =
      array.type.kind == NpyType::Raw || array.type.kind == NpyType::Unsigned ||
      (isa<Float8E5M2Type>(element) && array.type.kind == NpyType::Float);
  bool fitsAsBits =
      isFloatAsBits(element) && holdsBits && array.type.bytes == needed.bytes;
  if (array.type != needed && !fitsAsBits)
    return false;
  return !type.hasRank() || llvm::equal(type.getShape(), array.shape,
                                        [](int64_t size, int64_t has) {
                                          return ShapedType::isDynamic(size) ||
                                                 size == has;
                                        });
}

namespace {

/// Reads the elements of an array as the model's type.
class ArrayElements {
public:
  ArrayElements(const NpyArray &array, Type element)
      : array(array), floatType(dyn_cast<FloatType>(element)),
        isSigned(array.type.kind == NpyType::Signed) {}

  size_t size() const { return array.data.size() / array.type.bytes; }

  APInt getBits(size_t index) const {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.data[index * array.type.bytes], array.type.bytes);
    return APInt(8 * array.type.bytes, bits);
  }

  double getValue(size_t index) const {
    APInt bits = getBits(index);
    if (!floatType)
      return bits.roundToDouble(isSigned);
    return APFloat(FloatType(floatType).getFloatSemantics(), bits)
        .convertToDouble();
  }

  /// Exact for integers, which a double would round above 2^53.
  double getDistance(size_t index, const ArrayElements &other) const {
    if (floatType)
      return std::abs(getValue(index) - other.getValue(index));
    auto difference = isSigned ? llvm::APIntOps::abds : llvm::APIntOps::abdu;
    return difference(getBits(index), other.getBits(index)).roundToDouble();
  }

  std::string format(size_t index) const {
    if (!floatType)
      return llvm::toString(getBits(index), 10, isSigned);
    // The fewest digits that tell the type's values apart.
    int digits = array.type.bytes == 8 ? 17 : array.type.bytes == 4 ? 9 : 5;
    return llvm::formatv("{0}", llvm::format("%.*g", digits, getValue(index)));
  }

  std::string formatPlace(size_t index) const {
    SmallVector<size_t> place(array.shape.size());
    for (size_t axis : llvm::reverse(llvm::seq(place.size()))) {
      place[axis] = index % array.shape[axis];
      index /= array.shape[axis];
    }
    return llvm::formatv("[{0}]", llvm::iterator_range(place));
  }

private:
  const NpyArray &array;
  FloatType floatType;
  bool isSigned;
};

} // namespace

std::optional<std::string> tosac::findValueOutOfRange(const NpyArray &array,
                                                      Type element) {
  auto integer = dyn_cast<IntegerType>(element);
  if (!integer || integer.getWidth() == 8 * array.type.bytes)
    return std::nullopt;
  ArrayElements elements(array, element);
  bool isSigned = array.type.kind == NpyType::Signed;
  for (size_t index : llvm::seq(elements.size())) {
    APInt bits = elements.getBits(index);
    if (!(isSigned ? bits.isSignedIntN(integer.getWidth())
                   : bits.isIntN(integer.getWidth())))
      return llvm::formatv("{0} at {1} does not fit in {2}",
                           elements.format(index), elements.formatPlace(index),
                           element);
  }
  return std::nullopt;
}

std::optional<std::string> tosac::findDifferences(const NpyArray &actual,
                                                  const NpyArray &expected,
                                                  Type element,
                                                  Tolerance tolerance) {
  if (actual.data == expected.data)
    return std::nullopt;
  ArrayElements got(actual, element), wanted(expected, element);
  size_t count = 0, first = 0, worst = 0;
  double largest = 0;
  for (size_t index : llvm::seq(got.size())) {
    double value = got.getValue(index), target = wanted.getValue(index);
    double distance = got.getDistance(index, wanted);
    if (!std::isfinite(value) || !std::isfinite(target)) {
      if (value == target || (std::isnan(value) && std::isnan(target)))
        continue;
      distance = INFINITY;
    } else if (distance <=
               tolerance.absolute + tolerance.relative * std::abs(target)) {
      continue;
    }
    if (count++ == 0)
      first = index;
    if (distance > largest)
      std::tie(largest, worst) = std::pair(distance, index);
  }
  if (count == 0)
    return std::nullopt;
  return llvm::formatv("{0} of {1} values differ; the first, at {2}, is {3} "
                       "instead of {4}; the largest difference is {5}, at {6}",
                       count, got.size(), got.formatPlace(first),
                       got.format(first), wanted.format(first),
                       llvm::format("%g", largest), got.formatPlace(worst));
}

std::string tosac::previewValues(const NpyArray &array, Type element) {
  constexpr size_t maxShown = 16;
  ArrayElements elements(array, element);
  std::string text;
  for (size_t index : llvm::seq(std::min(elements.size(), maxShown)))
    text += " " + elements.format(index);
  return elements.size() > maxShown ? text + " ..." : text;
}
