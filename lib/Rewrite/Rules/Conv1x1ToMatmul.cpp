// conv2d(x, w[O,1,1,I], b)
//   => reshape(matmul(reshape(x) [1,NHW,I], transposed w [1,I,O]) + b)

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Shared/Convolutions.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

struct Conv1x1ToMatmul : OptionalOpRewrite<tosa::Conv2DOp> {
  Conv1x1ToMatmul(MLIRContext *context, Steering *steering)
      : OptionalOpRewrite(
            context,
            {.name = "conv1x1-to-matmul", .inverse = "matmul-to-conv1x1"},
            steering) {}

  Candidate match(tosa::Conv2DOp conv) const override {
    ArrayRef<int64_t> kernel = getExtents(conv.getWeight());
    return kernel[1] == 1 && kernel[2] == 1 ? Candidate{conv} : Candidate();
  }

  LogicalResult build(tosa::Conv2DOp conv, const Candidate &,
                      Draft &draft) const override {
    Value weight = conv.getWeight();
    Type type = getScalarType(conv.getInput());
    if (type != getScalarType(weight) ||
        !(type.isSignlessInteger(8) || isa<FloatType>(type)))
      return draft.decline("the multiplication",
                           describeType(type) + " by " +
                               describeType(getScalarType(weight)),
                           "i8 by i8 or of one float type");
    if (failed(requireStaticWeights(draft, weight)) ||
        failed(requireReshapeTo(draft, getExtents(conv))))
      return failure();
    FailureOr<Value> image =
        selectPixels(draft, conv.getInput(), conv.getInputZp(), conv.getPad(),
                     conv.getStride());
    if (failed(image))
      return failure();

    int64_t pixels = multiplyExtents(getExtents(*image).drop_back());
    int64_t outputs = getExtents(weight)[0], inputs = getExtents(weight)[3];
    Value rows = draft.reshape(*image, {1, pixels, inputs});
    Value columns =
        draft.transpose(draft.reshape(weight, {1, outputs, inputs}), {0, 2, 1});
    // A matmul accumulates in its result type. As in the convolution, the sum
    // takes the output type before the bias is added.
    Value sums = tosa::MatMulOp::create(
        draft, RankedTensorType::get({1, pixels, outputs}, conv.getAccType()),
        rows, columns, conv.getInputZp(), conv.getWeightZp());
    sums = draft.addBias(draft.cast(sums, getScalarType(conv)), conv.getBias());
    draft.replace(conv, draft.reshape(sums, getExtents(conv)));
    return success();
  }
};

} // namespace

void tosac::populateConv1x1ToMatmulPatterns(RewritePatternSet &patterns,
                                            Steering *steering) {
  patterns.add<Conv1x1ToMatmul>(patterns.getContext(), steering);
}
