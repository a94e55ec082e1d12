// What the operators' rules are written in. Private to this library.

#ifndef TOSAC_LIB_TOSA_RULE_H
#define TOSAC_LIB_TOSA_RULE_H

#include "lib/Tosa/ShapeAnalysis.h"

#include "llvm/Support/FormatVariadic.h"

#include <type_traits>

namespace tosac {

inline constexpr int64_t openExtent = mlir::ShapedType::kDynamic;

template <typename... Values>
bool allKnown(Values... values) {
  return ((values != openExtent) && ...);
}

/// One op's check, in which every operand has a rank. Only the first violation
/// is kept, and after one the getters still return extents of the rank asked
/// for, so a rule reads straight down like the specification's pseudocode.
class Rule {
public:
  Rule(mlir::Operation *op, const ShapeAnalysis &analysis)
      : op(op), analysis(analysis) {}

  /// The specification's ERROR_IF, negated. Returns `condition`.
  template <typename... Args>
  bool require(bool condition, const char *format, const Args &...args) {
    if (!condition && !violation)
      violation = llvm::formatv(format, show(args)...).str();
    return condition;
  }

  /// A tensor's shape, or a shape's contents.
  Extents get(mlir::Value value) const;
  /// A tensor's shape, which must have `rank` axes.
  Extents getRanked(mlir::Value tensor, llvm::StringRef role, size_t rank);
  /// The `count` entries of a shape. Any that is far past the tensor limit is
  /// cut to just past it, so that a product of two cannot overflow.
  Extents getSizes(mlir::Value shape, llvm::StringRef role, size_t count);

  /// What is known of two extents that must be equal.
  int64_t unify(int64_t left, int64_t right, llvm::StringRef what);
  bool requireAxis(int64_t axis, size_t rank);
  /// Requires that a constant zero point is 0 unless its type is i8.
  void requireZeroPoint(mlir::Value zeroPoint, llvm::StringRef role);

  void addResult(Extents extents) { results.push_back(std::move(extents)); }

  mlir::Operation *const op;
  const ShapeAnalysis &analysis;
  llvm::SmallVector<Extents, 2> results;
  std::optional<std::string> violation;

private:
  template <typename T>
  static auto show(const T &value) {
    if constexpr (std::is_same_v<T, Extents> ||
                  std::is_same_v<T, llvm::ArrayRef<int64_t>>)
      return formatExtents(value);
    else
      return value;
  }
};

/// The product of the known extents, saturated.
int64_t multiplyKnown(llvm::ArrayRef<int64_t> extents);

/// Joins all operands along `axis`.
void checkConcat(Rule &rule, int64_t axis);

/// For ops of other dialects. One that it does not know keeps its types.
void applyTensorRule(Rule &rule);

/// Each applies the rule of `rule.op` if it has one, and says whether it did.
bool applyElementwiseRule(Rule &rule);
bool applyLayoutRule(Rule &rule);
bool applyShapeValueRule(Rule &rule);
bool applyWindowRule(Rule &rule);

} // namespace tosac

#endif // TOSAC_LIB_TOSA_RULE_H
