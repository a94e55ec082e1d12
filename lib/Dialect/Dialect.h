// The tosac dialect: the records that a module carries from stage to stage.

#ifndef TOSAC_LIB_DIALECT_DIALECT_H
#define TOSAC_LIB_DIALECT_DIALECT_H

#include "lib/Dialect/Attributes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"

#include <memory>
#include <mutex>

#include "lib/Dialect/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "lib/Dialect/Records.h.inc"

namespace tosac {

/// The record that a dump of version 1 held as builtin attributes under `name`.
/// Null if `old` is not one.
mlir::Attribute migrateRecord(mlir::Operation *holder, llvm::StringRef name,
                              mlir::Attribute old);

/// The record of type `AttrT` on a module, or null. It is named after its type.
template <typename AttrT>
AttrT getRecord(mlir::Operation *holder) {
  mlir::Attribute stored = holder->getAttr(AttrT::name);
  if (stored && !llvm::isa<AttrT>(stored))
    stored = migrateRecord(holder, AttrT::name, stored);
  return llvm::cast_or_null<AttrT>(stored);
}

template <typename AttrT>
void setRecord(mlir::Operation *holder, AttrT record) {
  holder->setAttr(AttrT::name, record);
}

/// Replaces each record of version 1 on `module` by today's.
void migrateRecords(mlir::ModuleOp module);

} // namespace tosac

#endif // TOSAC_LIB_DIALECT_DIALECT_H
