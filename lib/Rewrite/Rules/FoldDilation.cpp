// Positions that are d apart form d images, on each of which the kernel has no
// dilation. They become the batch. A 1-D layer lays them side by side instead,
// which takes only a reshape.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct FoldDilation : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override {
    return layer.getAxes() == 2;
  }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    const Goal &goal = draft.getGoal();
    auto axes = llvm::seq(2);
    auto found = llvm::find_if(axes, [&](int axis) {
      return layer.dilation[axis] > 1 && layer.getKernel(axis) > 1 &&
             layer.stride[axis] == 1 &&
             !(goal.rule &&
               goal.allow({"dilation"}).contains(layer.dilation[axis]));
    });
    if (found == axes.end())
      return draft.decline(
          "no axis has a dilation to remove and a stride of 1");
    int axis = *found, other = 1 - axis;
    int64_t phases = layer.dilation[axis], outputs = layer.getOutput(axis);
    Extents result = layer.getResultShape();
    result[axis + 1] = llvm::alignTo(outputs, phases);
    if (result[axis + 1] != outputs && failed(requireSumsFit(draft, layer)))
      return failure();

    // Only the padding that completes a cell is spelled out.
    int64_t before = layer.pad[2 * axis] % phases,
            used = before + layer.getInput(axis);
    layer.input =
        draft.resizeAxis(layer.input, axis + 1, before,
                         llvm::alignTo(used, phases) - used, layer.inputZp);
    Extents image(getExtents(layer.input));
    int64_t cells = image[axis + 1] / phases,
            outputCells = result[axis + 1] / phases;
    layer.pad[2 * axis] /= phases;
    layer.dilation[axis] = 1;

    Value folded;
    if (layer.getKernel(other) == 1 && layer.stride[other] == 1 &&
        layer.getInput(other) == result[other + 1]) {
      layer.input = draft.reshape(
          layer.input,
          axis == 0 ? Extents{image[0], cells, phases * image[2], image[3]}
                    : Extents{multiplyExtents({image[0], image[1]}), cells,
                              phases, image[3]});
      Extents kernel(getExtents(layer.weight));
      kernel[layer.getWeightKernelAxis(0)] = layer.getKernel(axis);
      kernel[layer.getWeightKernelAxis(1)] = 1;
      layer.weight = draft.reshape(layer.weight, kernel);
      layer.pad = {layer.pad[2 * axis], 0, 0, 0};
      layer.dilation = {1, 1};
      layer.selectOutputs(0, 0, outputCells);
      folded = draft.reshape(layer.build(draft), result);
    } else {
      auto outerOf = [&](ArrayRef<int64_t> shape, int64_t count) {
        return axis == 0 ? count : shape[1] * count;
      };
      auto innerOf = [&](ArrayRef<int64_t> shape) {
        return multiplyExtents(shape.drop_front(axis + 2));
      };
      layer.input =
          regroup(draft, layer.input,
                  {image[0], outerOf(image, cells), phases, innerOf(image)},
                  {0, 2, 1, 3},
                  withExtent(withExtent(image, axis + 1, cells), 0,
                             multiplyExtents({image[0], phases})));
      layer.selectOutputs(axis, 0, outputCells);
      folded = regroup(
          draft, layer.build(draft),
          {image[0], phases, outerOf(result, outputCells), innerOf(result)},
          {0, 2, 1, 3}, result);
    }
    return draft.sliceAxis(folded, axis + 1, 0, outputs);
  }
};

} // namespace

RewriteInfo tosac::describeFoldDilation() {
  return {
      .summary = "Folds a dilation into the batch or the width",
      .description = R"(
The positions that a dilated kernel meets together become an image of their
own, so no product is wasted. For a 1-D layer that takes only reshapes.

It declines an axis that also has a stride.
)",
      .addPatterns = addPatterns<FoldDilation>,
      .mends = "dilation",
  };
}
