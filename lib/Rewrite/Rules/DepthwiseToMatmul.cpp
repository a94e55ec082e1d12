// depthwise_conv2d(x) => matmuls with one batch for each group of G channels,
// and diagonal weights within a group.
//
// - Forms 0 to 2 gather the windows, for one matmul. G is 1, 4 and 16.
// - Form 3 adds up one matmul for each tap. G is 16.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

/// Both take weights of [taps, groups, G, G * M], and give [groups, pixels, G *
/// M].
static Value multiplyWindows(Draft &draft, Layer layer, Value weight,
                             RankedTensorType type) {
  ArrayRef<int64_t> shape = getExtents(weight);
  int64_t taps = shape[0], groups = shape[1], group = shape[2],
          pixels = type.getDimSize(1);
  gatherTaps(draft, layer, 1);
  gatherTaps(draft, layer, 0);
  Value rows = regroup(draft, layer.input, {pixels, taps, groups, group},
                       {2, 0, 1, 3}, {groups, pixels, taps * group});
  Value columns = regroup(draft, weight, getExtents(weight), {1, 0, 2, 3},
                          {groups, taps * group, type.getDimSize(2)});
  return tosa::MatMulOp::create(draft, type, rows, columns, layer.inputZp,
                                layer.weightZp);
}

static Value sumTaps(Draft &draft, Layer layer, Value weight,
                     RankedTensorType type) {
  int64_t groups = getExtents(weight)[1], group = getExtents(weight)[2];
  Extents shape(getExtents(layer.input));
  layer.input = regroup(
      draft, layer.input,
      {multiplyExtents(ArrayRef(shape).drop_back()), groups, group}, {1, 0, 2},
      {multiplyExtents({groups, shape[0]}), shape[1], shape[2], group});
  Value image = spellPadding(draft, layer, {0, 1}), total;
  for (int64_t tap = 0; tap < layer.getTaps(); ++tap) {
    Value rows = draft.reshape(sampleTap(draft, layer, image, tap),
                               {groups, type.getDimSize(1), group});
    Value columns = draft.reshape(draft.sliceAxis(weight, 0, tap, 1),
                                  getExtents(weight).drop_front());
    Value sums = tosa::MatMulOp::create(draft, type, rows, columns,
                                        layer.inputZp, layer.weightZp);
    total = total ? tosa::AddOp::create(draft, type, sums, total) : sums;
  }
  return total;
}

namespace {

struct DepthwiseToMatmul : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.isDepthwise();
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    constexpr int64_t groupOfForm[] = {1, 4, 16, 16};
    int64_t group = groupOfForm[draft.getForm()],
            channels = layer.getInputChannels();
    bool byTap = draft.getForm() == 3;
    if (failed(requireMatmulTypes(draft, layer)) ||
        (group > 1 && failed(requireFillerWeights(draft, layer))) ||
        (byTap && failed(requirePartialSums(draft, layer))))
      return failure();
    if (group >= 4 * channels || (byTap && layer.getTaps() > maxPieces))
      return draft.decline("another form does the same with less");

    int64_t groups = llvm::divideCeil(channels, group),
            missing = groups * group - channels;
    Extents result = layer.getResultShape();
    auto type = RankedTensorType::get(
        {groups, multiplyExtents(ArrayRef(result).drop_back()),
         group * layer.getMultiplier()},
        layer.accType);
    Value weight =
        draft.resizeAxis(layer.weight, 2, 0, missing, layer.weightZp);
    weight = draft.reshape(
        weight, {layer.getTaps(), groups, group, layer.getMultiplier()});
    weight = spreadOnDiagonal(draft, weight, layer.weightZp);
    layer.input = draft.resizeAxis(layer.input, 3, 0, missing, layer.inputZp);

    Value sums =
        (byTap ? sumTaps : multiplyWindows)(draft, layer, weight, type);
    sums = regroup(draft, sums, type.getShape(), {1, 0, 2},
                   withExtent(result, 3, groups * type.getDimSize(2)));
    sums = draft.sliceAxis(sums, 3, 0, result.back());
    return draft.addBias(draft.cast(sums, layer.resultType), layer.bias);
  }
};

} // namespace

RewriteInfo tosac::describeDepthwiseToMatmul() {
  return {
      .summary = "Makes a depthwise convolution a batched matmul",
      .description = R"(
The windows of each channel, or of each group of 4 or 16, become one batch of a
`matmul`. Another form adds up one batched matmul for each tap.

It declines types that a matmul lacks.
)",
      .addPatterns = addPatterns<DepthwiseToMatmul>,
      .forms = 4,
      .mends = "op:matmul",
  };
}
