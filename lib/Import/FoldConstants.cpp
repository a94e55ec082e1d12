#include "lib/Import/KeepWeights.h"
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

static KnownOps findKnownOps(ModuleOp module) {
  KnownOps known;
  module.walk([&](tosa::TosaOp op) {
    if (!isa<tosa::VariableReadOp>(op) && op->getNumRegions() == 0 &&
        llvm::all_of(op->getOperands(), [&](Value operand) {
          return known.contains(operand.getDefiningOp()) ||
                 getConstant(operand);
        }))
      known.insert(op);
  });
  return known;
}

/// An exporter repeats a layer's weights for each item of a batch. All of the
/// rows can take one copy.
static void mergeBatchesOfRepeatedWeights(ModuleOp module,
                                          const KnownOps &known) {
  SmallVector<tosa::MatMulOp> matmuls;
  module.walk([&](tosa::MatMulOp op) { matmuls.push_back(op); });
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && tensor.getNumElements() > 0;
  };
  for (tosa::MatMulOp op : matmuls) {
    auto tile = op.getB().getDefiningOp<tosa::TileOp>();
    if (!tile || !known.contains(tile) ||
        !isStatic(tile.getInput1().getType()) ||
        !llvm::all_of(op->getOperandTypes(), isStatic) ||
        !isStatic(op.getType()))
      continue;
    ArrayRef<int64_t> rows = getExtents(op.getA()), sums = getExtents(op);
    if (getExtents(tile.getInput1()) != ArrayRef<int64_t>{1, rows[2], sums[2]})
      continue;
    TosaBuilder b(op.getLoc(), op);
    int64_t count = rows[0] * rows[1];
    Operation *merged = b.cloneOnto(
        op, b.reshape(op.getA(), {1, count, rows[2]}), {1, count, sums[2]});
    merged->setOperand(1, tile.getInput1());
    op.replaceAllUsesWith(b.reshape(merged->getResult(0), sums));
    op.erase();
    if (tile.use_empty())
      tile.erase();
  }
}

/// The time that one element of the result takes, beside that of most ops.
static int64_t getEffort(Operation *op, ArrayRef<Constant> operands) {
  constexpr int64_t productsPerElement = 64;
  return isa<tosa::MatMulOp>(op)
             ? 1 + operands[0].getShape().back() / productsPerElement
             : 1;
}

namespace {

/// Holds folded values outside the context, which never frees an attribute,
/// and drops each when its last user has been folded too.
class ConstantFolder {
public:
  void run(ModuleOp module) {
    SmallVector<Operation *> ops;
    module.walk([&](tosa::TosaOp op) { ops.push_back(op); });
    int64_t weights = 0;
    for (Operation *op : ops)
      if (auto constant = dyn_cast<tosa::ConstOp>(op))
        if (std::optional<Constant> value = getConstant(constant))
          weights += countStoredElements(*value);
    budget += passesOverWeights * weights;
    roomForTables = weights / weightsPerTableElement;
    readsNoInput = findKnownOps(module);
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
  /// A result that grows more is still computed, in case its users make it
  /// small again, as a gather does with its indices. This bounds each of those,
  /// and all together.
  static constexpr int64_t largestGrown = 1 << 22;
  int64_t budgetForGrown = 1 << 26;
  /// One that is more than copies of its operands, such as a mask or a table of
  /// sines, is stored all the same, while those are small beside the weights.
  static constexpr int64_t weightsPerTableElement = 4;
  int64_t roomForTables = 0;

  struct Folded {
    Constant value;
    size_t usesLeft;
    /// If it has grown too much to be stored, the elements that it came from.
    std::optional<int64_t> grownFrom;
  };
  DenseSet<Operation *> readsNoInput, grown, tables;
  DenseMap<Value, Folded> folded;

  std::optional<Constant> lookup(Value value) const {
    auto found = folded.find(value);
    return found != folded.end() ? found->second.value : getConstant(value);
  }

  bool fold(Operation *op) {
    if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
        keepsWeightsAsStored(op, readsNoInput))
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
      auto found = folded.find(operand);
      stored += found != folded.end() && found->second.grownFrom
                    ? *found->second.grownFrom
                    : countStoredElements(operands.back());
    }
    int64_t allowed =
        std::min(budget, std::max(smallResult, maxGrowth * stored));
    auto hasGrown = [&](Value x) { return grown.contains(x.getDefiningOp()); };
    bool mayGrow = llvm::any_of(op->getOperands(), hasGrown) ||
                   llvm::all_of(op->getUsers(), [&](Operation *user) {
                     return readsNoInput.contains(user);
                   });
    int64_t effort = getEffort(op, operands);
    auto allowUpTo = [&](int64_t elements) {
      return std::max(allowed,
                      std::min({elements, largestGrown, budgetForGrown})) /
             effort;
    };
    Evaluation evaluation{op, operands, type,
                          allowUpTo(mayGrow ? largestGrown : 0)};
    std::optional<Constant> result = evaluateLayout(evaluation);
    bool isTable = !result || llvm::any_of(op->getOperands(), [&](Value x) {
      return tables.contains(x.getDefiningOp());
    });
    evaluation.maxElements = allowUpTo(mayGrow ? largestGrown : roomForTables);
    if (!result)
      result = evaluateElementwise(evaluation);
    if (!result)
      result = evaluateReduction(evaluation);
    if (!result)
      result = evaluateSums(evaluation);
    if (!result)
      return false;

    int64_t size = countStoredElements(*result);
    bool isView = isa<tosa::IdentityOp, tosa::ReshapeOp>(op);
    bool isGrown = isView ? hasGrown(op->getOperand(0)) : size > allowed;
    if (!isView)
      (size * effort > allowed ? budgetForGrown : budget) -= size * effort;
    // An op that has grown may stay, and then needs its operands.
    for (Value operand : op->getOperands())
      if (auto found = folded.find(operand); found != folded.end() &&
                                             (!isGrown || hasGrown(operand)) &&
                                             --found->second.usesLeft == 0)
        folded.erase(found);
    if (isGrown)
      grown.insert(op);
    if (isGrown && isTable)
      tables.insert(op);
    folded.try_emplace(op->getResult(0),
                       Folded{*result, op->getResult(0).getNumUses(),
                              isGrown ? std::optional(stored) : std::nullopt});
    return true;
  }

  /// Takes room to store the result of `op`, if it is a table and there is any.
  bool reserveTable(Operation *op) {
    auto found = folded.find(op->getResult(0));
    if (!tables.contains(op) || found == folded.end() ||
        found->second.value.size() > roomForTables)
      return false;
    roomForTables -= found->second.value.size();
    return true;
  }

  /// Runs after the users of `op` that were folded have been replaced.
  void replace(Operation *op) {
    Value result = op->getResult(0);
    if (!result.use_empty()) {
      if (grown.contains(op) && !reserveTable(op))
        return;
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
    mergeBatchesOfRepeatedWeights(getOperation(), findKnownOps(getOperation()));
    gatherBeforeWidening(getOperation(), findKnownOps(getOperation()));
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
