// conv(x, w) => concat of conv(overlapping rows or columns of x, w)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SplitImage : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool cutsPixels() const override { return true; }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    if (failed(requireBestCut(draft, layer, Cut::Image)))
      return failure();
    LayerLimits limits(layer, draft);
    bool halve = draft.getGoal().aim == "elements";
    Extents result = layer.getResultShape();
    int64_t longest = *std::max_element(result.begin() + 1, result.end() - 1);
    for (int axis = 0; axis < layer.getAxes(); ++axis) {
      int64_t outputs = layer.getOutput(axis);
      if (halve && outputs < longest)
        continue;
      Allowed inputSizes = limits.input(axis),
              outputSizes = limits.output(axis);
      if (!halve && inputSizes.atLeast(layer.getInput(axis)) &&
          outputSizes.atLeast(outputs))
        continue;
      // The most outputs whose inputs fit. Padding sees to the rest.
      int64_t reach = (outputs - 1) * layer.stride[axis] + layer.getSpan(axis);
      int64_t inputs = inputSizes.atLeast(reach)
                           ? reach
                           : inputSizes.atMost(reach).value_or(0);
      if (inputs < layer.getSpan(axis))
        continue;
      int64_t most =
          std::min((inputs - layer.getSpan(axis)) / layer.stride[axis] + 1,
                   halve ? (outputs + 1) / 2 : outputs);
      most = outputSizes.atMost(most).value_or(most);
      int64_t pieces = llvm::divideCeil(outputs, most);
      if (pieces == 1 || pieces > maxPieces)
        continue;
      int64_t size =
          outputSizes.atLeast(llvm::divideCeil(outputs, pieces), most)
              .value_or(most);

      SmallVector<Value> parts;
      for (int64_t first = 0; first < outputs; first += size) {
        Layer part = layer;
        part.selectOutputs(axis, first, std::min(size, outputs - first));
        parts.push_back(part.build(draft));
      }
      return draft.concat(parts, axis + 1);
    }
    return draft.decline("no smaller image would fit the unit better");
  }
};

} // namespace

RewriteInfo tosac::describeSplitImage() {
  return {
      .summary = "Computes a layer in pieces of its rows or columns",
      .description = R"(
A convolution runs on bands of its image, each with the halo that its kernel
needs. A matmul runs on some of its rows at a time.
)",
      .addPatterns = addPatterns<SplitImage>,
      .mends = "input_h input_w output_h output_w extent elements",
  };
}
