#include "lib/Import/Passes.h"
#include "lib/Tosa/Evaluate.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static int64_t countStoredElements(const Constant &constant) {
  return constant.isSplat() ? 1 : constant.size();
}

/// A kernel widens such weights in its registers, so they can stay narrow.
static bool widensForDotProduct(Operation *op) {
  if (!isa<tosa::CastOp>(op) ||
      !getScalarType(op->getOperand(0)).isInteger(8) ||
      !isa<FloatType>(getScalarType(op->getResult(0))))
    return false;
  auto product =
      dyn_cast_if_present<tosa::MulOp>(getOnlyUser(op->getResult(0)));
  return product && isa_and_present<tosa::ReduceSumOp>(getOnlyUser(product));
}

namespace {

/// Holds folded values outside the context, which never frees an attribute,
/// and drops each when its last user has been folded too.
class ConstantFolder {
public:
  void run(ModuleOp module) {
    SmallVector<Operation *> ops;
    module.walk([&](tosa::TosaOp op) { ops.push_back(op); });
    for (Operation *op : ops)
      if (auto constant = dyn_cast<tosa::ConstOp>(op))
        if (std::optional<Constant> value = getConstant(constant))
          budget += passesOverWeights * countStoredElements(*value);
    SmallVector<Operation *> foldedOps;
    for (Operation *op : ops)
      if (fold(op))
        foldedOps.push_back(op);
    for (Operation *op : llvm::reverse(foldedOps))
      replace(op);
  }

private:
  /// A broadcast or a tile stays unless its result is at most this many times
  /// its operands, or no larger than `smallResult`.
  static constexpr int64_t maxGrowth = 2, smallResult = 1 << 16;
  /// All folding together computes this many elements for each one of the
  /// model's, so its time and memory stay in proportion to the file.
  static constexpr int64_t passesOverWeights = 16;
  int64_t budget = 1 << 24;

  struct Folded {
    Constant value;
    size_t usesLeft;
  };
  DenseMap<Value, Folded> folded;

  std::optional<Constant> lookup(Value value) const {
    auto found = folded.find(value);
    return found != folded.end() ? found->second.value : getConstant(value);
  }

  bool fold(Operation *op) {
    if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
        widensForDotProduct(op))
      return false;
    auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (!type || !type.hasStaticShape())
      return false;

    SmallVector<Constant> operands;
    int64_t stored = 0;
    for (Value operand : op->getOperands()) {
      std::optional<Constant> value = lookup(operand);
      if (!value)
        return false;
      operands.push_back(*value);
      stored += countStoredElements(operands.back());
    }
    Evaluation evaluation{
        op, operands, type,
        std::min(budget, std::max(smallResult, maxGrowth * stored))};
    std::optional<Constant> result = evaluateLayout(evaluation);
    if (!result)
      result = evaluateElementwise(evaluation);
    if (!result)
      result = evaluateReduction(evaluation);
    if (!result)
      return false;

    if (!isa<tosa::IdentityOp, tosa::ReshapeOp>(op))
      budget -= countStoredElements(*result);
    for (Value operand : op->getOperands())
      if (auto found = folded.find(operand);
          found != folded.end() && --found->second.usesLeft == 0)
        folded.erase(found);
    folded.try_emplace(op->getResult(0),
                       Folded{*result, op->getResult(0).getNumUses()});
    return true;
  }

  /// Runs after the users of `op` that were folded have been replaced.
  void replace(Operation *op) {
    Value result = op->getResult(0);
    if (!result.use_empty()) {
      OpBuilder builder(op);
      result.replaceAllUsesWith(
          createConstant(builder, op->getLoc(), folded.at(result).value));
    }
    folded.erase(result);
    op->erase();
  }
};

struct FoldConstantsPass
    : tosac::impl::FoldConstantsPassBase<FoldConstantsPass> {
  void runOnOperation() override {
    ConstantFolder().run(getOperation());
    // Upstream's matchers for zero points, scales and tables read only dense
    // attributes.
    constexpr size_t maxCopiedBytes = 16 << 10;
    getOperation().walk([](tosa::ConstOp op) {
      std::optional<Constant> value =
          Constant::get(dyn_cast<DenseResourceElementsAttr>(op.getValues()));
      if (value && value->getStoredBytes().size() <= maxCopiedBytes)
        op.setValuesAttr(value->getDenseAttribute());
    });
  }
};

} // namespace
