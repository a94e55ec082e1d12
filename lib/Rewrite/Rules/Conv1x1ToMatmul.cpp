// conv2d(x, w[O,1,1,I], b)
//   => reshape(matmul(reshape(x) [1,NHW,I], transposed w [1,I,O]) + b)

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

struct Conv1x1ToMatmul : OptionalOpRewrite<tosa::Conv2DOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::Conv2DOp conv) const override {
    ArrayRef<int64_t> kernel = getExtents(conv.getWeight());
    return kernel[1] == 1 && kernel[2] == 1 ? Candidate{conv} : Candidate();
  }

  LogicalResult build(tosa::Conv2DOp conv, const Candidate &,
                      Draft &draft) const override {
    Layer layer = *Layer::get(conv);
    if (failed(requireMatmulTypes(draft, layer)) ||
        failed(requireStaticWeights(draft, layer.weight)) ||
        failed(requireReshapeTo(draft, getExtents(conv))))
      return failure();
    FailureOr<Value> image =
        selectPixels(draft, conv.getInput(), conv.getInputZp(), conv.getPad(),
                     conv.getStride());
    if (failed(image))
      return failure();

    layer.input = *image;
    // A matmul accumulates in its result type. As in the convolution, the sum
    // takes the output type before the bias is added.
    Value sums = multiplyPixels(draft, layer);
    sums = draft.addBias(draft.cast(sums, getScalarType(conv)), conv.getBias());
    draft.replace(conv, draft.reshape(sums, getExtents(conv)));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeConv1x1ToMatmul() {
  return {
      .summary = "Makes a 1x1 convolution a matmul",
      .description = R"(
A `conv2d` with a 1x1 kernel becomes a `matmul` with both zero points, and
an add for the bias. Padding becomes a pad with the input zero point, and a
stride becomes a slice. The batch may be open.

It declines types that a matmul lacks (i16 by i8, i8 by i4), more than one
open extent, and a stride on an open height or width.
)",
      .addPatterns = addPatterns<Conv1x1ToMatmul>,
      .inverse = "matmul-to-conv1x1",
      .mends = "op:matmul",
      .listsCandidates = true,
  };
}
