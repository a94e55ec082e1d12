#ifndef TOSAC_DRIVER_MODELFILE_H
#define TOSAC_DRIVER_MODELFILE_H

#include "driver/Request.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace tosac {

/// The bytes of the request's model. An ONNX or PyTorch file is first turned
/// into TOSA by the command in $TOSA_COMPILE_CONVERTER, which the Python
/// package sets. A failure has been printed.
mlir::FailureOr<std::unique_ptr<llvm::MemoryBuffer>>
readModelFile(const Request &request, OutputFiles &files);

/// A model's bytes, for as long as messages can quote them.
class ModelSource {
public:
  /// `bytes` must be followed by a null.
  ModelSource(const Request &request,
              std::unique_ptr<llvm::MemoryBuffer> bytes);

  /// Call it once: a binary file is then freed. A failure has been reported as
  /// a diagnostic.
  mlir::OwningOpRef<mlir::ModuleOp> read(mlir::MLIRContext &context);

  /// What messages call the file.
  std::string path;
  llvm::SourceMgr sources;

private:
  void show(llvm::StringRef text);

  std::unique_ptr<llvm::MemoryBuffer> bytes;
};

/// A context for the request's models.
std::unique_ptr<mlir::MLIRContext> createContext(const Request &request);

} // namespace tosac

#endif // TOSAC_DRIVER_MODELFILE_H
