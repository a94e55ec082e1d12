// conv(x, stride s) => m shifted convolutions of stride m * s, interleaved

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct RaiseStride : LayerRewrite {
  using LayerRewrite::LayerRewrite;

  bool matches(const Layer &layer) const override { return !layer.isMatmul(); }

  FailureOr<Value> build(Layer layer, Draft &draft) const override {
    for (int axis = 0; axis < layer.getAxes(); ++axis) {
      int64_t stride = layer.stride[axis], outputs = layer.getOutput(axis);
      std::optional<int64_t> wanted =
          LayerLimits(layer, draft).stride(axis).atLeast(stride, 64 * stride);
      if (!wanted || *wanted == stride || *wanted % stride != 0)
        continue;
      if (failed(requireSumsFit(draft, layer)))
        return failure();
      int64_t phases = std::min(*wanted / stride, outputs);
      SmallVector<Value> parts;
      for (int64_t phase = 0; phase < phases; ++phase) {
        Layer part = layer;
        part.pad[2 * axis] -= phase * stride;
        part.stride[axis] = *wanted;
        part.selectOutputs(axis, 0, llvm::divideCeil(outputs, phases));
        parts.push_back(part.build(draft));
      }
      return draft.sliceAxis(interleaveParts(draft, parts, axis + 1), axis + 1,
                             0, outputs);
    }
    return draft.decline("no multiple of the stride would fit the unit better");
  }
};

} // namespace

RewriteInfo tosac::describeRaiseStride() {
  return {
      .summary = "Interleaves convolutions of a larger stride",
      .description = R"(
For a unit that has only larger strides, each phase of the output becomes a
convolution of its own.
)",
      .addPatterns = addPatterns<RaiseStride>,
      .mends = "stride stride_h stride_w",
  };
}
