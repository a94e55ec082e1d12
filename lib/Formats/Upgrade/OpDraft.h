#ifndef TOSAC_LIB_FORMATS_UPGRADE_OPDRAFT_H
#define TOSAC_LIB_FORMATS_UPGRADE_OPDRAFT_H

#include "lib/Tosa/TosaBuilder.h"

#include "mlir/IR/Diagnostics.h"

#include <optional>

namespace tosac::upgrade {

/// A staged op on its way to TOSA 1.0. Nothing about it has been verified. An
/// upgrade leaves alone what it does not recognise, for the verifier to refuse.
class OpDraft {
public:
  explicit OpDraft(mlir::Operation *staged);

  /// Whether it has `count` operands and one result, all of them tensors.
  bool takes(size_t count) const;
  mlir::Type getResultElementType() const;

  void renameAttribute(llvm::StringRef from, llvm::StringRef to);
  void setDefault(llvm::StringRef attribute, mlir::Attribute value);
  /// An integer attribute, which stays.
  std::optional<int64_t> getInt(llvm::StringRef attribute) const;
  /// A list of integers in any of its spellings, which stays.
  std::optional<Extents> getInts(llvm::StringRef attribute) const;

  /// Appends a constant of rank 1, or reports a value that does not fit.
  void appendConstant(llvm::StringRef role, llvm::ArrayRef<int64_t> values,
                      mlir::Type elementType, bool isUnsigned);
  /// Appends the zero point of a tensor with these elements.
  void appendZeroPoint(int64_t value, mlir::Type elementType);
  /// Always an op, since the operand's own producer is unverified too.
  mlir::Value reshape(mlir::Value input, llvm::ArrayRef<int64_t> shape);

  /// Starts an error, after which `replace` fails.
  mlir::InFlightDiagnostic refuse();
  /// Puts the op in the staged one's place.
  mlir::LogicalResult replace();

  mlir::Operation *const staged;
  /// Inserts before the staged op.
  TosaBuilder builder;
  /// Without the dialect.
  llvm::StringRef name;
  llvm::SmallVector<mlir::Value> operands;
  mlir::NamedAttrList attributes;
  llvm::SmallVector<mlir::Type> resultTypes;
  /// Takes the new op's result back to the staged op's shape.
  std::optional<Extents> finalShape;

private:
  mlir::LogicalResult checkAttributesWereTaken(mlir::Operation *op);

  bool isRefused = false;
};

/// The integer or float type in which MLIR 22 wants a scalar that goes with
/// tensors of `elementType`.
mlir::Type getScalarStorageType(mlir::Type elementType);

/// Each handles the ops whose names it knows.
void upgradeOperands(OpDraft &op);
/// What TOSA 0.80's MLIR took, and 1.0 calls an error.
void tightenLooseOp(OpDraft &op);

} // namespace tosac::upgrade

#endif // TOSAC_LIB_FORMATS_UPGRADE_OPDRAFT_H
