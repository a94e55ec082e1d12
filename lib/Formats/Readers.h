// The reader of each format. Private to this library; see ReadModel.h.

#ifndef TOSAC_LIB_FORMATS_READERS_H
#define TOSAC_LIB_FORMATS_READERS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"

namespace tosac {

struct ModelFile {
  mlir::MLIRContext &context;
  llvm::StringRef name;
  /// Followed by a null byte.
  llvm::StringRef bytes;

  /// Line 0 stands for the whole file.
  mlir::Location getLoc(unsigned line = 0, unsigned column = 0) const {
    return mlir::FileLineColLoc::get(&context, name, line, column);
  }
  mlir::InFlightDiagnostic refuse() const { return mlir::emitError(getLoc()); }
};

/// Each gives a verified module, or reports why not and gives null.
mlir::OwningOpRef<mlir::ModuleOp> readMlirText(const ModelFile &file);
mlir::OwningOpRef<mlir::ModuleOp> readMlirBytecode(const ModelFile &file);
mlir::OwningOpRef<mlir::ModuleOp> readFlatbuffer(const ModelFile &file);
mlir::OwningOpRef<mlir::ModuleOp> readTflite(const ModelFile &file);

/// Text from a model, cut short and with control characters replaced, so that
/// it can stand in a message.
std::string getExcerpt(llvm::StringRef text, size_t maxLength = 100);

} // namespace tosac

#endif // TOSAC_LIB_FORMATS_READERS_H
