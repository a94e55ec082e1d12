#include "lib/Rewrite/OptionalRewrite.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Rewrite/Steering.h"
#include "lib/Rewrite/Trial.h"

using namespace mlir;
using namespace tosac;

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
  Trial trial(*this, std::move(candidate),
              steering ? steering->getProfile() : getProfileWithoutLimits(),
              policy);
  Decision decision = trial.decide();
  decision.location = root->getLoc();
  decision.op = root->getName().getStringRef();
  bool fires = decision.outcome == RewriteOutcome::Fired;
  std::string reason = decision.reasons.front().message;
  if (steering && (fires || info.listsCandidates || steering->isForced()))
    steering->record(root, std::move(decision));
  if (!fires)
    return rewriter.notifyMatchFailure(root, reason);

  if (!info.inverse.empty() || !info.mends.empty())
    trial.draft->inspect([&](ArrayRef<Operation *> drafted) {
      for (Operation *op : drafted)
        if (!isCompileTimeOp(op) && !isa<tosa::ReshapeOp, tensor::CastOp>(op))
          marks::madeBy.set(op, rewriter.getStringAttr(info.name));
    });
  finish(trial.draft->commit(rewriter), rewriter);
  return success();
}
