// Connected ops on i64 => the same ops on i32, with casts where values come
// from or go to anything else, such as the function's signature.
//
// Constants, and whatever the graph computes from narrower values, are proved
// to fit. Values that come in as i64 at run time, and what is computed from
// them, are assumed to: that is what a profile states by asking for this.

#include "lib/Rewrite/Rules/Rules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <algorithm>
#include <cmath>

using namespace mlir;
using namespace tosac;

static bool isI64Tensor(Value value) {
  return getScalarType(value).isSignlessInteger(64);
}

/// TOSA ops whose meaning does not depend on the types of another op.
static bool canChangeTypes(Operation *op) {
  return op && isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
         isa<InferShapedTypeOpInterface>(op) && !isa<tosa::ConstOp>(op) &&
         op->getNumRegions() == 0 && op->getNumResults() == 1 && hasRanks(op);
}

static bool computesOnI64(Operation *op) {
  if (!canChangeTypes(op))
    return false;
  // A cast at the edge of a group is what this rewrite leaves behind.
  auto isInside = [&](Operation *other) {
    return canChangeTypes(other) && other->getBlock() == op->getBlock();
  };
  if (auto cast = dyn_cast<tosa::CastOp>(op)) {
    bool from = isI64Tensor(cast.getInput()), to = isI64Tensor(cast);
    if (from != to)
      return from ? isInside(cast.getInput().getDefiningOp())
                  : llvm::any_of(cast->getUsers(), isInside);
  }
  return llvm::any_of(op->getOperands(), isI64Tensor) ||
         isI64Tensor(op->getResult(0));
}

/// The i64 ops of one block that i64 values connect to `root`, in block order.
static Candidate findI64Group(Operation *root) {
  llvm::SetVector<Operation *> group;
  group.insert(root);
  for (size_t i = 0; i < group.size(); ++i) {
    SmallVector<Value> values(group[i]->getOperands());
    values.push_back(group[i]->getResult(0));
    for (Value value : values) {
      if (!isI64Tensor(value) || getConstant(value))
        continue;
      SmallVector<Operation *> neighbours(value.getUsers());
      neighbours.push_back(value.getDefiningOp());
      for (Operation *op : neighbours) {
        if (!computesOnI64(op) || op->getBlock() != root->getBlock())
          continue;
        // Only the first op speaks for the group.
        if (op->isBeforeInBlock(root))
          return {};
        group.insert(op);
      }
    }
  }
  Candidate ordered(group.begin(), group.end());
  llvm::sort(ordered,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return ordered;
}

namespace {

/// Drafts the i32 form of a group, op by op.
class Narrower {
public:
  explicit Narrower(Draft &draft) : draft(draft) {}

  LogicalResult narrow(Operation *op);
  Value getNarrowed(Value value) const { return narrowed.lookup(value); }

private:
  LogicalResult narrowOperand(Value value);
  LogicalResult boundResult(Operation *op);

  Draft &draft;
  DenseMap<Value, Value> narrowed;
  /// The greatest magnitude of each value, unless it is only assumed to fit.
  DenseMap<Value, double> bounds;
};

} // namespace

LogicalResult Narrower::narrowOperand(Value value) {
  if (narrowed.contains(value))
    return success();
  std::optional<Constant> constant = getConstant(value);
  if (!constant) {
    narrowed[value] = draft.cast(value, draft.getI32Type());
    if (draft.getReasons().empty())
      draft.note("i64 inputs, and what is computed from them, are assumed to "
                 "fit 32 bits");
    return success();
  }
  SmallVector<int64_t> elements = constant->getInts();
  double &bound = bounds[value];
  for (int64_t element : elements) {
    if (!llvm::isInt<32>(element))
      return draft.decline("a constant", Twine(element), "in the range of i32");
    bound = std::max<double>(bound, std::abs(element));
  }
  narrowed[value] = draft.constant(Constant::fromInts(
      constant->getType().clone(draft.getI32Type()), elements));
  return success();
}

static double getLongestExtent(Value value, unsigned axis) {
  int64_t extent = getExtents(value)[axis];
  return ShapedType::isStatic(extent) ? extent : INT32_MAX;
}

/// The greatest magnitude that arithmetic can make of `operands`, if `op` is
/// arithmetic that can overflow.
static std::optional<double> boundArithmetic(Operation *op,
                                             ArrayRef<double> operands) {
  auto countTerms = [&](auto reduce) {
    return getLongestExtent(reduce.getInput(), reduce.getAxis());
  };
  return TypeSwitch<Operation *, std::optional<double>>(op)
      .Case<tosa::AddOp, tosa::SubOp, tosa::AbsOp, tosa::NegateOp>(
          [&](auto) { return llvm::sum_of(operands); })
      .Case([&](tosa::MulOp) { return operands[0] * operands[1]; })
      .Case([&](tosa::IntDivOp) { return operands[0]; })
      .Case(
          [&](tosa::ReduceSumOp sum) { return operands[0] * countTerms(sum); })
      .Case([&](tosa::ReduceProductOp product) {
        return std::pow(operands[0], countTerms(product));
      })
      .Default(std::nullopt);
}

/// The greatest magnitude after any other op, whose result always fits i32.
static double boundSelection(Operation *op, ArrayRef<double> operands) {
  double bound = *llvm::max_element(operands);
  if (isa<tosa::BitwiseAndOp, tosa::BitwiseOrOp, tosa::BitwiseXorOp,
          tosa::BitwiseNotOp>(op))
    return 2 * bound + 1;
  // Only a lower bound above zero, or an upper one below, moves a value out.
  if (auto clamp = dyn_cast<tosa::ClampOp>(op))
    return std::max(
        {bound,
         static_cast<double>(cast<IntegerAttr>(clamp.getMinVal()).getInt()),
         -static_cast<double>(cast<IntegerAttr>(clamp.getMaxVal()).getInt())});
  return bound;
}

LogicalResult Narrower::boundResult(Operation *op) {
  Value result = op->getResult(0), first = op->getOperand(0);
  if (auto argmax = dyn_cast<tosa::ArgMaxOp>(op)) {
    bounds[result] = getLongestExtent(first, argmax.getAxis());
    return success();
  }
  if (isa<tosa::CastOp>(op) && !isI64Tensor(first)) {
    Type source = getScalarType(first);
    if (!source.isSignlessInteger() || source.getIntOrFloatBitWidth() > 32)
      return draft.decline("the type cast to i64", describeType(source),
                           "an integer of at most 32 bits");
    bounds[result] = std::ldexp(1, source.getIntOrFloatBitWidth() - 1);
    return success();
  }

  SmallVector<double> operands;
  for (Value operand :
       llvm::make_filter_range(op->getOperands(), isI64Tensor)) {
    if (!bounds.contains(operand))
      return success();
    operands.push_back(bounds[operand]);
  }
  if (operands.empty())
    return draft.decline("the " + op->getName().stripDialect() +
                         " widens its result to i64");
  std::optional<double> grown = boundArithmetic(op, operands);
  if (grown > INT32_MAX)
    return draft.decline("the " + op->getName().stripDialect() +
                         " may leave the range of i32");
  bounds[result] = grown ? *grown : boundSelection(op, operands);
  return success();
}

/// A bound that no i32 reaches becomes the end of i32's range.
static LogicalResult narrowClampBounds(Draft &draft, tosa::ClampOp clamp) {
  int64_t low = cast<IntegerAttr>(clamp.getMinVal()).getInt(),
          high = cast<IntegerAttr>(clamp.getMaxVal()).getInt();
  if (low > INT32_MAX || high < INT32_MIN)
    return draft.decline("a constant", Twine(low > INT32_MAX ? low : high),
                         "in the range of i32");
  clamp.setMinValAttr(
      draft.getI32IntegerAttr(std::max<int64_t>(low, INT32_MIN)));
  clamp.setMaxValAttr(
      draft.getI32IntegerAttr(std::min<int64_t>(high, INT32_MAX)));
  return success();
}

LogicalResult Narrower::narrow(Operation *op) {
  if (isa<tosa::ClzOp, tosa::LogicalLeftShiftOp, tosa::LogicalRightShiftOp,
          tosa::ArithmeticRightShiftOp, tosa::RescaleOp>(op))
    return draft.decline("the " + op->getName().stripDialect() +
                         " depends on the width of its type");
  draft.placeBefore(op);
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : operands) {
    if (!isI64Tensor(operand))
      continue;
    if (failed(narrowOperand(operand)))
      return failure();
    operand = narrowed[operand];
  }
  Value result = op->getResult(0);
  if (isI64Tensor(result) && failed(boundResult(op)))
    return failure();

  Type type = isI64Tensor(result) ? draft.getI32Type() : getScalarType(result);
  if (isa<tosa::CastOp>(op)) {
    narrowed[result] = draft.cast(operands.front(), type);
    return success();
  }
  Operation *copy = draft.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(getTensorType(result).clone(type));
  narrowed[result] = copy->getResult(0);
  auto clamp = dyn_cast<tosa::ClampOp>(copy);
  return clamp ? narrowClampBounds(draft, clamp) : success();
}

namespace {

struct NarrowI64 : OptionalRewrite {
  using OptionalRewrite::OptionalRewrite;

  Candidate findCandidate(Operation *root) const override {
    return computesOnI64(root) ? findI64Group(root) : Candidate();
  }

  LogicalResult draftReplacement(const Candidate &group,
                                 Draft &draft) const override {
    Narrower narrower(draft);
    DenseSet<Operation *> members(group.begin(), group.end());
    for (Operation *op : group) {
      if (failed(narrower.narrow(op)))
        return failure();
      Value result = op->getResult(0);
      bool onlyUsedInside =
          isI64Tensor(result) &&
          llvm::all_of(result.getUsers(),
                       [&](Operation *user) { return members.contains(user); });
      if (!onlyUsedInside)
        draft.replace(result, draft.cast(narrower.getNarrowed(result),
                                         getScalarType(result)));
    }
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeNarrowI64() {
  return {
      .summary = "Computes in i32 what the model computes in i64",
      .description = R"(
Each connected group of i64 ops becomes i32 ops. The function's signature
stays, so a cast stands at each i64 input and output.

Constants, and values computed from narrower types, are proved to fit.
**Inputs of type i64, and values computed from them, are assumed to fit 32
bits**, as token ids, masks and indices do. No shipped target makes that
assumption for you.

It declines the whole group if a constant does not fit, if arithmetic on
widened values may overflow, if a float is cast to i64, or if an op depends
on the width of its type: shifts, `clz` and `rescale`.
)",
      .addPatterns = addPatterns<NarrowI64>,
  };
}
