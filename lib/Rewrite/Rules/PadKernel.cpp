// conv(x, w) => conv(x with more padding, w with zero points around it)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct PadKernel : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return !layer.isMatmul(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    int64_t least = 1;
    if (draft.getGoal().relates({"kernel", "kernel_h", "kernel_w"}))
      for (int axis = 0; axis < layer.getAxes(); ++axis)
        least = std::max(least, layer.getKernel(axis));
    Value original = layer.weight;
    for (int axis = 0; axis < layer.getAxes(); ++axis) {
      int64_t taps = layer.getKernel(axis);
      int64_t extra = LayerLimits(layer, draft)
                          .kernel(axis)
                          .atLeast(std::max(taps, least), 8192)
                          .value_or(taps) -
                      taps;
      int64_t before = extra / 2, after = extra - before;
      layer.weight =
          draft.resizeAxis(layer.weight, layer.getWeightKernelAxis(axis),
                           before, after, layer.weightZp);
      layer.pad[2 * axis] += before * layer.dilation[axis];
      layer.pad[2 * axis + 1] += after * layer.dilation[axis];
    }
    if (layer.weight == original)
      return draft.decline("no larger kernel would fit the unit better");
    if (failed(requireFillerWeights(draft, layer)))
      return failure();
    return layer.build(draft);
  }
};

} // namespace

RewriteInfo tosac::describePadKernel() {
  return {
      .summary = "Pads a kernel up to an allowed size",
      .description = R"(
The weights' zero point surrounds the kernel, and the padding grows to match.

It declines floats, where a weight of 0.0 would turn an infinity to NaN.
)",
      .addPatterns = addPatterns<PadKernel>,
      .mends = "kernel kernel_h kernel_w",
  };
}
