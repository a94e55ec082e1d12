// conv(x, w) => the sum of conv(some channels of x, their weights)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SplitInputChannels : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return !layer.isDepthwise();
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (failed(requireBestCut(draft, layer, Cut::InputChannels)))
      return failure();
    const Goal &goal = draft.getGoal();
    int64_t channels = layer.getInputChannels();
    FailureOr<int64_t> size = choosePieceSize(
        draft, channels, LayerLimits(layer, draft).inputChannels(),
        goal.aim == "elements" || goal.aim == "weight_sum",
        goal.rule ? goal.rule->rates.inputBlock : 1);
    if (failed(size) || failed(requirePartialSums(draft, layer)))
      return failure();
    Value total;
    for (int64_t first = 0; first < channels; first += *size) {
      int64_t count = std::min(*size, channels - first);
      Layer part = layer;
      part.input =
          draft.sliceAxis(layer.input, layer.getAxes() + 1, first, count);
      part.weight = draft.sliceAxis(layer.weight, layer.getWeightInputAxis(),
                                    first, count);
      total = accumulate(draft, total, part);
    }
    return total;
  }
};

} // namespace

RewriteInfo tosac::describeSplitInputChannels() {
  return {
      .summary = "Sums a layer over pieces of its input channels",
      .description = R"(
A convolution or a matmul that is too deep becomes several, whose results are
added.

It declines sums other than i32 and f32, and sums that the weights do not show
to fit.
)",
      .addPatterns = addPatterns<SplitInputChannels>,
      .mends = "input_channels extent elements weight_sum",
  };
}
