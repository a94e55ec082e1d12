#include "lib/Rewrite/Trial.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Placement/Estimate.h"
#include "lib/Rewrite/Search/Search.h"
#include "lib/Target/Cost/Roofline.h"
#include "lib/Target/Legality/Operators.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

/// Constants and views cost a unit nothing, so no unit has to list them.
static bool needsUnit(Operation *op) {
  return !isCompileTimeOp(op) && !isa<tosa::ReshapeOp, tensor::CastOp>(op);
}

static bool isLayer(Operation *op) {
  return multipliesAndAccumulates(getOperatorName(op));
}

bool tosac::hasCandidate(const OptionalRewrite &rewrite, Operation *op) {
  return rewrite.getRootKind().value_or(op->getName()) == op->getName() &&
         !rewrite.findCandidate(op).empty();
}

bool tosac::lacksInTosa(Operation *op) {
  return llvm::is_contained(getOperatorNames(), getOperatorName(op)) &&
         findTypeViolation(op, Standard::Tosa10);
}

std::string tosac::describeLack(Operation *op) {
  return llvm::formatv("TOSA 1.0 has no {0} of ({1})", getOperatorName(op),
                       getTypeSignature(op));
}

DecisionReason tosac::toReason(const FailedLimit &limit, StringRef op) {
  return {limit.describe(op), limit.value, limit.bound, limit.pointer};
}

LogicalResult tosac::makeDraft(const OptionalRewrite &rewrite,
                               const Candidate &candidate, Draft &draft) {
  auto maker = marks::madeBy.get(candidate.front());
  if (maker && maker.getValue() == rewrite.getInfo().inverse)
    return draft.decline("it would undo " + maker.getValue());
  if (succeeded(rewrite.draftReplacement(candidate, draft)))
    return success();
  return draft.getReasons().empty() ? draft.decline("it does not apply here")
                                    : failure();
}

/// `candidate`, and the ops that would go with it once the draft is in use.
static SetVector<Operation *> findReplacedOps(ArrayRef<Operation *> candidate,
                                              Draft &draft) {
  SetVector<Operation *> ops(llvm::from_range, candidate);
  for (Value value : draft.getReplacedValues())
    if (Operation *op = value.getDefiningOp())
      ops.insert(op);
  draft.inspect([&](ArrayRef<Operation *>) {
    for (size_t i = 0; i < ops.size(); ++i)
      for (Value operand : ops[i]->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && !isCompileTimeOp(source) &&
            source->getNumRegions() == 0 &&
            llvm::all_of(source->getUsers(),
                         [&](Operation *user) { return ops.contains(user); }))
          ops.insert(source);
  });
  return ops;
}

/// The replaced ops and those near enough to fuse with them, or to share a
/// region. A value that many ops read brings none of them in.
static SmallVector<Operation *>
findSurroundings(ArrayRef<Operation *> candidate, Draft &draft) {
  constexpr int reach = 3;
  constexpr unsigned crowd = 8;
  SetVector<Operation *> ops = findReplacedOps(candidate, draft);
  Block *block = candidate.front()->getBlock();
  auto add = [&](Operation *op) {
    if (op && op->getBlock() == block &&
        llvm::is_contained(getOperatorNames(), getOperatorName(op)) &&
        op->getNumOperands() <= crowd)
      ops.insert(op);
  };
  for (size_t hop = 0, begin = 0; hop < reach; ++hop)
    for (size_t end = ops.size(); begin < end; ++begin) {
      for (Value operand : ops[begin]->getOperands())
        add(operand.getDefiningOp());
      for (Value result : ops[begin]->getResults())
        if (!result.hasNUsesOrMore(crowd))
          llvm::for_each(result.getUsers(), add);
    }
  return ops.takeVector();
}

Prospect Prospect::estimate(const Profile &profile,
                            ArrayRef<Operation *> candidate, Draft &draft) {
  SmallVector<Operation *> ops = findSurroundings(candidate, draft);
  auto countMisfits = [&](const Workbench &bench, ArrayRef<Operation *> some) {
    return llvm::count_if(some, [&](Operation *op) {
      Operation *copy = bench.lookup(op);
      return copy && needsUnit(copy) && !evaluate(profile, copy).accepted();
    });
  };
  Prospect prospect;
  Workbench before(ops);
  SetVector<Operation *> replaced = findReplacedOps(candidate, draft);
  bool fitsUnits = !profile.units.empty() &&
                   countMisfits(before, replaced.getArrayRef()) == 0;
  Outlook old = estimateOutlook(before.getModule(), profile);
  prospect.before = old.cycles;
  draft.inspect([&](ArrayRef<Operation *> drafted) {
    ops.insert(ops.begin(), drafted.begin(), drafted.end());
    llvm::erase_if(ops, isCompileTimeOp);
    Workbench after(ops);
    prospect.needsCpu = fitsUnits && countMisfits(after, drafted) > 0;
    for (Operation *op : llvm::make_filter_range(drafted, isLayer))
      if (Operation *copy = after.lookup(op))
        copy->setLoc(OpaqueLoc::get<Prospect *>(&prospect, op->getContext()));
    Outlook outlook = estimateOutlook(after.getModule(), profile);
    prospect.after = outlook.cycles;
    prospect.hasFewerOps = outlook.ops < old.ops;
    prospect.reachesUnit = profile.units.empty() ||
                           llvm::none_of(outlook.onCpu, [](Operation *op) {
                             return isa<OpaqueLoc>(op->getLoc());
                           });
  });
  return prospect;
}

DecisionReason Prospect::describe() const {
  if (needsCpu)
    return {"the replacement would need the CPU, where the original does not"};
  return {llvm::formatv("the replacement {0} an estimated {1:f0} cycles",
                        after < before + 0.5 ? "saves" : "adds",
                        std::abs(before - after))};
}

namespace {

/// What a target's units make of some ops.
struct Opinion {
  /// With `mayLeaveRest`, only the arithmetic has to be on a unit.
  Opinion(const Profile &profile, ArrayRef<Operation *> ops, bool mayLeaveRest);
  bool isAccepted() const { return objections.empty(); }

  /// The first op's unit and rule, if a unit takes it.
  std::optional<DecisionReason> acceptance;
  bool hasRates = true;
  std::vector<DecisionReason> objections;
  /// The objections to ops that a unit has, with these types, but not this big.
  std::vector<DecisionReason> brokenLimits;
};

} // namespace

Opinion::Opinion(const Profile &profile, ArrayRef<Operation *> ops,
                 bool mayLeaveRest) {
  bool hasLayer = llvm::any_of(ops, isLayer);
  for (Operation *op : llvm::make_filter_range(ops, needsUnit)) {
    StringRef name = op->getName().stripDialect();
    Verdict verdict = evaluateWithFusion(profile, op);
    if (verdict.accepted() && !acceptance) {
      acceptance = {
          llvm::formatv("{0} takes the {1}", verdict.unit->name, name), "", "",
          verdict.rule ? verdict.rule->pointer : ""};
      hasRates = verdict.unit->hasRates;
    }
    bool mayStay =
        mayLeaveRest && (hasLayer ? !isLayer(op) : onlyMovesData(op));
    for (const FailedLimit &violation : verdict.violations) {
      if (!mayStay)
        objections.push_back(toReason(violation, name));
      if (violation.kind == FailedLimit::Kind::Bound)
        brokenLimits.push_back(toReason(violation, name));
    }
  }
}

/// A unit may judge an op by those that follow it, so they are copied too.
static Opinion judgeDraft(const Profile &profile, Draft &draft) {
  std::optional<Opinion> opinion;
  draft.inspect([&](ArrayRef<Operation *> drafted) {
    SetVector<Operation *> ops(llvm::from_range, drafted);
    for (Operation *op : drafted)
      if (op->hasOneUse() && !ops.contains(*op->user_begin()) &&
          llvm::is_contained(getOperatorNames(),
                             getOperatorName(*op->user_begin())))
        ops.insert_range(getWithEpilogue(*op->user_begin()));
    SmallVector<Operation *> copies;
    std::optional<Workbench> bench;
    if (!ops.empty())
      bench.emplace(ops.getArrayRef());
    for (Operation *op : drafted)
      if (Operation *copy = bench->lookup(op))
        copies.push_back(copy);
    opinion.emplace(profile, copies, !profile.fallback.empty());
  });
  return *opinion;
}

void Trial::cite(const Twine &message) {
  reasons.push_back({message.str(), toString(policy).str(), "",
                     profile.getPolicyPointer(rewrite.getInfo().name)});
}

/// On its own, a step aims at the first rule that has a limit which it mends.
static Goal chooseGoal(const Profile &profile, const RewriteInfo &step,
                       Operation *op) {
  for (Goal goal : step.mends.empty() ? std::vector<Goal>() : getGoals(profile))
    if (goal.getOp() == getOperatorName(op) ||
        !profile.units.front().ops.contains(getOperatorName(op)))
      for (const FailedLimit &limit : goal.findObstacles(op))
        if (mends(step, limit, goal)) {
          goal.aim = limit.property;
          return goal;
        }
  return {};
}

LogicalResult Trial::draftForm(unsigned form) {
  const RewriteInfo &info = rewrite.getInfo();
  draft = std::make_unique<Draft>(candidate.front(), form, &goal);
  // Each piece could aim at another rule in turn, without end.
  if (auto maker = marks::madeBy.get(candidate.front());
      maker && maker.getValue() == info.name && !info.mends.empty())
    return draft->decline("it made this op itself");
  if (failed(makeDraft(rewrite, candidate, *draft)))
    return failure();

  Operation *lacking = nullptr;
  draft->inspect([&](ArrayRef<Operation *> drafted) {
    const auto *found = llvm::find_if(drafted, lacksInTosa);
    lacking = found == drafted.end() ? nullptr : *found;
  });
  if (!lacking || llvm::any_of(findReplacedOps(candidate, *draft), lacksInTosa))
    return success();
  return draft->decline(describeLack(lacking));
}

RewriteOutcome Trial::decideAlways() {
  bool mustFit = rewrite.getInfo().respectsLimits &&
                 evaluate(profile, candidate.front()).accepted();
  std::vector<DecisionReason> excuses;
  for (unsigned form = 0; failed(draftForm(form));) {
    if (form == 0)
      excuses = draft->getReasons();
    if (++form == rewrite.getInfo().forms) {
      cite(excuses);
      return RewriteOutcome::Declined;
    }
  }
  if (mustFit) {
    cite(judgeDraft(profile, *draft).brokenLimits);
    if (!reasons.empty())
      return RewriteOutcome::Declined;
  }
  cite("the policy is always");
  cite(draft->getReasons());
  return RewriteOutcome::Fired;
}

RewriteOutcome Trial::decideByUnits() {
  bool byCost = policy == Policy::IfFaster;
  if (profile.units.empty() && (!byCost || !rewrite.getInfo().mends.empty())) {
    cite("the target is a CPU, which takes every op");
    return RewriteOutcome::Kept;
  }
  Opinion before(profile, candidate, /*mayLeaveRest=*/false);
  if (before.isAccepted() && !(byCost && before.hasRates)) {
    if (before.acceptance)
      cite(*before.acceptance);
    cite(byCost ? "the unit has no rates to compare by"
                : "the policy is if-unsupported");
    return RewriteOutcome::Kept;
  }

  std::vector<DecisionReason> excuses, objections;
  std::optional<Prospect> best;
  std::unique_ptr<Draft> bestDraft;
  for (unsigned form = 0; form < rewrite.getInfo().forms; ++form) {
    if (failed(draftForm(form))) {
      if (excuses.empty())
        excuses = draft->getReasons();
      continue;
    }
    Opinion after = judgeDraft(profile, *draft);
    if (after.isAccepted() && !(byCost && after.hasRates)) {
      cite(before.objections);
      if (after.acceptance)
        cite(*after.acceptance);
      cite(draft->getReasons());
      return RewriteOutcome::Fired;
    }
    objections = std::move(after.objections);
    // What is there for a unit must reach one. A tidying may help the CPU too.
    if (!byCost || (!objections.empty() &&
                    (before.isAccepted() || !rewrite.getInfo().mends.empty())))
      continue;
    Prospect prospect = Prospect::estimate(profile, candidate, *draft);
    if (!best || (prospect.isFaster() && prospect.after < best->after)) {
      best = prospect;
      bestDraft = std::move(draft);
    }
  }

  if (best) {
    draft = std::move(bestDraft);
    cite(best->describe());
    cite(before.objections);
    if (!best->isFaster())
      return RewriteOutcome::Kept;
    cite(draft->getReasons());
    return RewriteOutcome::Fired;
  }
  if (objections.empty()) {
    cite(excuses);
    cite(before.objections);
    return RewriteOutcome::Declined;
  }
  cite(before.isAccepted() ? "no unit takes the replacement"
                           : "no unit takes the replacement either");
  cite(before.objections);
  cite(objections);
  return RewriteOutcome::Kept;
}

Decision Trial::decide() {
  RewriteOutcome outcome = RewriteOutcome::Kept;
  Operation *root = candidate.front();
  if (policy == Policy::Never) {
    cite("the policy is never");
  } else {
    goal = chooseGoal(profile, rewrite.getInfo(), root);
    outcome = policy == Policy::Always ? decideAlways() : decideByUnits();
  }
  return {root->getLoc(),
          rewrite.getInfo().name.str(),
          root->getName().getStringRef().str(),
          toString(policy).str(),
          outcome,
          std::move(reasons)};
}
