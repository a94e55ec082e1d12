// conv3d(x) => conv2d with the depth's taps in the channels, and its outputs in
// the batch.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct Conv3dToConv2d : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.getAxes() == 3;
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    Extents result = layer.getResultShape(), kernel(getExtents(layer.weight));
    gatherTaps(draft, layer, 0);
    ArrayRef<int64_t> image = getExtents(layer.input);
    layer.input =
        draft.reshape(layer.input, {multiplyExtents(image.take_front(2)),
                                    image[2], image[3], image[4]});
    layer.weight = regroup(draft, layer.weight, kernel, {0, 2, 3, 1, 4},
                           {kernel[0], kernel[2], kernel[3], image[4]});
    layer.pad.erase(layer.pad.begin(), layer.pad.begin() + 2);
    layer.stride.erase(layer.stride.begin());
    layer.dilation.erase(layer.dilation.begin());
    return draft.reshape(layer.build(draft), result);
  }
};

} // namespace

RewriteInfo tosac::describeConv3dToConv2d() {
  return {
      .summary = "Makes a 3-D convolution a 2-D one",
      .description = R"(
The taps along the depth join the input channels, and the outputs along it join
the batch.
)",
      .addPatterns = addPatterns<Conv3dToConv2d>,
      .mends = "op:conv2d op:depthwise_conv2d op:matmul",
  };
}
