// transpose_conv2d => conv2d with a mirrored kernel. A stride has three forms:
//
// - Phases. Output position q * stride + p sees only the taps p, p + stride,
//   and so on. Each phase p becomes output channels of one convolution with a
//   short kernel, and a transpose interleaves them.
// - Spreading. The input gets stride - 1 zero points after each pixel. That
//   costs stride^2 times the work, but the convolution is the last op, and
//   nothing is needed of the weights.
// - Phases, with one convolution for each row of the stride. Side by side their
//   results are interleaved already, so a concat stands for the transpose.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Convolutions.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <algorithm>

using namespace mlir;
using namespace tosac;

static int64_t divideUp(int64_t value, int64_t divisor) {
  return llvm::divideCeilSigned(value, divisor);
}

/// Splits `weight` [O,H,W,I] into [stride_y * stride_x * O, taps_y, taps_x, I],
/// mirrored. Taps past the kernel's end get the bits `fill`.
static Constant splitIntoPhases(const Constant &weight,
                                ArrayRef<int64_t> stride, char fill) {
  ArrayRef<int64_t> shape = weight.getShape();
  int64_t tapsY = divideUp(shape[1], stride[0]),
          tapsX = divideUp(shape[2], stride[1]);
  int64_t filters = stride[0] * stride[1] * shape[0];
  int64_t tapBytes = shape[3] * getElementBytes(weight.getElementType());
  std::vector<char> bytes(filters * tapsY * tapsX * tapBytes, fill);
  const char *source = weight.getBytes().data();
  for (int64_t o = 0; o < shape[0]; ++o)
    for (int64_t y = 0; y < shape[1]; ++y)
      for (int64_t x = 0; x < shape[2]; ++x, source += tapBytes) {
        int64_t phase = y % stride[0] * stride[1] + x % stride[1];
        int64_t row =
            (phase * shape[0] + o) * tapsY + tapsY - 1 - y / stride[0];
        int64_t tap = row * tapsX + tapsX - 1 - x / stride[1];
        std::copy_n(source, tapBytes, bytes.data() + tap * tapBytes);
      }
  return Constant::fromBytes(
      weight.getType().clone({filters, tapsY, tapsX, shape[3]}),
      std::move(bytes));
}

static Value buildUnitStrideConv(Draft &draft, tosa::TransposeConv2DOp op,
                                 ArrayRef<int64_t> shape, Value image,
                                 Value weight, Value bias,
                                 ArrayRef<int64_t> pad) {
  return tosa::Conv2DOp::create(draft, getTensorType(op).clone(shape), image,
                                weight, bias, op.getInputZp(), op.getWeightZp(),
                                pad, /*stride=*/{1, 1}, /*dilation=*/{1, 1},
                                op.getAccType(), op.getLocalBound());
}

static bool canSplitIntoPhases(tosa::TransposeConv2DOp op) {
  ArrayRef<int64_t> kernel = getExtents(op.getWeight()),
                    stride = op.getStride();
  bool hasFillerTaps = kernel[1] % stride[0] != 0 || kernel[2] % stride[1] != 0;
  // No op moves i48, and a filler tap of 0.0 would turn an infinity into NaN.
  return getConstant(op.getWeight()) && getConstant(op.getBias()) &&
         !getScalarType(op).isInteger(48) &&
         (!hasFillerTaps || getUniformInt(op.getWeightZp()));
}

static Value buildPhases(Draft &draft, tosa::TransposeConv2DOp op, bool byRow) {
  ArrayRef<int64_t> input = getExtents(op.getInput()),
                    kernel = getExtents(op.getWeight()),
                    stride = op.getStride(), outPad = op.getOutPad();
  // Along each axis the convolution gives whole cells of `stride` positions,
  // which the slice trims to the output.
  Extents pad, cells, start{0}, size{input[0]};
  for (int axis : {0, 1}) {
    int64_t before = outPad[2 * axis], after = outPad[2 * axis + 1],
            step = stride[axis], taps = kernel[axis + 1];
    int64_t cellsBefore = divideUp(before, step),
            cellsAfter = divideUp(after + taps, step) - 1;
    pad.append({divideUp(taps, step) - 1 + cellsBefore, cellsAfter});
    cells.push_back(cellsBefore + input[axis + 1] + cellsAfter);
    start.push_back(cellsBefore * step - before);
    size.push_back((input[axis + 1] - 1) * step + before + after + taps);
  }
  int64_t depth = kernel[0], filters = stride[0] * stride[1] * depth;
  start.push_back(0);
  size.push_back(depth);

  Constant bias = *getConstant(op.getBias());
  std::vector<char> biases;
  for (int64_t count = 0; count < filters; count += bias.size())
    llvm::append_range(biases, bias.getBytes());
  char fill = static_cast<char>(getConstant(op.getWeightZp())
                                    ? getConstant(op.getWeightZp())->getBits(0)
                                    : 0);
  Value weights = draft.constant(
      splitIntoPhases(*getConstant(op.getWeight()), stride, fill));
  Value allBiases = draft.constant(
      Constant::fromBytes(bias.getType().clone({filters}), std::move(biases)));
  SmallVector<Value> parts;
  int64_t each = byRow ? filters / stride[0] : filters;
  for (int64_t first = 0; first < filters; first += each)
    parts.push_back(buildUnitStrideConv(
        draft, op, {input[0], cells[0], cells[1], each}, op.getInput(),
        draft.sliceAxis(weights, 0, first, each),
        draft.sliceAxis(allBiases, 0, first, each), pad));

  Value image = draft.concat(parts, 2);
  if (!byRow) {
    int64_t rows = multiplyExtents({input[0], cells[0]});
    image =
        draft.reshape(image, {rows, cells[1], stride[0], stride[1] * depth});
    image = draft.transpose(image, {0, 2, 1, 3});
  }
  image = draft.reshape(
      image, {input[0], cells[0] * stride[0], cells[1] * stride[1], depth});
  return draft.slice(image, start, size);
}

static Value mirrorKernel(Draft &draft, Value weight) {
  if (std::optional<Constant> values = getConstant(weight))
    return draft.constant(splitIntoPhases(*values, {1, 1}, 0));
  for (uint32_t axis : {1, 2})
    weight = tosa::ReverseOp::create(draft, weight.getType(), weight, axis);
  return weight;
}

static Value buildSpread(Draft &draft, tosa::TransposeConv2DOp op) {
  ArrayRef<int64_t> input = getExtents(op.getInput()),
                    kernel = getExtents(op.getWeight()),
                    stride = op.getStride(), outPad = op.getOutPad();
  Value image = op.getInput();
  Extents pad;
  for (int side = 0; side < 4; ++side)
    pad.push_back(kernel[side / 2 + 1] - 1 + outPad[side]);

  if (stride[0] != 1 || stride[1] != 1) {
    image = draft.reshape(
        image, {multiplyExtents({input[0], input[1]}), 1, input[2], input[3]});
    image = draft.pad(
        image, {0, 0, 0, stride[0] - 1, 0, 0, 0, (stride[1] - 1) * input[3]},
        op.getInputZp());
    Extents shape{input[0], input[1] * stride[0], input[2] * stride[1],
                  input[3]};
    image = draft.reshape(image, shape);
    // The gap after the last pixel serves as padding, and any more is cut off.
    for (int axis : {0, 1}) {
      int64_t missing = pad[2 * axis + 1] - (stride[axis] - 1);
      pad[2 * axis + 1] = std::max<int64_t>(missing, 0);
      shape[axis + 1] += std::min<int64_t>(missing, 0);
    }
    image = draft.slice(image, {0, 0, 0, 0}, shape);
  }
  return buildUnitStrideConv(draft, op, getExtents(op), image,
                             mirrorKernel(draft, op.getWeight()), op.getBias(),
                             pad);
}

namespace {

struct TransposeConvToConv : OptionalOpRewrite<tosa::TransposeConv2DOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::TransposeConv2DOp op) const override { return {op}; }

  LogicalResult build(tosa::TransposeConv2DOp op, const Candidate &,
                      Draft &draft) const override {
    Value weight = op.getWeight();
    if (failed(requireStaticWeights(draft, weight)))
      return failure();
    if (getScalarType(weight).isInteger(4) && !getConstant(weight))
      return draft.decline(
          "i4 has no reverse, so its weights must be constants");
    bool strided = op.getStride()[0] != 1 || op.getStride()[1] != 1;
    if (strided &&
        ShapedType::isDynamicShape(getExtents(op.getInput()).drop_front()))
      return draft.decline("a stride needs a static height, width and depth");

    bool phases = strided && draft.getForm() != 1 && canSplitIntoPhases(op);
    draft.replace(op, phases ? buildPhases(draft, op, draft.getForm() == 2)
                             : buildSpread(draft, op));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeTransposeConvToConv() {
  return {
      .summary = "Makes a transpose convolution an ordinary one",
      .description = R"(
A `transpose_conv2d` becomes a `conv2d` with a mirrored kernel. With a
stride, each phase of the stride becomes a group of output channels, and a
transpose or a concat interleaves them. Where that is not exact or not possible, or the
unit rejects it under `if-unsupported`, the input is spread out with its
zero point instead.

It declines a stride on an open height, width or depth, and i4 weights that
are not constants.
)",
      .addPatterns = addPatterns<TransposeConvToConv>,
      .forms = 3,
      .mends = "op:conv2d op:depthwise_conv2d op:matmul",
      .listsCandidates = true,
  };
}
