// depthwise_conv2d(x, w[1,1,C,M], b) => (x - x_zp) * (w - w_zp) + b
// in the output's type, where each input channel broadcasts over M.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

/// `values - zeroPoint` in `type`. A float's zero point is always 0.
static Value widenAndCentre(Draft &draft, Value values, Value zeroPoint,
                            Type type) {
  std::optional<int64_t> known =
      isa<FloatType>(type) ? 0 : getUniformInt(zeroPoint);
  RankedTensorType wide = getTensorType(values).clone(type);
  if (std::optional<Constant> constant = getConstant(values);
      constant && known) {
    auto indices = llvm::seq(constant->size());
    if (isa<FloatType>(type))
      return draft.constant(Constant::fromFloats(
          wide, llvm::map_to_vector(indices, [&](int64_t i) {
            return constant->getFloat(i);
          })));
    return draft.constant(
        Constant::fromInts(wide, llvm::map_to_vector(indices, [&](int64_t i) {
                             return constant->getInt(i) - *known;
                           })));
  }

  values = draft.cast(values, type);
  if (known == 0)
    return values;
  Extents ones(wide.getRank(), 1);
  Value offset = known ? draft.splat(ones, type, *known)
                       : draft.reshape(draft.cast(zeroPoint, type), ones);
  return tosa::SubOp::create(draft, wide, values, offset);
}

namespace {

struct DepthwiseToMul : OptionalOpRewrite<tosa::DepthwiseConv2DOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::DepthwiseConv2DOp conv) const override {
    ArrayRef<int64_t> kernel = getExtents(conv.getWeight());
    return kernel[0] == 1 && kernel[1] == 1 ? Candidate{conv} : Candidate();
  }

  LogicalResult build(tosa::DepthwiseConv2DOp conv, const Candidate &,
                      Draft &draft) const override {
    Value weight = conv.getWeight();
    Type type = getScalarType(conv);
    if (!type.isSignlessInteger(32) && !isa<FloatType>(type))
      return draft.decline("the output type", describeType(type),
                           "i32 or a float");
    if (getScalarType(weight).isInteger(4) &&
        !(getConstant(weight) && getConstant(conv.getWeightZp())))
      return draft.decline("i4 has no cast, so its weights must be constants");
    if (failed(requireStaticWeights(draft, weight)))
      return failure();
    int64_t depth = getExtents(weight)[2], multiplier = getExtents(weight)[3];
    if (multiplier != 1 && failed(requireReshapeTo(draft, getExtents(conv))))
      return failure();
    FailureOr<Value> image =
        selectPixels(draft, conv.getInput(), conv.getInputZp(), conv.getPad(),
                     conv.getStride());
    if (failed(image))
      return failure();

    Extents shape(getExtents(conv));
    if (multiplier == 1) {
      weight = draft.reshape(weight, {1, 1, 1, depth});
    } else {
      int64_t pixels = multiplyExtents(getExtents(*image).drop_back());
      image = draft.reshape(*image, {pixels, depth, 1});
      weight = draft.reshape(weight, {1, depth, multiplier});
      shape = {pixels, depth, multiplier};
    }
    Value inputs = widenAndCentre(draft, *image, conv.getInputZp(), type);
    Value factors = widenAndCentre(draft, weight, conv.getWeightZp(), type);
    Value products =
        tosa::MulOp::create(draft, RankedTensorType::get(shape, type), inputs,
                            factors, draft.scalar(draft.getI8Type(), 0));
    if (multiplier != 1)
      products = draft.reshape(products, getExtents(conv));
    draft.replace(conv, draft.addBias(products, conv.getBias()));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeDepthwiseToMul() {
  return {
      .summary = "Makes a 1x1 depthwise convolution a multiply",
      .description = R"(
A `depthwise_conv2d` with a 1x1 kernel becomes a `mul` in the output's type,
and an add for the bias. It handles a channel multiplier, both zero points,
padding and strides.

It declines an i48 output, i4 weights that are not constants, and open
extents that a stride or a multiplier would have to reshape.
)",
      .addPatterns = addPatterns<DepthwiseToMul>,
      .mends = "op:mul",
      .listsCandidates = true,
  };
}
