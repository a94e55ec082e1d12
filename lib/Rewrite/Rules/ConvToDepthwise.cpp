// conv2d(x[N,H,W,I], w[O,1,1,I]) => depthwise_conv2d(x as [1,NHW,I,1], w as
// [1,I,1,O])

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct ConvToDepthwise : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return layer.isConv2d(); }

  bool cutsPixels() const override { return true; }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (draft.getGoal().getOp() != "depthwise_conv2d")
      return draft.decline("no unit needs it to be depthwise");
    if (!isPointwise(layer))
      return draft.decline("it is not 1x1, or has padding or a stride");
    Extents result = layer.getResultShape();
    int64_t inputs = layer.getInputChannels(), outputs = result.back();
    layer.kind = Layer::Kind::Depthwise;
    layer.dilation = {1, 1};
    layer.input = draft.reshape(
        layer.input,
        {1, multiplyExtents(ArrayRef(result).drop_back()), inputs, 1});
    layer.weight = regroup(draft, layer.weight, {outputs, inputs}, {1, 0},
                           {1, inputs, 1, outputs});
    return draft.reshape(layer.build(draft), result);
  }
};

} // namespace

RewriteInfo tosac::describeConvToDepthwise() {
  return {
      .summary = "Makes a 1x1 convolution a depthwise one",
      .description = R"(
The input channels become the width of a one-channel image, which the kernel
covers. It serves a unit that has only `depthwise_conv2d`.
)",
      .addPatterns = addPatterns<ConvToDepthwise>,
      .mends = "op:depthwise_conv2d",
  };
}
