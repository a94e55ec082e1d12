// rescale(conv(x)) => rescale(identity(conv(x)))
//
// Placement keeps a layer with the ops that its rule fuses. The identity ends
// that group, so the unit returns its sums.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Target/Legality/Goal.h"
#include "lib/Target/Legality/Operators.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SumsToCpu : OptionalRewrite {
  using OptionalRewrite::OptionalRewrite;

  Candidate findCandidate(Operation *root) const override {
    return multipliesAndAccumulates(getOperatorName(root)) ? Candidate{root}
                                                           : Candidate();
  }

  LogicalResult draftReplacement(const Candidate &candidate,
                                 Draft &draft) const override {
    const Goal &goal = draft.getGoal();
    Operation *layer = candidate.front();
    if (!goal.rule || !goal.rule->followedBy.empty())
      return draft.decline("the unit cannot return its sums");
    Operation *refused =
        findRefusedFusion(*goal.profile, *goal.unit, *goal.rule, layer);
    if (!refused)
      return draft.decline("the unit refuses none of the ops that it fuses");
    draft.placeBefore(refused);
    Value input = refused->getOperand(0);
    Value sums = tosa::IdentityOp::create(draft, input.getType(), input);
    draft.replace(
        refused->getResult(0),
        draft.cloneOnto(refused, sums, getExtents(refused->getResult(0)))
            ->getResult(0));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeSumsToCpu() {
  return {
      .summary = "Leaves the CPU a rescale that the unit refuses",
      .description = R"(
A unit that fuses a layer's rescale, but refuses this one, would lose the whole
layer. An `identity` after the sums lets it return them.

It declines a rule with `followed_by`.
)",
      .addPatterns = addPatterns<SumsToCpu>,
      .mends = "fused_op",
  };
}
