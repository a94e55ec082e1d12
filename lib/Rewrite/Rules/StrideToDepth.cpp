// Divides a stride by f. Position q * f + p of the input meets only the taps p,
// p + f, and so on, so each phase p is an image with a short kernel of its own.
//
// - Form 0 stacks the phases as channels of one conv2d (space to depth).
// - Form 1 sums one convolution for each phase, and needs no filler taps.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

/// [N, H * fy, W * fx, C] to [N, H, W, fy * fx * C].
static Value stackPhases(Draft &draft, Value value, ArrayRef<int64_t> factor) {
  ArrayRef<int64_t> shape = getExtents(value);
  int64_t height = shape[1] / factor[0], width = shape[2] / factor[1];
  return regroup(draft, value,
                 {multiplyExtents({shape[0], height}), factor[0], width,
                  factor[1] * shape[3]},
                 {0, 2, 1, 3},
                 {shape[0], height, width, factor[0] * factor[1] * shape[3]});
}

namespace {

struct StrideToDepth : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.getAxes() == 2;
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    // For a limit on the image's size, any stride is in the way.
    bool isForStride = StringRef(draft.getGoal().aim).starts_with("stride");
    Extents factor, cells;
    for (int axis : {0, 1}) {
      int64_t stride = layer.stride[axis];
      int64_t kept = isForStride ? chooseStride(draft, layer, axis) : 1;
      factor.push_back(stride / kept);
      if (factor[axis] > 1 && layer.dilation[axis] > 1)
        return draft.decline("the axis has a dilation too");
    }
    if (factor[0] * factor[1] == 1)
      return draft.decline("no smaller stride would fit the unit better");
    if (factor[0] * factor[1] > maxPieces)
      return draft.decline("the stride has too many phases");

    // The shortened layer, whose input and weights each form supplies.
    Layer part = layer;
    Extents amounts(8, 0);
    for (int axis : {0, 1}) {
      cells.push_back(layer.getInput(axis));
      if (factor[axis] == 1)
        continue;
      int64_t used = layer.pad[2 * axis] + layer.getInput(axis);
      cells[axis] = llvm::divideCeil(used, factor[axis]);
      amounts[2 * axis + 2] = std::exchange(part.pad[2 * axis], 0);
      amounts[2 * axis + 3] = cells[axis] * factor[axis] - used;
      part.stride[axis] /= factor[axis];
    }
    Value image = draft.pad(layer.input, amounts, layer.inputZp);
    auto keepOutputs = [&] {
      for (int axis : {0, 1})
        part.selectOutputs(axis, 0, layer.getOutput(axis));
    };

    if (draft.getForm() == 0) {
      if (layer.isDepthwise())
        return draft.decline("a depthwise convolution cannot sum channels");
      Value weight = layer.weight;
      for (int axis : {0, 1})
        weight = draft.resizeAxis(
            weight, axis + 1, 0,
            llvm::alignTo(layer.getKernel(axis), factor[axis]) -
                layer.getKernel(axis),
            layer.weightZp);
      if (weight != layer.weight && failed(requireFillerWeights(draft, layer)))
        return failure();
      if (failed(requireSumsFit(draft, layer)))
        return failure();
      part.input = stackPhases(draft, image, factor);
      part.weight = stackPhases(draft, weight, factor);
      keepOutputs();
      return part.build(draft);
    }

    if (failed(requirePartialSums(draft, layer)))
      return failure();
    Value total;
    for (int64_t y = 0; y < std::min(factor[0], layer.getKernel(0)); ++y)
      for (int64_t x = 0; x < std::min(factor[1], layer.getKernel(1)); ++x) {
        auto taps = [&](int axis, int64_t phase) {
          return Sampling{layer.getWeightKernelAxis(axis), phase,
                          llvm::divideCeilSigned(layer.getKernel(axis) - phase,
                                                 factor[axis]),
                          factor[axis]};
        };
        part.input = subsample(
            draft, image,
            {{1, y, cells[0], factor[0]}, {2, x, cells[1], factor[1]}},
            layer.inputZp);
        part.weight = subsample(draft, layer.weight, {taps(0, y), taps(1, x)},
                                layer.weightZp);
        keepOutputs();
        total = accumulate(draft, total, part);
      }
    return total;
  }
};

} // namespace

RewriteInfo tosac::describeStrideToDepth() {
  return {
      .summary = "Removes a stride by space-to-depth",
      .description = R"(
The phases of a stride become channels of one `conv2d`, or the images of
several convolutions whose results are added. No output is computed only to be
dropped.

It declines an axis that also has a dilation, and sums that the weights do not
show to fit.
)",
      .addPatterns = addPatterns<StrideToDepth>,
      .forms = 2,
      .mends = "stride stride_h stride_w input_h input_w",
  };
}
