#include "lib/Kernels/Rows/RowKernel.h"

#include "lib/Kernels/Emit/ExprEmitter.h"
#include "lib/Kernels/Emit/Loops.h"
#include "lib/Kernels/Rows/Product.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>

using namespace mlir;

namespace tosac::kernel {

namespace {

class RowKernel {
public:
  RowKernel(KernelBuilder &k, const RowPlan &plan);

  void emit();

private:
  void emitBand();
  void emitPass(const RowPass &pass, Index row);
  /// Runs `pass` on `lanes` columns from `first`, and gives each reduction's
  /// `running` value after them.
  Values emitColumns(const RowPass &pass, Index row, ValueRange invariants,
                     Index first, int64_t lanes, ValueRange running);
  Value combine(const RowStep &step, Value running, Value next);

  KernelBuilder &k;
  const RowPlan &plan;
  const RowGroup &group;
  SmallVector<Index, 6> indices;
  std::map<const RowStep *, ProductEmitter> products;
  /// Where the results of steps, and the nodes that passes keep, are stored.
  DenseMap<const Expr *, RowBuffer> stored;
};

} // namespace

RowKernel::RowKernel(KernelBuilder &k, const RowPlan &plan)
    : k(k), plan(plan), group(*plan.group),
      indices(group.program.extents.size()) {
  auto buffers = llvm::map_to_vector(plan.stores, [&](const RowStore &store) {
    return RowBuffer::make(k, store.holdsBand ? plan.bandRows : 1, store.width,
                           store.element);
  });
  for (auto [node, number] : plan.storeOf)
    stored[node] = buffers[number];
  for (const RowPhase &phase : plan.phases)
    for (const RowProduct &product : phase.products)
      products.try_emplace(product.step, k, plan, product,
                           buffers[product.factors],
                           stored.at(product.step->result));
  for (const RowStep &step : group.steps)
    if (step.use == RowStep::Reduce)
      stored[step.result] = {k.scratch(plan.bandRows, step.result->type), 1};
}

Value RowKernel::combine(const RowStep &step, Value running, Value next) {
  ExprEmitter point(k, indices, kNoLoop, {});
  point.bind(step.running, running);
  point.bind(step.next, next);
  return point.emit(step.combined);
}

Values RowKernel::emitColumns(const RowPass &pass, Index row,
                              ValueRange invariants, Index first, int64_t lanes,
                              ValueRange running) {
  SmallVector<Index, 6> at = indices;
  at[group.columnLoop()] = first;
  ExprEmitter point(k, at, group.columnLoop(), {lanes, lanes});
  for (auto [node, value] : llvm::zip_equal(pass.invariants, invariants))
    point.bind(node, value);
  for (const Expr *node : pass.loaded)
    point.bind(node, k.convert(k.load(stored.at(node)[row] + first,
                                      Lanes{lanes, lanes}),
                               node->type));
  for (const Expr *node : pass.kept)
    k.store(stored.at(node)[row] + first, point.emitInLanes(node, node->type));

  Values next;
  for (const RowStep *step : pass.steps) {
    const Program::Output &output = group.program.outputs.front();
    if (step->use == RowStep::Reduce)
      next.push_back(
          combine(*step, running[next.size()],
                  point.emitInLanes(step->value, step->result->type)));
    else if (step->use == RowStep::Multiply)
      point.store(step->value, products.at(step).factors[row],
                  Form::ofLoop(group.program.extents, group.columnLoop()));
    else
      point.store(step->value, k.tensor(output.tensor), output.form);
  }
  return next;
}

void RowKernel::emitPass(const RowPass &pass, Index row) {
  ExprEmitter scalars(k, indices, kNoLoop, {});
  for (const Expr *node : postOrder(pass.invariants))
    if (node->kind == Kind::Accumulator)
      scalars.bind(node, k.load(stored.at(node)[row]));
  Values invariants, running;
  for (const Expr *node : pass.invariants)
    invariants.push_back(scalars.emit(node));
  auto reductions = llvm::filter_to_vector(pass.steps, [](const RowStep *step) {
    return step->use == RowStep::Reduce;
  });
  for (const RowStep *step : reductions)
    running.push_back(k.broadcast(
        scalars.emitInLanes(step->identity, step->result->type), pass.lanes));
  auto foldTo = [&](int64_t lanes) {
    for (auto [value, step] : llvm::zip_equal(running, reductions))
      value = k.slice(
          foldLanes(k, value, lanes,
                    [&](Value a, Value b) { return combine(*step, a, b); }),
          0, lanes);
  };

  // The last columns overlap those before. They get code of their own, with
  // fewer lanes, unless that is neither needed nor wanted.
  bool hasTail = !reductions.empty() || !k.machine.preferSize;
  int64_t rest = hasTail ? pass.width % pass.lanes : 0;
  running = k.loop(0, ceilDiv(pass.width - rest, pass.lanes), running,
                   [&](Index step, ValueRange carried) {
                     return emitColumns(
                         pass, row, invariants,
                         overlappingStart(step, pass.lanes, pass.width - rest),
                         pass.lanes, carried);
                   });
  if (rest) {
    int64_t lanes = std::clamp<int64_t>(llvm::PowerOf2Ceil(rest),
                                        std::min(k.machine.lanes(), pass.lanes),
                                        pass.lanes);
    foldTo(lanes);
    Values last =
        emitColumns(pass, row, invariants, pass.width - lanes, lanes, running);
    for (auto [value, overlapping] : llvm::zip_equal(running, last))
      value = takeLastLanes(k, value, overlapping, rest);
  }
  foldTo(1);
  for (auto [value, step] : llvm::zip_equal(running, reductions))
    k.store(stored.at(step->result)[row], k.make<vector::ExtractOp>(value, 0));
}

void RowKernel::emitBand() {
  SmallVector<Index, 6> first = indices;
  for (const RowPhase &phase : plan.phases) {
    k.loop(0, plan.bandRows, [&](Index row) {
      if (plan.bandRows > 1)
        indices[plan.loops.back()] = first[plan.loops.back()] + row;
      for (const RowPass &pass : phase.passes)
        emitPass(pass, row);
    });
    for (const RowProduct &product : phase.products)
      products.at(product.step).multiply(first);
  }
}

void RowKernel::emit() {
  Shape steps;
  for (int loop : plan.loops)
    steps.push_back(ceilDiv(group.rows()[loop],
                            loop == plan.loops.back() ? plan.bandRows : 1));
  int64_t bandsOfMatrix =
      llvm::product_of(ArrayRef(steps).drop_front(plan.matrixLoops));
  auto [begin, end] = k.share(llvm::product_of(steps), plan.tasks);
  k.loop(begin, end, [&](Index band) {
    Index position = band;
    for (auto [loop, count] :
         llvm::reverse(llvm::zip_equal(plan.loops, steps))) {
      indices[loop] = loop == plan.loops.front() ? position : position % count;
      position = position / count;
      if (loop == plan.loops.back())
        indices[loop] =
            overlappingStart(indices[loop], plan.bandRows, group.rows()[loop]);
    }
    if (!products.empty()) {
      Value isFirst = k.isEqual(band, begin);
      Value hasNewMatrix = k.isEqual(band % bandsOfMatrix, 0);
      k.branch(k.make<arith::OrIOp>(isFirst, hasNewMatrix), [&] {
        for (auto &[step, product] : products)
          product.pack(indices);
      });
    }
    emitBand();
  });
}

void emitRows(KernelBuilder &k, const RowPlan &plan) {
  RowKernel(k, plan).emit();
}

} // namespace tosac::kernel
