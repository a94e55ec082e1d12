// reduce_max(widen(x)) => widen(reduce_max(x))
//
// A signed rescale never decreases: its multiplier is not negative, its
// rounding term does not fall as the value rises, and it saturates.

#include "lib/Rewrite/OptionalRewrite.h"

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
  NarrowReduceMax(MLIRContext *context, Steering *steering)
      : OptionalOpRewrite(context, {.name = "narrow-reduce-max"}, steering) {}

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

void tosac::populateNarrowReduceMaxPatterns(RewritePatternSet &patterns,
                                            Steering *steering) {
  patterns.add<NarrowReduceMax>(patterns.getContext(), steering);
}
