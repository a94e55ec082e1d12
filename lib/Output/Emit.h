// Files made from a module that the codegen stage has compiled. The bytes
// depend on the module alone. A failure has been reported as a diagnostic.

#ifndef TOSAC_LIB_OUTPUT_EMIT_H
#define TOSAC_LIB_OUTPUT_EMIT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>

namespace tosac {

/// The memory that a compiled model needs, without its inputs and outputs and
/// without the C library.
struct Footprint {
  int64_t codeBytes = 0, constantBytes = 0, arenaBytes = 0, stackBytes = 0;

  int64_t getFlashBytes() const { return codeBytes + constantBytes; }
  int64_t getRamBytes() const { return arenaBytes + stackBytes; }
};

/// LLVM IR as text, optimised as it is for machine code.
mlir::LogicalResult emitLLVMIR(mlir::ModuleOp module, llvm::raw_ostream &os);

mlir::LogicalResult emitAssembly(mlir::ModuleOp module, llvm::raw_ostream &os);

/// Writes an object file, and measures it.
mlir::FailureOr<Footprint> emitObject(mlir::ModuleOp module,
                                      llvm::raw_ostream &os);

/// Links with the system's C compiler for the target, or with the command in
/// the environment variable TOSAC_CC.
mlir::LogicalResult emitSharedLibrary(mlir::ModuleOp module,
                                      llvm::raw_ostream &os);

/// The header, for C99 and C++.
mlir::LogicalResult emitHeader(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_EMIT_H
