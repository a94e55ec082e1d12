// A connected set of ops that can run in any order of axes, and what it would
// take to run them in another.

#ifndef TOSAC_LIB_REWRITE_SHARED_LAYOUTREGION_H
#define TOSAC_LIB_REWRITE_SHARED_LAYOUTREGION_H

#include "lib/Rewrite/Draft.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/SetVector.h"

namespace tosac {

using Permutation = llvm::SmallVector<int32_t>;

Permutation invertAxes(llvm::ArrayRef<int32_t> permutation);

/// How many transposes there are, and how many elements they move.
struct TransposeLoad {
  int64_t count = 0;
  double elements = 0;
};

class LayoutRegion {
public:
  /// The ops of `block` around `seed`, to be transposed by `permutation`.
  LayoutRegion(mlir::Value seed, mlir::Block *block, Permutation permutation);

  /// By how much `rebuild` would change the transposes at the region's edge.
  /// Fails if a transpose leads from the region back into it.
  std::optional<TransposeLoad> getChange() const;

  /// Drafts the region in its new order, merging with the transposes around it.
  void rebuild(Draft &draft) const;

private:
  bool isEdgeTranspose(mlir::Operation *op) const;
  bool isNeededAsItIs(mlir::Value value) const;

  mlir::Block *block;
  Permutation permutation;
  llvm::SetVector<mlir::Operation *> ops;
  /// The tensors that `ops` read and write, except constants.
  llvm::SetVector<mlir::Value> values;
};

/// The operands that have the result's axes. Empty for an op that is bound to
/// one order of axes.
mlir::OperandRange getLaidOutOperands(mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SHARED_LAYOUTREGION_H
