// Turns a function that builds an op's results into a rewrite pattern.

#ifndef TOSAC_LIB_LOWERING_LOWERING_H
#define TOSAC_LIB_LOWERING_LOWERING_H

#include "lib/Lowering/Emitter.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/PatternMatch.h"

#include <functional>

namespace tosac::lowering {

bool hasUnrankedTensor(mlir::Operation *op);

/// Whether `op` has an unsigned or quantised tensor, which import would remove.
bool hasExporterElementType(mlir::Operation *op);

/// Builds the results of an op. Their types may know more or fewer sizes than
/// the op's own.
using Lowering = std::function<Values(Emitter &, mlir::Operation *)>;

/// Adds a pattern that lowers each op called `name` whose tensors are ranked
/// and signless, once its shape operands have been lowered.
void addLowering(mlir::RewritePatternSet &patterns, llvm::StringRef name,
                 Lowering lowering);

template <typename Result, typename OpT>
void addLowering(mlir::RewritePatternSet &patterns,
                 Result (*lower)(Emitter &, OpT)) {
  addLowering(patterns, OpT::getOperationName(),
              [lower](Emitter &b, mlir::Operation *op) {
                return Values{lower(b, llvm::cast<OpT>(op))};
              });
}

template <typename... Functions>
void addLowerings(mlir::RewritePatternSet &patterns, Functions... functions) {
  (addLowering(patterns, functions), ...);
}

/// The indices that a `!tosa.shape` operand holds.
Values getExtents(Emitter &b, mlir::Value shape);

/// A stand-in for a `!tosa.shape`, which dies when its users are lowered.
mlir::Value createShape(Emitter &b, mlir::ValueRange extents);

/// The order in which an op with a `nan_mode` ranks values.
template <typename OpT>
Ordering getOrdering(OpT op, bool greatest) {
  return {greatest,
          op.getNanMode() == mlir::tosa::NanPropagationMode::PROPAGATE};
}

/// How many places a window of `extent` elements takes along an axis of `size`.
inline mlir::Value countWindows(Emitter &b, mlir::Value size, Operand extent,
                                int64_t stride) {
  return b.add(b.divide(b.subtract(size, extent), stride), 1);
}

} // namespace tosac::lowering

#endif // TOSAC_LIB_LOWERING_LOWERING_H
