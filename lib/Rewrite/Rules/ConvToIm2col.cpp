// conv2d(x, w[O,H,W,I]) => one 1x1 conv2d or matmul on pixels that hold their
// whole window. Gathering one axis at a time takes H + W slices, not H * W.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct ConvToIm2col : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return layer.isConv2d(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    StringRef op = draft.getGoal().getOp();
    bool asMatmul = op.empty() || op == "matmul";
    if (asMatmul && failed(requireMatmulTypes(draft, layer)))
      return failure();
    Extents result = layer.getResultShape();
    if (layer.getTaps() == 1 && (asMatmul || isPointwise(layer)))
      return draft.decline("the kernel is 1x1 already");
    gatherTaps(draft, layer, 1);
    gatherTaps(draft, layer, 0);
    layer.weight = draft.reshape(
        layer.weight, {result.back(), 1, 1, layer.getInputChannels()});
    if (!asMatmul)
      return layer.build(draft);
    Value sums = draft.cast(multiplyPixels(draft, layer), layer.resultType);
    return draft.reshape(draft.addBias(sums, layer.bias), result);
  }
};

} // namespace

RewriteInfo tosac::describeConvToIm2col() {
  return {
      .summary = "Gathers each window, for one matmul",
      .description = R"(
Slices and concats put each window of a `conv2d` into the channels of one
pixel. One `matmul` follows, or a 1x1 convolution for a unit that has only
those.

For a matmul it declines types that a matmul lacks.
)",
      .addPatterns = addPatterns<ConvToIm2col>,
      .mends = "op:matmul op:depthwise_conv2d dilation stride stride_h "
               "stride_w kernel kernel_h kernel_w kernel_area dilated_kernel_h "
               "dilated_kernel_area input_h input_w",
  };
}
