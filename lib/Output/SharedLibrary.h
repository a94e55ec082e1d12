#ifndef TOSAC_LIB_OUTPUT_SHAREDLIBRARY_H
#define TOSAC_LIB_OUTPUT_SHAREDLIBRARY_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

namespace tosac {

struct LinkJob {
  llvm::Triple triple;
  /// The paths of temporary files.
  std::string object, library;
  bool usesOpenMP = false;
  /// Whether the object only has room for its weights.
  bool lacksWeights = false;

  /// What any ELF linker must be told.
  llvm::SmallVector<llvm::StringRef> getElfFlags() const;
};

/// Writes a library that also describes itself. `lld` links it for Linux,
/// unless it is null or $TOSAC_CC names a C compiler; else that of the target's
/// system does. A failure has been reported as a diagnostic.
mlir::LogicalResult
linkSharedLibrary(mlir::ModuleOp module,
                  llvm::function_ref<llvm::Error(const LinkJob &)> lld,
                  llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_SHAREDLIBRARY_H
