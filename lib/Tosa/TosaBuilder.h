// Builds the few TOSA ops that rewrites are made of.

#ifndef TOSAC_LIB_TOSA_TOSABUILDER_H
#define TOSAC_LIB_TOSA_TOSABUILDER_H

#include "lib/Support/Constants.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

#include <string>

namespace tosac {

using Extents = llvm::SmallVector<int64_t>;

/// The type of `value`, which must be a ranked tensor.
mlir::RankedTensorType getTensorType(mlir::Value value);
llvm::ArrayRef<int64_t> getExtents(mlir::Value value);
mlir::Type getScalarType(mlir::Value value);

/// Whether every operand and result of `op` that is a tensor has a rank.
bool hasRanks(mlir::Operation *op);

/// The op that uses `value`, if it has exactly one use. Otherwise null.
mlir::Operation *getOnlyUser(mlir::Value value);

/// The one value that every element of an integer constant has.
std::optional<int64_t> getUniformInt(mlir::Value value);

/// Whether a reshape can give `shape`: it infers at most one open extent.
bool canReshapeTo(llvm::ArrayRef<int64_t> shape);

/// The product of `extents`, which is open if any of them is.
int64_t multiplyExtents(llvm::ArrayRef<int64_t> extents);

/// A type as the IR spells it, for messages.
std::string describeType(mlir::Type type);

/// Each method builds nothing where the op would do nothing, and computes the
/// result at once where weights would otherwise stop being plain constants.
/// Open extents are `ShapedType::kDynamic`.
class TosaBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  mlir::Value constant(const Constant &value);
  /// A tensor whose elements all equal `value`.
  mlir::Value splat(llvm::ArrayRef<int64_t> shape, mlir::Type elementType,
                    int64_t value);
  mlir::Value scalar(mlir::Type elementType, int64_t value) {
    return splat({1}, elementType, value);
  }
  /// A shape operand, with -1 for each open extent.
  mlir::Value shape(llvm::ArrayRef<int64_t> extents);

  /// `shape` must pass `canReshapeTo`.
  mlir::Value reshape(mlir::Value input, llvm::ArrayRef<int64_t> shape);
  mlir::Value transpose(mlir::Value input, llvm::ArrayRef<int32_t> permutation);
  /// An open size reaches to the end of its axis.
  mlir::Value slice(mlir::Value input, llvm::ArrayRef<int64_t> start,
                    llvm::ArrayRef<int64_t> size);
  /// `padding` holds the amounts before and after each axis.
  mlir::Value pad(mlir::Value input, llvm::ArrayRef<int64_t> padding,
                  mlir::Value fill);
  /// Adds `before` and `after` positions along one axis. A negative amount
  /// removes some.
  mlir::Value resizeAxis(mlir::Value input, int axis, int64_t before,
                         int64_t after, mlir::Value fill);
  mlir::Value sliceAxis(mlir::Value input, int axis, int64_t start,
                        int64_t size);
  mlir::Value concat(llvm::ArrayRef<mlir::Value> inputs, int axis);
  mlir::Value tile(mlir::Value input, llvm::ArrayRef<int64_t> multiples);
  mlir::Value cast(mlir::Value input, mlir::Type elementType);

  /// Adds a rank-1 `bias` along the last axis.
  mlir::Value addBias(mlir::Value input, mlir::Value bias);

  /// A copy of the one-result `op`, with another first operand and shape.
  mlir::Operation *cloneOnto(mlir::Operation *op, mlir::Value input,
                             llvm::ArrayRef<int64_t> resultShape);

private:
  /// The result of `op`, which moves data, or a constant in its place.
  mlir::Value fold(mlir::Operation *op);
};

} // namespace tosac

#endif // TOSAC_LIB_TOSA_TOSABUILDER_H
