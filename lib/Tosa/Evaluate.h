// TOSA ops evaluated on constants.

#ifndef TOSAC_LIB_TOSA_EVALUATE_H
#define TOSAC_LIB_TOSA_EVALUATE_H

#include "lib/Support/Constants.h"

#include "mlir/IR/Operation.h"

#include <cstring>

namespace tosac {

/// An op with one result of static shape, and the values of all its operands.
struct Evaluation {
  mlir::Operation *op;
  llvm::ArrayRef<Constant> operands;
  mlir::ShapedType type;
  /// The most elements that the result may store.
  int64_t maxElements;

  /// The result, from `getBits(i)` for each element in order. It is nothing if
  /// it would be too large, or if `getBits` gives nothing for an element.
  template <typename GetBits>
  std::optional<Constant> generate(bool isSplat, GetBits getBits) const {
    int64_t count = isSplat ? 1 : type.getNumElements();
    if (count > maxElements)
      return std::nullopt;
    size_t width = getElementBytes(type.getElementType());
    uint64_t mask = ~uint64_t{0} >> (64 - type.getElementTypeBitWidth());
    std::vector<char> bytes(count * width);
    for (int64_t i = 0; i < count; ++i) {
      std::optional<uint64_t> bits = getBits(i);
      if (!bits)
        return std::nullopt;
      uint64_t kept = *bits & mask;
      std::memcpy(bytes.data() + i * width, &kept, width);
    }
    return Constant::fromBytes(type, std::move(bytes));
  }
};

/// Each gives nothing for an op that it does not know, and where the
/// specification leaves the result unpredictable.
std::optional<Constant> evaluateElementwise(const Evaluation &evaluation);
std::optional<Constant> evaluateReduction(const Evaluation &evaluation);
std::optional<Constant> evaluateLayout(const Evaluation &evaluation);
std::optional<Constant> evaluateSums(const Evaluation &evaluation);

} // namespace tosac

#endif // TOSAC_LIB_TOSA_EVALUATE_H
