// The one mechanism behind every optional rewrite. A rewrite only finds its
// candidates and drafts their replacements. Whether it fires, and the record of
// why, are settled here.

#ifndef TOSAC_LIB_REWRITE_OPTIONALREWRITE_H
#define TOSAC_LIB_REWRITE_OPTIONALREWRITE_H

#include "lib/Rewrite/Draft.h"
#include "lib/Rewrite/Registry.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/PatternMatch.h"

namespace tosac {

struct Profile;

/// Stands in where a rewrite runs with no profile.
const Profile &getProfileWithoutLimits();

/// The ops that a rewrite would replace. Empty if there is no candidate.
using Candidate = llvm::SmallVector<mlir::Operation *, 4>;

class OptionalRewrite : public mlir::RewritePattern {
public:
  OptionalRewrite(llvm::StringRef rootName, const RewriteSetup &setup);
  /// For a rewrite whose candidates start at any op.
  OptionalRewrite(const RewriteSetup &setup);

  mlir::LogicalResult
  matchAndRewrite(mlir::Operation *root,
                  mlir::PatternRewriter &rewriter) const final;

  const RewriteInfo &getInfo() const { return info; }

  /// Looks only at the graph's outline. Whatever a user would expect to be
  /// rewritten is a candidate, so that its draft can say why it was not.
  virtual Candidate findCandidate(mlir::Operation *root) const = 0;

  /// Drafts the replacement, or declines. It must not change the graph.
  virtual mlir::LogicalResult draftReplacement(const Candidate &candidate,
                                               Draft &draft) const = 0;

protected:
  /// Runs once the graph uses `replacements`.
  virtual void finish(llvm::ArrayRef<mlir::Value> replacements,
                      mlir::PatternRewriter &rewriter) const {}

private:
  const RewriteInfo &info;
  Steering *steering;
};

/// A rewrite whose candidates are found from an `OpT` on ranked tensors. That
/// op must come first in the candidate.
template <typename OpT>
class OptionalOpRewrite : public OptionalRewrite {
public:
  OptionalOpRewrite(const RewriteSetup &setup)
      : OptionalRewrite(OpT::getOperationName(), setup) {}

  virtual Candidate match(OpT op) const = 0;
  virtual mlir::LogicalResult build(OpT op, const Candidate &candidate,
                                    Draft &draft) const = 0;

  Candidate findCandidate(mlir::Operation *root) const final {
    return hasRanks(root) ? match(llvm::cast<OpT>(root)) : Candidate();
  }
  mlir::LogicalResult draftReplacement(const Candidate &candidate,
                                       Draft &draft) const final {
    return build(llvm::cast<OpT>(candidate.front()), candidate, draft);
  }
};

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_OPTIONALREWRITE_H
