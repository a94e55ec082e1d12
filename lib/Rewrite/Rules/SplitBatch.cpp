// conv(x, w) => concat of conv(some images of x, w). A matmul splits w as well.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SplitBatch : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool cutsPixels() const override { return true; }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (failed(requireBestCut(draft, layer, Cut::Batch)))
      return failure();
    const Goal &goal = draft.getGoal();
    int64_t batch = layer.getBatch();
    // Only a matmul with one matrix of weights can become a convolution.
    FailureOr<int64_t> size = 1;
    if (goal.aim != "op")
      size = choosePieceSize(draft, batch, LayerLimits(layer, draft).batch(),
                             goal.aim == "elements");
    else if (!layer.isMatmul() || batch == 1 || batch > maxPieces)
      return draft.decline("it is not a matmul with a small batch");
    if (failed(size))
      return failure();
    SmallVector<Value> parts;
    for (int64_t first = 0; first < batch; first += *size) {
      int64_t count = std::min(*size, batch - first);
      Layer part = layer;
      part.input = draft.sliceAxis(layer.input, 0, first, count);
      if (layer.isMatmul())
        part.weight = draft.sliceAxis(layer.weight, 0, first, count);
      parts.push_back(part.build(draft));
    }
    return draft.concat(parts, 0);
  }
};

} // namespace

RewriteInfo tosac::describeSplitBatch() {
  return {
      .summary = "Computes a layer in pieces of its batch",
      .description = R"(
A convolution or a matmul runs on a few images at a time. A batched matmul is
cut into single ones, which `matmul-to-conv1x1` then takes.
)",
      .addPatterns = addPatterns<SplitBatch>,
      .mends = "op:conv2d op:depthwise_conv2d batch input_h output_h extent "
               "elements",
  };
}
