#include "lib/Rewrite/Search/Workbench.h"

#include "lib/Target/Legality/Legality.h"
#include "lib/Target/Legality/Operators.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace tosac;

/// `ops` with each after those that it reads, and otherwise in their order.
static SmallVector<Operation *> sortByDependence(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> waiting(ops.begin(), ops.end());
  SmallVector<Operation *> sorted, stack(llvm::reverse(ops));
  while (!stack.empty()) {
    Operation *op = stack.back();
    size_t height = stack.size();
    if (waiting.contains(op))
      for (Value operand : llvm::reverse(op->getOperands()))
        if (waiting.contains(operand.getDefiningOp()))
          stack.push_back(operand.getDefiningOp());
    if (stack.size() == height && waiting.erase(stack.pop_back_val()))
      sorted.push_back(op);
  }
  return sorted;
}

Workbench::Workbench(ArrayRef<Operation *> ops) {
  Location loc = ops.front()->getLoc();
  OpBuilder builder(loc.getContext());
  loc.getContext()->getOrLoadDialect<func::FuncDialect>();
  module = ModuleOp::create(loc);
  builder.setInsertionPointToEnd(module->getBody());
  auto function = func::FuncOp::create(builder, loc, "bench",
                                       builder.getFunctionType({}, {}));
  block = function.addEntryBlock();
  builder.setInsertionPointToEnd(block);

  SmallVector<Operation *> sorted = sortByDependence(ops);
  DenseSet<Operation *> inside(ops.begin(), ops.end()), needed;
  auto isOutput = [&](Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      return !inside.contains(user);
    });
  };
  for (Operation *op : llvm::reverse(sorted))
    if (needed.contains(op) || llvm::any_of(op->getResults(), isOutput)) {
      needed.insert(op);
      for (Value operand : op->getOperands())
        needed.insert(operand.getDefiningOp());
    }

  SmallVector<Value> results;
  for (Operation *op : sorted) {
    if (!needed.contains(op))
      continue;
    for (Value operand : op->getOperands()) {
      if (copies.contains(operand))
        continue;
      if (Operation *source = operand.getDefiningOp();
          source && isCompileTimeOp(source)) {
        builder.clone(*source, copies);
        continue;
      }
      inputs.push_back(operand);
      copies.map(operand, block->addArgument(operand.getType(), loc));
    }
    builder.clone(*op, copies);
    for (Value result : llvm::make_filter_range(op->getResults(), isOutput)) {
      outputs.push_back(result);
      results.push_back(copies.lookup(result));
    }
  }
  func::ReturnOp::create(builder, loc, results);
  function.setType(
      builder.getFunctionType(block->getArgumentTypes(), ValueRange(results)));
}

void Workbench::dropWeights(Operation *layer) {
  TosaBuilder builder(layer->getLoc(), layer);
  auto replace = [&](unsigned operand, int64_t value) {
    Value old = layer->getOperand(operand);
    if (getConstant(old))
      layer->setOperand(
          operand, builder.splat(getExtents(old), getScalarType(old), value));
  };
  if (!multipliesAndAccumulates(getOperatorName(layer)))
    return;
  // Steps pad weights with their zero point, which then leaves them uniform.
  replace(1, getUniformInt(getNamedOperand(layer, "weight_zp")).value_or(0));
  if (Value bias = getNamedOperand(layer, "bias"))
    replace(2, getUniformInt(bias) != 0);
}

void Workbench::draftOnto(Draft &draft) const {
  IRMapping mapping;
  mapping.map(block->getArguments(), inputs);
  for (Operation &op : block->without_terminator()) {
    // A view of an input may be a view of a view.
    if (auto reshape = dyn_cast<tosa::ReshapeOp>(op);
        reshape && hasRanks(reshape) && canReshapeTo(getExtents(reshape)))
      mapping.map(reshape.getOutput(),
                  draft.reshape(mapping.lookup(reshape.getInput1()),
                                getExtents(reshape)));
    else
      draft.clone(op, mapping);
  }
  for (auto [output, result] :
       llvm::zip_equal(outputs, block->getTerminator()->getOperands()))
    draft.replace(output, mapping.lookup(result));
}

SmallVector<Operation *> tosac::getWithEpilogue(Operation *op) {
  SmallVector<Operation *> chain{op};
  auto take = [&](StringRef name) {
    Operation *last = chain.back();
    Operation *user =
        last->getNumResults() == 1 ? getOnlyUser(last->getResult(0)) : nullptr;
    if (user && user->getBlock() == op->getBlock() && hasRanks(user) &&
        getOperatorName(user) == name)
      chain.push_back(user);
  };
  for (StringRef name : {"identity", "reshape", "add", "reshape", "identity",
                         "rescale", "clamp"})
    // An add of narrowed values is another layer's.
    if (name != "add" || multipliesAndAccumulates(getOperatorName(op)))
      take(name);
  return chain;
}
