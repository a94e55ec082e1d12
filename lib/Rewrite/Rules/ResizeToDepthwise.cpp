// resize(x) => the interleaved depthwise convolutions of x with its edges
// repeated
//
// Output positions that are one period apart lie at the same fraction between
// two inputs, so they share their weights. Each such phase is one convolution.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include <numeric>

using namespace mlir;
using namespace tosac;

namespace {

/// Output `i` lies at `(i * denominator + offset) / numerator` of the input.
class ResizedAxis {
public:
  ResizedAxis(int64_t numerator, int64_t denominator, int64_t offset,
              int64_t outputs, bool isBilinear)
      : phases(std::min(outputs, numerator / std::gcd(numerator, denominator))),
        periods(llvm::divideCeil(outputs, phases)),
        stride(periods == 1 ? 1
                            : denominator / std::gcd(numerator, denominator)),
        numerator(numerator), denominator(denominator), offset(offset),
        isBilinear(isBilinear) {}

  /// In the image that `repeatEdges` gave.
  int64_t getFirstInput(int64_t phase) const {
    int64_t position = phase * denominator + offset;
    int64_t below = llvm::divideFloorSigned(position, numerator);
    return repeated + below +
           (!isBilinear && 2 * (position - below * numerator) >= numerator);
  }

  Extents getWeights(int64_t phase) const {
    int64_t fraction = llvm::mod(phase * denominator + offset, numerator);
    return isBilinear ? Extents{numerator - fraction, fraction} : Extents{1};
  }

  /// The specification clamps each index to the image.
  Value repeatEdges(Draft &draft, Value image, int axis) {
    int64_t extent = getExtents(image)[axis];
    int64_t last =
        getFirstInput(phases - 1) + (periods - 1) * stride + isBilinear;
    repeated = std::max<int64_t>(0, -getFirstInput(0));
    SmallVector<Value> parts(repeated, draft.sliceAxis(image, axis, 0, 1));
    parts.push_back(image);
    parts.append(std::max<int64_t>(0, last - extent + 1),
                 draft.sliceAxis(image, axis, extent - 1, 1));
    return draft.concat(parts, axis);
  }

  const int64_t phases, periods, stride;

private:
  int64_t numerator, denominator, offset, repeated = 0;
  bool isBilinear;
};

} // namespace

namespace {

struct ResizeToDepthwise : OptionalOpRewrite<tosa::ResizeOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::ResizeOp resize) const override { return {resize}; }

  LogicalResult build(tosa::ResizeOp resize, const Candidate &,
                      Draft &draft) const override {
    std::optional<Extents> scale = getConstantShape(resize.getScale()),
                           offset = getConstantShape(resize.getOffset());
    if (failed(requireKnownShapes(draft, resize, /*mayBeOpen=*/0)))
      return failure();
    if (!scale || !offset)
      return draft.decline("the scale or the offset is not a constant");
    Type type = getScalarType(resize.getInput());
    bool isBilinear = resize.getMode() == tosa::ResizeMode::BILINEAR;
    Type sumType = type.isF32() ? type : draft.getI32Type();
    if (!(type.isInteger(8) || type.isF32()) ||
        getScalarType(resize) != (isBilinear ? sumType : type))
      return draft.decline("the element type", describeType(type), "i8 or f32");
    if (type.isF32() && !isBilinear)
      return draft.decline("a sum would turn a copied -0.0 into 0.0");
    int64_t unit = isBilinear ? (*scale)[0] * (*scale)[2] : 1;

    Value image = resize.getInput();
    SmallVector<ResizedAxis, 2> axes;
    for (int axis : {0, 1})
      axes.emplace_back((*scale)[2 * axis], (*scale)[2 * axis + 1],
                        (*offset)[axis], getExtents(resize)[axis + 1],
                        isBilinear);
    if (int64_t phases = axes[0].phases * axes[1].phases; phases > 64)
      return draft.decline("the number of phases", Twine(phases), "at most 64");
    for (int axis : {0, 1})
      image = axes[axis].repeatEdges(draft, image, axis + 1);

    int64_t channels = getExtents(image)[3], taps = isBilinear ? 2 : 1;
    Value zero = draft.scalar(type, 0);
    Layer layer{Layer::Kind::Depthwise,
                image,
                {},
                draft.splat({channels}, sumType, 0),
                zero,
                zero,
                {},
                {axes[0].stride, axes[1].stride},
                {1, 1},
                sumType,
                sumType};
    SmallVector<Value> rows;
    for (int64_t y = 0; y < axes[0].phases; ++y) {
      SmallVector<Value> columns;
      for (int64_t x = 0; x < axes[1].phases; ++x) {
        Extents weights;
        for (int64_t above : axes[0].getWeights(y))
          for (int64_t beside : axes[1].getWeights(x))
            weights.push_back(above * beside);
        if (int64_t largest = *llvm::max_element(weights);
            !type.isF32() && largest > INT8_MAX)
          return draft.decline("the largest weight", Twine(largest),
                               "at most 127");
        auto kernel = RankedTensorType::get({taps, taps, 1, 1}, type);
        auto toFraction = [&](int64_t weight) { return double(weight) / unit; };
        layer.weight = draft.tile(
            draft.constant(type.isF32() ? Constant::fromFloats(
                                              kernel, llvm::map_to_vector(
                                                          weights, toFraction))
                                        : Constant::fromInts(kernel, weights)),
            {1, 1, channels, 1});
        layer.pad = {-axes[0].getFirstInput(y), 0, -axes[1].getFirstInput(x),
                     0};
        for (int axis : {0, 1})
          layer.selectOutputs(axis, 0, axes[axis].periods);
        Value phase = layer.build(draft);
        if (sumType != getScalarType(resize))
          phase = buildRescale(draft, getTensorType(phase).clone(type), phase,
                               {1 << 30, 30}, draft.scalar(sumType, 0), zero,
                               tosa::RoundingMode::SINGLE_ROUND);
        columns.push_back(phase);
      }
      rows.push_back(interleaveParts(draft, columns, 2));
    }
    draft.replace(resize, draft.slice(interleaveParts(draft, rows, 1),
                                      {0, 0, 0, 0}, getExtents(resize)));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeResizeToDepthwise() {
  return {
      .summary = "Makes a resize depthwise convolutions",
      .description = R"(
A nearest or bilinear `resize` becomes one depthwise convolution for each phase
of its scale, on an image whose edges are repeated.

It declines types other than i8 and bilinear f32, more than 64 phases, and an i8 weight
above 127.
)",
      .addPatterns = addPatterns<ResizeToDepthwise>,
      .mends = "op:conv2d op:depthwise_conv2d op:matmul",
  };
}
