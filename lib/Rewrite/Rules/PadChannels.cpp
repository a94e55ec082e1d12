// conv(x, w) => slice(conv(x with more channels, w with more channels))
//
// A new input channel holds the zero point, so it adds nothing.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct PadChannels : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    LayerLimits limits(layer, draft);
    int last = layer.getAxes() + 1;
    int64_t inputs = layer.getInputChannels(),
            outputs = layer.getOutputChannels();
    Allowed allowed = layer.isDepthwise()
                          ? limits.depthwiseChannels(layer.getMultiplier())
                          : limits.inputChannels();
    // One side at a time, so that the other can be split first if it must be.
    bool padsInputs =
        layer.isDepthwise() ||
        (draft.getGoal().aim != "output_channels" && !allowed.contains(inputs));
    int64_t extent = padsInputs ? inputs : outputs;
    int64_t extra = (padsInputs ? allowed : limits.outputChannels())
                        .atLeast(extent, extent + maxPadding)
                        .value_or(extent) -
                    extent;
    if (extra == 0)
      return draft.decline("no more channels would fit the unit better");

    if (padsInputs)
      layer.input =
          draft.resizeAxis(layer.input, last, 0, extra, layer.inputZp);
    layer.weight = draft.resizeAxis(layer.weight,
                                    padsInputs ? layer.getWeightInputAxis()
                                               : layer.getWeightOutputAxis(),
                                    0, extra, layer.weightZp);
    if (layer.bias)
      layer.bias = draft.resizeAxis(layer.bias, 0, 0,
                                    layer.getOutputChannels() - outputs,
                                    draft.scalar(layer.resultType, 0));
    return draft.sliceAxis(layer.build(draft), last, 0, outputs);
  }
};

} // namespace

RewriteInfo tosac::describePadChannels() {
  return {
      .summary = "Pads the channels up to an allowed number",
      .description = R"(
Input channels are padded with the zero point, and output channels with idle
weights, up to a multiple, a minimum or a listed size.
)",
      .addPatterns = addPatterns<PadChannels>,
      .mends = "input_channels output_channels",
  };
}
