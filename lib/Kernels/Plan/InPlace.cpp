#include "lib/Kernels/Plan/InPlace.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tosac::kernel {

static SmallVector<const Expr *> findLoads(const Group &group) {
  return llvm::filter_to_vector(group.program.nodes(), [](const Expr *node) {
    return node->buffer && node->buffer->tensor;
  });
}

/// Whether `group` reads `tensor` nowhere but at `form`. Without a form,
/// whether it never does.
static bool readsOnlyAt(const Group &group, Value tensor,
                        const std::optional<Form> &form = std::nullopt) {
  return llvm::all_of(findLoads(group), [&](const Expr *load) {
    return load->buffer->tensor != tensor ||
           (load->operands.empty() && form == load->form);
  });
}

/// Whether `tensor` has memory of its own in the arena that fits the result.
static bool canHoldResult(Value tensor, const Group &group) {
  Operation *root = group.ops.front();
  auto maker = tensor.getDefiningOp<linalg::LinalgOp>();
  return maker && maker->getBlock() == root->getBlock() &&
         !isa<tensor::InsertSliceOp>(root) &&
         tensor.getType() == root->getResult(0).getType();
}

/// Whether each row of the input has been read for the last time when the same
/// row of the result is written.
static bool readsRowsAhead(const ChainPlan &plan) {
  // A depthwise layer that stages its input takes each row once. Any other
  // reads all the rows under its kernel again.
  const LayerPlan &first = plan.layers.front();
  bool takesRowsOnce = first.method == Method::Depthwise && !first.direct;
  if (plan.layers.size() == 1 && !takesRowsOnce)
    return false;
  int64_t lead = 0;
  for (const LayerPlan &layer : plan.layers) {
    const Window &y = layer.contraction().y;
    if (y.stride != 1 || y.input != y.output)
      return false;
    lead +=
        (&layer != &first || takesRowsOnce ? y.span() - 1 : 0) - y.padBefore;
  }
  return lead >= 0;
}

/// Whether no tile or panel overlaps the one before it.
static bool writesOnce(const LayerPlan &plan) {
  const Panels &panels = plan.packing.panels;
  int64_t inLine =
      plan.flatLoop ? plan.contraction().pixels() / plan.images : plan.width;
  return (plan.method == Method::Direct || plan.method == Method::Depthwise) &&
         !plan.wrapsRows && inLine % plan.tile.rows == 0 &&
         (panels.channels % panels.unit == 0 || !panels.wholePanels());
}

Value findOverwritable(const ChainPlan &plan, IsFree isFree) {
  const LayerPlan &last = plan.layers.back();
  const Layer &first = *plan.layers.front().layer;
  const Group &tail = *last.layer->epilogue;
  const Form &written = tail.program.outputs.front().form;
  const Contraction &c = first.contraction;
  if (plan.tasks > 1 || !c.constant)
    return nullptr;

  std::optional<Form> asInput, asTerm;
  if (written == tail.sumForm && readsRowsAhead(plan) &&
      c.x.input * c.inChannels ==
          last.contraction().x.output * last.contraction().outChannels)
    asInput = Form::rowMajor({c.batch, c.y.input, c.x.input, c.inChannels, 1});
  if (writesOnce(last))
    asTerm = written;
  for (const Group *group : {&std::as_const(*first.prologue), &tail}) {
    for (const Expr *load : findLoads(*group)) {
      Value tensor = load->buffer->tensor;
      auto leavesAlone = [&](const LayerPlan &link) {
        return readsOnlyAt(*link.layer->epilogue, tensor);
      };
      if (canHoldResult(tensor, tail) &&
          readsOnlyAt(*first.prologue, tensor, asInput) &&
          readsOnlyAt(tail, tensor, asTerm) &&
          llvm::all_of(ArrayRef(plan.layers).drop_back(), leavesAlone) &&
          isFree(tensor))
        return tensor;
    }
  }
  return nullptr;
}

Value findOverwritable(const Group &group, const LoopPlan &plan,
                       IsFree isFree) {
  const Program &program = group.program;
  if (plan.tasks > 1 || program.outputs.size() > 1 ||
      !program.reductionLoops.empty())
    return nullptr;
  for (const Expr *load : findLoads(group)) {
    Value tensor = load->buffer->tensor;
    if (canHoldResult(tensor, group) &&
        readsOnlyAt(group, tensor, program.outputs.front().form) &&
        isFree(tensor))
      return tensor;
  }
  return nullptr;
}

bool isReadAfter(Value tensor, Operation *position) {
  for (SmallVector<Value> aliases{tensor}; !aliases.empty();) {
    for (Operation *user : aliases.pop_back_val().getUsers()) {
      if (position->isBeforeInBlock(
              position->getBlock()->findAncestorOpInBlock(*user)))
        return true;
      if (user != position && isa<tensor::TensorDialect>(user->getDialect()))
        llvm::append_range(aliases, user->getResults());
    }
  }
  return false;
}

} // namespace tosac::kernel
