// conv(x, stride s) => every s-th output of conv(x). With a kernel of 1 the
// input is subsampled instead.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct StrideBySubsampling : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return !layer.isMatmul(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    SmallVector<Sampling> samplings;
    const Layer given = layer;
    for (int axis = 0; axis < layer.getAxes(); ++axis) {
      int64_t stride = layer.stride[axis], outputs = layer.getOutput(axis);
      int64_t kept = chooseStride(draft, given, axis);
      if (kept == stride)
        continue;
      if (layer.getKernel(axis) == 1) {
        gatherTaps(draft, layer, axis);
        continue;
      }
      layer.stride[axis] = kept;
      if (outputs == 1)
        continue;
      // Whole steps, so that the result needs no padding.
      samplings.push_back({axis + 1, 0, outputs, stride / kept});
      layer.selectOutputs(axis, 0, outputs * stride / kept);
    }
    if (layer.stride == given.stride)
      return draft.decline("no smaller stride would fit the unit better");
    if (!samplings.empty() && failed(requireSumsFit(draft, layer)))
      return failure();
    return subsample(draft, layer.build(draft), samplings, /*fill=*/{});
  }
};

} // namespace

RewriteInfo tosac::describeStrideBySubsampling() {
  return {
      .summary = "Computes every output and keeps the strided ones",
      .description = R"(
The convolution runs with a smaller stride, and a slice drops the outputs in
between. With a kernel of 1 the slice comes first, and nothing is wasted.

It declines sums that the weights do not show to fit.
)",
      .addPatterns = addPatterns<StrideBySubsampling>,
      .mends = "stride stride_h stride_w",
  };
}
