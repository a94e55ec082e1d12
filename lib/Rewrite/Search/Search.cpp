#include "lib/Rewrite/Search/Search.h"

#include "lib/Rewrite/Trial.h"
#include "lib/Support/Sort.h"
#include "lib/Target/Cost/Roofline.h"
#include "lib/Target/Legality/Operators.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tosac;

/// The bounds of a search: steps in a row, steps tried for one op and goal, and
/// the ops that one layer may become.
constexpr int maxDepth = 32;
constexpr int64_t maxTrials = 2000, maxOps = 1 << 15;
constexpr StringLiteral stoppedAtBound = "the search stopped at its bound";

/// Without rates the cycles are a guess, and no reason to make thousands of
/// ops.
constexpr double cyclesPerGuessedOp = 20000;

bool tosac::mends(const RewriteInfo &step, const FailedLimit &limit,
                  const Goal &goal) {
  std::string word = limit.property;
  if (limit.kind == FailedLimit::Kind::Op)
    word += ":" + goal.getOp().str();
  return llvm::is_contained(llvm::split(step.mends, ' '), word);
}

/// All that a search can depend on, apart from the values of large constants.
static std::vector<const void *> getSearchKey(Operation *op, const Goal &goal) {
  std::vector<const void *> signature{goal.rule};
  Operation *previous = nullptr;
  for (Operation *link : getWithEpilogue(op)) {
    signature.push_back(link->getName().getAsOpaquePointer());
    signature.push_back(link->getAttrDictionary().getAsOpaquePointer());
    signature.push_back(link->getResult(0).getType().getAsOpaquePointer());
    for (auto [index, operand] : llvm::enumerate(link->getOperands())) {
      signature.push_back(operand.getType().getAsOpaquePointer());
      static const char isPrevious = 0, isZero = 0, isConstant = 0;
      std::optional<Constant> constant = getConstant(operand);
      bool isSmall = constant && link == op && constant->size() <= 12 &&
                     !(multipliesAndAccumulates(getOperatorName(op)) &&
                       operand != getNamedOperand(op, "input_zp") &&
                       operand != getNamedOperand(op, "weight_zp"));
      if (isSmall)
        signature.push_back(constant->getAttribute().getAsOpaquePointer());
      else if (constant)
        signature.push_back(constant->isSplat() && constant->getBits(0) == 0
                                ? &isZero
                                : &isConstant);
      else
        signature.push_back(previous && operand.getDefiningOp() == previous
                                ? &isPrevious
                                : nullptr);
    }
    previous = link;
  }
  return signature;
}

static bool isFusedInto(const OpRule &rule, Operation *op) {
  Operation *head = op;
  for (size_t i = 0; i < rule.fuses.size() && head && head->getNumOperands();
       ++i) {
    head = head->getOperand(0).getDefiningOp();
    if (head && getOperatorName(head) == rule.op)
      return llvm::is_contained(getFusedOps(rule, head), op);
  }
  return false;
}

/// A unit that has the op's own kind too is asked what is wrong with that.
static DecisionReason explainLimit(const FailedLimit &limit, const Goal &goal,
                                   Operation *op) {
  StringRef name = getOperatorName(op);
  if (limit.kind != FailedLimit::Kind::Op)
    return toReason(limit, name);
  Verdict own = evaluateWithFusion(*goal.profile, op);
  if (own.accepted())
    return {(own.unit->name + " takes the " + name + ", but a " + goal.getOp() +
             " is faster")
                .str(),
            "", "", own.rule->pointer};
  return toReason(own.violations.front(), name);
}

static void addLink(std::vector<ChainLink> &chain, const RewriteInfo &rewrite,
                    DecisionReason cause) {
  for (ChainLink &link : chain)
    if (link.rewrite == &rewrite && link.cause.pointer == cause.pointer) {
      ++link.count;
      return;
    }
  chain.push_back({&rewrite, std::move(cause)});
}

namespace {

/// The ops that rewrites have made and not yet erased, in order.
struct MadeOps : RewriterBase::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    positions[op] = ops.size();
    ops.push_back(op);
  }
  void notifyOperationErased(Operation *op) override {
    if (auto found = positions.find(op); found != positions.end()) {
      ops[found->second] = nullptr;
      positions.erase(found);
    }
  }

  /// Null where one was erased.
  SmallVector<Operation *> ops;
  DenseMap<Operation *, size_t> positions;
};

} // namespace

void Search::Chain::consider(const Move &chosen, const Move &other) {
  double moreScore = other.score - chosen.score;
  if (other.step != chosen.step &&
      (!runnerUp || moreScore < runnerUp->moreScore))
    runnerUp = {&chosen.step->getInfo(), &other.step->getInfo(),
                other.cycles - chosen.cycles, moreScore};
}

Search::Search(const Profile &profile, ArrayRef<const OptionalRewrite *> steps,
               ArrayRef<const OptionalRewrite *> lastResorts,
               bool keepsAllOnUnits)
    : profile(profile), steps(steps), lastResorts(lastResorts),
      keepsAllOnUnits(keepsAllOnUnits) {}

/// Applies one step, and then moves the epilogue up to its pieces if that
/// helps.
FailureOr<Search::Pieces> Search::takeStep(const OptionalRewrite &step,
                                           unsigned form, Operation *op,
                                           const Goal &goal,
                                           std::vector<ChainLink> *chain,
                                           std::string &excuse) {
  OperationName kind = op->getName();
  bool wasInTosa = !lacksInTosa(op);
  bool hasWideSums = getScalarType(op->getResult(0)).isInteger(48);
  Draft draft(op, form, &goal);
  if (failed(makeDraft(step, step.findCandidate(op), draft))) {
    excuse = (step.getInfo().name +
              " declines: " + draft.getReasons().front().message)
                 .str();
    return failure();
  }
  MadeOps made;
  IRRewriter rewriter(op->getContext(), &made);
  SmallVector<Value> results = draft.commit(rewriter);

  const auto *tidy = llvm::find_if(steps, [](const OptionalRewrite *known) {
    return known->getInfo().followsSteps;
  });
  SetVector<Operation *> pending;
  if (tidy != steps.end())
    for (Value result : results)
      pending.insert_range(result.getUsers());
  while (!pending.empty()) {
    Operation *next = pending.pop_back_val();
    Candidate candidate = (*tidy)->findCandidate(next);
    if (candidate.empty() ||
        !(hasWideSums ||
          llvm::is_contained(goal.rule->fuses, getOperatorName(next))))
      continue;
    // A rule may fuse the reshape as well.
    if (!hasWideSums && isFusedInto(*goal.rule, next))
      continue;
    Draft moved(next, 0, &goal);
    if (failed((*tidy)->draftReplacement(candidate, moved)))
      continue;
    Operation *move = moved.commit(rewriter).front().getDefiningOp();
    // The copies go all the way up before the next op of the epilogue follows.
    pending.insert_range(move->getUsers());
    for (Value operand : move->getOperands())
      if (Operation *copy = operand.getDefiningOp())
        pending.insert(copy);
    if (chain)
      addLink(*chain, (*tidy)->getInfo(),
              {goal.unit->name + " narrows sums only as they leave a layer", "",
               "", goal.rule->pointer});
  }

  Pieces pieces;
  for (Operation *result :
       llvm::make_filter_range(made.ops, llvm::identity())) {
    if (wasInTosa && lacksInTosa(result)) {
      excuse = describeLack(result);
      return failure();
    }
    StringRef name = getOperatorName(result);
    if (multipliesAndAccumulates(name) || name == goal.getOp() ||
        result->getName() == kind)
      pieces.push_back(result);
  }
  return pieces;
}

/// Each group where it would run by its own merits, and the tensors that cross
/// between the CPU and a unit. Ops of the bench that are not in `ops` count as
/// on a unit.
std::optional<double> Search::estimate(ArrayRef<Operation *> ops,
                                       Roofline &roofline, bool mustBeOnUnits) {
  DenseMap<Operation *, Verdict> verdicts;
  for (Operation *op : ops)
    verdicts[op] = evaluate(profile, op);
  auto ruleOf = [&](Operation *op) -> const OpRule & {
    const Verdict &verdict = verdicts.at(op);
    return verdict.accepted() ? *verdict.rule : getCpuRule(op);
  };
  auto mayFuse = [&](Operation *head, Operation *op) {
    return verdicts.contains(op) &&
           (!verdicts.at(head).accepted() || verdicts.at(op).accepted());
  };
  auto isOnUnit = [&](Operation *op) {
    // Look through views, which are wherever their neighbours are.
    while (op && isView(op))
      op = op->getOperand(0).getDefiningOp();
    return op && (!verdicts.contains(op) || verdicts.at(op).accepted());
  };

  double cycles = 0, launch = 0;
  for (const FusedGroup &group : formGroups(ops, ruleOf, mayFuse)) {
    const Verdict &verdict = verdicts.at(group.head);
    if (verdict.accepted() && verdict.unit->hasRates) {
      cycles +=
          roofline.onUnit(group, *verdict.unit, verdict.rule->rates).cycles;
      launch = verdict.unit->launchCycles;
    } else if (verdict.accepted()) {
      constexpr Rates assumed{64, 64, 8};
      cycles += roofline.onUnit(group, *verdict.unit, assumed).cycles;
    } else if (!llvm::all_of(group.ops, isView) || mustBeOnUnits) {
      if (mustBeOnUnits)
        return std::nullopt;
      cycles += roofline.onCpu(group).cycles;
      Boundary boundary(group.ops);
      int64_t crossing = 0;
      for (Value input : boundary.inputs)
        if (isOnUnit(input.getDefiningOp()))
          crossing += roofline.sizes.getBytes(input);
      for (Value output : boundary.outputs)
        if (llvm::any_of(output.getUsers(), [&](Operation *user) {
              while (isView(user) && user->hasOneUse())
                user = *user->user_begin();
              return !user->hasTrait<OpTrait::IsTerminator>() && isOnUnit(user);
            }))
          crossing += roofline.sizes.getBytes(output);
      cycles +=
          roofline.getTransferCycles(crossing, 0) + (crossing ? launch : 0);
    }
  }
  return cycles;
}

double Search::estimateUnchanged(Operation *op) {
  Workbench bench(getWithEpilogue(op));
  bench.dropWeights(bench.lookup(op));
  Roofline roofline(profile, bench.getModule());
  return *estimate(getWorkingOps(bench.getBlock()), roofline, false);
}

/// What the bench costs once each of `pieces` has had its best moves.
std::optional<Search::Price> Search::price(const Workbench &bench,
                                           const Pieces &pieces,
                                           const Goal &goal, int depth,
                                           Answer &answer) {
  Price total;
  DenseSet<Operation *> priced;
  for (Operation *piece : pieces) {
    std::vector<FailedLimit> obstacles = goal.findObstacles(piece);
    if (obstacles.empty())
      continue;
    const Answer &rest = solve(piece, goal, obstacles, depth + 1);
    if (rest.moves.empty()) {
      if (rest.limit) {
        answer.limit = rest.limit;
        answer.op = rest.op;
        answer.excuse = rest.excuse;
      }
      return std::nullopt;
    }
    total.cycles += rest.moves.front().cycles;
    total.ops += rest.moves.front().ops;
    priced.insert_range(getWithEpilogue(piece));
  }
  SmallVector<Operation *> ops = getWorkingOps(bench.getBlock());
  llvm::erase_if(ops, [&](Operation *op) { return priced.contains(op); });
  total.ops += ops.size();
  if (total.ops > maxOps) {
    answer.excuse =
        "it would take more than " + std::to_string(maxOps) + " ops";
    return std::nullopt;
  }
  Roofline roofline(profile, bench.getModule());
  std::optional<double> cycles = estimate(ops, roofline, keepsAllOnUnits);
  if (!cycles) {
    answer.excuse = "the CPU would have to move or add the pieces";
    return std::nullopt;
  }
  total.cycles += *cycles;
  return total;
}

/// Returns whether any step applied, even if it led nowhere.
bool Search::tryMoves(Operation *op, const Goal &goal, const FailedLimit &limit,
                      int depth, Answer &answer) {
  Goal aimed = goal;
  aimed.aim = limit.property;
  bool applied = false;
  // Past the budget, the first move that leads anywhere will do.
  auto mayTry = [&] {
    return budget > 0 || (answer.moves.empty() && budget > -4 * maxTrials);
  };
  std::optional<Workbench> bench;
  for (const OptionalRewrite *step : steps) {
    if (!mends(step->getInfo(), limit, goal) || !hasCandidate(*step, op) ||
        (llvm::is_contained(lastResorts, step) &&
         evaluateWithFusion(profile, op).accepted()))
      continue;
    for (unsigned form = 0; form < step->getInfo().forms && mayTry(); ++form) {
      bench.emplace(getWithEpilogue(op));
      Operation *copy = bench->lookup(op);
      bench->dropWeights(copy);
      std::string excuse;
      FailureOr<Pieces> pieces =
          takeStep(*step, form, copy, aimed, nullptr, excuse);
      if (failed(pieces)) {
        if (!applied && answer.excuse.empty())
          answer.excuse = excuse;
        continue;
      }
      applied = true;
      --budget;
      if (std::optional<Price> total =
              price(*bench, *pieces, goal, depth, answer))
        answer.moves.push_back(
            {step, form, total->cycles, total->ops,
             total->cycles +
                 (goal.unit->hasRates ? 0 : cyclesPerGuessedOp * total->ops)});
    }
  }
  return applied;
}

const Search::Answer &Search::solve(Operation *op, const Goal &goal,
                                    ArrayRef<FailedLimit> obstacles,
                                    int depth) {
  // A limit on the weights' values tells ops apart that look alike.
  std::vector<const void *> signature = getSearchKey(op, goal);
  for (const FailedLimit &limit : obstacles)
    signature.push_back(
        StringAttr::get(op->getContext(), limit.pointer).getAsOpaquePointer());
  // Until it is filled in, the entry ends a chain that comes back to it.
  auto [entry, isNew] = answers.try_emplace(std::move(signature));
  if (!isNew || obstacles.empty())
    return entry->second;

  Answer answer{obstacles.front(), getOperatorName(op).str()};
  const auto *hopeless =
      llvm::find_if(obstacles, [&](const FailedLimit &limit) {
        return limit.kind != FailedLimit::Kind::Neighbour &&
               llvm::none_of(steps, [&](const OptionalRewrite *step) {
                 return mends(step->getInfo(), limit, goal);
               });
      });
  if (hopeless != obstacles.end()) {
    answer.limit = *hopeless;
  } else if (depth < maxDepth) {
    // A limit that no step can mend yet may give way after the next one has.
    for (const FailedLimit &limit : obstacles) {
      if (!tryMoves(op, goal, limit, depth, answer))
        continue;
      if (!answer.moves.empty())
        answer.limit = limit;
      break;
    }
  }
  sortFewStably(answer.moves, [](const Move &a, const Move &b) {
    return std::tie(a.score, a.ops) < std::tie(b.score, b.ops);
  });
  if (answer.moves.empty() && hopeless == obstacles.end() &&
      (budget <= -4 * maxTrials || depth == maxDepth)) {
    answer.excuse = stoppedAtBound;
    unfinished.push_back(entry);
  }
  return entry->second = std::move(answer);
}

const Search::Answer &Search::find(Operation *op, const Goal &goal) {
  budget = maxTrials;
  for (auto entry : std::exchange(unfinished, {}))
    answers.erase(entry);
  return solve(op, goal, goal.findObstacles(op), 0);
}

/// The search saw no weights, and may have run out of trials after a form that
/// they rule out. So the other forms of each step stand behind the priced ones.
static SmallVector<Search::Move> withOtherForms(ArrayRef<Search::Move> priced) {
  SmallVector<Search::Move> moves(priced);
  for (Search::Move move : priced)
    for (move.form = 0; move.form < move.step->getInfo().forms; ++move.form)
      if (llvm::none_of(moves, [&](const Search::Move &known) {
            return known.step == move.step && known.form == move.form;
          }))
        moves.push_back(move);
  return moves;
}

LogicalResult Search::apply(Workbench &bench, Operation *op, const Goal &goal,
                            const Move &first, Chain &chain,
                            std::string &excuse) {
  // A piece's epilogue may change, but only the piece's own turn erases it.
  SmallVector<std::pair<Operation *, int>> pending{{op, 0}};
  for (size_t done = 0; done < pending.size(); ++done) {
    auto [piece, depth] = pending[done];
    const Answer &answer = find(piece, goal);
    if (!answer.limit)
      continue;
    if (depth > maxDepth || pending.size() > maxOps) {
      excuse = stoppedAtBound;
      return failure();
    }
    Goal aimed = goal;
    aimed.aim = answer.limit->property;
    DecisionReason cause = explainLimit(*answer.limit, goal, piece);
    FailureOr<Pieces> pieces;
    excuse = answer.excuse.empty() ? cause.message : answer.excuse;
    for (const Move &move : withOtherForms(answer.moves)) {
      // The first step is given, but its weights may still need another form.
      if (depth == 0 && move.step != first.step)
        continue;
      std::vector<ChainLink> after;
      pieces = takeStep(*move.step, move.form, piece, aimed, &after, excuse);
      if (failed(pieces))
        continue;
      for (const Move &other : answer.moves)
        if (other.score >= move.score)
          chain.consider(move, other);
      addLink(chain.links, move.step->getInfo(), std::move(cause));
      for (ChainLink &link : after)
        addLink(chain.links, *link.rewrite, std::move(link.cause));
      break;
    }
    if (failed(pieces))
      return failure();
    for (Operation *next : *pieces)
      pending.emplace_back(next, depth + 1);
  }
  return success();
}
