// sum((x - z) * w) = sum((x - t) * w) + (t - z) * sum(w), where w is centred
// and t is the zero point that the unit wants. Padding stands for z, so it is
// spelled.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct MoveInputZeroPoint : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return getScalarType(layer.input).isInteger(8);
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    std::optional<int64_t> own = getUniformInt(layer.inputZp);
    std::optional<WeightSums> weights = WeightSums::get(layer);
    if (!own || !weights || (layer.bias && !getConstant(layer.bias)))
      return draft.decline(
          "the weights, the bias or a zero point is not a constant");
    FailureOr<int64_t> wanted = chooseZeroPoint(draft, "input_zp", *own);
    if (failed(wanted))
      return failure();

    Extents offsets = weights->sums;
    std::optional<Constant> bias =
        layer.bias ? getConstant(layer.bias) : std::nullopt;
    int64_t largest = 0;
    for (auto [channel, offset] : llvm::enumerate(offsets)) {
      offset = (*wanted - *own) * offset + (bias ? bias->getInt(channel) : 0);
      largest = std::max(largest, std::abs(offset));
    }
    if (!layer.resultType.isInteger(32) || largest > INT32_MAX)
      return draft.decline("the new bias does not fit an i32");
    Extents shape{layer.getOutputChannels()};
    if (layer.isMatmul())
      shape.insert(shape.begin(), {layer.getBatch(), 1});
    Value newBias = draft.constant(Constant::fromInts(
        RankedTensorType::get(shape, layer.resultType), offsets));

    Extents amounts{0, 0};
    llvm::append_range(amounts, layer.pad);
    amounts.append(2, 0);
    layer.input = draft.pad(layer.input, amounts, layer.inputZp);
    llvm::fill(layer.pad, 0);
    layer.inputZp = draft.scalar(draft.getI8Type(), *wanted);
    layer.bias = newBias;
    if (failed(requireSumsFit(draft, layer)))
      return failure();
    Value sums = layer.build(draft);
    if (layer.isMatmul())
      sums = tosa::AddOp::create(draft, sums.getType(), sums, newBias);
    return sums;
  }
};

} // namespace

RewriteInfo tosac::describeMoveInputZeroPoint() {
  return {
      .summary = "Moves the input's zero point into the bias",
      .description = R"(
The input's zero point becomes 0, or the value that the unit wants, and the
bias makes up the difference. The padding becomes a `pad` with the old zero
point.

It declines weights that are not constants, and sums that the weights do not
show to fit.
)",
      .addPatterns = addPatterns<MoveInputZeroPoint>,
      .mends = "input_zp",
  };
}
