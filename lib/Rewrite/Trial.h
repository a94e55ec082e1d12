// Decides one candidate of one rewrite, by its policy and by what the target
// makes of the draft.

#ifndef TOSAC_LIB_REWRITE_TRIAL_H
#define TOSAC_LIB_REWRITE_TRIAL_H

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Target/Legality/Goal.h"

#include <memory>

namespace tosac {

class Trial {
public:
  Trial(const OptionalRewrite &rewrite, Candidate candidate,
        const Profile &profile, Policy policy)
      : rewrite(rewrite), candidate(std::move(candidate)), profile(profile),
        policy(policy) {}

  /// Changes no IR.
  Decision decide();

  /// The replacement, if the decision is to fire.
  std::unique_ptr<Draft> draft;

private:
  RewriteOutcome decideAlways();
  RewriteOutcome decideByUnits();
  mlir::LogicalResult draftForm(unsigned form);
  void cite(const llvm::Twine &message);
  void cite(llvm::ArrayRef<DecisionReason> more) {
    llvm::append_range(reasons, more);
  }

  const OptionalRewrite &rewrite;
  Candidate candidate;
  const Profile &profile;
  Policy policy;
  Goal goal;
  std::vector<DecisionReason> reasons;
};

/// Whether `op` is the root of a candidate of `rewrite`.
bool hasCandidate(const OptionalRewrite &rewrite, mlir::Operation *op);

/// Has `rewrite` fill `draft`, unless that would undo its inverse.
mlir::LogicalResult makeDraft(const OptionalRewrite &rewrite,
                              const Candidate &candidate, Draft &draft);

/// Whether TOSA 1.0 has no such op with these types.
bool lacksInTosa(mlir::Operation *op);
std::string describeLack(mlir::Operation *op);

DecisionReason toReason(const FailedLimit &limit, llvm::StringRef op);

/// The estimated cycles of the ops around `candidate`, as the place stage would
/// place them: as they are, and with the draft.
struct Prospect {
  static Prospect estimate(const Profile &profile,
                           llvm::ArrayRef<mlir::Operation *> candidate,
                           Draft &draft);

  double before = 0, after = 0;
  bool hasFewerOps = false;
  /// Whether the draft leaves the CPU an op that no unit takes, where none was.
  bool needsCpu = false;
  /// Whether all of the draft's convolutions and matmuls would run on a unit.
  bool reachesUnit = true;

  bool isFaster() const {
    return !needsCpu &&
           (after < before - 0.5 || (after < before + 0.5 && hasFewerOps));
  }
  DecisionReason describe() const;
};

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_TRIAL_H
