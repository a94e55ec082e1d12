// rescale(move(x)) => move(rescale(x)), and the same for a clamp or a bias.
//
// A unit then fuses the op into the layer that made x, and the data that moves
// is a quarter of the size. No op can move the i48 sums of an i16 layer at all.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Tosa/Layer.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace tosac;

static bool addsChannelBias(Operation *op) {
  auto add = dyn_cast<tosa::AddOp>(op);
  return add && getConstant(add.getInput2()) && !getExtents(add).empty() &&
         add.getInput1().getType() == add.getType() &&
         multiplyExtents(getExtents(add.getInput2()).drop_back()) == 1;
}

/// How many of the operands after the first have a value for each channel.
static unsigned countChannelParameters(Operation *op) {
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op))
    return rescale.getPerChannel() ? 2 : 0;
  return isa<tosa::AddOp>(op);
}

/// Whether the specification defines `op` for every element that `input` may
/// hold.
static bool isDefinedOn(Operation *op, Value input) {
  if (isa<tosa::ClampOp>(op) || isa<FloatType>(getScalarType(input)))
    return true;
  if (isa<tosa::AddOp>(op))
    return getMagnitudeBound(input) + getMagnitudeBound(op->getOperand(1)) <=
           INT32_MAX;
  auto rescale = cast<tosa::RescaleOp>(op);
  std::optional<Constant> shifts = getConstant(rescale.getShift());
  if (!shifts || !getConstant(rescale.getInputZp()))
    return false;
  int64_t shift = *llvm::min_element(shifts->getInts());
  // With 32 bits the value must fit the shift, and with 16 the result an i32.
  double limit = std::exp2(rescale.getScale32() ? shift - 1 : shift + 31 - 15);
  double typeBound = std::exp2(getScalarType(input).getIntOrFloatBitWidth());
  return typeBound <= limit ||
         2 * getMagnitudeBound(input) +
                 2 * getMagnitudeBound(rescale.getInputZp()) <
             limit;
}

/// What `parameter` has for each channel of the result of `move`, for each of
/// its `input`, which begins at `offset` in a concat. Null if there is no such
/// list.
static Value followChannels(Draft &draft, Operation *move, Value input,
                            int64_t offset, Value parameter) {
  ArrayRef<int64_t> from = getExtents(input);
  int64_t count = getExtents(parameter).back();
  if (from.empty() || from.back() <= 0 || !getConstant(parameter))
    return {};
  parameter = draft.reshape(parameter, count);
  if (count == 1)
    return isa<tosa::RescaleOp>(*move->user_begin())
               ? draft.tile(parameter, from.back())
               : parameter;
  if (auto transpose = dyn_cast<tosa::TransposeOp>(move))
    return transpose.getPerms().back() + 1 == static_cast<int>(from.size())
               ? parameter
               : Value();
  if (isa<tosa::ConcatOp>(move))
    return draft.sliceAxis(parameter, 0, from.back() == count ? 0 : offset,
                           from.back());
  if (auto slice = dyn_cast<tosa::SliceOp>(move)) {
    std::optional<Extents> start = getConstantShape(slice.getStart());
    if (!start)
      return {};
    return draft.resizeAxis(parameter, 0, start->back(),
                            from.back() - start->back() - count,
                            draft.sliceAxis(parameter, 0, 0, 1));
  }
  // After a reshape the values must repeat within both lengths.
  int64_t period = std::gcd(count, from.back());
  Constant values = *getConstant(parameter);
  ArrayRef<char> bytes = values.getBytes();
  size_t shift = bytes.size() / count * period;
  if (bytes.drop_front(shift) != bytes.drop_back(shift))
    return {};
  return draft.tile(draft.sliceAxis(parameter, 0, 0, period),
                    from.back() / period);
}

namespace {

struct NarrowBeforeMoving : OptionalRewrite {
  using OptionalRewrite::OptionalRewrite;

  Candidate findCandidate(Operation *root) const override {
    if (!hasRanks(root) ||
        !(isa<tosa::RescaleOp, tosa::ClampOp>(root) || addsChannelBias(root)))
      return {};
    Operation *move = root->getOperand(0).getDefiningOp();
    bool applies = isa_and_present<tosa::ConcatOp, tosa::ReshapeOp,
                                   tosa::SliceOp, tosa::TransposeOp>(move) &&
                   hasRanks(move) && move->hasOneUse() &&
                   move->getBlock() == root->getBlock();
    return applies ? Candidate{root, move} : Candidate();
  }

  LogicalResult draftReplacement(const Candidate &candidate,
                                 Draft &draft) const override {
    Operation *op = candidate[0], *move = candidate[1];

    if (isa<tosa::SliceOp>(move) && !isDefinedOn(op, move->getOperand(0)))
      return draft.decline("an element that the slice drops might overflow");

    SmallVector<Value> narrowed;
    int64_t offset = 0;
    for (Value input : move->getOperands().take_front(
             isa<tosa::ConcatOp>(move) ? move->getNumOperands() : 1)) {
      SmallVector<Value> operands(op->getOperands());
      operands[0] = input;
      for (Value &parameter :
           MutableArrayRef(operands).slice(1, countChannelParameters(op))) {
        parameter = followChannels(draft, move, input, offset, parameter);
        if (!parameter)
          return draft.decline("the channels were on another axis before");
        if (isa<tosa::AddOp>(op)) {
          Extents shape(getExtents(input).size(), 1);
          shape.back() = getExtents(parameter).back();
          parameter = draft.reshape(parameter, shape);
        }
      }
      Operation *copy = draft.cloneOnto(op, input, getExtents(input));
      copy->setOperands(operands);
      narrowed.push_back(copy->getResult(0));
      if (countChannelParameters(op) != 0)
        offset += getExtents(input).back();
    }
    Operation *moved = draft.clone(*move);
    moved->setOperands(0, narrowed.size(), narrowed);
    moved->getResult(0).setType(op->getResult(0).getType());
    draft.replace(op->getResult(0), moved->getResult(0));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeNarrowBeforeMoving() {
  return {
      .summary = "Rescales before the data is moved",
      .description = R"(
A rescale, a clamp or a constant bias moves up through a reshape, a slice, a
transpose or a concat. The search applies it after each step for a unit that
fuses those ops.

It declines where the channels were on another axis, and where an element that
a slice drops is not shown to fit.
)",
      .addPatterns = addPatterns<NarrowBeforeMoving>,
      .followsSteps = true,
  };
}
