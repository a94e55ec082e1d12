#include "lib/Placement/Estimate.h"

#include "lib/Placement/Trace.h"
#include "lib/Target/Cost/Groups.h"
#include "lib/Target/Cost/Roofline.h"
#include "lib/Tosa/DerivedWeights.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <numeric>

using namespace mlir;

namespace tosac {
namespace {

/// The groups of a placement, by the index of their head.
std::vector<FusedGroup> collectGroups(const Placement &placement) {
  std::vector<FusedGroup> groups(placement.ops.size());
  for (auto [index, placed] : llvm::enumerate(placement.ops)) {
    groups[placed.fusedInto.value_or(index)].ops.push_back(placed.op);
    if (!placed.fusedInto)
      groups[index].head = placed.op;
  }
  return groups;
}

/// When each tensor in memory is alive, in indices of `Placement::ops`. A group
/// reads and writes at the index of its last op.
class Lifetimes {
public:
  struct Span {
    size_t first, last;
  };

  Lifetimes(const Placement &placement, ArrayRef<FusedGroup> groups);

  /// The live bytes at each index.
  std::vector<int64_t> getLiveBytes(const Sizes &sizes) const;

  llvm::MapVector<Value, Span> spans;
  /// The index at which each op runs.
  DenseMap<Operation *, size_t> steps;

private:
  void use(Value value, Operation *user, size_t step);

  Trace trace;
  size_t stepCount;
  /// The tensor that each view's result lies in.
  DenseMap<Value, Value> owners;
  /// The last step inside each loop or branch.
  DenseMap<Operation *, size_t> ends;
};

Lifetimes::Lifetimes(const Placement &placement, ArrayRef<FusedGroup> groups)
    : trace(placement), stepCount(placement.ops.size()) {
  SetVector<Operation *> holders;
  for (auto [index, placed] : llvm::enumerate(placement.ops)) {
    for (Operation *op : groups[placed.fusedInto.value_or(index)].ops)
      steps[op] = index;
    Operation *site =
        placed.region ? placement.regions[*placed.region].call : placed.op;
    for (Operation *outer = site->getParentOp(); !isa<ModuleOp>(outer);
         outer = outer->getParentOp()) {
      ends[outer] = index;
      holders.insert(outer);
    }
  }
  // The caller keeps a model's inputs only until their last use.
  for (Operation *holder : holders)
    if (auto function = dyn_cast<func::FuncOp>(holder))
      for (Value argument : function.getArguments())
        spans[argument] = {0, 0};

  for (auto [index, placed] : llvm::enumerate(placement.ops)) {
    const FusedGroup &group = groups[placed.fusedInto.value_or(index)];
    if (placed.op != group.ops.back())
      continue;
    Operation *site =
        placed.region ? placement.regions[*placed.region].call : placed.op;
    for (Value input : Boundary(group.ops).inputs)
      use(input, site, index);
    if (llvm::all_of(group.ops, isView)) {
      Value source = trace.getOrigin(group.ops.front()->getOperand(0));
      owners[placed.op->getResult(0)] = owners.lookup_or(source, source);
      continue;
    }
    for (Value result : placed.op->getResults())
      spans[result] = {index, ends.lookup_or(placed.op, index)};
  }
  for (Operation *holder : holders)
    for (Region &region : holder->getRegions())
      for (Block &block : region)
        if (!block.empty())
          for (Value yielded : block.back().getOperands())
            use(yielded, &block.back(), ends[holder]);
}

void Lifetimes::use(Value value, Operation *user, size_t step) {
  value = trace.getOrigin(value);
  value = owners.lookup_or(value, value);
  auto *found = spans.find(value);
  if (found == spans.end())
    return;
  // What a loop reads from outside, its next trip reads again.
  for (Operation *outer = user->getParentOp(); !isa<func::FuncOp>(outer);
       outer = outer->getParentOp())
    if (steps.lookup(outer) >= found->second.first)
      step = std::max(step, ends.lookup(outer));
  found->second.last = std::max(found->second.last, step);
}

std::vector<int64_t> Lifetimes::getLiveBytes(const Sizes &sizes) const {
  std::vector<int64_t> bytes(stepCount + 1);
  for (const auto &[value, span] : spans) {
    bytes[span.first] += sizes.getBytes(value);
    bytes[span.last + 1] -= sizes.getBytes(value);
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

const Unit *getUnitOf(const PlacedOp &placed, const Profile &profile) {
  return placed.rule ? profile.findUnit(placed.unit) : nullptr;
}

int64_t countWeightBytes(const Placement &placement, const Profile &profile,
                         Roofline &roofline) {
  DenseSet<Value> seen;
  int64_t bytes = 0;
  for (const PlacedOp &placed : placement.ops)
    for (Value operand : placed.op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!source || (!isCompileTimeOp(source) && !derivesWeights(source)))
        continue;
      for (Value stored : isCompileTimeOp(source)
                              ? SmallVector<Value>{operand}
                              : findSourceConstants(operand))
        if (seen.insert(stored).second)
          bytes += roofline.getStoredBytes(stored, getUnitOf(placed, profile));
    }
  return bytes;
}

std::vector<std::string> listAssumptions(const Placement &placement) {
  bool open = false, control = false;
  for (const PlacedOp &placed : placement.ops) {
    control |= placed.op->getNumRegions() != 0;
    for (Type type : placed.op->getResultTypes())
      if (auto tensor = dyn_cast<TensorType>(type))
        open |= !tensor.hasStaticShape();
  }
  std::vector<std::string> assumptions;
  if (open)
    assumptions.emplace_back(
        "an input's open dimension is 1; pin it with --input-shape");
  if (control)
    assumptions.emplace_back("every branch and every loop body counts once");
  return assumptions;
}

RegionCost addUpRegion(PlacedRegion region, ArrayRef<OpCost> ops,
                       const Profile &profile, const Roofline &roofline) {
  RegionCost cost;
  for (const OpCost &op : ops.slice(region.begin, region.end - region.begin)) {
    cost.macs += op.macs;
    cost.cycles += op.cycles;
    cost.trafficBytes += op.trafficBytes;
    cost.peakBytes = std::max(cost.peakBytes, op.liveBytes);
  }
  for (ValueRange values : {ValueRange(region.call.getOperands()),
                            ValueRange(region.call.getResults())})
    cost.transferBytes += roofline.sizes.getBytes(llvm::to_vector(values));
  cost.cycles += roofline.getTransferCycles(cost.transferBytes, 0);
  if (const Unit *unit = profile.findUnit(region.unit))
    cost.cycles += unit->launchCycles;
  return cost;
}

} // namespace

std::vector<MemoryUse> fillMemories(const Profile &profile, int64_t weightBytes,
                                    int64_t tensorBytes, const Unit *unit) {
  std::vector<MemoryUse> uses;
  for (const Memory &memory : profile.memories)
    uses.push_back({memory.name, memory.bytes});
  // Returns what is left over.
  auto fill = [&](int64_t bytes, auto mayHold) {
    for (auto [memory, use] : llvm::zip_equal(profile.memories, uses))
      if (mayHold(memory)) {
        int64_t held =
            std::clamp<int64_t>(use.capacityBytes - use.usedBytes, 0, bytes);
        use.usedBytes += held;
        bytes -= held;
      }
    return bytes;
  };
  auto isShared = [](const Memory &memory) {
    return memory.holdsTensorsOf(nullptr);
  };
  int64_t weights = fill(weightBytes, [&](const Memory &memory) {
    return &memory == getWeightMemory(profile);
  });
  int64_t missing = fill(tensorBytes, [&](const Memory &memory) {
    return memory.holdsTensorsOf(unit);
  });
  missing +=
      fill(weights, [](const Memory &memory) { return memory.unit.empty(); });
  for (auto [memory, use] :
       llvm::zip_equal(llvm::reverse(profile.memories), llvm::reverse(uses)))
    if (isShared(memory))
      use.usedBytes += std::exchange(missing, 0);
  return uses;
}

const MemoryUse *findOverfull(ArrayRef<MemoryUse> uses) {
  const auto *found = llvm::find_if(uses, [](const MemoryUse &use) {
    return use.usedBytes > use.capacityBytes;
  });
  return found == uses.end() ? nullptr : found;
}

Cost estimateCost(const Placement &placement, const Profile &profile) {
  std::vector<FusedGroup> groups = collectGroups(placement);
  Lifetimes lifetimes(placement, groups);
  Roofline roofline(profile, placement.module);
  std::vector<int64_t> liveBytes = lifetimes.getLiveBytes(roofline.sizes);

  Cost cost;
  for (auto [index, placed] : llvm::enumerate(placement.ops)) {
    int64_t live = liveBytes[lifetimes.steps[placed.op]];
    OpCost &op = cost.ops.emplace_back();
    if (const Unit *unit = getUnitOf(placed, profile); !placed.fusedInto)
      op = unit
               ? roofline.onUnit(groups[index], *unit, placed.rule->rates, live)
               : roofline.onCpu(groups[index], live);
    op.liveBytes = live;
    cost.macs += op.macs;
    cost.trafficBytes += op.trafficBytes;
    if (!placed.region)
      cost.cycles += op.cycles;
    if (live > cost.peakBytes) {
      cost.peakBytes = live;
      cost.peakOp = placed.fusedInto.value_or(index);
    }
  }
  for (const PlacedRegion &region : placement.regions) {
    cost.regions.push_back(addUpRegion(region, cost.ops, profile, roofline));
    cost.cycles += cost.regions.back().cycles;
  }
  cost.seconds = profile.clockHz ? cost.cycles / profile.clockHz : 0;
  cost.weightBytes = countWeightBytes(placement, profile, roofline);
  cost.memories = fillMemories(
      profile, cost.weightBytes, cost.peakBytes,
      placement.ops.empty() ? nullptr
                            : getUnitOf(placement.ops[cost.peakOp], profile));
  cost.assumptions = listAssumptions(placement);
  return cost;
}

Outlook estimateOutlook(ModuleOp module, const Profile &profile) {
  placeOps(module, profile);
  Placement placement = getPlacement(module, profile);
  Outlook outlook{estimateCost(placement, profile).cycles,
                  placement.ops.size()};
  for (const PlacedOp &placed : placement.ops)
    if (!placed.region)
      outlook.onCpu.push_back(placed.op);
  return outlook;
}

void warnIfShortOfMemory(const Placement &placement, const Profile &profile) {
  if (profile.memories.empty() || placement.ops.empty())
    return;
  Cost cost = estimateCost(placement, profile);
  const MemoryUse *full = findOverfull(cost.memories);
  if (!full)
    return;
  Operation *peak = placement.ops[cost.peakOp].op;
  InFlightDiagnostic warning = emitWarning(peak->getLoc());
  warning << llvm::formatv(
      "the memory '{0}' of '{1}' is an estimated {2} bytes short: at this "
      "'{3}' "
      "the model has {4} bytes of tensors and {5} of constants; the unit's own "
      "compiler may need less, or else use smaller inputs or add to "
      "\"memories\"",
      full->name, profile.name, full->usedBytes - full->capacityBytes,
      peak->getName(), cost.peakBytes, cost.weightBytes);

  Lifetimes lifetimes(placement, collectGroups(placement));
  Sizes sizes(placement.module);
  size_t step = lifetimes.steps[peak];
  std::multimap<int64_t, Value, std::greater<>> alive;
  for (const auto &[value, span] : lifetimes.spans)
    if (span.first <= step && step <= span.last && sizes.getBytes(value))
      alive.emplace(sizes.getBytes(value), value);
  constexpr size_t mostListed = 8;
  for (auto [bytes, value] : llvm::make_range(
           alive.begin(),
           std::next(alive.begin(), std::min(alive.size(), mostListed)))) {
    Diagnostic &note = warning.attachNote(value.getLoc()) << "alive: ";
    if (auto argument = dyn_cast<BlockArgument>(value))
      note << "input " << argument.getArgNumber();
    else
      note << "the result of '" << value.getDefiningOp()->getName() << "'";
    note << ", " << value.getType() << ", " << bytes << " bytes";
  }
}

} // namespace tosac
