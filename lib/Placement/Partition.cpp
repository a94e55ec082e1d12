#include "lib/Placement/Partition.h"

#include "lib/Target/Cost/Groups.h"
#include "lib/Target/Cost/Roofline.h"
#include "lib/Target/Legality/Legality.h"
#include "lib/Target/Legality/Operators.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tosac {
namespace {

/// What is placed: a fused group is never split.
struct Node {
  FusedGroup group;
  /// Null for the CPU.
  const Unit *unit = nullptr;
  /// The nodes that must run after this one, with repeats.
  SmallVector<size_t> successors;
  double unitCycles = 0;
};

/// Indices of nodes, ascending.
using NodeSet = SmallVector<size_t>;

class Partitioner {
public:
  Partitioner(Block &block, const Profile &profile)
      : block(block), profile(profile),
        roofline(profile, block.getParentOp()->getParentOfType<ModuleOp>()) {}

  Partition run();

private:
  const Unit *getOwnUnit(Operation *op);
  void formNodes();
  void assignUnit(Node &node);
  void connectNodes();
  std::vector<NodeSet> schedule() const;
  SmallVector<NodeSet> splitIntoComponents(const NodeSet &phase) const;
  SmallVector<Operation *> getOps(const NodeSet &set) const;
  std::optional<std::string> findReasonAgainst(const NodeSet &set,
                                               double launchCycles);
  bool dropWhatDoesNotPay(const NodeSet &phase);
  void keepOnCpu(Node &node, const std::string &reason);

  Block &block;
  const Profile &profile;
  Roofline roofline;
  DenseMap<Operation *, Verdict> verdicts;
  std::vector<Node> nodes;
  Partition result;
};

/// The unit that takes `op` by a rule for `op` itself, and not only as a part
/// of another op.
const Unit *Partitioner::getOwnUnit(Operation *op) {
  const Verdict &verdict = verdicts.at(op);
  return verdict.rule && verdict.rule->op == getOperatorName(op) ? verdict.unit
                                                                 : nullptr;
}

void Partitioner::formNodes() {
  SmallVector<Operation *> ops = getWorkingOps(block);
  for (Operation *op : ops)
    verdicts[op] = evaluate(profile, op);
  auto ruleOf = [&](Operation *op) -> const OpRule & {
    return getOwnUnit(op) ? *verdicts[op].rule : getCpuRule(op);
  };
  auto mayFuse = [&](Operation *head, Operation *op) {
    const Unit *unit = getOwnUnit(head);
    return !unit || verdicts.lookup(op).unit == unit ||
           evaluate(profile, *unit, op).accepted();
  };
  for (FusedGroup &group : formGroups(ops, ruleOf, mayFuse)) {
    nodes.push_back({std::move(group)});
    assignUnit(nodes.back());
  }
}

void Partitioner::assignUnit(Node &node) {
  Operation *head = node.group.head, *last = node.group.ops.back();
  const Unit *unit = getOwnUnit(head);
  if (!unit)
    return keepOnCpu(
        node, node.group.ops.size() == 1
                  ? "a unit takes it only as a part of a neighbour, which "
                    "runs elsewhere"
                  : llvm::formatv("fused into a {0} that no unit takes",
                                  getOperatorName(head))
                        .str());

  // An accumulator must not cross to the CPU to be narrowed there.
  const OpRule &rule = *verdicts[head].rule;
  Operation *refused = findRefusedFusion(profile, *unit, rule, head);
  // The op that must follow may also have gone to another group.
  if (!refused && last == head && !rule.followedBy.empty())
    refused = *head->user_begin();
  if (refused && !profile.fallback.empty())
    return keepOnCpu(
        node, llvm::formatv("{0} does not take the {1} that is fused into it",
                            unit->name, getOperatorName(refused)));
  node.unit = unit;
  node.unitCycles = roofline.onUnit(node.group, *unit, rule.rates).cycles;
}

void Partitioner::keepOnCpu(Node &node, const std::string &reason) {
  node.unit = nullptr;
  for (Operation *op : node.group.ops)
    if (verdicts[op].accepted())
      result.keptOnCpu.emplace_back(op, reason);
}

void Partitioner::connectNodes() {
  DenseMap<Operation *, size_t> nodeOf;
  std::optional<size_t> lastEffect;
  for (auto [index, node] : llvm::enumerate(nodes)) {
    for (Operation *op : node.group.ops) {
      op->walk([&, index = index](Operation *nested) {
        for (Value operand : nested->getOperands())
          if (auto source = nodeOf.find(operand.getDefiningOp());
              source != nodeOf.end() && source->second != index)
            nodes[source->second].successors.push_back(index);
      });
      nodeOf[op] = index;
    }
    // Reads and writes of variables, asserts and calls keep their order.
    Operation *head = node.group.head;
    if (llvm::is_contained(getOperatorNames(), getOperatorName(head)) ||
        isMemoryEffectFree(head))
      continue;
    if (lastEffect)
      nodes[*lastEffect].successors.push_back(index);
    lastEffect = index;
  }
}

/// Stays in one place for as long as anything is ready there, and lets the CPU
/// go first. A phase needs only earlier ones, so no cycle joins two regions.
/// With one unit no order has fewer regions: by induction, each phase ends
/// having run all that any other order could have by then.
std::vector<NodeSet> Partitioner::schedule() const {
  std::vector<size_t> waitingFor(nodes.size());
  for (const Node &node : nodes)
    for (size_t successor : node.successors)
      ++waitingFor[successor];
  // By place: the CPU, then the units in the profile's order.
  std::vector<NodeSet> ready(1 + profile.units.size());
  auto makeReady = [&](size_t index) {
    const Unit *unit = nodes[index].unit;
    ready[unit ? 1 + (unit - profile.units.data()) : 0].push_back(index);
  };
  for (size_t index = 0; index < nodes.size(); ++index)
    if (waitingFor[index] == 0)
      makeReady(index);

  std::vector<NodeSet> phases;
  while (true) {
    auto here =
        llvm::find_if(ready, [](const NodeSet &set) { return !set.empty(); });
    if (here == ready.end())
      return phases;
    NodeSet &phase = phases.emplace_back();
    while (!here->empty()) {
      phase.push_back(here->pop_back_val());
      for (size_t successor : nodes[phase.back()].successors)
        if (--waitingFor[successor] == 0)
          makeReady(successor);
    }
    llvm::sort(phase);
  }
}

SmallVector<NodeSet>
Partitioner::splitIntoComponents(const NodeSet &phase) const {
  llvm::IntEqClasses classes(phase.size());
  for (auto [position, index] : llvm::enumerate(phase))
    for (size_t successor : nodes[index].successors)
      if (const size_t *found = llvm::lower_bound(phase, successor);
          found != phase.end() && *found == successor)
        classes.join(position, found - phase.begin());
  classes.compress();
  SmallVector<NodeSet> components(classes.getNumClasses());
  for (auto [position, index] : llvm::enumerate(phase))
    components[classes[position]].push_back(index);
  return components;
}

SmallVector<Operation *> Partitioner::getOps(const NodeSet &set) const {
  SmallVector<Operation *> ops;
  for (size_t index : set)
    ops.append(nodes[index].group.ops);
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return ops;
}

std::optional<std::string> Partitioner::findReasonAgainst(const NodeSet &set,
                                                          double launchCycles) {
  const Unit &unit = *nodes[set.front()].unit;
  SmallVector<Operation *> ops = getOps(set);
  Boundary boundary(ops);
  if (llvm::all_of(ops, onlyMovesData))
    return "its region would only move data";
  if (boundary.inputs.empty() || boundary.outputs.empty())
    return "its region would have no input or no output";
  if (!unit.hasRates)
    return std::nullopt;

  double entry =
      launchCycles +
      roofline.getTransferCycles(roofline.sizes.getBytes(boundary.inputs) +
                                     roofline.sizes.getBytes(boundary.outputs),
                                 0);
  double saved = 0;
  for (const FusedGroup &group : formCpuGroups(ops))
    saved += roofline.onCpu(group).cycles;
  for (size_t index : set)
    saved -= nodes[index].unitCycles;
  if (saved >= entry)
    return std::nullopt;
  if (saved <= 0)
    return llvm::formatv(
        "its region would be an estimated {0:F0} cycles slower "
        "on {1} than on the CPU",
        entry - saved, unit.name);
  return llvm::formatv(
      "its region on {0} would cost an estimated {1:F0} cycles "
      "to enter and save {2:F0}",
      unit.name, entry, saved);
}

/// The unconnected parts of a region share its launch, so each need only pay
/// for its own transfers, and all that are left for the launch.
bool Partitioner::dropWhatDoesNotPay(const NodeSet &phase) {
  double launchCycles = nodes[phase.front()].unit->launchCycles;
  auto drop = [&](const NodeSet &set, double entryCycles) {
    std::optional<std::string> reason = findReasonAgainst(set, entryCycles);
    if (reason)
      for (size_t index : set)
        keepOnCpu(nodes[index], *reason);
    return reason.has_value();
  };
  bool dropped = false;
  if (SmallVector<NodeSet> components = splitIntoComponents(phase);
      components.size() > 1)
    for (const NodeSet &component : components)
      dropped |= drop(component, 0);
  return dropped || drop(phase, launchCycles);
}

Partition Partitioner::run() {
  formNodes();
  connectNodes();
  std::vector<NodeSet> phases = schedule();
  // What moves to the CPU may let its neighbours join up.
  for (bool changed = !profile.fallback.empty(); changed;) {
    changed = false;
    for (const NodeSet &phase : phases)
      if (nodes[phase.front()].unit)
        changed |= dropWhatDoesNotPay(phase);
    if (changed)
      phases = schedule();
  }
  for (const NodeSet &phase : phases)
    result.phases.push_back({nodes[phase.front()].unit, getOps(phase)});
  return std::move(result);
}

} // namespace

Partition partitionBlock(Block &block, const Profile &profile) {
  return Partitioner(block, profile).run();
}

} // namespace tosac
