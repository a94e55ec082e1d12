// conv(x, w, dilation d) => conv(x, w with d - 1 zero points between its taps)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct FillDilation : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return !layer.isMatmul(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    Allowed allowed = LayerLimits(layer, draft).dilation();
    Extents original = layer.dilation;
    for (int axis = 0; axis < layer.getAxes(); ++axis) {
      int64_t &dilation = layer.dilation[axis], taps = layer.getKernel(axis);
      if (taps == 1) {
        dilation = allowed.atLeast(1).value_or(1);
        continue;
      }
      int64_t kept =
          draft.getGoal().rule ? allowed.getLargestDivisor(dilation) : 1;
      int64_t gap = std::exchange(dilation, kept) / kept;
      if (gap == 1)
        continue;
      if (failed(requireFillerWeights(draft, layer)))
        return failure();
      if (taps * gap > 8192)
        return draft.decline("the filled kernel", Twine(taps * gap),
                             "at most 8192");
      int at = layer.getWeightKernelAxis(axis);
      ArrayRef<int64_t> shape = getExtents(layer.weight);
      Value spread = draft.reshape(
          layer.weight, {multiplyExtents(shape.take_front(at + 1)), 1,
                         multiplyExtents(shape.drop_front(at + 1))});
      spread = draft.resizeAxis(spread, 1, 0, gap - 1, layer.weightZp);
      spread = draft.reshape(spread, withExtent(shape, at, taps * gap));
      layer.weight = draft.sliceAxis(spread, at, 0, (taps - 1) * gap + 1);
    }
    if (layer.dilation == original)
      return draft.decline("no smaller dilation would fit the unit better");
    return layer.build(draft);
  }
};

} // namespace

RewriteInfo tosac::describeFillDilation() {
  return {
      .summary = "Fills the gaps of a dilated kernel",
      .description = R"(
The weights' zero point fills the gaps between the taps, until the dilation is
one that the unit takes.

It declines floats, where a weight of 0.0 would turn an infinity to NaN.
)",
      .addPatterns = addPatterns<FillDilation>,
      .mends = "dilation",
  };
}
