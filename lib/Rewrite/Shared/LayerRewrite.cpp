#include "lib/Rewrite/Shared/LayerRewrite.h"

#include "lib/Rewrite/Shared/Convolutions.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace tosac;

Candidate LayerRewrite::findCandidate(Operation *root) const {
  std::optional<Layer> layer = Layer::get(root);
  return layer && matches(*layer) ? Candidate{root} : Candidate();
}

LogicalResult LayerRewrite::draftReplacement(const Candidate &candidate,
                                             Draft &draft) const {
  Operation *op = candidate.front();
  Layer layer = *Layer::get(op);
  // A matmul's rows stand for a convolution's batch.
  int open = layer.isMatmul() ? 1 : 0;
  if (failed(requireKnownShapes(
          draft, op, cutsPixels() ? std::nullopt : std::optional(open))))
    return failure();
  if (failed(requireStaticWeights(draft, layer.weight)))
    return failure();
  if (layer.bias)
    layer.bias = draft.tile(layer.bias, layer.getOutputChannels() /
                                            getExtents(layer.bias)[0]);
  // Nothing bounds a bias that comes at run time, so it is added last.
  Value lateBias;
  if (layer.bias && !getConstant(layer.bias) && layer.resultType.isInteger(32))
    lateBias = std::exchange(
        layer.bias, draft.splat(getExtents(layer.bias), layer.resultType, 0));
  FailureOr<Value> result = build(std::move(layer), draft);
  if (succeeded(result))
    draft.replace(op->getResult(0),
                  lateBias ? draft.addBias(*result, lateBias) : *result);
  return result;
}

/// A matmul's batch is also its height.
Allowed LayerLimits::batch() const {
  return axes == 1 ? goal.allow({"batch", "extent", "input_h", "output_h"})
                   : goal.allow({"batch", "extent"});
}

Allowed LayerLimits::inputChannels() const {
  return goal.allow({"input_channels", "extent"});
}

Allowed LayerLimits::outputChannels() const {
  return goal.allow({"output_channels", "extent"});
}

Allowed LayerLimits::depthwiseChannels(int64_t multiplier) const {
  Allowed allowed = inputChannels();
  allowed.add(outputChannels(), multiplier);
  return allowed;
}

Allowed LayerLimits::along(int axis, StringRef property, StringRef also) const {
  StringRef suffix = axis == axes - 1 ? "_w" : axis == axes - 2 ? "_h" : "";
  return goal.allow({(property + suffix).str(), property, also});
}

bool tosac::isPointwise(const Layer &layer) {
  return layer.getTaps() == 1 && multiplyExtents(layer.stride) == 1 &&
         llvm::all_of(layer.pad, [](int64_t pad) { return pad == 0; });
}

int64_t tosac::chooseStride(const Draft &draft, const Layer &layer, int axis) {
  const Goal &goal = draft.getGoal();
  if (!goal.rule)
    return 1;
  int64_t stride = layer.stride[axis];
  if (goal.relates({"stride", "stride_h", "stride_w"}))
    for (int64_t other : layer.stride)
      stride = std::gcd(stride, other);
  return LayerLimits(layer, draft).stride(axis).getLargestDivisor(stride);
}

FailureOr<int64_t> tosac::chooseZeroPoint(Draft &draft, StringRef property,
                                          int64_t own) {
  Allowed allowed = draft.getGoal().allow(property);
  std::optional<int64_t> wanted = allowed.atLeast(0, INT8_MAX);
  if (!wanted)
    wanted = allowed.atMost(0, INT8_MIN);
  if (!wanted || *wanted == own)
    return draft.decline("no other zero point would fit the unit better");
  return *wanted;
}

static Cut chooseCut(const Layer &layer, const Allowed &elements) {
  int64_t inputs = layer.getInputChannels(),
          outputs = layer.getOutputChannels();
  int64_t window = inputs;
  for (int axis = 0; axis < layer.getAxes(); ++axis)
    window *= layer.getSpan(axis);
  bool weightsFit =
      elements.contains(getTensorType(layer.weight).getNumElements());
  if (layer.getBatch() > 1 && (weightsFit || layer.isMatmul()))
    return Cut::Batch;
  // Pieces of the image should be a few windows large, or they are mostly halo.
  if (weightsFit &&
      elements.contains(std::max(inputs > 1 ? 4 * window : window, outputs)))
    return Cut::Image;
  return layer.isDepthwise() ||
                 (weightsFit ? !elements.contains(outputs) : outputs >= inputs)
             ? Cut::OutputChannels
             : Cut::InputChannels;
}

LogicalResult tosac::requireBestCut(Draft &draft, const Layer &layer, Cut cut) {
  const Goal &goal = draft.getGoal();
  if (goal.aim != "elements" ||
      chooseCut(layer, goal.allow({"elements"})) == cut)
    return success();
  return draft.decline("another cut suits the tensor that is too large");
}

FailureOr<int64_t> tosac::choosePieceSize(Draft &draft, int64_t extent,
                                          const Allowed &allowed, bool halve,
                                          int64_t block) {
  std::optional<int64_t> largest =
      allowed.atMost(halve ? llvm::divideCeil(extent, 2) : extent);
  if (halve && !largest)
    largest = allowed.atMost(extent - 1);
  if (!largest || *largest == extent ||
      (!halve && allowed.atLeast(extent, extent + extent / 4)))
    return draft.decline("no smaller piece would fit the unit better");
  int64_t pieces = llvm::divideCeil(extent, *largest);
  if (pieces > maxPieces)
    return draft.decline("the number of pieces", Twine(pieces),
                         "at most " + Twine(maxPieces));
  int64_t even = llvm::divideCeil(extent, pieces);
  return allowed.atLeast(llvm::alignTo(even, block), *largest)
      .value_or(*largest);
}

LogicalResult tosac::requireSumsFit(Draft &draft, const Layer &layer) {
  if (layer.isFloat())
    return success();
  double bound = getSumBound(layer);
  double limit = std::exp2(layer.resultType.getIntOrFloatBitWidth() - 1) - 1;
  if (bound <= limit)
    return success();
  return draft.decline("the largest sum that the weights and the bias allow",
                       llvm::formatv("{0:f0}", bound),
                       llvm::formatv("at most {0:f0}", limit));
}

LogicalResult tosac::requirePartialSums(Draft &draft, const Layer &layer) {
  // No op adds i48, and a narrower float would round each part.
  if (!layer.resultType.isInteger(32) && !layer.resultType.isF32())
    return draft.decline("the type of the sums", describeType(layer.resultType),
                         "i32 or f32");
  return requireSumsFit(draft, layer);
}

LogicalResult tosac::requireFillerWeights(Draft &draft, const Layer &layer) {
  if (layer.isFloat())
    return draft.decline(
        "a filler weight of 0.0 would turn an infinity to NaN");
  return success();
}

Value tosac::accumulate(Draft &draft, Value total, Layer part) {
  if (total && part.bias)
    part.bias = draft.splat(getExtents(part.bias), part.resultType, 0);
  Value sums = part.build(draft);
  return total ? tosa::AddOp::create(draft, total.getType(), sums, total)
               : sums;
}

Value tosac::spellPadding(Draft &draft, const Layer &layer,
                          ArrayRef<int> axes) {
  Extents amounts(2 * getExtents(layer.input).size(), 0);
  for (int axis : axes) {
    int64_t before = layer.pad[2 * axis];
    int64_t used = before + layer.getInput(axis);
    int64_t whole = used + layer.pad[2 * axis + 1];
    if (layer.getOutput(axis) > 1)
      whole = llvm::alignTo(whole, layer.stride[axis]);
    amounts[2 * axis + 2] = before;
    amounts[2 * axis + 3] = whole - used;
  }
  return draft.pad(layer.input, amounts, layer.inputZp);
}

Value tosac::sampleTap(Draft &draft, const Layer &layer, Value image,
                       int64_t tap) {
  auto along = [&](int axis, int64_t position) {
    return Sampling{axis + 1, position * layer.dilation[axis],
                    layer.getOutput(axis), layer.stride[axis]};
  };
  int64_t width = layer.getKernel(1);
  return subsample(draft, image, {along(0, tap / width), along(1, tap % width)},
                   layer.inputZp);
}

void tosac::gatherTaps(Draft &draft, Layer &layer, int axis) {
  int64_t count = layer.getOutput(axis), taps = layer.getKernel(axis);
  Value image = spellPadding(draft, layer, axis);
  ArrayRef<int64_t> shape = getExtents(image);
  if (layer.dilation[axis] == 1 && shape[axis + 1] == count * taps &&
      (count == 1 || layer.stride[axis] == taps)) {
    // The windows tile the axis.
    Extents result = withExtent(shape, axis + 1, count);
    result.back() *= taps;
    image =
        regroup(draft, image,
                {multiplyExtents(
                     withExtent(shape.take_front(axis + 2), axis + 1, count)),
                 taps, multiplyExtents(shape.drop_front(axis + 2).drop_back()),
                 shape.back()},
                {0, 2, 1, 3}, result);
  } else {
    SmallVector<Value> shifted;
    for (int64_t tap = 0; tap < taps; ++tap)
      shifted.push_back(subsample(
          draft, image,
          {{axis + 1, tap * layer.dilation[axis], count, layer.stride[axis]}},
          layer.inputZp));
    image = draft.concat(shifted, layer.getAxes() + 1);
  }
  layer.input = image;
  layer.pad[2 * axis] = layer.pad[2 * axis + 1] = 0;
  layer.stride[axis] = layer.dilation[axis] = 1;
}

LogicalResult tosac::requireMatmulTypes(Draft &draft, const Layer &layer) {
  Type input = getScalarType(layer.input), weight = getScalarType(layer.weight);
  if (input == weight && (input.isSignlessInteger(8) || isa<FloatType>(input)))
    return success();
  return draft.decline("the multiplication",
                       describeType(input) + " by " + describeType(weight),
                       "i8 by i8 or of one float type");
}

Value tosac::multiplyPixels(Draft &draft, const Layer &layer) {
  int64_t pixels = multiplyExtents(getExtents(layer.input).drop_back());
  int64_t outputs = getExtents(layer.weight).front(),
          inputs = getExtents(layer.weight).back();
  Value rows = draft.reshape(layer.input, {1, pixels, inputs});
  Value columns = draft.transpose(
      draft.reshape(layer.weight, {1, outputs, inputs}), {0, 2, 1});
  return tosa::MatMulOp::create(
      draft, RankedTensorType::get({1, pixels, outputs}, layer.accType), rows,
      columns, layer.inputZp, layer.weightZp);
}

/// With G + 1 cells after each of its own, channel i lands on cell (i, i).
Value tosac::spreadOnDiagonal(Draft &draft, Value weight, Value fill) {
  Extents shape(getExtents(weight));
  int64_t blocks = shape[0] * shape[1], group = shape[2], outputs = shape[3];
  Value spread = draft.resizeAxis(weight, 3, 0, group * outputs, fill);
  spread = draft.reshape(spread, {blocks, group * (group + 1) * outputs});
  spread = draft.sliceAxis(spread, 1, 0, group * group * outputs);
  return draft.reshape(spread, withExtent(shape, 3, group * outputs));
}
