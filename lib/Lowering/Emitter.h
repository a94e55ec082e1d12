// The vocabulary in which lowerings are written. It builds no TOSA tensor op,
// so it is free to fold: static sizes come out as constants, and one formula
// serves static and dynamic shapes.

#ifndef TOSAC_LIB_LOWERING_EMITTER_H
#define TOSAC_LIB_LOWERING_EMITTER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace tosac::lowering {

using Values = llvm::SmallVector<mlir::Value>;

inline mlir::RankedTensorType getTensorType(mlir::Value tensor) {
  return llvm::cast<mlir::RankedTensorType>(tensor.getType());
}

inline mlir::Type getElementType(mlir::Value tensor) {
  return getTensorType(tensor).getElementType();
}

/// The type in which values of `type` are computed with: f32 for narrower
/// floats, which is more accurate and is what CPUs have, else `type` itself.
mlir::Type getArithmeticType(mlir::Type type);

/// A scalar, or a literal that takes the type of the other operand.
struct Operand {
  Operand(mlir::Value value) : value(value) {}
  Operand(int64_t literal) : literal(literal) {}

  mlir::Value value;
  int64_t literal = 0;
};

/// Which of two values wins a comparison.
struct Ordering {
  bool greatest;
  /// Whether NaN beats every number, or loses to every number.
  bool propagatesNan;
};

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Predicate = mlir::arith::CmpIPredicate;
  using ScalarBody = llvm::function_ref<mlir::Value(mlir::ValueRange)>;
  using Body = llvm::function_ref<Values(mlir::ValueRange)>;

  template <typename OpT, typename... Args>
  mlir::Value make(Args &&...args) {
    return createOrFold<OpT>(std::forward<Args>(args)...);
  }

  // Scalars (Scalars.cpp). Integers are signed, and wrap.

  mlir::Value constant(mlir::Type type, int64_t value);
  mlir::Value constant(mlir::Type type, const llvm::APFloat &value);
  mlir::Value index(int64_t value);

  mlir::Value add(mlir::Value lhs, Operand rhs);
  mlir::Value subtract(mlir::Value lhs, Operand rhs);
  mlir::Value multiply(mlir::Value lhs, Operand rhs);
  /// For floats, and for integers that are not negative.
  mlir::Value divide(mlir::Value lhs, Operand rhs);
  /// For integers that are not negative.
  mlir::Value remainder(mlir::Value lhs, Operand rhs);
  mlir::Value compare(Predicate predicate, mlir::Value lhs, Operand rhs);
  mlir::Value select(mlir::Value condition, Operand onTrue, Operand onFalse);
  mlir::Value max(mlir::Value lhs, Operand rhs);
  mlir::Value min(mlir::Value lhs, Operand rhs);
  mlir::Value clamp(mlir::Value value, Operand low, Operand high);

  /// Whether `challenger` strictly beats `holder`.
  mlir::Value beats(mlir::Value challenger, mlir::Value holder, Ordering order);
  mlir::Value winner(mlir::Value holder, mlir::Value challenger,
                     Ordering order);
  /// The value of `type` that beats nothing.
  mlir::Value loser(mlir::Type type, Ordering order);

  /// Extends, truncates or rounds `value`, which is not a float unless `type`
  /// is.
  mlir::Value convert(mlir::Value value, mlir::Type type,
                      bool isUnsigned = false);
  /// Narrows an integer, holding it at the ends of `type`.
  mlir::Value saturate(mlir::Value value, mlir::Type type,
                       bool isUnsigned = false);

  /// Makes the model fail at run time unless `condition` holds.
  void require(mlir::Value condition, llvm::StringRef failure);

  // Tensors (Tensors.cpp).

  mlir::Value size(mlir::Value tensor, int64_t axis);
  Values sizes(mlir::Value tensor);
  /// The element of a tensor that has only one: a constant where it is known.
  mlir::Value onlyElement(mlir::Value tensor);
  mlir::Value extract(mlir::Value tensor, mlir::ValueRange indices);

  mlir::Value empty(mlir::ValueRange sizes, mlir::Type elementType);
  mlir::Value fill(mlir::ValueRange sizes, mlir::Value element);
  mlir::Value cast(mlir::Value tensor, mlir::Type type);
  mlir::Value reshape(mlir::Value tensor, mlir::ValueRange sizes);
  mlir::Value insertUnitAxis(mlir::Value tensor, int64_t axis);
  /// `padding` is before and after for each axis in turn.
  mlir::Value pad(mlir::Value tensor, mlir::ValueRange padding,
                  mlir::Value element);
  /// Pads the axes between batch and channels.
  mlir::Value padImage(mlir::Value image, llvm::ArrayRef<int64_t> padding,
                       mlir::Value element);

  /// The map from `loopCount` loops to these subscripts.
  mlir::AffineMap access(unsigned loopCount,
                         llvm::ArrayRef<mlir::AffineExpr> subscripts);
  /// The current index of a loop of the enclosing Linalg op.
  mlir::Value loopIndex(unsigned loop);

  /// A `linalg.generic`. All outputs use the last of `maps`, and the loops that
  /// it leaves out are reductions.
  Values generic(mlir::ValueRange inputs, mlir::ValueRange outputs,
                 llvm::ArrayRef<mlir::AffineMap> maps, Body body);
  /// A tensor whose elements `body` computes from their indices.
  mlir::Value generate(mlir::ValueRange sizes, mlir::Type elementType,
                       ScalarBody body);
  /// Applies `body` to each element. Tensors broadcast, aligned at their last
  /// axis; a scalar among `inputs` is passed on as it is.
  mlir::Value map(mlir::ValueRange inputs, mlir::Type elementType,
                  ScalarBody body);
  mlir::Value convertElements(mlir::Value tensor, mlir::Type elementType);

private:
  mlir::Value materialize(Operand operand, mlir::Type type);
  template <typename IntegerOp, typename FloatOp>
  mlir::Value arithmetic(mlir::Value lhs, Operand rhs);
};

} // namespace tosac::lowering

#endif // TOSAC_LIB_LOWERING_EMITTER_H
