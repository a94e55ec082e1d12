// Every optional rewrite, shipped or from a plugin. Its pass, its name in
// profiles and its entry in the manual come from here.

#ifndef TOSAC_LIB_REWRITE_REGISTRY_H
#define TOSAC_LIB_REWRITE_REGISTRY_H

#include "lib/Target/RewriteNames.h"

#include "mlir/IR/PatternMatch.h"

#include <vector>

namespace tosac {

class OptionalRewrite;
class Steering;
struct RewriteInfo;

/// What each pattern of a rewrite is constructed from.
struct RewriteSetup {
  mlir::MLIRContext *context;
  const RewriteInfo &info;
  /// Without one the rewrite fires wherever it is right.
  Steering *steering;
};

/// Its strings must outlive the process's compilations.
struct RewriteInfo {
  /// Its key under "rewrites" in a profile.
  llvm::StringRef name;
  /// One line, and paragraphs of Markdown that say what it declines.
  llvm::StringRef summary, description;
  void (*addPatterns)(mlir::RewritePatternSet &, const RewriteSetup &);
  /// The rewrite that undoes this one, if any. Neither touches what the other
  /// made, so no mix of policies can loop.
  llvm::StringRef inverse;
  /// The rewrite is meant to help the unit, so even `always` yields where it
  /// would push an op past one of the unit's limits.
  bool respectsLimits = false;
  /// How many equivalent forms the rewrite knows, best first.
  unsigned forms = 1;
  /// Makes it a step, which the search chains with others: the properties whose
  /// limits it may mend, and `op:NAME` for each op that it leads toward. They
  /// are separated by spaces. The candidate must start at the op that breaks
  /// one.
  llvm::StringRef mends;
  /// The search applies it to the ops after each step, if the unit fuses them.
  bool followsSteps = false;
  /// Whether a report lists the candidates that it leaves alone. Most steps
  /// have every layer as a candidate.
  bool listsCandidates = !isChained();
  RewriteKind kind = RewriteKind::Exact;

  /// Whether the search decides about it, unless its policy is `always`.
  bool isChained() const { return !mends.empty() || followsSteps; }

  void populate(mlir::RewritePatternSet &patterns, Steering *steering) const {
    addPatterns(patterns, {patterns.getContext(), *this, steering});
  }
};

/// For `RewriteInfo::addPatterns`. Each pattern is an `OptionalRewrite`.
template <typename... Patterns>
void addPatterns(mlir::RewritePatternSet &patterns, const RewriteSetup &setup) {
  static_assert((std::is_base_of_v<OptionalRewrite, Patterns> && ...));
  patterns.add<Patterns...>(setup);
}

/// Adds a rewrite after the shipped ones, and registers its pass. As with
/// MLIR's passes, call it before any compilation starts.
void registerRewrite(const RewriteInfo &info);

/// In the order in which the rewrite stage runs them.
std::vector<const RewriteInfo *> getRewrites();

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_REGISTRY_H
