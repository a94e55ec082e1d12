#include "lib/Kernels/Emit/Loops.h"

#include "lib/Kernels/Emit/ExprEmitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

class LoopNest : LoopPlan {
public:
  LoopNest(KernelBuilder &k, const Program &program, const LoopPlan &plan,
           ArrayRef<Index> origin, ArrayRef<Destination> destinations)
      : LoopPlan(plan), k(k), program(program), destinations(destinations),
        origin(origin), indices(origin) {}

  void emit() { emitParallelLoops(parallelLoops, tasks); }

private:
  int64_t stepsOf(int loop) const {
    return loop == vectorLoop ? ceilDiv(extents[loop], lanes.valid)
                              : extents[loop];
  }
  void moveTo(int loop, Index step);

  void emitParallelLoops(ArrayRef<int> loops, int64_t sharers);
  Values emitReductionLoops(ArrayRef<int> loops, ValueRange running);
  Value emitReductionAcrossLanes();
  Value combine(Value running, Value next);
  ExprEmitter atPoint();
  ExprEmitter atResult() {
    return {k, indices, reducedOperand ? kNoLoop : vectorLoop, lanes};
  }
  void emitPoint();

  KernelBuilder &k;
  const Program &program;
  ArrayRef<Destination> destinations;
  SmallVector<Index, 6> origin, indices;
};

} // namespace

void LoopNest::moveTo(int loop, Index step) {
  indices[loop] =
      origin[loop] + (loop == vectorLoop
                          ? overlappingStart(step, lanes.valid, extents[loop])
                          : step);
}

ExprEmitter LoopNest::atPoint() { return {k, indices, vectorLoop, lanes}; }

void LoopNest::emitParallelLoops(ArrayRef<int> loops, int64_t sharers) {
  if (loops.empty())
    return emitPoint();
  int64_t rest = endsShort && loops.front() == vectorLoop
                     ? extents[vectorLoop] % lanes.valid
                     : 0;
  int64_t steps = stepsOf(loops.front()) - (rest > 0);
  auto [begin, end] =
      sharers > 1 ? k.share(steps, sharers) : std::pair<Index, Index>(0, steps);
  k.loop(begin, end, [&](Index step) {
    moveTo(loops.front(), step);
    emitParallelLoops(loops.drop_front(), 1);
  });
  if (rest) {
    indices[vectorLoop] = origin[vectorLoop] + steps * lanes.valid;
    llvm::SaveAndRestore shortened(lanes.valid, rest);
    emitParallelLoops(loops.drop_front(), 1);
  }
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
  ExprEmitter point(k, indices, kNoLoop, {});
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
  if (rest)
    running = takeLastLanes(
        k, running, combine(running, operandAt(extent - lanes.count)), rest);
  running =
      foldLanes(k, running, 1, [&](Value a, Value b) { return combine(a, b); });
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

Value takeLastLanes(VectorBuilder &e, Value before, Value after,
                    int64_t count) {
  int64_t lanes = cast<VectorType>(before.getType()).getNumElements();
  SmallVector<int32_t> mask;
  for (int32_t lane = 0; lane < lanes; ++lane)
    mask.push_back(lane < lanes - count ? lane : lane + lanes);
  return e.make<LLVM::ShuffleVectorOp>(before, after, mask);
}

Value foldLanes(VectorBuilder &e, Value vector, int64_t count,
                function_ref<Value(Value, Value)> combine) {
  int64_t lanes = cast<VectorType>(vector.getType()).getNumElements();
  for (int64_t half = lanes / 2; half >= count; half /= 2) {
    if (half >= 4) {
      Value low = e.slice(vector, 0, half);
      vector = combine(low, e.slice(vector, half, half));
    } else {
      SmallVector<int32_t> swap;
      for (int32_t lane = 0; lane < std::min<int64_t>(lanes, 4); ++lane)
        swap.push_back(lane ^ half);
      vector =
          combine(vector, e.make<LLVM::ShuffleVectorOp>(vector, vector, swap));
    }
  }
  return vector;
}

void emitLoops(KernelBuilder &k, const Program &program, const LoopPlan &plan) {
  SmallVector<Destination> destinations;
  for (const Program::Output &output : program.outputs)
    destinations.push_back(
        {output.tensor ? k.tensor(output.tensor) : Pointer(), output.form});
  SmallVector<Index> origin(program.extents.size());
  LoopNest(k, program, plan, origin, destinations).emit();
}

void emitLoops(KernelBuilder &k, const Program &program, const Box &box,
               const Destination &destination) {
  LoopPlan plan = planLoops(k.machine, program, box.extents, destination.form);
  LoopNest(k, program, plan, box.origin, destination).emit();
}

} // namespace tosac::kernel
