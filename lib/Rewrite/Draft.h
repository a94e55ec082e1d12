// A replacement that is built beside the graph, so that the target can judge
// it before anything changes.

#ifndef TOSAC_LIB_REWRITE_DRAFT_H
#define TOSAC_LIB_REWRITE_DRAFT_H

#include "lib/Rewrite/Decisions.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

namespace tosac {

struct Goal;

/// Ops built here go to a scratch block, and vanish with the draft unless it is
/// committed.
class Draft : public TosaBuilder {
public:
  /// New ops take the location of `root`, and will go just before it.
  Draft(mlir::Operation *root, unsigned form, const Goal *goal = nullptr);

  /// Which of the rewrite's equivalent forms to build.
  unsigned getForm() const { return form; }

  /// The rule of a unit that a step should fit. It may be the empty goal.
  /// `Goal` is not installed, so this serves only the shipped steps.
  const Goal &getGoal() const;

  /// Ops built from now on take the location of `op`, and will go before it.
  void placeBefore(mlir::Operation *op);

  /// Has `replacement` stand for `original`. The types may differ in which
  /// extents they know. Replace a value before any that it will stand for.
  void replace(mlir::Value original, mlir::Value replacement);

  /// Gives the reason why the rewrite would be wrong here, and fails. A
  /// comparison gives what was found and what is needed.
  mlir::LogicalResult decline(const llvm::Twine &message);
  mlir::LogicalResult decline(llvm::StringRef what, const llvm::Twine &value,
                              const llvm::Twine &bound);

  /// Adds a fact to the decision, such as what was proved.
  void note(const llvm::Twine &message);

  /// For a rewrite that declined one way, and then found another.
  void clearReasons() { reasons.clear(); }

  llvm::ArrayRef<DecisionReason> getReasons() const { return reasons; }

  auto getReplacedValues() const { return replacements.keys(); }

  /// Calls `visit` with the new ops while the graph's users see the
  /// replacements, since a unit may judge an op by what follows it.
  void
  inspect(llvm::function_ref<void(llvm::ArrayRef<mlir::Operation *>)> visit);

  /// Moves the new ops into the graph, and erases the ops that this leaves
  /// unused. Returns the replacements.
  llvm::SmallVector<mlir::Value> commit(mlir::RewriterBase &rewriter);

private:
  void assignAnchors();
  void dropUnusedOps();

  mlir::Block scratch;
  unsigned form;
  const Goal *goal;
  mlir::Operation *anchor;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> anchors;
  llvm::MapVector<mlir::Value, mlir::Value> replacements;
  llvm::SmallVector<DecisionReason, 1> reasons;
};

/// Declines unless each tensor of `op` has known extents, none of them 0. One
/// axis may be let off.
mlir::LogicalResult
requireKnownShapes(Draft &draft, mlir::Operation *op,
                   std::optional<int> mayBeOpen = std::nullopt);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_DRAFT_H
