// reduce_sum(reduce_sum(widen(x), height), width) => depthwise_conv2d(x, ones)
// where the kernel covers the summed axes of the i8 image x.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

static bool sumsImageAxis(tosa::ReduceSumOp sum) {
  return sum && hasRanks(sum) && getExtents(sum).size() == 4 &&
         (sum.getAxis() == 1 || sum.getAxis() == 2);
}

namespace {

/// `factor * (x - zeroPoint)`, which is what a convolution makes of each input.
struct Widening {
  int64_t zeroPoint = 0;
  int64_t factor = 1;
};

} // namespace

static FailureOr<Widening> getWidening(Draft &draft, Operation *op) {
  if (!isa_and_present<tosa::CastOp, tosa::RescaleOp>(op) || !hasRanks(op) ||
      !getScalarType(op->getOperand(0)).isSignlessInteger(8) ||
      !getScalarType(op->getResult(0)).isSignlessInteger(32))
    return draft.decline("the summed values are not widened from i8");
  if (isa<tosa::CastOp>(op))
    return Widening();

  std::optional<Scaling> scaling = Scaling::get(cast<tosa::RescaleOp>(op));
  if (!scaling || scaling->inputUnsigned)
    return draft.decline("the widening is not signed, with one constant scale");
  int64_t zeroPoint = scaling->inputZp, step = zeroPoint < INT8_MAX ? 1 : -1;
  int64_t factor = scaling->apply(zeroPoint + step).value_or(0) * step;
  for (int64_t value = INT8_MIN; value <= INT8_MAX; ++value)
    if (scaling->apply(value) != factor * (value - zeroPoint))
      return draft.decline(
          "the widening rounds, so it is not a multiplication by an integer");
  if (factor > INT8_MAX)
    return draft.decline("the widening's scale", Twine(factor), "at most 127");
  return Widening{zeroPoint, factor};
}

namespace {

struct SumToDepthwise : OptionalOpRewrite<tosa::ReduceSumOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::ReduceSumOp first) const override {
    if (!sumsImageAxis(first) ||
        sumsImageAxis(first.getInput().getDefiningOp<tosa::ReduceSumOp>()))
      return {};
    auto second = dyn_cast_if_present<tosa::ReduceSumOp>(getOnlyUser(first));
    return sumsImageAxis(second) ? Candidate{first, second} : Candidate{first};
  }

  LogicalResult build(tosa::ReduceSumOp first, const Candidate &sums,
                      Draft &draft) const override {
    Operation *widen = first.getInput().getDefiningOp();
    FailureOr<Widening> widening = getWidening(draft, widen);
    if (failed(widening))
      return failure();

    Value image = widen->getOperand(0), result = sums.back()->getResult(0);
    Extents kernel{1, 1};
    for (Operation *sum : sums) {
      unsigned axis = cast<tosa::ReduceSumOp>(sum).getAxis();
      kernel[axis - 1] = getExtents(image)[axis];
    }
    FailureOr<Value> total = sumWindows(
        draft, image, draft.scalar(draft.getI8Type(), widening->zeroPoint),
        widening->factor, {kernel, /*pad=*/{0, 0, 0, 0}, /*stride=*/{1, 1}},
        getExtents(result));
    if (failed(total))
      return failure();
    draft.replace(result, *total);
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeSumToDepthwise() {
  return {
      .summary = "Sums an image with a depthwise convolution",
      .description = R"(
The `reduce_sum`s over the height or width of an i8 image that was widened
to i32 become one depthwise convolution with equal weights. A quantised
spatial mean arrives this way.

It declines other types, a widening that is not an exact multiplication by
an integer up to 127, open extents other than the batch, and a kernel that
breaks a limit of the unit.
)",
      .addPatterns = addPatterns<SumToDepthwise>,
      .respectsLimits = true,
  };
}
