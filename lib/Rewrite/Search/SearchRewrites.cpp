// Decides, for each op, whether the best chain that the search finds replaces
// it.

#include "lib/Dialect/Dialect.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Rewrite/Search/Search.h"
#include "lib/Rewrite/Steering.h"
#include "lib/Rewrite/Trial.h"
#include "lib/Support/Sort.h"
#include "lib/Target/Legality/Operators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace tosac {
#define GEN_PASS_DEF_SEARCHREWRITESPASS
#include "lib/Rewrite/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

namespace {

/// A first move toward a goal.
struct Route {
  const Goal *goal;
  Search::Move move;
};

/// What the search says about one op that it leaves as it is.
using Excuses = std::vector<DecisionReason>;

/// Also forgets the ops that a chain took along, such as a layer's rescale.
class Chooser : public RewriterBase::ForwardingListener {
public:
  Chooser(const Profile &profile, MLIRContext *context);

  void run(ModuleOp module);

private:
  void notifyOperationErased(Operation *op) override {
    waiting.erase(op);
    ForwardingListener::notifyOperationErased(op);
  }

  /// What a chain has beside its layers gets a turn of its own, once.
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    if (isOnOriginal && !multipliesAndAccumulates(getOperatorName(op)))
      enqueue(op);
    ForwardingListener::notifyOperationInserted(op, previous);
  }
  void enqueue(Operation *op);

  Policy getPolicy(const OptionalRewrite &step) const {
    return profile.policy(step.getInfo().name);
  }
  Search &getSearch(bool withIfFaster, bool isAccepted);
  SmallVector<Route> findRoutes(Search &search, Operation *op, bool isAccepted,
                                Excuses &excuses);
  bool replace(Operation *op, bool byCost, Excuses &excuses);
  void recordChain(Operation *op, ArrayRef<ChainLink> chain,
                   ArrayRef<DecisionReason> figures);
  void explainKeeping(Operation *op, const Excuses &excuses);

  const Profile &profile;
  Steering steering;
  RewritePatternSet patterns;
  SmallVector<const OptionalRewrite *> steps;
  std::vector<Goal> goals;
  std::optional<Search> searches[2][2];
  SmallVector<Operation *> queue;
  DenseSet<Operation *> waiting;
  bool isOnOriginal = false;
};

} // namespace

Chooser::Chooser(const Profile &profile, MLIRContext *context)
    : ForwardingListener(&steering), profile(profile), steering(profile),
      patterns(context), goals(getGoals(profile)) {
  for (const RewriteInfo *info : getRewrites())
    if (info->isChained())
      info->populate(patterns, &steering);
  for (const auto &pattern : patterns.getNativePatterns())
    steps.push_back(static_cast<const OptionalRewrite *>(pattern.get()));
}

/// A chain for an op that a unit takes already is there only for speed.
Search &Chooser::getSearch(bool withIfFaster, bool isAccepted) {
  std::optional<Search> &search = searches[withIfFaster][isAccepted];
  if (search)
    return *search;
  SmallVector<const OptionalRewrite *> enabled, lastResorts;
  for (const OptionalRewrite *step : steps) {
    Policy policy = getPolicy(*step);
    if (policy != Policy::Never && (withIfFaster || policy != Policy::IfFaster))
      enabled.push_back(step);
    if (isAccepted && policy == Policy::IfUnsupported)
      lastResorts.push_back(step);
  }
  return search.emplace(profile, enabled, lastResorts,
                        isAccepted || profile.fallback.empty());
}

/// Cheapest first, with one route for each step that a goal can start with.
SmallVector<Route> Chooser::findRoutes(Search &search, Operation *op,
                                       bool isAccepted, Excuses &excuses) {
  SmallVector<Route> routes;
  FailedLimit otherKind{.kind = FailedLimit::Kind::Op, .property = "op"};
  for (const Goal &goal : goals) {
    if (goal.getOp() != getOperatorName(op) &&
        llvm::none_of(steps, [&](const OptionalRewrite *step) {
          return mends(step->getInfo(), otherKind, goal) &&
                 getPolicy(*step) != Policy::Never && hasCandidate(*step, op);
        }))
      continue;
    const Search::Answer &answer = search.find(op, goal);
    SmallPtrSet<const OptionalRewrite *, 4> seen;
    for (const Search::Move &move : answer.moves)
      if ((!isAccepted || getPolicy(*move.step) == Policy::IfFaster) &&
          seen.insert(move.step).second)
        routes.push_back({&goal, move});
    if (!answer.moves.empty() || !answer.limit || isAccepted)
      continue;
    if (answer.limit->kind == FailedLimit::Kind::Op) {
      excuses.push_back(
          {llvm::formatv("no chain of rewrites makes the {0} a {1}{2}{3}",
                         answer.op, goal.getOp(),
                         answer.excuse.empty() ? "" : "; ", answer.excuse),
           "", "", goal.rule->pointer});
      continue;
    }
    DecisionReason &reason =
        excuses.emplace_back(toReason(*answer.limit, answer.op));
    reason.message = "no chain of rewrites meets this limit: " + reason.message;
    if (!answer.excuse.empty())
      reason.message += "; " + answer.excuse;
  }
  sortFewStably(routes, [](const Route &a, const Route &b) {
    return a.move.score < b.move.score;
  });
  if (!routes.empty())
    excuses.clear();
  return routes;
}

/// Each rewrite of the chain gets a decision. The first tells the whole chain.
void Chooser::recordChain(Operation *op, ArrayRef<ChainLink> chain,
                          ArrayRef<DecisionReason> figures) {
  llvm::MapVector<const RewriteInfo *, std::vector<DecisionReason>> reasons;
  SmallVector<std::string> names;
  for (const ChainLink &link : chain) {
    reasons[link.rewrite].push_back(link.cause);
    names.push_back(link.rewrite->name.str() +
                    (link.count > 1 ? " x" + llvm::itostr(link.count) : ""));
  }
  std::vector<DecisionReason> &first = reasons.front().second;
  if (chain.size() > 1)
    first.push_back({"the chain is " + llvm::join(names, ", then ")});
  llvm::append_range(first, figures);
  for (auto &[rewrite, own] : reasons)
    steering.record(op, {op->getLoc(), rewrite->name.str(),
                         op->getName().getStringRef().str(),
                         toString(profile.policy(rewrite->name)).str(),
                         RewriteOutcome::Fired, std::move(own)});
}

/// With `byCost` every enabled step may serve, but the chain must be faster.
/// Without, the op needs a unit at any price, by the steps that ask for that.
bool Chooser::replace(Operation *op, bool byCost, Excuses &excuses) {
  Verdict verdict = evaluateWithFusion(profile, op);
  if (verdict.accepted() && !(byCost && verdict.unit->hasRates))
    return false;
  Search &search = getSearch(byCost, verdict.accepted());
  SmallVector<Route> routes =
      findRoutes(search, op, verdict.accepted(), excuses);
  if (routes.empty())
    return false;

  double unchanged = search.estimateUnchanged(op);
  SmallVector<Operation *> replaced = getWithEpilogue(op);
  // The search's figures are rough, so a close second gets a proper estimate
  // too.
  constexpr double margin = 1.5;
  constexpr int mostEstimates = 2;
  std::unique_ptr<Draft> best;
  Search::Chain bestChain;
  std::optional<Prospect> bestProspect;
  const Route *chosen = nullptr;
  int estimates = 0;
  for (const Route &route : routes) {
    bool hasRates = route.goal->unit->hasRates && !profile.fallback.empty();
    bool mustBeFaster = byCost && (hasRates || verdict.accepted());
    if (best && (!hasRates || estimates == mostEstimates ||
                 route.move.cycles > margin * chosen->move.cycles))
      break;
    if (mustBeFaster &&
        route.move.cycles > (verdict.accepted() ? 1 : margin) * unchanged)
      continue;
    Workbench bench(replaced);
    Search::Chain chain;
    std::string excuse;
    if (failed(search.apply(bench, bench.lookup(op), *route.goal, route.move,
                            chain, excuse))) {
      excuses = {{"with these weights, " + excuse}};
      continue;
    }
    auto draft = std::make_unique<Draft>(replaced.back(), 0);
    bench.draftOnto(*draft);
    std::optional<Prospect> prospect;
    if (hasRates || mustBeFaster) {
      ++estimates;
      prospect = Prospect::estimate(profile, replaced, *draft);
      if (mustBeFaster && !(prospect->isFaster() && prospect->reachesUnit)) {
        excuses = {
            prospect->reachesUnit || prospect->needsCpu
                ? prospect->describe()
                : DecisionReason{"the replacement would stay on the CPU, "
                                 "since it would not pay for its region"}};
        if (estimates == mostEstimates)
          break;
        continue;
      }
      if (best && bestProspect && prospect->after >= bestProspect->after)
        continue;
    }
    best = std::move(draft);
    bestChain = std::move(chain);
    bestProspect = prospect;
    chosen = &route;
  }

  if (!best) {
    if (excuses.empty())
      excuses = {{llvm::formatv("it takes an estimated {0:f0} cycles as it is",
                                unchanged)}};
    excuses.push_back({llvm::formatv(
        "the best chain starts with {0}, and takes an estimated {1:f0} cycles",
        routes.front().move.step->getInfo().name, routes.front().move.cycles)});
    return false;
  }

  const Goal &goal = *chosen->goal;
  std::vector<DecisionReason> figures{
      {llvm::formatv("{0} takes the {1}", goal.unit->name, goal.getOp()), "",
       "", goal.rule->pointer}};
  if (bestProspect)
    figures.push_back(bestProspect->describe());
  for (const Route &route : routes)
    bestChain.consider(chosen->move, route.move);
  if (const std::optional<Search::RunnerUp> &next = bestChain.runnerUp)
    figures.push_back({llvm::formatv(
        "the next best form has {0} in place of {1}, and takes an estimated "
        "{2:f0} cycles to this one's {3:f0}",
        next->other->name, next->chosen->name,
        chosen->move.cycles + next->moreCycles, chosen->move.cycles)});
  recordChain(op, bestChain.links, figures);
  IRRewriter rewriter(op->getContext(), this);
  best->commit(rewriter);
  return true;
}

void Chooser::explainKeeping(Operation *op, const Excuses &excuses) {
  for (const OptionalRewrite *step : steps) {
    Policy policy = getPolicy(*step);
    if (!step->getInfo().listsCandidates || policy == Policy::Always ||
        !hasCandidate(*step, op))
      continue;
    // The search has weighed the costs, so only the units are asked again.
    Trial trial(*step, step->findCandidate(op), profile,
                policy == Policy::IfFaster ? Policy::IfUnsupported : policy);
    Decision decision = trial.decide();
    decision.policy = toString(policy);
    if (policy == Policy::IfFaster)
      llvm::erase_if(decision.reasons, [&](const DecisionReason &reason) {
        return reason.pointer == profile.getPolicyPointer(decision.rewrite);
      });
    if (decision.outcome == RewriteOutcome::Fired) {
      decision.outcome = RewriteOutcome::Kept;
      decision.reasons = excuses;
    }
    steering.record(op, std::move(decision));
  }
  bool searchesWidely = llvm::any_of(steps, [&](const OptionalRewrite *step) {
    return !step->getInfo().listsCandidates &&
           getPolicy(*step) != Policy::Never && hasCandidate(*step, op);
  });
  if (searchesWidely && !excuses.empty())
    steering.record(op, {op->getLoc(), "*", op->getName().getStringRef().str(),
                         toString(profile.policy("*")).str(),
                         RewriteOutcome::Kept, excuses});
}

void Chooser::enqueue(Operation *op) {
  if (llvm::none_of(steps, [&](const OptionalRewrite *step) {
        return !step->getInfo().followsSteps && hasCandidate(*step, op);
      }))
    return;
  queue.push_back(op);
  waiting.insert(op);
}

void Chooser::run(ModuleOp module) {
  module.walk([&](Operation *op) { enqueue(op); });
  size_t originals = queue.size();
  auto usesPolicy = [&](Policy policy) {
    return llvm::any_of(steps, [&](const OptionalRewrite *step) {
      return getPolicy(*step) == policy;
    });
  };
  bool byCost = usesPolicy(Policy::IfFaster);
  bool byNeed = usesPolicy(Policy::IfUnsupported) || usesPolicy(Policy::Always);
  for (size_t index = 0; index < queue.size(); ++index) {
    Operation *op = queue[index];
    if (!waiting.erase(op) || op->getNumResults() != 1 ||
        getWithEpilogue(op).back()->use_empty())
      continue;
    isOnOriginal = index < originals;
    Excuses excuses, others;
    if (!(byCost && replace(op, true, excuses)) &&
        !(byNeed && replace(op, false, byCost ? others : excuses)))
      explainKeeping(op, excuses);
  }
  appendDecisions(module, steering.getDecisions());
}

namespace {

struct SearchRewritesPass
    : tosac::impl::SearchRewritesPassBase<SearchRewritesPass> {
  void runOnOperation() override {
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();
    Chooser(*profile, &getContext()).run(getOperation());
  }
};

} // namespace
