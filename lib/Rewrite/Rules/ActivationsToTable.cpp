// f(x) => table(x, 256 x i8)
// where x and f(x) are i8, and f is integer elementwise ops and scalars.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Tosa/Evaluate.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tosac;

/// Bounds the search from each op. A hard swish takes about ten.
static constexpr size_t maxActivationOps = 32;
static constexpr int64_t byteValues = 256;

static bool isByteTensor(Value value) {
  return getElementTypeOrSelf(value).isSignlessInteger(8);
}

static bool variesAtRunTime(Value value) { return !getConstant(value); }

static bool isTableOperand(OpOperand &operand) {
  return isa<tosa::TableOp>(operand.getOwner()) &&
         operand.getOperandNumber() == 1;
}

/// Whether `op` treats all elements alike, and keeps their shape.
static bool isScalarFunction(Operation *op) {
  if (!op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>() &&
      !isa<tosa::CastOp, tosa::ClampOp, tosa::MulOp, tosa::NegateOp,
           tosa::RescaleOp, tosa::SelectOp, tosa::TableOp>(op))
    return false;
  if (!hasRanks(op) || !getScalarType(op->getResult(0)).isSignlessInteger() ||
      llvm::none_of(op->getOperands(), variesAtRunTime))
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    Value value = operand.get();
    if (!getScalarType(value).isSignlessInteger())
      return false;
    if (!variesAtRunTime(value))
      return isTableOperand(operand) || getUniformInt(value).has_value();
    bool isParameter =
        operand.getOperandNumber() >= (isa<tosa::MulOp>(op) ? 2 : 1) &&
        isa<tosa::MulOp, tosa::NegateOp, tosa::RescaleOp, tosa::TableOp>(op);
    return !isParameter && getExtents(value) == getExtents(op->getResult(0));
  });
}

/// The ops, last first, that compute the result of `root` from the furthest
/// tensor of bytes, and that nothing else uses.
static Candidate findActivation(Operation *root) {
  Candidate ops;
  size_t opsToSource = 0;
  llvm::SmallSetVector<Value, 4> needed;
  for (Operation *op = root; op && ops.size() < maxActivationOps;) {
    ops.push_back(op);
    needed.remove(op->getResult(0));
    for (Value operand : op->getOperands())
      if (variesAtRunTime(operand))
        needed.insert(operand);
    if (needed.size() == 1 && isByteTensor(needed.front()))
      opsToSource = ops.size();

    const Value *next = llvm::find_if(needed, [&](Value value) {
      Operation *producer = value.getDefiningOp();
      return producer && isScalarFunction(producer) &&
             llvm::all_of(value.getUsers(), [&](Operation *user) {
               return llvm::is_contained(ops, user);
             });
    });
    op = next == needed.end() ? nullptr : next->getDefiningOp();
  }
  ops.truncate(opsToSource);
  return ops;
}

/// The first of `ops` to run reads nothing that varies but their source.
static Value getSourceOf(const Candidate &ops) {
  return *llvm::find_if(ops.back()->getOperands(), variesAtRunTime);
}

/// The result of `ops` for each byte in turn, unless one is unpredictable.
static std::optional<Constant> tabulateActivation(const Candidate &ops) {
  auto listOf = [](int64_t count, Value like) {
    return RankedTensorType::get({count}, getScalarType(like));
  };
  Value source = getSourceOf(ops);
  DenseMap<Value, std::optional<Constant>> values;
  values[source] =
      Constant::fromInts(listOf(byteValues, source),
                         llvm::to_vector(llvm::seq<int64_t>(-128, 128)));
  for (Operation *op : llvm::reverse(ops)) {
    SmallVector<Constant> operands;
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      std::optional<Constant> known = getConstant(value);
      if (known && !isTableOperand(operand))
        known = Constant::fromInts(listOf(1, value), known->getInt(0));
      operands.push_back(known ? *known : *values.at(value));
    }
    Value result = op->getResult(0);
    std::optional<Constant> list = evaluateElementwise(
        {op, operands, listOf(byteValues, result), byteValues});
    if (!list)
      return std::nullopt;
    values[result] = list;
  }
  return values.at(ops.front()->getResult(0));
}

namespace {

struct ActivationsToTable : OptionalRewrite {
  using OptionalRewrite::OptionalRewrite;

  Candidate findCandidate(Operation *root) const override {
    if (!isScalarFunction(root) || !isByteTensor(root->getResult(0)))
      return {};
    Candidate ops = findActivation(root);
    // A unit applies a table on the way out of a layer, but no second rescale.
    bool isSecondRescale = isa<tosa::RescaleOp>(root) &&
                           root->getOperand(0).getDefiningOp<tosa::RescaleOp>();
    return ops.size() > 1 || isSecondRescale ? ops : Candidate();
  }

  LogicalResult draftReplacement(const Candidate &ops,
                                 Draft &draft) const override {
    std::optional<Constant> entries = tabulateActivation(ops);
    if (!entries)
      return draft.decline("the result is unpredictable for some bytes");
    Value result = ops.front()->getResult(0);
    draft.replace(result, tosa::TableOp::create(draft, result.getType(),
                                                getSourceOf(ops),
                                                draft.constant(*entries)));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeActivationsToTable() {
  return {
      .summary = "Makes a quantised activation one table",
      .description = R"(
Converters spell a leaky ReLU or a swish as several rescales and i32 ops.
Integer elementwise ops that lead from one i8 tensor to another, with only
scalars beside it, become one `table`. So does an i8 rescale after another
rescale. Every entry is computed at compile time, and an NPU can often apply
the table on the way out of the layer before.

It leaves out an op that has other users, and declines where the result is
unpredictable for some byte.
)",
      .addPatterns = addPatterns<ActivationsToTable>,
      .respectsLimits = true,
  };
}
