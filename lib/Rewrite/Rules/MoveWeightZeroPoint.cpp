// Gives the weights the zero point t that the unit wants, in place of z.
//
// - Form 0 adds t - z to each weight, if they all still fit.
// - Form 1 uses sum(x * (w - z)) = sum(x * (w - t)) - sum(x * (z - t)). The
//   last sum is the output of one more channel, whose weights are all z.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

static std::optional<Constant> shiftWeights(Value weight, int64_t amount) {
  std::optional<Constant> values = getConstant(weight);
  if (!values)
    return std::nullopt;
  std::vector<char> bytes = values->getStoredBytes();
  for (char &byte : bytes) {
    int64_t shifted = static_cast<int8_t>(byte) + amount;
    if (!llvm::isInt<8>(shifted))
      return std::nullopt;
    byte = static_cast<char>(shifted);
  }
  return Constant::fromBytes(values->getType(), std::move(bytes));
}

namespace {

struct MoveWeightZeroPoint : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return getScalarType(layer.weight).isInteger(8);
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    std::optional<int64_t> own = getUniformInt(layer.weightZp);
    if (!own)
      return draft.decline("the zero point is not a constant");
    // As a convolution, its channels can share the one that is added.
    if (StringRef op = draft.getGoal().getOp();
        layer.isDepthwise() && !op.empty() && op != "depthwise_conv2d")
      return draft.decline("it must first stop being depthwise");
    FailureOr<int64_t> wanted = chooseZeroPoint(draft, "weight_zp", *own);
    if (failed(wanted))
      return failure();
    Value oldZeroPoint =
        std::exchange(layer.weightZp, draft.scalar(draft.getI8Type(), *wanted));

    if (draft.getForm() == 0) {
      std::optional<Constant> shifted =
          shiftWeights(layer.weight, *wanted - *own);
      if (!shifted)
        return draft.decline("the weights are not constants that fit an i8 "
                             "when they are shifted");
      layer.weight = draft.constant(*shifted);
      return layer.build(draft);
    }

    Value sums, excess;
    if (layer.isDepthwise()) {
      Layer twin = layer;
      twin.weight =
          draft.splat(getExtents(layer.weight), draft.getI8Type(), *own);
      twin.bias = draft.splat(getExtents(layer.bias), layer.resultType, 0);
      if (failed(requirePartialSums(draft, layer)) ||
          failed(requireSumsFit(draft, twin)))
        return failure();
      sums = layer.build(draft);
      excess = twin.build(draft);
    } else {
      int64_t channels = layer.getOutputChannels();
      layer.weight = draft.resizeAxis(layer.weight, layer.getWeightOutputAxis(),
                                      0, 1, oldZeroPoint);
      if (layer.bias)
        layer.bias = draft.resizeAxis(layer.bias, 0, 0, 1,
                                      draft.scalar(layer.resultType, 0));
      if (failed(requirePartialSums(draft, layer)))
        return failure();
      Value both = layer.build(draft);
      sums = draft.sliceAxis(both, layer.getAxes() + 1, 0, channels);
      excess = draft.sliceAxis(both, layer.getAxes() + 1, channels, 1);
    }
    return tosa::SubOp::create(draft, sums.getType(), sums, excess).getOutput();
  }
};

} // namespace

RewriteInfo tosac::describeMoveWeightZeroPoint() {
  return {
      .summary = "Takes the weights' zero point out of the op",
      .description = R"(
The weights' zero point becomes 0, or the value that the unit wants. The
weights are shifted with it where they still fit. Otherwise one more output
channel sums the inputs, and is subtracted from the others.

It declines sums that the weights do not show to fit.
)",
      .addPatterns = addPatterns<MoveWeightZeroPoint>,
      .forms = 2,
      .mends = "weight_zp",
  };
}
