#include "lib/Rewrite/Padding.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace tosac;

/// MAX_KERNEL of TOSA's level 8k, which also bounds padding. A tosa.pad has no
/// such bound, so merging past it would cost the model its level.
static constexpr int64_t maxWindowPadding = 8192;

Candidate tosac::matchPaddedInput(Operation *op) {
  auto pad = op->getOperand(0).getDefiningOp<tosa::PadOp>();
  return pad && hasRanks(pad) ? Candidate{op, pad} : Candidate();
}

FailureOr<Extents> tosac::mergePadding(Draft &draft, tosa::PadOp pad,
                                       ArrayRef<int64_t> own) {
  std::optional<Extents> known = getConstantShape(pad.getPadding());
  if (!known || *llvm::min_element(*known) < 0)
    return draft.decline("the amount of padding is not a constant");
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
  Operation *merged = draft.cloneOnto(op, pad.getInput1(), getExtents(result));
  merged->setAttr("pad", draft.getDenseI64ArrayAttr(padding));
  draft.replace(result, merged->getResult(0));
}
