#include "lib/Rewrite/OptionalRewrite.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Rewrite/Steering.h"
#include "lib/Target/Legality/Legality.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/Support/FormatVariadic.h"

#include <memory>

using namespace mlir;
using namespace tosac;

/// Constants and views cost a unit nothing, so no unit has to list them.
static bool needsUnit(Operation *op) {
  return !isCompileTimeOp(op) && !isa<tosa::ReshapeOp, tensor::CastOp>(op);
}

namespace {

/// What a target's units make of some ops.
struct Opinion {
  void add(const Profile &profile, Operation *op);
  bool isAccepted() const { return objections.empty(); }

  /// The first op's unit and rule, if a unit takes it.
  std::optional<DecisionReason> acceptance;
  std::vector<DecisionReason> objections;
  /// The objections to ops that a unit has, with these types, but not this big.
  std::vector<DecisionReason> brokenLimits;
};

/// Decides one candidate.
class Trial {
public:
  Trial(const OptionalRewrite &rewrite, const Candidate &candidate,
        const Profile &profile, Policy policy)
      : rewrite(rewrite), candidate(candidate), profile(profile),
        policy(policy) {}

  RewriteOutcome decide();

  /// The replacement, if the outcome is `Fired`.
  std::unique_ptr<Draft> draft;
  std::vector<DecisionReason> reasons;

private:
  RewriteOutcome decideAlways();
  RewriteOutcome decideIfUnsupported();
  LogicalResult makeDraft(unsigned form);
  Opinion judgeCandidate() const;
  Opinion judgeDraft() const;
  void cite(const Twine &message);
  void cite(ArrayRef<DecisionReason> more) {
    llvm::append_range(reasons, more);
  }

  const OptionalRewrite &rewrite;
  const Candidate &candidate;
  const Profile &profile;
  Policy policy;
};

} // namespace

void Opinion::add(const Profile &profile, Operation *op) {
  if (!needsUnit(op))
    return;
  StringRef name = op->getName().stripDialect();
  Verdict verdict = evaluate(profile, op);
  if (verdict.accepted() && !acceptance)
    acceptance = {llvm::formatv("{0} takes the {1}", verdict.unit->name, name),
                  "", "", verdict.rule ? verdict.rule->pointer : ""};
  for (const FailedLimit &violation : verdict.violations) {
    objections.push_back({violation.describe(name), violation.value,
                          violation.bound, violation.pointer});
    if (violation.kind == FailedLimit::Kind::Bound)
      brokenLimits.push_back(objections.back());
  }
}

void Trial::cite(const Twine &message) {
  reasons.push_back({message.str(), toString(policy).str(), "",
                     ("/rewrites/" + rewrite.getInfo().name).str()});
}

Opinion Trial::judgeCandidate() const {
  Opinion opinion;
  for (Operation *op : candidate)
    opinion.add(profile, op);
  return opinion;
}

Opinion Trial::judgeDraft() const {
  Opinion opinion;
  draft->inspect([&](Operation *op) { opinion.add(profile, op); });
  return opinion;
}

LogicalResult Trial::makeDraft(unsigned form) {
  draft = std::make_unique<Draft>(candidate.front(), form);
  auto maker = marks::madeBy.get(candidate.front());
  if (maker && maker.getValue() == rewrite.getInfo().inverse)
    return draft->decline("it would undo " + maker.getValue());
  return rewrite.draftReplacement(candidate, *draft);
}

RewriteOutcome Trial::decideAlways() {
  bool mustFit = rewrite.getInfo().respectsLimits &&
                 evaluate(profile, candidate.front()).accepted();
  if (failed(makeDraft(0))) {
    cite(draft->getReasons());
    return RewriteOutcome::Declined;
  }
  if (mustFit) {
    cite(judgeDraft().brokenLimits);
    if (!reasons.empty())
      return RewriteOutcome::Declined;
  }
  cite("the policy is always");
  cite(draft->getReasons());
  return RewriteOutcome::Fired;
}

RewriteOutcome Trial::decideIfUnsupported() {
  if (profile.units.empty()) {
    cite("the target is a CPU, which takes every op");
    return RewriteOutcome::Kept;
  }
  Opinion before = judgeCandidate();
  if (before.isAccepted()) {
    if (before.acceptance)
      cite(*before.acceptance);
    cite("the policy is if-unsupported");
    return RewriteOutcome::Kept;
  }

  std::vector<DecisionReason> objections;
  for (unsigned form = 0; form < rewrite.getInfo().forms; ++form) {
    if (failed(makeDraft(form))) {
      cite(draft->getReasons());
      cite(before.objections);
      return RewriteOutcome::Declined;
    }
    Opinion after = judgeDraft();
    if (after.isAccepted()) {
      cite(before.objections);
      if (after.acceptance)
        cite(*after.acceptance);
      cite(draft->getReasons());
      return RewriteOutcome::Fired;
    }
    objections = std::move(after.objections);
  }
  cite("no unit takes the replacement either");
  cite(before.objections);
  cite(objections);
  return RewriteOutcome::Kept;
}

RewriteOutcome Trial::decide() {
  switch (policy) {
  case Policy::Never:
    cite("the policy is never");
    return RewriteOutcome::Kept;
  case Policy::Always:
    return decideAlways();
  case Policy::IfUnsupported:
  case Policy::IfFaster:
    return decideIfUnsupported();
  }
  llvm_unreachable("unknown policy");
}

const Profile &tosac::getProfileWithoutLimits() {
  static const Profile profile;
  return profile;
}

OptionalRewrite::OptionalRewrite(StringRef rootName, const RewriteSetup &setup)
    : RewritePattern(rootName, /*benefit=*/1, setup.context), info(setup.info),
      steering(setup.steering) {
  setDebugName(info.name);
}

OptionalRewrite::OptionalRewrite(const RewriteSetup &setup)
    : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, setup.context),
      info(setup.info), steering(setup.steering) {
  setDebugName(info.name);
}

LogicalResult
OptionalRewrite::matchAndRewrite(Operation *root,
                                 PatternRewriter &rewriter) const {
  Candidate candidate = findCandidate(root);
  if (candidate.empty())
    return rewriter.notifyMatchFailure(root, "not a candidate");

  Policy policy = steering ? steering->getPolicy(info.name) : Policy::Always;
  Trial trial(*this, candidate,
              steering ? steering->getProfile() : getProfileWithoutLimits(),
              policy);
  RewriteOutcome outcome = trial.decide();
  if (steering)
    steering->record(root, {root->getLoc(), info.name.str(),
                            root->getName().getStringRef().str(),
                            toString(policy).str(), outcome, trial.reasons});
  if (outcome != RewriteOutcome::Fired)
    return rewriter.notifyMatchFailure(root, trial.reasons.front().message);

  if (!info.inverse.empty())
    trial.draft->inspect([&](Operation *op) {
      if (needsUnit(op))
        marks::madeBy.set(op, rewriter.getStringAttr(info.name));
    });
  finish(trial.draft->commit(rewriter), rewriter);
  return success();
}
