// conv(x, padding) => conv(pad(x), the padding that the unit allows)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct PadOutOfConv : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return !layer.isMatmul(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    Allowed allowed = LayerLimits(layer, draft).pad();
    Extents result = layer.getResultShape(), start(result.size(), 0),
            amounts(2 * result.size(), 0);
    // No padding is the same on all sides, and below any kernel.
    const Goal &goal = draft.getGoal();
    bool spellsAll =
        !goal.rule || (goal.relates({"pad"}) && allowed.contains(0));
    Extents original = layer.pad;
    for (auto [side, pad] : llvm::enumerate(layer.pad)) {
      int64_t kept = spellsAll
                         ? 0
                         : allowed.atMost(pad, 0).value_or(
                               allowed.atLeast(pad, maxPadding).value_or(pad));
      // A unit that insists on more padding gives outputs that are cut off.
      int64_t stride = layer.stride[side / 2];
      int64_t extra =
          llvm::divideCeil(std::max<int64_t>(kept - pad, 0), stride);
      if (side % 2 == 0)
        start[side / 2 + 1] = extra;
      amounts[side + 2] = pad + extra * stride - kept;
      pad = kept;
    }
    if (layer.pad == original)
      return draft.decline("no other padding would fit the unit better");
    layer.input = draft.pad(layer.input, amounts, layer.inputZp);
    if (layer.getResultShape() != result &&
        failed(requireSumsFit(draft, layer)))
      return failure();
    return draft.slice(layer.build(draft), start, result);
  }
};

} // namespace

RewriteInfo tosac::describePadOutOfConv() {
  return {
      .summary = "Spells out a convolution's padding",
      .description = R"(
What the unit cannot pad becomes a `pad` with the input's zero point. Where it
must pad more, a slice drops the extra outputs.
)",
      .addPatterns = addPatterns<PadOutOfConv>,
      .inverse = "pad-into-conv",
      .mends = "pad",
  };
}
