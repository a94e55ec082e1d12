// The TOSA operators as profiles name them.

#ifndef TOSAC_LIB_TARGET_LEGALITY_OPERATORS_H
#define TOSAC_LIB_TARGET_LEGALITY_OPERATORS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace tosac {

/// The ops that a unit may declare, without "tosa.".
llvm::ArrayRef<llvm::StringRef> getOperatorNames();

/// The name of a TOSA op without "tosa."; any other op's full name.
llvm::StringRef getOperatorName(mlir::Operation *op);

/// The names of an operator's operands, in order.
llvm::SmallVector<llvm::StringRef> getOperandNames(llvm::StringRef name);

/// The operand of that name, or null.
mlir::Value getNamedOperand(mlir::Operation *op, llvm::StringRef operand);

/// The operand whose elements the op works on; null if it has no operand.
mlir::Value getMainInput(mlir::Operation *op);

/// Whether an operator's types are "input,weight,output": the convolutions and
/// matmul. The others have "input,output".
bool multipliesAndAccumulates(llvm::StringRef name);

/// The element types that profiles can name.
llvm::ArrayRef<llvm::StringRef> getElementTypeNames();
std::string getElementTypeName(mlir::Type type);

/// The op's element types in the form of `OpRule::types`.
std::string getTypeSignature(mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_LEGALITY_OPERATORS_H
