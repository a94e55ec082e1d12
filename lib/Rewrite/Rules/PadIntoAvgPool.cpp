// avg_pool2d(pad(x, input zero point))
//   => rescale(padded depthwise_conv2d(x, ones), 1 / kernel area)
//
// A pool leaves its own padding out of the divisor, so the pad cannot simply
// join it. The specification's integer pool is this very sum and rescale.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"
#include "lib/Rewrite/Shared/Padding.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

/// The specification's `reciprocal_scale`.
static Scale getReciprocalScale(int64_t count) {
  int bits = llvm::Log2_64_Ceil(count);
  return {(((int64_t{1} << 30) + 1) << bits) / count, 30 + bits};
}

namespace {

struct PadIntoAvgPool : OptionalOpRewrite<tosa::AvgPool2dOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::AvgPool2dOp pool) const override {
    return matchPaddedInput(pool);
  }

  LogicalResult build(tosa::AvgPool2dOp pool, const Candidate &candidate,
                      Draft &draft) const override {
    auto pad = cast<tosa::PadOp>(candidate.back());
    // i16 would sum in i48, which has no 32-bit rescale, and floats would round
    // differently.
    if (Type type = getScalarType(pool); !type.isSignlessInteger(8))
      return draft.decline("the element type", describeType(type), "i8");
    if (int64_t own = *llvm::max_element(pool.getPad()))
      return draft.decline("the pool's own padding", Twine(own), "0");
    FailureOr<Extents> padding = mergePadding(draft, pool, pad, pool.getPad());
    if (failed(padding) ||
        failed(requireZeroPointFill(draft, pad, pool.getInputZp())))
      return failure();

    ArrayRef<int64_t> kernel = pool.getKernel();
    FailureOr<Value> sums = sumWindows(
        draft, getUnpaddedInput(draft, pool, pad), pool.getInputZp(),
        /*factor=*/1, {kernel, *padding, pool.getStride()}, getExtents(pool));
    if (failed(sums))
      return failure();
    Scale scale = getReciprocalScale(kernel[0] * kernel[1]);
    draft.replace(pool, buildRescale(draft, pool.getType(), *sums, scale,
                                     draft.scalar(draft.getI32Type(), 0),
                                     pool.getOutputZp(),
                                     tosa::RoundingMode::SINGLE_ROUND));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describePadIntoAvgPool() {
  return {
      .summary = "Merges a pad and an average pool",
      .description = R"(
An average pool leaves its own padding out of its divisor, so a pad cannot
join it directly. The pair becomes a padded depthwise convolution of ones,
and a rescale by the specification's `reciprocal_scale` of the kernel's
area.

It declines types other than i8, a pad value other than the input zero
point, padding of the batch or the channels, a pool that has padding of its
own, and a result that breaks a limit of the unit.
)",
      .addPatterns = addPatterns<PadIntoAvgPool>,
      .respectsLimits = true,
  };
}
