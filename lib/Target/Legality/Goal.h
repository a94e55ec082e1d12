// One way onto a unit, as a rewrite sees it: what is in the way, and which
// values would fit.

#ifndef TOSAC_LIB_TARGET_LEGALITY_GOAL_H
#define TOSAC_LIB_TARGET_LEGALITY_GOAL_H

#include "lib/Target/Legality/Legality.h"

namespace tosac {

/// The numbers that meet all of some limits.
class Allowed {
public:
  void add(const Limit &limit) { limits.emplace_back(&limit, 1); }
  /// Keeps the numbers that `other` allows once they are multiplied by
  /// `factor`.
  void add(const Allowed &other, int64_t factor);

  bool contains(int64_t value) const;
  /// The nearest from `value` down to `lowest`, and up to `highest`.
  std::optional<int64_t> atMost(int64_t value, int64_t lowest = 1) const;
  std::optional<int64_t> atLeast(int64_t value,
                                 int64_t highest = INT32_MAX) const;
  /// The largest that divides `value`, or 1 if none does.
  int64_t getLargestDivisor(int64_t value) const;

private:
  std::optional<int64_t> findNearest(int64_t from, int64_t to, int sign) const;

  /// Each holds for the number times a factor.
  llvm::SmallVector<std::pair<const Limit *, int64_t>, 4> limits;
};

/// A rule of a unit. The empty goal allows everything.
struct Goal {
  const Profile *profile = nullptr;
  const Unit *unit = nullptr;
  const OpRule *rule = nullptr;
  /// The property of the limit that the next rewrite should mend.
  std::string aim;

  /// The op that the rule is for; empty for the empty goal.
  llvm::StringRef getOp() const {
    return rule ? llvm::StringRef(rule->op) : "";
  }

  /// The values that the rule and its unit allow for all of `properties`.
  Allowed allow(llvm::ArrayRef<llvm::StringRef> properties) const;

  /// Whether a limit compares one of `properties` with another.
  bool relates(llvm::ArrayRef<llvm::StringRef> properties) const;

  /// What keeps `op` from meeting the rule, in the order to mend it in. For an
  /// op of another kind, that is its zero points, its types and its kind.
  std::vector<FailedLimit> findObstacles(mlir::Operation *op) const;
};

/// Each rule by which a unit takes an op on its own, in the profile's order.
std::vector<Goal> getGoals(const Profile &profile);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_LEGALITY_GOAL_H
