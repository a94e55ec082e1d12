// conv(x, w) => concat of conv(x, the weights of some output channels)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SplitOutputChannels : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (failed(requireBestCut(draft, layer, Cut::OutputChannels)))
      return failure();
    const Goal &goal = draft.getGoal();
    // A depthwise convolution is cut between its input channels.
    int64_t outputsEach = layer.isDepthwise() ? layer.getMultiplier() : 1;
    int64_t channels = layer.getOutputChannels() / outputsEach;
    if (!layer.isDepthwise() && goal.aim == "input_channels")
      return draft.decline("the input channels would stay as they are");
    Allowed allowed =
        layer.isDepthwise()
            ? LayerLimits(layer, draft).depthwiseChannels(outputsEach)
            : LayerLimits(layer, draft).outputChannels();
    FailureOr<int64_t> size =
        choosePieceSize(draft, channels, allowed, goal.aim == "elements",
                        goal.rule ? goal.rule->rates.block.back() : 1);
    if (failed(size))
      return failure();
    int last = layer.getAxes() + 1;
    SmallVector<Value> parts;
    for (int64_t first = 0; first < channels; first += *size) {
      int64_t count = std::min(*size, channels - first);
      Layer part = layer;
      if (layer.isDepthwise())
        part.input = draft.sliceAxis(layer.input, last, first, count);
      part.weight = draft.sliceAxis(layer.weight, layer.getWeightOutputAxis(),
                                    first, count);
      if (layer.bias)
        part.bias = draft.sliceAxis(layer.bias, 0, first * outputsEach,
                                    count * outputsEach);
      parts.push_back(part.build(draft));
    }
    return draft.concat(parts, last);
  }
};

} // namespace

RewriteInfo tosac::describeSplitOutputChannels() {
  return {
      .summary = "Computes a layer in pieces of its output channels",
      .description = R"(
A convolution or a matmul that has too many output channels becomes several,
whose results are joined.
)",
      .addPatterns = addPatterns<SplitOutputChannels>,
      .mends = "input_channels output_channels extent elements",
  };
}
