// The entry function's inputs and outputs as the model declared them. Import
// replaces unsigned and quantised types by signless storage, and keeps the
// originals in argument and result attributes.

#ifndef TOSAC_LIB_DIALECT_SIGNATURE_H
#define TOSAC_LIB_DIALECT_SIGNATURE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace tosac {

/// One input or output.
struct Port {
  /// From the model, so it may hold any character. Empty if there is none.
  std::string name;
  /// The function's present type: signless, and as static as it has become.
  mlir::Type type;
  /// The element type that the model declared.
  mlir::Type declaredElementType;
  /// What the caller's buffer holds: the declared type, or a quantised type's
  /// storage. An unsigned type is `uiN`, and any other integer `iN`.
  mlir::Type storageElementType;
};

struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// The one public function with a body that import leaves, or null.
mlir::func::FuncOp getEntryFunction(mlir::ModuleOp module);

/// Works on tensors and memrefs alike, with or without the attributes.
Signature getSignature(mlir::func::FuncOp function);

/// See `Port::storageElementType`.
mlir::Type getStorageElementType(mlir::Type declaredElementType);

} // namespace tosac

#endif // TOSAC_LIB_DIALECT_SIGNATURE_H
