// Upstream takes every condition for rank 0, needs the types on both sides of a
// region's edge to be equal, and leaves a variable without an initial value in
// a form that cannot be bufferized.

#include "lib/Lowering/Emitter.h"
#include "lib/Lowering/Patterns.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;
using namespace tosac::lowering;

static Values castAll(Emitter &b, ValueRange values, TypeRange types) {
  Values result;
  for (auto [value, type] : llvm::zip_equal(values, types))
    result.push_back(b.cast(value, type));
  return result;
}

/// Moves the ops of a TOSA `region` to the end of `block`, where it leaves `b`,
/// and returns what they yield.
static Values inlineGraph(PatternRewriter &rewriter, Emitter &b, Region &region,
                          Block *block, ValueRange inputs) {
  b.setInsertionPointToEnd(block);
  Block &graph = region.front();
  // A branch without arguments captures its inputs.
  Values arguments = castAll(b, inputs.take_front(graph.getNumArguments()),
                             graph.getArgumentTypes());
  rewriter.mergeBlocks(&graph, block, arguments);
  Operation *yield = &block->back();
  Values results = yield->getOperands();
  rewriter.eraseOp(yield);
  return results;
}

static LogicalResult lowerIf(tosa::IfOp op, PatternRewriter &rewriter) {
  if (!op.getCondition().getType().hasRank())
    return rewriter.notifyMatchFailure(op, "the condition's rank is unknown");
  Emitter b(op.getLoc(), rewriter);
  auto branch = scf::IfOp::create(b, op.getResultTypes(),
                                  b.onlyElement(op.getCondition()),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), branch->getRegions())) {
    Values results =
        inlineGraph(rewriter, b, from, &to.front(), op.getInputList());
    scf::YieldOp::create(b, castAll(b, results, op.getResultTypes()));
  }
  rewriter.replaceOp(op, branch);
  return success();
}

static LogicalResult lowerWhile(tosa::WhileOp op, PatternRewriter &rewriter) {
  Block &test = op.getCondGraph().front();
  if (!isa<RankedTensorType>(test.getTerminator()->getOperand(0).getType()))
    return rewriter.notifyMatchFailure(op, "the condition's rank is unknown");

  // The condition sees the values of every iteration, so its types fit all.
  SmallVector<Type> types(test.getArgumentTypes());
  SmallVector<Location> locations(types.size(), op.getLoc());
  Emitter b(op.getLoc(), rewriter);
  auto loop =
      scf::WhileOp::create(b, types, castAll(b, op.getInputList(), types));

  Block *before = b.createBlock(&loop.getBefore(), {}, types, locations);
  Values condition = inlineGraph(rewriter, b, op.getCondGraph(), before,
                                 before->getArguments());
  scf::ConditionOp::create(b, b.onlyElement(condition[0]),
                           before->getArguments());

  Block *after = b.createBlock(&loop.getAfter(), {}, types, locations);
  Values next =
      inlineGraph(rewriter, b, op.getBodyGraph(), after, after->getArguments());
  scf::YieldOp::create(b, castAll(b, next, types));

  b.setInsertionPointAfter(loop);
  rewriter.replaceOp(op, castAll(b, loop.getResults(), op.getResultTypes()));
  return success();
}

/// TOSA leaves the read of an unset variable open; it gives zeros.
static LogicalResult lowerVariable(tosa::VariableOp op,
                                   PatternRewriter &rewriter) {
  RankedTensorType type = tosa::getVariableType(op);
  Attribute value = op.getInitialValueAttr();
  if (!value && type.hasStaticShape())
    value = rewriter.getZeroAttr(type);
  rewriter.replaceOpWithNewOp<ml_program::GlobalOp>(
      op, op.getSymName(), type, /*is_mutable=*/true, value,
      rewriter.getStringAttr("private"));
  return success();
}

/// The type of the variable `name`, whether or not it has been lowered yet.
static Type findVariableType(Operation *user, StringAttr name) {
  Operation *symbol = SymbolTable::lookupNearestSymbolFrom(user, name);
  if (auto variable = dyn_cast_if_present<tosa::VariableOp>(symbol))
    return tosa::getVariableType(variable);
  auto global = dyn_cast_if_present<ml_program::GlobalOp>(symbol);
  return global ? global.getType() : Type();
}

static LogicalResult lowerVariableRead(tosa::VariableReadOp op,
                                       PatternRewriter &rewriter) {
  Type type = findVariableType(op, op.getNameAttr());
  if (!type)
    return rewriter.notifyMatchFailure(op, "the variable is not declared");
  Emitter b(op.getLoc(), rewriter);
  Value value = ml_program::GlobalLoadOp::create(
      b, type, SymbolRefAttr::get(op.getNameAttr()));
  rewriter.replaceOp(op, b.cast(value, op.getType()));
  return success();
}

static LogicalResult lowerVariableWrite(tosa::VariableWriteOp op,
                                        PatternRewriter &rewriter) {
  Type type = findVariableType(op, op.getNameAttr());
  if (!type)
    return rewriter.notifyMatchFailure(op, "the variable is not declared");
  Emitter b(op.getLoc(), rewriter);
  ml_program::GlobalStoreOp::create(b, SymbolRefAttr::get(op.getNameAttr()),
                                    b.cast(op.getInput1(), type));
  rewriter.eraseOp(op);
  return success();
}

void tosac::populateControlFlowLoweringPatterns(RewritePatternSet &patterns) {
  patterns.add(lowerIf).add(lowerWhile);
  patterns.add(lowerVariable).add(lowerVariableRead).add(lowerVariableWrite);
}
