// Several models in one piece of code. Each is compiled on its own, with the
// same variables. They then take turns on one arena, and share what is equal.

#ifndef TOSAC_LIB_OUTPUT_ENTRYPOINTS_H
#define TOSAC_LIB_OUTPUT_ENTRYPOINTS_H

#include "lib/Dialect/Interface.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/OwningOpRef.h"

#include <map>

namespace tosac {

class EntryLinker {
public:
  /// `prefix` is that of the C functions which all entry points have in common.
  explicit EntryLinker(llvm::StringRef prefix) { interface.name = prefix; }

  /// Empties `compiled`, whose name must be `prefix`, '_' and its own. A
  /// failure has been reported as a diagnostic.
  mlir::LogicalResult add(mlir::ModuleOp compiled);

  /// A compiled module with all that has been added. Null before that.
  mlir::ModuleOp getLibrary() const { return *library; }

private:
  /// An earlier constant with the bytes of `global`. If there is none, later
  /// ones will find `global`.
  mlir::LLVM::GlobalOp findEqual(mlir::LLVM::GlobalOp global);

  mlir::OwningOpRef<mlir::ModuleOp> library;
  ModelInterface interface;
  /// By a hash of their bytes.
  std::multimap<uint64_t, mlir::LLVM::GlobalOp> constants;
};

/// Records another interface on a compiled module, whose code then gives that
/// one's size of the arena.
void updateInterface(mlir::ModuleOp module, const ModelInterface &interface);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_ENTRYPOINTS_H
