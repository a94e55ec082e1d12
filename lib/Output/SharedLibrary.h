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

  /// What any ELF linker must be told.
  llvm::SmallVector<llvm::StringRef> getElfFlags() const;
};

/// Runs the command in $TOSAC_CC, else the C compiler for the job's system.
llvm::Error linkWithCCompiler(const LinkJob &job);

/// Writes a library that also describes itself. A failure has been reported as
/// a diagnostic.
mlir::LogicalResult
linkSharedLibrary(mlir::ModuleOp module,
                  llvm::function_ref<llvm::Error(const LinkJob &)> link,
                  llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_SHAREDLIBRARY_H
