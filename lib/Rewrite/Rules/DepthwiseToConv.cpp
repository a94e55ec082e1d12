// depthwise_conv2d(x) => concat of conv2d(a few channels of x, diagonal
// weights)
//
// Each form doubles the channels in a group: fewer ops, and more idle products.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct DepthwiseToConv : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.isDepthwise();
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    int64_t channels = layer.getInputChannels(),
            multiplier = layer.getMultiplier();
    const Goal &goal = draft.getGoal();
    // Without rates nothing weighs the number of ops, so keep it low.
    int64_t group = (goal.unit && goal.unit->hasRates ? 4 : 16)
                    << draft.getForm();
    if (draft.getForm() > 0 && group >= 2 * channels)
      return draft.decline("a smaller group holds every channel");
    Allowed allowed = LayerLimits(layer, draft).inputChannels();
    group =
        allowed.atLeast(group).value_or(allowed.atMost(group).value_or(group));
    if (layer.isFloat())
      group = 1;
    if (channels > group * maxPieces)
      return draft.decline("it would take too many groups");

    SmallVector<Value> parts;
    for (int64_t first = 0; first < channels; first += group) {
      int64_t size = std::min(group, channels - first),
              outputs = size * multiplier;
      Layer part = layer;
      part.kind = Layer::Kind::Conv;
      part.input = draft.sliceAxis(layer.input, 3, first, size);
      part.bias = draft.sliceAxis(layer.bias, 0, first * multiplier, outputs);
      Value own = draft.reshape(draft.sliceAxis(layer.weight, 2, first, size),
                                {layer.getTaps(), 1, size, multiplier});
      part.weight =
          regroup(draft, spreadOnDiagonal(draft, own, layer.weightZp),
                  {layer.getTaps() * size, outputs}, {1, 0},
                  {outputs, layer.getKernel(0), layer.getKernel(1), size});
      parts.push_back(part.build(draft));
    }
    return draft.concat(parts, 3);
  }
};

} // namespace

RewriteInfo tosac::describeDepthwiseToConv() {
  return {
      .summary = "Makes a depthwise convolution ordinary ones",
      .description = R"(
Each group of a few channels becomes a `conv2d` with diagonal weights. The
search tries several sizes of group. Floats go one channel at a time, since a
weight of 0.0 would turn another channel's infinity to NaN.
)",
      .addPatterns = addPatterns<DepthwiseToConv>,
      .forms = 4,
      .mends = "op:conv2d op:matmul",
  };
}
