// Lets a profile decide which candidates are rewritten, and keeps the reasons.

#ifndef TOSAC_LIB_REWRITE_STEERING_H
#define TOSAC_LIB_REWRITE_STEERING_H

#include "lib/Rewrite/Decisions.h"
#include "lib/Target/Profile.h"

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <optional>
#include <vector>

namespace tosac {

/// Give it to the `populate...Patterns` functions, and to the pattern driver as
/// its listener. It serves one run on one thread.
class Steering : public mlir::RewriterBase::Listener {
public:
  /// `forced`, if given, overrides every policy of `profile`.
  explicit Steering(const Profile &profile,
                    std::optional<Policy> forced = std::nullopt)
      : profile(profile), forced(forced) {}

  const Profile &getProfile() const { return profile; }
  bool isForced() const { return forced.has_value(); }
  Policy getPolicy(llvm::StringRef rewrite) const;

  /// A driver may try one op many times; only the last verdict is kept. Ops
  /// that these rewrites made are recorded only if they are rewritten again.
  void record(mlir::Operation *root, Decision decision);

  llvm::ArrayRef<Decision> getDecisions() const { return decisions; }

  void notifyOperationInserted(mlir::Operation *op,
                               mlir::OpBuilder::InsertPoint) override;
  void notifyOperationErased(mlir::Operation *op) override;

private:
  const Profile &profile;
  std::optional<Policy> forced;
  std::vector<Decision> decisions;
  /// For each op that is still in the graph: its entries in `decisions`.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<size_t, 1>> entries;
  llvm::DenseSet<mlir::Operation *> made;
};

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_STEERING_H
