// Shapes as the specification defines them, and the ERROR_IF conditions that go
// with them. Upstream's inference is not used: it trusts operands that its
// verifier has not checked, and takes -1 for a size.

#ifndef TOSAC_LIB_TOSA_SHAPEANALYSIS_H
#define TOSAC_LIB_TOSA_SHAPEANALYSIS_H

#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <optional>
#include <string>

namespace tosac {

/// A tensor's shape, or the contents of a `!tosa.shape`. An entry that is not
/// known at compile time is `ShapedType::kDynamic`.
using Extents = llvm::SmallVector<int64_t, 6>;

/// Writes extents as "[1, ?, 3]".
std::string formatExtents(llvm::ArrayRef<int64_t> extents);

/// Why a tensor is too large, in words that follow its shape, if it is.
std::optional<std::string> findSizeViolation(llvm::ArrayRef<int64_t> shape,
                                             mlir::Type elementType);

/// What is wrong with an op, in words that follow its name.
struct Violation {
  mlir::Operation *op;
  std::string message;
  /// False if it is valid TOSA that passes one of our limits.
  bool breaksSpecification = true;
};

/// Reports `violation`, as "invalid TOSA" if it breaks the specification.
mlir::InFlightDiagnostic emitViolation(const Violation &violation);

/// Finds the most that can be known of every shape, and changes no IR. Each op
/// must have the operands, results and attributes of its definition, and no
/// single extent may be past the limit on a tensor's bytes.
class ShapeAnalysis {
public:
  ShapeAnalysis(mlir::ModuleOp module, Standard standard);

  /// Assumes this shape for a function's argument or a call's result.
  void assume(mlir::Value value, Extents shape);

  /// Follows the ops in `region` up to the first violation.
  std::optional<Violation> run(mlir::Region &region);
  /// Follows one op.
  std::optional<Violation> visit(mlir::Operation *op);

  /// Nothing for an unranked tensor, or a value that is no tensor or shape.
  std::optional<Extents> lookup(mlir::Value value) const;

  Standard getStandard() const { return standard; }
  mlir::tosa::VariableOp lookupVariable(llvm::StringRef name) const {
    return variables.lookup(name);
  }

private:
  std::optional<Violation> visitBranches(mlir::Operation *op,
                                         mlir::ValueRange inputs);
  std::optional<Violation> visitWhile(mlir::tosa::WhileOp op);
  std::optional<Violation> checkCondition(mlir::Operation *op,
                                          mlir::Value condition);
  std::optional<Violation> flow(mlir::Operation *op, mlir::ValueRange from,
                                mlir::ValueRange to, llvm::StringRef fromName,
                                llvm::StringRef toName);
  std::optional<Violation> define(mlir::OpResult result, Extents extents);

  Standard standard;
  llvm::StringMap<mlir::tosa::VariableOp> variables;
  /// A value that is absent has only what its type says.
  llvm::DenseMap<mlir::Value, std::optional<Extents>> known;
};

} // namespace tosac

#endif // TOSAC_LIB_TOSA_SHAPEANALYSIS_H
