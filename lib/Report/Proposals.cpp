#include "lib/Report/Proposals.h"

#include "lib/Placement/Estimate.h"
#include "lib/Report/Sections.h"
#include "lib/Target/Cost/Roofline.h"
#include "lib/Target/Legality/Operators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <tuple>

using namespace mlir;
using llvm::formatv;

namespace tosac {
namespace {

/// A smaller share of the model's cycles is not worth a trial, or a line.
constexpr double smallestSaving = 0.01;

/// A setting that lifts one failed limit.
struct Remedy {
  std::string words;
  Setting setting;
  /// Where the value is a bound, 1 if a larger one allows more, or -1.
  int direction = 0;

  std::string describe() const {
    return direction ? words + " " + setting.value : words;
  }
};

/// All that one unit lacks for some ops, and the cycles that they now take.
struct Obstacle {
  std::vector<Remedy> remedies;
  double cycles = 0;
};

/// By their settings, without the values of bounds.
using Obstacles = std::map<std::string, Obstacle>;

/// Nothing if the fault is the model's, or TOSA's.
std::optional<Remedy> findRemedy(const FailedLimit &limit, StringRef op) {
  std::pair<StringRef, StringRef> path = StringRef(limit.pointer).rsplit('/');
  std::string parent = path.first.str(), pointer = limit.pointer;
  StringRef key = path.second, value = limit.value;
  std::string owner =
      StringRef(pointer).contains("/ops/") ? op.str() : limit.unit;
  std::string subject = owner + "'s " + limit.property;
  int64_t number = 0;

  if (limit.kind == FailedLimit::Kind::Op) {
    if (!llvm::is_contained(getOperatorNames(), op))
      return std::nullopt;
    // A unit that could not narrow its sums would not get the op.
    return Remedy{
        formatv("add {0} to {1}", op, limit.unit),
        {pointer + "/" + op.str(), multipliesAndAccumulates(op)
                                       ? R"({"fuses":["rescale","clamp"]})"
                                       : "{}"}};
  }
  if (limit.kind == FailedLimit::Kind::Constant)
    return Remedy{"let " + subject + " be computed", {parent, "[]"}};
  if (key == "types")
    return Remedy{formatv("let {0} take {1}", op, value),
                  {pointer + "/-",
                   "[\"" +
                       llvm::join(llvm::split(value.trim("()"), ','), "\",\"") +
                       "\"]"}};
  if (key == "extensions" || key == "profiles")
    return Remedy{formatv("add TOSA's {0}", value),
                  {pointer + "/-", value.str()}};
  if (key == "level")
    return Remedy{"go beyond TOSA's level", {pointer, "none"}};
  if (key == "followed_by" || key == "only_fused")
    return Remedy{formatv("let {0} stand alone", op), {pointer, "null"}};
  if (key == "unsigned_input")
    return Remedy{formatv("let {0} take any zero point", op),
                  {pointer, "null"}};
  if (key == "scaling")
    return Remedy{"have " + limit.unit + " rescale as TOSA does",
                  {pointer, "null"}};
  if (limit.kind != FailedLimit::Kind::Bound || limit.property == "open_dims" ||
      value.getAsInteger(10, number))
    return std::nullopt;
  if (key == "max")
    return Remedy{"raise " + subject + " to", {pointer, value.str()}, 1};
  if (key == "min")
    return Remedy{"lower " + subject + " to", {pointer, value.str()}, -1};
  return Remedy{"drop the limit on " + subject, {parent, "null"}};
}

/// Empty if `unit` takes `op` already, or if no setting would make it.
std::vector<Remedy> findRemedies(const Profile &profile, const Unit &unit,
                                 Operation *op) {
  Verdict verdict = evaluate(profile, unit, op);
  if (verdict.rule && verdict.rule->op == getOperatorName(op))
    if (Operation *refused =
            findRefusedFusion(profile, unit, *verdict.rule, op))
      verdict = evaluate(profile, unit, op = refused);

  std::vector<Remedy> remedies;
  for (const FailedLimit &limit : verdict.violations) {
    std::optional<Remedy> remedy = findRemedy(limit, getOperatorName(op));
    if (!remedy)
      return {};
    if (llvm::none_of(remedies, [&](const Remedy &known) {
          return known.setting.str() == remedy->setting.str();
        }))
      remedies.push_back(std::move(*remedy));
  }
  return remedies;
}

void addObstacle(Obstacles &obstacles, std::vector<Remedy> remedies,
                 double cycles) {
  std::string key;
  for (const Remedy &remedy : remedies)
    key += remedy.direction ? remedy.setting.pointer : remedy.setting.str();
  Obstacle &obstacle = obstacles[key];
  obstacle.cycles += cycles;
  for (auto [added, known] : llvm::zip(remedies, obstacle.remedies))
    if (added.direction &&
        (std::stoll(known.setting.value) > std::stoll(added.setting.value)) ==
            (added.direction > 0))
      added = known;
  obstacle.remedies = std::move(remedies);
}

/// What keeps ops on the CPU, and what makes a rewrite take the long way round.
/// The costliest first.
std::vector<Proposal> proposeForUnits(ModuleOp imported,
                                      const Placement &placement,
                                      const Cost &cost,
                                      const Profile &profile) {
  Obstacles obstacles;
  // A rewrite's ops keep the location of the op that they replace.
  DenseMap<Location, double> cyclesAt;
  for (auto [placed, opCost] : llvm::zip_equal(placement.ops, cost.ops)) {
    cyclesAt[placed.op->getLoc()] += opCost.cycles;
    if (placed.region)
      continue;
    for (const Unit &unit : profile.units)
      if (auto remedies = findRemedies(profile, unit, placed.op);
          !remedies.empty())
        addObstacle(obstacles, std::move(remedies),
                    opCost.cycles + unit.launchCycles);
  }

  SmallVector<Operation *> refused;
  DenseMap<Location, double> refusedAt;
  imported.walk([&](Operation *op) {
    if (!llvm::is_contained(getOperatorNames(), getOperatorName(op)) ||
        isCompileTimeOp(op) || evaluateWithFusion(profile, op).accepted())
      return;
    refused.push_back(op);
    ++refusedAt[op->getLoc()];
  });
  Obstacles original;
  for (Operation *op : refused)
    for (const Unit &unit : profile.units)
      if (auto remedies = findRemedies(profile, unit, op); !remedies.empty())
        addObstacle(original, std::move(remedies),
                    cyclesAt.lookup(op->getLoc()) / refusedAt[op->getLoc()]);
  // An op that no rewrite changed is in both, and counts once.
  for (auto &[key, obstacle] : original)
    addObstacle(obstacles, obstacle.remedies,
                std::max(0.0, obstacle.cycles - obstacles[key].cycles));

  std::multimap<double, Proposal, std::greater<>> ranked;
  for (const auto &[key, obstacle] : obstacles) {
    if (obstacle.cycles < smallestSaving * cost.cycles)
      continue;
    Proposal proposal;
    llvm::ListSeparator comma;
    for (const Remedy &remedy : obstacle.remedies) {
      proposal.description += StringRef(comma).str() + remedy.describe();
      proposal.settings.push_back(remedy.setting);
    }
    ranked.emplace(obstacle.cycles, std::move(proposal));
  }
  auto proposals = llvm::make_second_range(ranked);
  return {proposals.begin(), proposals.end()};
}

std::vector<Proposal> proposeForMemories(const Cost &cost,
                                         const Profile &profile) {
  double waiting = 0;
  for (const OpCost &op : cost.ops)
    waiting += op.memoryBound ? op.cycles : 0;
  std::vector<Proposal> larger, faster;
  bool isReached = true;
  for (auto [index, memory] : llvm::enumerate(profile.memories)) {
    std::string pointer = "/memories/" + std::to_string(index);
    bool isFull = cost.memories[index].usedBytes >= memory.bytes;
    if (isFull && index + 1 < profile.memories.size())
      larger.push_back(
          {formatv("double {0} to {1}", memory.name,
                   reporting::formatBytes(2.0 * memory.bytes)),
           {{pointer + "/bytes", std::to_string(2 * memory.bytes)}}});
    if (isReached || &memory == getWeightMemory(profile))
      faster.push_back(
          {formatv("double {0}'s bandwidth", memory.name),
           {{pointer + "/bytes_per_cycle",
             formatv("{0}", llvm::json::Value(2 * memory.bytesPerCycle))}}});
    isReached &= isFull;
  }
  if (waiting >= smallestSaving * cost.cycles)
    llvm::append_range(larger, faster);
  return larger;
}

} // namespace

std::vector<Proposal> proposeChanges(ModuleOp imported, ModuleOp placed,
                                     const Profile &profile, size_t limit) {
  Placement placement = getPlacement(placed, profile);
  Cost cost = estimateCost(placement, profile);
  if (cost.cycles <= 0)
    return {};
  // The two kinds take turns, since their promises cannot be compared.
  std::vector<Proposal> proposals;
  for (auto [forUnit, forMemory] :
       llvm::zip_longest(proposeForUnits(imported, placement, cost, profile),
                         proposeForMemories(cost, profile)))
    for (const std::optional<Proposal> &proposal : {forUnit, forMemory})
      if (proposal && proposals.size() < limit)
        proposals.push_back(*proposal);
  return proposals;
}

void recordTrial(Report &report, const Proposal &proposal, double cycles) {
  ++report.trials;
  if (cycles > (1 - smallestSaving) * report.cost.cycles)
    return;
  Report::Improvement improvement{proposal.description, {}, cycles};
  for (const Setting &setting : proposal.settings)
    improvement.settings.push_back(setting.str());
  report.improvements.push_back(std::move(improvement));
  llvm::sort(report.improvements, [](const auto &a, const auto &b) {
    return std::tie(a.cycles, a.settings) < std::tie(b.cycles, b.settings);
  });
}

} // namespace tosac
