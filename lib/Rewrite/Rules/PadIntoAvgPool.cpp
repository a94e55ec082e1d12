// avg_pool2d(pad(x, input zero point))
//   => rescale(padded depthwise_conv2d(x, ones), 1 / kernel area)
//
// A pool leaves its own padding out of the divisor, so the pad cannot simply
// join it. The specification's integer pool is this very sum and rescale.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"
#include "lib/Rewrite/Shared/Padding.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

struct PadIntoAvgPool : OptionalOpRewrite<tosa::AvgPool2dOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::AvgPool2dOp pool) const override {
    return matchPaddedInput(pool);
  }

  LogicalResult build(tosa::AvgPool2dOp pool, const Candidate &candidate,
                      Draft &draft) const override {
    auto pad = cast<tosa::PadOp>(candidate.back());
    if (failed(requirePlainAveragePool(draft, pool)))
      return failure();
    FailureOr<Extents> padding = mergePadding(draft, pool, pad, pool.getPad());
    if (failed(padding) ||
        failed(requireZeroPointFill(draft, pad, pool.getInputZp())))
      return failure();

    return replaceAveragePool(draft, pool, getUnpaddedInput(draft, pool, pad),
                              *padding);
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
