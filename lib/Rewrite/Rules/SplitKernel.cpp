// conv(x, w) => the sum of conv(shifted x, a part of the taps of w)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"
#include "lib/Support/Sort.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SplitKernel : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return !layer.isMatmul(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (draft.getGoal().getOp() == "mul" && !layer.isDepthwise())
      return draft.decline(
          "only a depthwise convolution can become multiplies");
    // No limit on one axis says how far to go for these, so halve the longest.
    StringRef aim = draft.getGoal().aim;
    bool halve =
        !aim.empty() &&
        !llvm::is_contained({"kernel", "kernel_h", "kernel_w", "extent"}, aim);
    auto axes = llvm::to_vector(llvm::seq(layer.getAxes()));
    sortFewStably(axes, [&](int a, int b) {
      return layer.getKernel(a) > layer.getKernel(b);
    });
    if (aim == "dilated_kernel_h" || aim == "input_h")
      axes = {layer.getAxes() - 2};
    for (int axis : axes) {
      int64_t taps = layer.getKernel(axis), outputs = layer.getOutput(axis);
      Allowed inputs = LayerLimits(layer, draft).input(axis);
      if (aim.starts_with("input_") && inputs.atLeast(layer.getSpan(axis)))
        continue;
      FailureOr<int64_t> size = choosePieceSize(
          draft, taps, LayerLimits(layer, draft).kernel(axis), halve);
      if (failed(size))
        continue;
      if (failed(requirePartialSums(draft, layer)))
        return failure();
      // A multiply has no window at all.
      int64_t step = aim == "op" ? 1 : *size;
      Value total;
      for (int64_t first = 0; first < taps; first += step) {
        Layer part = layer;
        part.weight =
            draft.sliceAxis(layer.weight, layer.getWeightKernelAxis(axis),
                            first, std::min(step, taps - first));
        part.pad[2 * axis] -= first * layer.dilation[axis];
        part.selectOutputs(axis, 0, outputs);
        total = accumulate(draft, total, part);
      }
      return total;
    }
    return draft.decline("no smaller kernel would fit the unit better");
  }
};

} // namespace

RewriteInfo tosac::describeSplitKernel() {
  return {
      .summary = "Makes a large kernel a sum of smaller ones",
      .description = R"(
The taps along one axis are cut into pieces, and the pieces' results are added.
For a unit that can only multiply, a depthwise kernel is cut into single taps,
which `depthwise-to-mul` then takes.

It declines sums other than i32 and f32, and sums that the weights do not show
to fit.
)",
      .addPatterns = addPatterns<SplitKernel>,
      .mends = "op:mul kernel kernel_h kernel_w kernel_area dilated_kernel_h "
               "dilated_kernel_area input_h input_w extent weight_sum",
  };
}
