#ifndef TOSAC_LIB_FORMATS_READMODEL_H
#define TOSAC_LIB_FORMATS_READMODEL_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace tosac {

/// Reads the main buffer of `sources`: MLIR text or bytecode, a `.tosa`
/// flatbuffer or a `.tflite` file, told apart by content. The buffer must end
/// in a null byte, as `MemoryBuffer::getFile` leaves it, and need not outlive
/// the module.
///
/// The module is verified and within the limits of lib/Support/Limits.h. On
/// failure it is null, and the context's diagnostic handler has been told why.
/// An operator of a `.tflite` file that has no TOSA form is reported later, by
/// the import stage, which knows the inputs' shapes and where the model is cut.
mlir::OwningOpRef<mlir::ModuleOp> readModel(llvm::SourceMgr &sources,
                                            mlir::MLIRContext &context);

} // namespace tosac

#endif // TOSAC_LIB_FORMATS_READMODEL_H
