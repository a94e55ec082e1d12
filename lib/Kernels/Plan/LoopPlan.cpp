#include "lib/Kernels/Plan/LoopPlan.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tosac::kernel {

/// One vector instruction takes about as long as this many multiply-adds.
static constexpr int64_t kWorkPerStep = 2;
/// Above this cost, a second register of lanes only adds spills and code.
static constexpr int64_t kMaxCostForTwoRegisters = 64;

/// The `x` of a single reduction `running = running op x` whose op may be
/// applied in any order. TOSA leaves the order of a float sum open.
static const Expr *findReducedOperand(const Program &program,
                                      const LoopPlan &plan) {
  if (plan.reductionLoops.size() != 1 ||
      plan.extents[plan.reductionLoops.front()] < 4 ||
      program.outputs.size() != 1)
    return nullptr;
  const Program::Output &output = program.outputs.front();
  const Expr *op = output.value;
  bool isAssociative =
      op->kind == Kind::Opaque
          ? isa<arith::AddFOp, arith::MulFOp, arith::MaximumFOp,
                arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
                arith::AndIOp, arith::OrIOp>(op->prototype)
          : llvm::is_contained({Kind::Add, Kind::Mul, Kind::Min, Kind::Max},
                               op->kind);
  if (!isAssociative || !llvm::is_contained(op->operands, output.accumulator))
    return nullptr;
  const Expr *operand = op->operands[op->operands[0] == output.accumulator];
  bool checksRunning = llvm::any_of(program.checks, [](auto &check) {
    return dependsOnAccumulator(check.condition);
  });
  return operand->kind == Kind::Constant || dependsOnAccumulator(operand) ||
                 checksRunning
             ? nullptr
             : operand;
}

int64_t countLaneLoads(ArrayRef<const Expr *> nodes, int loop) {
  auto moves = [&](const Expr *node) { return node->strideAlong(loop) != 0; };
  return llvm::count_if(nodes, [&](const Expr *node) {
    return node->kind == Kind::Load &&
           ((moves(node) && node->strideAlong(loop) != 1) ||
            llvm::any_of(postOrder(node->operands), moves));
  });
}

bool isLongChain(const Expr *node) {
  return isa_and_present<math::ErfOp, math::ExpOp, math::TanhOp>(
      node->prototype);
}

int64_t countRegistersOfLanes(const Machine &machine,
                              ArrayRef<const Expr *> nodes) {
  int64_t cost = 0;
  for (const Expr *node : nodes)
    cost += costOf(*node);
  if (machine.preferSize || cost > kMaxCostForTwoRegisters)
    return 1;
  // Four chains keep the multipliers busy, if their values stay in registers.
  bool waits = machine.cpu.vectorRegisters >= 16 && machine.lanes() > 1 &&
               llvm::any_of(nodes, isLongChain);
  return cost > 4 && !waits ? 2 : 4;
}

int64_t estimateWork(const Program &program, int64_t points) {
  return points * (program.cost() + 2) * kWorkPerStep;
}

static Lanes chooseLanes(const Machine &machine, const Program &program,
                         int64_t extent, bool reduces) {
  int64_t count = machine.lanes();
  if (extent < count) {
    count = reduces ? llvm::bit_floor(uint64_t(extent))
                    : std::max<int64_t>(4, llvm::PowerOf2Ceil(extent));
    return {count, std::min(count, extent)};
  }
  // More lanes hide a reduction's latency and narrow better, but redo more in
  // the overlapping last step.
  int64_t registers = countRegistersOfLanes(machine, program.nodes());
  auto time = [&](int64_t width) {
    return ceilDiv(extent, width) * (4 * width + machine.lanes());
  };
  for (int64_t width = 2 * count;
       width <= std::min(extent, registers * machine.lanes()); width *= 2)
    if (time(width) <= time(count))
      count = width;
  return {count, count};
}

LoopPlan planLoops(const Machine &machine, const Program &program,
                   ArrayRef<int64_t> extents, ArrayRef<Form> outputs) {
  LoopPlan plan{.extents = Shape(extents),
                .parallelLoops = loopsByStride(outputs.front(), extents),
                .reductionLoops = program.reductionLoops};
  SmallVector<Form> forms = program.readForms();
  llvm::append_range(forms, outputs);
  for (SmallVector<int> *loops : {&plan.parallelLoops, &plan.reductionLoops}) {
    coalesceLoops(plan.extents, *loops, forms);
    llvm::erase_if(*loops, [&](int loop) { return plan.extents[loop] == 1; });
  }

  if (!plan.parallelLoops.empty())
    plan.vectorLoop = plan.parallelLoops.back();
  if (const Expr *operand = findReducedOperand(program, plan)) {
    int loop = plan.reductionLoops.front();
    if (plan.parallelLoops.empty() ||
        countLaneLoads(program.nodes(), loop) <
            countLaneLoads(program.nodes(), plan.vectorLoop)) {
      plan.vectorLoop = loop;
      plan.reducedOperand = operand;
    }
  }
  if (plan.vectorLoop != kNoLoop)
    plan.lanes = chooseLanes(machine, program, plan.extents[plan.vectorLoop],
                             plan.reducedOperand);
  return plan;
}

LoopPlan planLoops(const Machine &machine, const Program &program) {
  LoopPlan plan =
      planLoops(machine, program, program.extents,
                llvm::map_to_vector(program.outputs,
                                    std::mem_fn(&Program::Output::form)));
  // A failed check returns a status, which only the calling thread can do.
  if (program.checks.empty())
    plan.tasks = machine.tasksFor(
        estimateWork(program, llvm::product_of(program.extents)));
  return plan;
}

raw_ostream &operator<<(raw_ostream &os, const LoopPlan &plan) {
  auto printLoops = [&](StringRef key, ArrayRef<int> loops) {
    os << key << (loops.empty() ? "1" : "");
    llvm::interleave(
        loops, os, [&](int loop) { os << plan.extents[loop]; }, "x");
  };
  printLoops("parallel=", plan.parallelLoops);
  printLoops(" reduction=", plan.reductionLoops);
  return os << " lanes=" << plan.lanes.count
            << " along=" << (plan.reducedOperand ? "reduction" : "parallel")
            << " tasks=" << plan.tasks;
}

} // namespace tosac::kernel
