// avg_pool2d(x) => rescale(depthwise_conv2d(x, ones), 1 / kernel area)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"

using namespace mlir;
using namespace tosac;

namespace {

struct AvgPoolToDepthwise : OptionalOpRewrite<tosa::AvgPool2dOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::AvgPool2dOp pool) const override { return {pool}; }

  LogicalResult build(tosa::AvgPool2dOp pool, const Candidate &,
                      Draft &draft) const override {
    if (failed(requirePlainAveragePool(draft, pool)))
      return failure();
    return replaceAveragePool(draft, pool, pool.getInput(), pool.getPad());
  }
};

} // namespace

RewriteInfo tosac::describeAvgPoolToDepthwise() {
  return {
      .summary = "Makes an average pool a depthwise convolution",
      .description = R"(
An i8 `avg_pool2d` becomes a depthwise convolution of ones, and a rescale by
the specification's `reciprocal_scale`. Other steps can then split a window
that is too large.

It declines other types, and padding, which changes the divisor at the edges.
)",
      .addPatterns = addPatterns<AvgPoolToDepthwise>,
      .mends = "op:conv2d op:depthwise_conv2d op:matmul",
  };
}
