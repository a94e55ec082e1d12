#include "lib/Rewrite/Shared/Padding.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace tosac;

/// MAX_KERNEL of TOSA's level 8k, which also bounds padding. A tosa.pad has no
/// such bound, so merging past it would cost the model its level.
static constexpr int64_t maxWindowPadding = 8192;

/// The spatial axis of extent 1 that is all that the input of `op` gains from a
/// reshape, as when a converter makes a 1-D convolution a 2-D one.
static std::optional<size_t> findAddedAxis(Operation *op) {
  auto reshape = op->getOperand(0).getDefiningOp<tosa::ReshapeOp>();
  if (!reshape || !hasRanks(reshape))
    return std::nullopt;
  ArrayRef<int64_t> from = getExtents(reshape.getInput1());
  if (!canReshapeTo(from))
    return std::nullopt;
  for (size_t axis = 1; axis < from.size(); ++axis) {
    Extents to(from);
    to.insert(to.begin() + axis, 1);
    if (getExtents(reshape) == ArrayRef(to))
      return axis;
  }
  return std::nullopt;
}

Candidate tosac::matchPaddedInput(Operation *op) {
  Value input = op->getOperand(0);
  bool isReshaped = findAddedAxis(op).has_value();
  if (isReshaped)
    input = input.getDefiningOp()->getOperand(0);
  auto pad = input.getDefiningOp<tosa::PadOp>();
  if (!pad || !hasRanks(pad))
    return {};
  // The reshape will apply to the pad's input instead.
  if (isReshaped && !canReshapeTo(getExtents(pad.getInput1())))
    return {};
  return {op, pad};
}

Value tosac::getUnpaddedInput(Draft &draft, Operation *op, tosa::PadOp pad) {
  std::optional<size_t> axis = findAddedAxis(op);
  if (!axis)
    return pad.getInput1();
  Extents shape(getExtents(pad.getInput1()));
  shape.insert(shape.begin() + *axis, 1);
  return draft.reshape(pad.getInput1(), shape);
}

FailureOr<Extents> tosac::mergePadding(Draft &draft, Operation *op,
                                       tosa::PadOp pad, ArrayRef<int64_t> own) {
  std::optional<Extents> known = getConstantShape(pad.getPadding());
  if (!known || *llvm::min_element(*known) < 0)
    return draft.decline("the amount of padding is not a constant");
  if (std::optional<size_t> axis = findAddedAxis(op))
    known->insert(known->begin() + 2 * *axis, 2, 0);
  ArrayRef<int64_t> amounts = *known;
  if (int64_t batch = amounts[0] + amounts[1])
    return draft.decline("the padding of the batch", Twine(batch), "0");
  if (int64_t channels = amounts.end()[-2] + amounts.back())
    return draft.decline("the padding of the channels", Twine(channels), "0");

  Extents merged(own);
  for (auto [sum, amount] : llvm::zip(merged, amounts.drop_front(2))) {
    sum += amount;
    if (sum > maxWindowPadding)
      return draft.decline("the merged padding", Twine(sum),
                           "at most " + Twine(maxWindowPadding));
  }
  return merged;
}

std::string tosac::describeScalar(const Constant &constant) {
  if (!isa<FloatType>(constant.getElementType()))
    return std::to_string(constant.getInt(0));
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%g", constant.getFloat(0));
  return text;
}

LogicalResult tosac::requireZeroPointFill(Draft &draft, tosa::PadOp pad,
                                          Value zeroPoint) {
  if (pad.getPadConst() == zeroPoint)
    return success();
  std::optional<Constant> fill = getConstant(pad.getPadConst());
  std::optional<Constant> zero = getConstant(zeroPoint);
  if (!fill || !zero)
    return draft.decline(
        "the pad value and the input zero point are not both constants");
  if (isa<FloatType>(fill->getElementType())
          ? fill->getFloat(0) == 0
          : fill->getInt(0) == zero->getInt(0))
    return success();
  return draft.decline("the pad value", describeScalar(*fill),
                       "the input zero point " + describeScalar(*zero));
}

void tosac::absorbPad(Draft &draft, Operation *op, tosa::PadOp pad,
                      ArrayRef<int64_t> padding) {
  Value result = op->getResult(0);
  Operation *merged =
      draft.cloneOnto(op, getUnpaddedInput(draft, op, pad), getExtents(result));
  merged->setAttr("pad", draft.getDenseI64ArrayAttr(padding));
  draft.replace(result, merged->getResult(0));
}
