#include "lib/Target/Cost/Groups.h"

#include "lib/Target/Legality/Legality.h"
#include "lib/Target/Legality/Operators.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

namespace tosac {

SmallVector<Operation *> getWorkingOps(Block &block) {
  SmallVector<Operation *> ops;
  for (Operation &op : block)
    if (!isCompileTimeOp(&op) && !op.hasTrait<OpTrait::IsTerminator>())
      ops.push_back(&op);
  return ops;
}

const OpRule &getCpuRule(Operation *op) {
  static const OpRule alone;
  static const OpRule narrowing = {.fuses = {"rescale", "clamp"}};
  static const OpRule withBias = {
      .fuses = {"reshape", "add", "reshape", "rescale", "clamp"}};
  if (isa<tosa::MatMulOp>(op))
    return withBias;
  return multipliesAndAccumulates(getOperatorName(op)) ||
                 isa<tosa::ResizeOp>(op)
             ? narrowing
             : alone;
}

std::vector<FusedGroup>
formGroups(ArrayRef<Operation *> ops,
           function_ref<const OpRule &(Operation *)> ruleOf,
           function_ref<bool(Operation *, Operation *)> mayFuse) {
  DenseSet<Operation *> unclaimed(ops.begin(), ops.end());
  DenseMap<Operation *, FusedGroup> byLastOp;
  for (Operation *head : ops) {
    if (!unclaimed.erase(head))
      continue;
    const OpRule &rule = ruleOf(head);
    FusedGroup group{head, {}};
    for (Operation *input : getFusedInputs(rule, head)) {
      auto earlier = byLastOp.find(input);
      if (earlier == byLastOp.end() || earlier->second.ops.size() != 1 ||
          !mayFuse(head, input))
        continue;
      byLastOp.erase(earlier);
      group.ops.push_back(input);
    }
    llvm::sort(group.ops, [](Operation *a, Operation *b) {
      return a->isBeforeInBlock(b);
    });
    group.ops.push_back(head);
    for (Operation *next : getFusedOps(rule, head)) {
      if (!mayFuse(head, next) || !unclaimed.erase(next))
        break;
      group.ops.push_back(next);
    }
    Operation *last = group.ops.back();
    byLastOp[last] = std::move(group);
  }

  std::vector<FusedGroup> groups;
  for (Operation *op : ops)
    if (auto found = byLastOp.find(op); found != byLastOp.end())
      groups.push_back(std::move(found->second));
  return groups;
}

std::vector<FusedGroup> formCpuGroups(ArrayRef<Operation *> ops) {
  return formGroups(ops, getCpuRule,
                    [](Operation *, Operation *) { return true; });
}

Boundary::Boundary(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> inside(ops.begin(), ops.end());
  DenseSet<Value> seen;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!inside.contains(source) && seen.insert(operand).second)
        (source && isCompileTimeOp(source) ? constants : inputs)
            .push_back(operand);
    }
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(),
                       [&](Operation *user) { return !inside.contains(user); }))
        outputs.push_back(result);
  }
}

} // namespace tosac
