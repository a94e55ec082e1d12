// max_pool2d(pad(x, lowest value)) => max_pool2d(x) with more padding

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Padding.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

/// The value that never wins a maximum: -inf where the type has it, since the
/// lowest finite float would beat an input of -inf.
static Constant getLowestValue(ShapedType type) {
  auto floats = dyn_cast<FloatType>(type.getElementType());
  if (!floats)
    return Constant::fromInts(type,
                              llvm::minIntN(type.getElementTypeBitWidth()));
  const llvm::fltSemantics &semantics = floats.getFloatSemantics();
  APFloat lowest = APFloat::semanticsHasInf(semantics)
                       ? APFloat::getInf(semantics, /*Negative=*/true)
                       : APFloat::getLargest(semantics, /*Negative=*/true);
  return Constant::fromFloats(type, lowest.convertToDouble());
}

namespace {

struct PadIntoMaxPool : OptionalOpRewrite<tosa::MaxPool2dOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::MaxPool2dOp pool) const override {
    return matchPaddedInput(pool);
  }

  LogicalResult build(tosa::MaxPool2dOp pool, const Candidate &candidate,
                      Draft &draft) const override {
    auto pad = cast<tosa::PadOp>(candidate.back());
    FailureOr<Extents> padding = mergePadding(draft, pool, pad, pool.getPad());
    if (failed(padding))
      return failure();
    for (auto [side, amount] : llvm::enumerate(*padding))
      if (int64_t kernel = pool.getKernel()[side / 2]; amount >= kernel)
        return draft.decline("the merged padding", Twine(amount),
                             "less than the kernel's " + Twine(kernel));

    std::optional<Constant> fill = getConstant(pad.getPadConst());
    if (!fill)
      return draft.decline("the pad value is not a constant");
    Constant lowest = getLowestValue(fill->getType());
    if (fill->getBits(0) != lowest.getBits(0))
      return draft.decline("the pad value", describeScalar(*fill),
                           "the type's lowest, " + describeScalar(lowest));
    if (isa<FloatType>(fill->getElementType()) &&
        pool.getNanMode() == tosa::NanPropagationMode::IGNORE)
      return draft.decline(
          "the pool ignores NaN, so the pad value would win a window of NaNs");
    absorbPad(draft, pool, pad, *padding);
    return success();
  }
};

} // namespace

RewriteInfo tosac::describePadIntoMaxPool() {
  return {
      .summary = "Merges a pad into the max pool after it",
      .description = R"(
A pad with the lowest value of its element type joins the padding of the
`max_pool2d` that reads it. For a float that value is -inf.

It declines any other pad value, padding of the batch or the channels,
merged padding that is as large as the kernel or breaks a limit of the unit,
and a float pool that ignores NaN.
)",
      .addPatterns = addPatterns<PadIntoMaxPool>,
      .respectsLimits = true,
  };
}
