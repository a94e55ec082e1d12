// conv(x, w, b) => conv(x, w, 0) + b

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct BiasOutOfConv : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.bias && getUniformInt(layer.bias) != 0;
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (layer.isFloat() && getConstant(layer.bias))
      return draft.decline("a constant float bias breaks no limit");
    // The specification adds the bias last too, so no sum is new.
    if (!layer.resultType.isInteger(32) && !layer.resultType.isF32())
      return draft.decline("the type of the sums",
                           describeType(layer.resultType), "i32 or f32");
    Value bias = std::exchange(
        layer.bias, draft.splat(getExtents(layer.bias), layer.resultType, 0));
    return draft.addBias(layer.build(draft), bias);
  }
};

} // namespace

RewriteInfo tosac::describeBiasOutOfConv() {
  return {
      .summary = "Adds the bias after the convolution",
      .description = R"(
A bias that is too wide for the unit, or that is computed at run time, becomes
an `add`.

It declines sums other than i32 and f32.
)",
      .addPatterns = addPatterns<BiasOutOfConv>,
      .mends = "bias bias_bits",
  };
}
