#include "lib/Kernels/Emit/Loops.h"

#include "lib/Kernels/Emit/ExprEmitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

/// One vector instruction takes about as long as this many multiply-adds.
static constexpr int64_t kWorkPerStep = 2;
/// Above this cost, a second register of lanes only adds spills and code.
static constexpr int64_t kMaxCostForTwoRegisters = 64;

namespace {

/// The lanes run along the innermost parallel loop, each with its own result.
/// Where that would load lane by lane, they run along a reduction instead, and
/// are combined at its end.
class LoopNest {
public:
  LoopNest(KernelBuilder &k, const Program &program, const Box &box,
           ArrayRef<Destination> destinations);

  void emit(int64_t tasks);

private:
  const Expr *findReducedOperand() const;
  int64_t countLaneLoads(int loop) const;
  void chooseLanes();
  int64_t stepsOf(int loop) const {
    return loop == vectorLoop ? ceilDiv(extents[loop], lanes.valid)
                              : extents[loop];
  }
  void moveTo(int loop, Index step);

  void emitParallelLoops(ArrayRef<int> loops, int64_t tasks);
  Values emitReductionLoops(ArrayRef<int> loops, ValueRange running);
  Value emitReductionAcrossLanes();
  Value combine(Value running, Value next);
  ExprEmitter atPoint();
  ExprEmitter atResult() {
    return {k, indices, reducedOperand ? ExprEmitter::kNoLoop : vectorLoop,
            lanes};
  }
  void emitPoint();

  KernelBuilder &k;
  const Program &program;
  ArrayRef<Destination> destinations;
  SmallVector<Index, 6> origin, indices;
  Shape extents;
  SmallVector<int> parallelLoops, reductionLoops;
  int vectorLoop = ExprEmitter::kNoLoop;
  Lanes lanes;
  /// What a reduction takes in at each step, if the lanes run along it.
  const Expr *reducedOperand = nullptr;
};

} // namespace

LoopNest::LoopNest(KernelBuilder &k, const Program &program, const Box &box,
                   ArrayRef<Destination> destinations)
    : k(k), program(program), destinations(destinations), origin(box.origin),
      indices(box.origin), extents(box.extents),
      parallelLoops(loopsByStride(destinations.front().form, extents)),
      reductionLoops(program.reductionLoops) {
  SmallVector<Form> forms = program.readForms();
  for (const Destination &destination : destinations)
    forms.push_back(destination.form);
  coalesceLoops(extents, parallelLoops, forms);
  coalesceLoops(extents, reductionLoops, forms);
  auto isSingle = [&](int loop) { return extents[loop] == 1; };
  llvm::erase_if(parallelLoops, isSingle);
  llvm::erase_if(reductionLoops, isSingle);

  if (!parallelLoops.empty())
    vectorLoop = parallelLoops.back();
  if (const Expr *operand = findReducedOperand()) {
    int loop = reductionLoops.front();
    if (parallelLoops.empty() ||
        countLaneLoads(loop) < countLaneLoads(vectorLoop)) {
      vectorLoop = loop;
      reducedOperand = operand;
    }
  }
  if (vectorLoop != ExprEmitter::kNoLoop)
    chooseLanes();
}

/// The `x` of a single reduction `running = running op x` whose op may be
/// applied in any order. TOSA leaves the order of a float sum open.
const Expr *LoopNest::findReducedOperand() const {
  if (reductionLoops.size() != 1 || extents[reductionLoops.front()] < 4 ||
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

int64_t LoopNest::countLaneLoads(int loop) const {
  DenseSet<const Expr *> varying;
  int64_t count = 0;
  for (const Expr *node : program.nodes()) {
    bool operandVaries = llvm::any_of(
        node->operands, [&](const Expr *x) { return varying.contains(x); });
    int64_t stride = node->kind == Kind::Load || node->kind == Kind::Index
                         ? node->form.strides[loop]
                         : 0;
    if (operandVaries || stride != 0)
      varying.insert(node);
    count += node->kind == Kind::Load &&
             (operandVaries || (stride != 0 && stride != 1));
  }
  return count;
}

void LoopNest::chooseLanes() {
  int64_t extent = extents[vectorLoop], count = k.machine.lanes();
  if (extent < count) {
    count = reducedOperand ? llvm::bit_floor(uint64_t(extent))
                           : std::max<int64_t>(4, llvm::PowerOf2Ceil(extent));
    lanes = {count, std::min(count, extent)};
    return;
  }
  // More lanes hide a reduction's latency and narrow better, but redo more in
  // the overlapping last step.
  int64_t cost = program.cost();
  int64_t registers = k.machine.preferSize || cost > kMaxCostForTwoRegisters ? 1
                      : cost > 4 ? 2
                                 : 4;
  auto time = [&](int64_t width) {
    return ceilDiv(extent, width) * (4 * width + k.machine.lanes());
  };
  for (int64_t width = 2 * count;
       width <= std::min(extent, registers * k.machine.lanes()); width *= 2)
    if (time(width) <= time(count))
      count = width;
  lanes = {count, count};
}

void LoopNest::moveTo(int loop, Index step) {
  indices[loop] =
      origin[loop] + (loop == vectorLoop
                          ? overlappingStart(step, lanes.valid, extents[loop])
                          : step);
}

ExprEmitter LoopNest::atPoint() { return {k, indices, vectorLoop, lanes}; }

void LoopNest::emit(int64_t tasks) { emitParallelLoops(parallelLoops, tasks); }

void LoopNest::emitParallelLoops(ArrayRef<int> loops, int64_t tasks) {
  if (loops.empty())
    return emitPoint();
  int64_t steps = stepsOf(loops.front());
  auto [begin, end] =
      tasks > 1 ? k.share(steps, tasks) : std::pair<Index, Index>(0, steps);
  k.loop(begin, end, [&](Index step) {
    moveTo(loops.front(), step);
    emitParallelLoops(loops.drop_front(), 1);
  });
}

Values LoopNest::emitReductionLoops(ArrayRef<int> loops, ValueRange running) {
  if (!loops.empty())
    return k.loop(0, extents[loops.front()], running,
                  [&](Index step, ValueRange carried) {
                    moveTo(loops.front(), step);
                    return emitReductionLoops(loops.drop_front(), carried);
                  });
  ExprEmitter point = atPoint();
  for (auto [output, value] : llvm::zip_equal(program.outputs, running))
    point.bind(output.accumulator, value);
  for (const Program::Check &check : program.checks)
    point.check(check.condition, check.message);
  return llvm::map_to_vector<6>(
      program.outputs, [&](const Program::Output &output) {
        return point.emitInLanes(output.value, output.accumulator->type);
      });
}

Value LoopNest::combine(Value running, Value next) {
  const Program::Output &output = program.outputs.front();
  ExprEmitter point(k, indices, ExprEmitter::kNoLoop, {});
  point.bind(output.accumulator, running);
  point.bind(reducedOperand, next);
  return point.emit(output.value);
}

Value LoopNest::emitReductionAcrossLanes() {
  const Program::Output &output = program.outputs.front();
  int64_t extent = extents[vectorLoop], full = extent / lanes.count,
          rest = extent % lanes.count;
  auto operandAt = [&](Index first) {
    indices[vectorLoop] = origin[vectorLoop] + first;
    ExprEmitter point = atPoint();
    for (const Program::Check &check : program.checks)
      point.check(check.condition, check.message);
    return point.emitInLanes(reducedOperand, output.accumulator->type);
  };
  Value running = operandAt(0);
  if (full > 1)
    running = k.loop(1, full, running, [&](Index step, ValueRange carried) {
                 return Values{
                     combine(carried.front(), operandAt(step * lanes.count))};
               }).front();
  if (rest) {
    // The last step overlaps the one before, so only its new lanes count.
    SmallVector<int32_t> mask;
    for (int32_t lane = 0; lane < lanes.count; ++lane)
      mask.push_back(lane < lanes.count - rest ? lane : lane + lanes.count);
    running = k.make<LLVM::ShuffleVectorOp>(
        running, combine(running, operandAt(extent - lanes.count)), mask);
  }
  for (int64_t half = lanes.count / 2; half >= 1; half /= 2) {
    if (half >= 4) {
      Value low = k.slice(running, 0, half);
      running = combine(low, k.slice(running, half, half));
    } else {
      SmallVector<int32_t> swap{int32_t(half), int32_t(1 ^ half),
                                int32_t(2 ^ half), int32_t(3 ^ half)};
      running = combine(running,
                        k.make<LLVM::ShuffleVectorOp>(running, running, swap));
    }
  }
  Value initial =
      atResult().emitInLanes(output.initial, output.accumulator->type);
  return combine(initial, k.make<vector::ExtractOp>(running, 0));
}

void LoopNest::emitPoint() {
  ExprEmitter result = atResult();
  bool reduces = !program.reductionLoops.empty();
  if (reducedOperand) {
    result.bind(program.outputs.front().accumulator,
                emitReductionAcrossLanes());
  } else if (reduces) {
    Values initial;
    for (const Program::Output &output : program.outputs)
      initial.push_back(
          result.emitInLanes(output.initial, output.accumulator->type));
    for (auto [output, value] : llvm::zip_equal(
             program.outputs, emitReductionLoops(reductionLoops, initial)))
      result.bind(output.accumulator, value);
  } else {
    for (const Program::Check &check : program.checks)
      result.check(check.condition, check.message);
  }
  for (auto [output, destination] :
       llvm::zip_equal(program.outputs, destinations))
    if (destination.start.base)
      result.store(reduces ? output.result : output.value, destination.start,
                   destination.form);
}

void emitLoops(KernelBuilder &k, const Program &program) {
  SmallVector<Destination> destinations;
  for (const Program::Output &output : program.outputs)
    destinations.push_back(
        {output.tensor ? k.tensor(output.tensor) : Pointer(), output.form});
  // A failed check returns a status, which only the calling thread can do.
  int64_t work =
      llvm::product_of(program.extents) * (program.cost() + 2) * kWorkPerStep;
  Box all{SmallVector<Index, 6>(program.extents.size()), program.extents};
  LoopNest(k, program, all, destinations)
      .emit(program.checks.empty() ? k.tasksFor(work) : 1);
}

void emitLoops(KernelBuilder &k, const Program &program, const Box &box,
               const Destination &destination) {
  LoopNest(k, program, box, destination).emit(1);
}

} // namespace tosac::kernel
