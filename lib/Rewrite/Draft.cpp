#include "lib/Rewrite/Draft.h"

#include "lib/Target/Legality/Goal.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tosac;

Draft::Draft(Operation *root, unsigned form, const Goal *goal)
    : TosaBuilder(root->getLoc(), root->getContext()), form(form), goal(goal),
      anchor(root) {
  setInsertionPointToEnd(&scratch);
}

const Goal &Draft::getGoal() const {
  static const Goal anything;
  return goal ? *goal : anything;
}

void Draft::assignAnchors() {
  for (Operation &op : llvm::reverse(scratch))
    if (!anchors.try_emplace(&op, anchor).second)
      break;
}

void Draft::placeBefore(Operation *op) {
  assignAnchors();
  anchor = op;
  setLoc(op->getLoc());
}

void Draft::replace(Value original, Value replacement) {
  if (Value newer = replacements.lookup(replacement))
    replacement = newer;
  if (replacement.getType() != original.getType())
    replacement =
        tensor::CastOp::create(*this, original.getType(), replacement);
  replacements[original] = replacement;
}

LogicalResult Draft::decline(const Twine &message) {
  reasons = {{message.str()}};
  return failure();
}

LogicalResult Draft::decline(StringRef what, const Twine &value,
                             const Twine &bound) {
  reasons = {{(what + " is " + value + ", must be " + bound).str(), value.str(),
              bound.str()}};
  return failure();
}

void Draft::note(const Twine &message) { reasons.push_back({message.str()}); }

void Draft::dropUnusedOps() {
  assignAnchors();
  DenseSet<Operation *> needed;
  for (Value replacement : replacements.values())
    needed.insert(replacement.getDefiningOp());
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(scratch)))
    if (op.use_empty() && !needed.contains(&op)) {
      anchors.erase(&op);
      op.erase();
    }
}

void Draft::inspect(function_ref<void(ArrayRef<Operation *>)> visit) {
  dropUnusedOps();
  SmallVector<std::pair<OpOperand *, Value>> moved;
  for (auto [original, replacement] : replacements)
    for (OpOperand &use : llvm::make_early_inc_range(original.getUses())) {
      moved.emplace_back(&use, original);
      use.set(replacement);
    }
  visit(llvm::to_vector(llvm::make_pointer_range(scratch)));
  for (auto [use, original] : llvm::reverse(moved))
    use->set(original);
}

/// Dead ops go at once, or they would count as users in the next decision.
static void eraseIfUnused(RewriterBase &rewriter, ArrayRef<Value> values) {
  llvm::SetVector<Operation *> pending;
  auto addProducers = [&](ValueRange produced) {
    for (Value value : produced)
      if (Operation *producer = value.getDefiningOp())
        pending.insert(producer);
  };
  addProducers(values);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (op->getNumRegions() != 0 || !isOpTriviallyDead(op))
      continue;
    addProducers(op->getOperands());
    rewriter.eraseOp(op);
  }
}

SmallVector<Value> Draft::commit(RewriterBase &rewriter) {
  dropUnusedOps();
  for (Operation &op : llvm::make_early_inc_range(scratch)) {
    op.remove();
    rewriter.setInsertionPoint(anchors.lookup(&op));
    rewriter.insert(&op);
  }
  for (auto [original, replacement] : replacements)
    rewriter.replaceAllUsesWith(original, replacement);
  eraseIfUnused(rewriter, llvm::to_vector(replacements.keys()));
  return llvm::to_vector(replacements.values());
}

LogicalResult tosac::requireKnownShapes(Draft &draft, Operation *op,
                                        std::optional<int> mayBeOpen) {
  if (!hasRanks(op))
    return draft.decline("a rank is not known");
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : llvm::make_filter_range(types, llvm::IsaPred<TensorType>))
      for (auto [axis, extent] :
           llvm::enumerate(cast<TensorType>(type).getShape())) {
        if (ShapedType::isDynamic(extent) &&
            mayBeOpen != static_cast<int>(axis))
          return draft.decline("an extent is open; pin it with --input-shape");
        if (extent == 0)
          return draft.decline("a tensor is empty");
      }
  return success();
}
