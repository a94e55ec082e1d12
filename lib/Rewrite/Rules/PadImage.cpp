// conv(x, w) => slice(conv(x with more rows, columns or images, w))

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

/// Lengthens the input by as little as brings it, the output and the padding
/// within their limits. Returns whether it changed anything.
static bool growAxis(Draft &draft, Layer &layer, int axis) {
  LayerLimits limits(layer, draft);
  Allowed inputs = limits.input(axis), outputs = limits.output(axis),
          pads = limits.pad();
  int64_t input = layer.getInput(axis), output = layer.getOutput(axis);
  if (inputs.contains(input) && outputs.contains(output))
    return false;
  int64_t stride = layer.stride[axis];
  for (std::optional<int64_t> count = outputs.atLeast(output);
       count && *count <= output + maxPadding;
       count = outputs.atLeast(*count + 1)) {
    // What the windows reach is the new input and the padding after it.
    int64_t reach =
        (*count - 1) * stride + layer.getSpan(axis) - layer.pad[2 * axis];
    for (std::optional<int64_t> size = inputs.atMost(reach, input);
         size && reach - *size <= layer.getSpan(axis) + stride;
         size = inputs.atMost(*size - 1, input)) {
      if (layer.isMatmul() ? *size != reach : !pads.contains(reach - *size))
        continue;
      layer.input = draft.resizeAxis(layer.input, axis + 1, 0, *size - input,
                                     layer.inputZp);
      layer.selectOutputs(axis, 0, *count);
      return true;
    }
  }
  return false;
}

namespace {

struct PadImage : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool cutsPixels() const override { return true; }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    LayerLimits limits(layer, draft);
    Extents result = layer.getResultShape();
    int64_t images = limits.batch()
                         .atLeast(result[0], result[0] + maxPadding)
                         .value_or(result[0]) -
                     result[0];
    layer.input = draft.resizeAxis(layer.input, 0, 0, images, layer.inputZp);
    if (layer.isMatmul())
      layer.weight =
          draft.resizeAxis(layer.weight, 0, 0, images, layer.weightZp);
    bool grew = images > 0;
    for (int axis = 0; axis < layer.getAxes(); ++axis)
      grew |= growAxis(draft, layer, axis);
    if (!grew)
      return draft.decline("no larger image would fit the unit better");
    if (failed(requireSumsFit(draft, layer)))
      return failure();
    return draft.slice(layer.build(draft), Extents(result.size(), 0), result);
  }
};

} // namespace

RewriteInfo tosac::describePadImage() {
  return {
      .summary = "Pads an image up to an allowed size",
      .description = R"(
Rows, columns or images of the zero point bring a convolution or a matmul up to
a multiple, a minimum or a listed size. A slice drops the extra outputs.

It declines sums that the weights do not show to fit.
)",
      .addPatterns = addPatterns<PadImage>,
      .mends = "batch input_h input_w output_h output_w",
  };
}
