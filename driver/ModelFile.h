#ifndef TOSAC_DRIVER_MODELFILE_H
#define TOSAC_DRIVER_MODELFILE_H

#include "driver/Request.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tosac {

/// The bytes of the request's model. An ONNX or PyTorch file is first turned
/// into TOSA by the command in $TOSA_COMPILE_CONVERTER, which the Python
/// package sets. A failure has been printed.
mlir::FailureOr<std::unique_ptr<llvm::MemoryBuffer>>
readModelFile(const Request &request, OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_MODELFILE_H
