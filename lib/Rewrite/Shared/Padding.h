// What the rewrites that merge a tosa.pad into a windowed op share.

#ifndef TOSAC_LIB_REWRITE_SHARED_PADDING_H
#define TOSAC_LIB_REWRITE_SHARED_PADDING_H

#include "lib/Rewrite/OptionalRewrite.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {

/// `op` and the pad that gives its first operand, if there is one. A reshape
/// that only adds an axis of extent 1 may stand between them.
Candidate matchPaddedInput(mlir::Operation *op);

/// What `op` would read without `pad`.
mlir::Value getUnpaddedInput(Draft &draft, mlir::Operation *op,
                             mlir::tosa::PadOp pad);

/// The padding of `op`, with the pad's added to its `own`.
/// Declines if the batch or the channels are padded.
mlir::FailureOr<Extents> mergePadding(Draft &draft, mlir::Operation *op,
                                      mlir::tosa::PadOp pad,
                                      llvm::ArrayRef<int64_t> own);

/// Declines unless `pad` fills with `zeroPoint`, which is what an op's own
/// padding stands for.
mlir::LogicalResult requireZeroPointFill(Draft &draft, mlir::tosa::PadOp pad,
                                         mlir::Value zeroPoint);

/// Replaces `op` by a copy that reads the input of `pad`, with `padding`.
void absorbPad(Draft &draft, mlir::Operation *op, mlir::tosa::PadOp pad,
               llvm::ArrayRef<int64_t> padding);

/// The first element of `constant` as text.
std::string describeScalar(const Constant &constant);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SHARED_PADDING_H
