// conv2d(x, w[O,H,W,I], b) => b + the sum over (y, x) of
//                             matmul(x shifted by (y, x), w[:, y, x, :])

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct ConvToShiftedMatmuls : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.isConv2d() &&
           (layer.getKernel(0) != 1 || layer.getKernel(1) != 1);
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (failed(requireMatmulTypes(draft, layer)) ||
        failed(requirePartialSums(draft, layer)))
      return failure();
    if (layer.getTaps() > maxPieces)
      return draft.decline("the kernel has too many taps");
    Value image = spellPadding(draft, layer, {0, 1}), total;
    int64_t outputs = layer.getOutputChannels();
    Value weight = draft.reshape(
        layer.weight, {outputs, layer.getTaps(), layer.getInputChannels()});
    for (int64_t tap = 0; tap < layer.getTaps(); ++tap) {
      Layer part = layer;
      part.input = sampleTap(draft, layer, image, tap);
      part.weight = draft.sliceAxis(weight, 1, tap, 1);
      // With the bias first, each matmul has one add after it to fuse.
      Value sums = multiplyPixels(draft, part);
      total = total ? tosa::AddOp::create(draft, total.getType(), sums, total)
                    : draft.addBias(sums, layer.bias);
    }
    return draft.reshape(total, layer.getResultShape());
  }
};

} // namespace

RewriteInfo tosac::describeConvToShiftedMatmuls() {
  return {
      .summary = "Makes a convolution a sum of matmuls",
      .description = R"(
Each tap of a `conv2d` becomes a `matmul` of a shifted slice. Nothing larger
than the input is built, which suits a unit that can slice and add.

It declines sums other than i32 and f32, and sums that the weights do not show
to fit.
)",
      .addPatterns = addPatterns<ConvToShiftedMatmuls>,
      .mends = "op:matmul",
  };
}
