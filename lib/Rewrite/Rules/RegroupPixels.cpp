// A 1x1 convolution treats all pixels alike, so any image that holds them will
// do.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

#include <cmath>

using namespace mlir;
using namespace tosac;

namespace {

struct RegroupPixels : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.getAxes() == 2;
  }

  bool cutsPixels() const override { return true; }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (!isPointwise(layer))
      return draft.decline("it is not 1x1, or has padding or a stride");
    LayerLimits limits(layer, draft);
    Extents result = layer.getResultShape();
    int64_t pixels = multiplyExtents(ArrayRef(result).drop_back());
    auto fits = [&](int axis, int64_t extent) {
      return limits.input(axis).contains(extent) &&
             limits.output(axis).contains(extent);
    };
    if (limits.batch().contains(result[0]) && fits(0, result[1]) &&
        fits(1, result[2]))
      return draft.decline("no other image would fit the unit better");
    // The squarest image wastes least of a unit's blocks.
    for (auto side = static_cast<int64_t>(std::sqrt(pixels)); side >= 1; --side)
      for (int64_t height : {side, pixels / side})
        if (pixels % side == 0 && fits(0, height) && fits(1, pixels / height)) {
          layer.input = draft.reshape(layer.input, {1, height, pixels / height,
                                                    layer.getInputChannels()});
          return draft.reshape(layer.build(draft), result);
        }
    return draft.decline("no allowed image has that many pixels");
  }
};

} // namespace

RewriteInfo tosac::describeRegroupPixels() {
  return {
      .summary = "Gives a 1x1 convolution another image shape",
      .description = R"(
The pixels of a 1x1 convolution are viewed as one image whose height and width
the unit takes. It costs only reshapes.
)",
      .addPatterns = addPatterns<RegroupPixels>,
      .mends = "batch input_h input_w output_h output_w extent",
  };
}
