// A few ops copied into a model of their own, where they can be rewritten,
// placed and estimated without touching the real one.

#ifndef TOSAC_LIB_REWRITE_SEARCH_WORKBENCH_H
#define TOSAC_LIB_REWRITE_SEARCH_WORKBENCH_H

#include "lib/Rewrite/Draft.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

namespace tosac {

class Workbench {
public:
  /// Copies `ops`, which have no regions, and the constants that they read.
  /// What else they read becomes an input, and what other ops read of them an
  /// output. Ops that no output needs are left out.
  explicit Workbench(llvm::ArrayRef<mlir::Operation *> ops);

  mlir::ModuleOp getModule() const { return *module; }
  mlir::Block &getBlock() const { return *block; }
  /// The copy of `op`, or null if it was left out.
  mlir::Operation *lookup(mlir::Operation *op) const {
    return copies.lookupOrNull(op);
  }

  /// Gives `layer`, an op of the bench, weights and a bias that are one value
  /// throughout. Rewrites of those take no time, and give the same shapes.
  void dropWeights(mlir::Operation *layer);

  /// Drafts the bench's ops in place of those that it was made from.
  void draftOnto(Draft &draft) const;

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::Block *block;
  mlir::IRMapping copies;
  /// In the real model, in the order of the bench's arguments and results.
  llvm::SmallVector<mlir::Value> inputs, outputs;
};

/// `op`, and the ops after it that a unit may fuse into it: reshapes, one add,
/// a rescale and a clamp.
llvm::SmallVector<mlir::Operation *> getWithEpilogue(mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SEARCH_WORKBENCH_H
