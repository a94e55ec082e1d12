// reduce_max(widen(x)) => widen(reduce_max(x))
//
// A signed rescale never decreases: its multiplier is not negative, its
// rounding term does not fall as the value rises, and it saturates.

#include "lib/Rewrite/Rules/Rules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

static LogicalResult requireMonotonic(Draft &draft, tosa::RescaleOp rescale,
                                      bool reducesChannels) {
  if (rescale.getInputUnsigned() || rescale.getOutputUnsigned())
    return draft.decline("the rescale is unsigned, but a maximum is signed");
  if (rescale.getPerChannel() && reducesChannels)
    return draft.decline("the rescale differs along the reduced axis");
  if (rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
    return draft.decline("inexact rounding need not keep the order");
  return success();
}

namespace {

struct NarrowReduceMax : OptionalOpRewrite<tosa::ReduceMaxOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::ReduceMaxOp max) const override {
    Operation *widen = max.getInput().getDefiningOp();
    if (!isa_and_present<tosa::RescaleOp, tosa::CastOp>(widen) ||
        !hasRanks(widen))
      return {};
    Type narrow = getScalarType(widen->getOperand(0)),
         wide = getScalarType(max);
    bool widens =
        (narrow.isSignlessInteger(8) || narrow.isSignlessInteger(16)) &&
        wide.isSignlessInteger() &&
        wide.getIntOrFloatBitWidth() > narrow.getIntOrFloatBitWidth();
    return widens ? Candidate{max} : Candidate();
  }

  LogicalResult build(tosa::ReduceMaxOp max, const Candidate &,
                      Draft &draft) const override {
    Operation *widen = max.getInput().getDefiningOp();
    ArrayRef<int64_t> shape = getExtents(max);
    if (auto rescale = dyn_cast<tosa::RescaleOp>(widen))
      if (failed(requireMonotonic(draft, rescale,
                                  max.getAxis() + 1 == shape.size())))
        return failure();
    Value source = widen->getOperand(0);
    Value narrow = tosa::ReduceMaxOp::create(
        draft, getTensorType(source).clone(shape), source, max.getAxis());
    draft.replace(max, draft.cloneOnto(widen, narrow, shape)->getResult(0));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeNarrowReduceMax() {
  return {
      .summary = "Takes a maximum before the values are widened",
      .description = R"(
A `reduce_max` of values that a rescale or a cast widened from i8 or i16
runs on the narrow values, and only its result is widened. A quantised
softmax starts this way.

It declines a rescale that may not keep the order: an unsigned one, an
inexact one, or one that differs along the reduced axis.
)",
      .addPatterns = addPatterns<NarrowReduceMax>,
  };
}
