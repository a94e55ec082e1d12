// depthwise_conv2d(x, w[H,W,C,M]) => depthwise_conv2d(each channel of x M
// times, w[H,W,C*M,1])

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct RepeatInputChannels : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.isDepthwise() && layer.getMultiplier() != 1;
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    int64_t multiplier = layer.getMultiplier();
    int64_t kept = draft.getGoal().aim == "depth_multiplier"
                       ? draft.getGoal()
                             .allow({"depth_multiplier"})
                             .getLargestDivisor(multiplier)
                       : 1;
    int64_t repeats = multiplier / kept,
            channels = layer.getInputChannels() * repeats;
    Extents shape(getExtents(layer.input));
    Value column =
        draft.reshape(layer.input, {multiplyExtents({shape[0], shape[1]}),
                                    shape[2], shape[3], 1});
    layer.input = draft.reshape(draft.tile(column, {1, 1, 1, repeats}),
                                withExtent(shape, 3, channels));
    layer.weight = draft.reshape(
        layer.weight, {layer.getKernel(0), layer.getKernel(1), channels, kept});
    return layer.build(draft);
  }
};

} // namespace

RewriteInfo tosac::describeRepeatInputChannels() {
  return {
      .summary = "Repeats the input in place of a depth multiplier",
      .description = R"(
A `tile` repeats each input channel, so that a `depthwise_conv2d` needs no
multiplier, or a smaller one.
)",
      .addPatterns = addPatterns<RepeatInputChannels>,
      .mends = "depth_multiplier input_channels output_channels extent",
  };
}
