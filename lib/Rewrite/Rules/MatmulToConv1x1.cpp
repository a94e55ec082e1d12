// reshape(matmul(reshape(x), constant w [1,I,O]) + constant b)
//   => conv2d(x, transposed w [O,1,1,I], b)
// The reshapes and the bias are optional.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

/// The constant that `add` adds to `sums`, if it has one value per column.
static Value getColumnBias(tosa::AddOp add, Value sums) {
  Value bias = add.getInput1() == sums ? add.getInput2() : add.getInput1();
  bool fits = getConstant(bias) && add.getType() == sums.getType() &&
              multiplyExtents(getExtents(bias).drop_back()) == 1;
  return fits ? bias : Value();
}

/// Whether `value` can be a 1x1 convolution's image, with `depth` channels.
static bool isImageOfDepth(Value value, int64_t depth) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 4 && type.getDimSize(3) == depth &&
         canReshapeTo(type.getShape());
}

/// The batch, height and width. Any that hold the matmul's rows would do; those
/// of an image beside it make a reshape vanish.
static Extents chooseImageShape(tosa::MatMulOp matmul, Value result) {
  ArrayRef<int64_t> weights = getExtents(matmul.getB());
  if (auto reshape = matmul.getA().getDefiningOp<tosa::ReshapeOp>())
    if (isImageOfDepth(reshape.getInput1(), weights[1]))
      return Extents(getExtents(reshape.getInput1()).drop_back());
  if (isImageOfDepth(result, weights[2]))
    return Extents(getExtents(result).drop_back());
  return {1, 1, getExtents(matmul.getA())[1]};
}

/// A convolution of floats gives their own type, except that fp8 gives f16.
static bool hasConvolutionMode(Type input, Type output) {
  if (!isa<FloatType>(input))
    return input.isSignlessInteger(8);
  return input.getIntOrFloatBitWidth() == 8 ? output.isF16() : output == input;
}

namespace {

struct MatmulToConv1x1 : OptionalOpRewrite<tosa::MatMulOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  /// The matmul, then the one bias and the reshapes that keep its columns.
  Candidate match(tosa::MatMulOp matmul) const override {
    Candidate chain{matmul};
    bool biased = false;
    Value last = matmul;
    while (Operation *user = getOnlyUser(last)) {
      if (!isa<tosa::AddOp, tosa::ReshapeOp>(user) || !hasRanks(user))
        break;
      ArrayRef<int64_t> shape = getExtents(user->getResult(0));
      if (shape.empty() || shape.back() != getExtents(last).back() ||
          !canReshapeTo(shape))
        break;
      if (auto add = dyn_cast<tosa::AddOp>(user))
        if (std::exchange(biased, true) || !getColumnBias(add, last))
          break;
      chain.push_back(user);
      last = user->getResult(0);
    }
    return chain;
  }

  LogicalResult build(tosa::MatMulOp matmul, const Candidate &chain,
                      Draft &draft) const override {
    Type input = getScalarType(matmul.getA()), output = getScalarType(matmul);
    if (!getConstant(matmul.getB()))
      return draft.decline("the second matrix is not a constant");
    ArrayRef<int64_t> weights = getExtents(matmul.getB());
    if (weights[0] != 1)
      return draft.decline("the batch of the weights", Twine(weights[0]), "1");
    if (!hasConvolutionMode(input, output))
      return draft.decline("the multiplication",
                           describeType(input) + " to " + describeType(output),
                           "one that a convolution has");
    Value result = chain.back()->getResult(0);
    if (failed(requireReshapeTo(draft, getExtents(result))))
      return failure();

    int64_t inputs = weights[1], outputs = weights[2];
    Value bias = draft.splat({outputs}, output, 0);
    for (auto [before, op] : llvm::zip(chain, llvm::drop_begin(chain)))
      if (auto add = dyn_cast<tosa::AddOp>(op)) {
        bias = getColumnBias(add, before->getResult(0));
        bias = draft.reshape(bias, getExtents(bias).back());
      }

    Extents shape = chooseImageShape(matmul, result);
    shape.push_back(inputs);
    Value image = draft.reshape(matmul.getA(), shape);
    Value kernel = draft.reshape(draft.transpose(matmul.getB(), {0, 2, 1}),
                                 {outputs, 1, 1, inputs});
    shape.back() = outputs;
    Value conv = tosa::Conv2DOp::create(
        draft, RankedTensorType::get(shape, output), image, kernel, bias,
        matmul.getAZp(), matmul.getBZp(), /*pad=*/{0, 0, 0, 0},
        /*stride=*/{1, 1}, /*dilation=*/{1, 1}, output);
    draft.replace(result, draft.reshape(conv, getExtents(result)));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeMatmulToConv1x1() {
  return {
      .summary = "Makes a matmul by constant weights a 1x1 convolution",
      .description = R"(
A `matmul` by constant weights becomes a 1x1 `conv2d`. A constant bias and
the reshapes around it join the convolution.

It declines weights that are not constants or have a batch, types that a
convolution lacks (i16 by i16, f16 or bf16 to f32), and more than one open
extent.
)",
      .addPatterns = addPatterns<MatmulToConv1x1>,
      .inverse = "conv1x1-to-matmul",
      .mends = "op:conv2d op:depthwise_conv2d",
      .listsCandidates = true,
  };
}
