#ifndef TOSAC_LIB_OUTPUT_WEIGHTFILE_H
#define TOSAC_LIB_OUTPUT_WEIGHTFILE_H

#include "mlir/IR/BuiltinOps.h"

namespace tosac {

/// What each status of an init function that takes weights means, from 1.
constexpr llvm::StringLiteral weightFileFailures[] = {
    "the weights are not aligned to 64 bytes",
    "the weights have another size than this code's",
    "the weights are not a weight file of this version",
    "the weights were written for other code"};

/// Moves the large constants of a compiled module into a weight file. Its init
/// function then takes that file's bytes, checks them, and keeps their address
/// in the arena. A failure has been reported as a diagnostic.
mlir::LogicalResult detachWeights(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_WEIGHTFILE_H
