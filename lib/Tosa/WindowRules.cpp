// Rules of the operators that combine neighbouring elements: convolutions,
// pools, matmul, the Fourier transforms and resize.

#include "lib/Tosa/Rule.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tosac;

static bool requireAtLeast(Rule &rule, ArrayRef<int64_t> values, StringRef role,
                           int64_t least) {
  return rule.require(llvm::all_of(values,
                                   [&](int64_t value) {
                                     return value >= least &&
                                            llvm::isInt<32>(value);
                                   }),
                      "has {0} {1}, but each must be an i32 of at least {2}",
                      role, values, least);
}

/// Appends how many times a window fits along each spatial axis.
static void appendWindowCounts(Rule &rule, Extents &output,
                               ArrayRef<int64_t> input,
                               ArrayRef<int64_t> kernel, ArrayRef<int64_t> pad,
                               ArrayRef<int64_t> stride,
                               ArrayRef<int64_t> dilation) {
  bool sound = requireAtLeast(rule, pad, "pad", 0) &&
               requireAtLeast(rule, stride, "stride", 1) &&
               requireAtLeast(rule, dilation, "dilation", 1);
  for (size_t i = 0; i < input.size(); ++i) {
    if (!sound || !allKnown(input[i], kernel[i])) {
      output.push_back(openExtent);
      continue;
    }
    int64_t padded = input[i] + pad[2 * i] + pad[2 * i + 1];
    int64_t window = (kernel[i] - 1) * dilation[i] + 1;
    rule.require(window <= padded,
                 "has a window of {0} on axis {1}, where the padded input has "
                 "only {2}",
                 window, i + 1, padded);
    rule.require((padded - window) % stride[i] == 0,
                 "has a stride of {0} on axis {1}, which does not divide the "
                 "padded input's {2} less the window's {3}",
                 stride[i], i + 1, padded, window);
    output.push_back((padded - window) / stride[i] + 1);
  }
}

template <typename PoolOp>
static void checkPool(Rule &rule, PoolOp op) {
  Extents input = rule.getRanked(op.getInput(), "an input", 4);
  ArrayRef<int64_t> kernel = op.getKernel(), pad = op.getPad();
  if (!requireAtLeast(rule, kernel, "kernel", 1))
    return;
  for (size_t i = 0; i < pad.size(); ++i)
    rule.require(pad[i] < kernel[i / 2],
                 "has pad {0}, which must be smaller than its kernel {1}", pad,
                 kernel);
  Extents output{input[0]};
  appendWindowCounts(rule, output, ArrayRef(input).slice(1, 2), kernel, pad,
                     op.getStride(), {1, 1});
  output.push_back(input[3]);
  rule.addResult(output);
}

/// Checks the bias and zero points, and returns the output's channels.
template <typename ConvOp>
static int64_t checkChannels(Rule &rule, ConvOp op, int64_t channels) {
  rule.requireZeroPoint(op.getInputZp(), "input_zp");
  rule.requireZeroPoint(op.getWeightZp(), "weight_zp");
  int64_t bias = rule.getRanked(op.getBias(), "a bias", 1)[0];
  if (bias == 1)
    return channels;
  return rule.unify(channels, bias, "the output channels of weight and bias");
}

constexpr StringLiteral inputChannelsName = "the channels of input and weight";

template <typename ConvOp>
static void checkConv(Rule &rule, ConvOp op) {
  size_t axes = op.getStride().size();
  Extents input = rule.getRanked(op.getInput(), "an input", axes + 2);
  Extents weight = rule.getRanked(op.getWeight(), "a weight", axes + 2);
  rule.unify(input.back(), weight.back(), inputChannelsName);
  Extents output{input[0]};
  appendWindowCounts(rule, output, ArrayRef(input).slice(1, axes),
                     ArrayRef(weight).slice(1, axes), op.getPad(),
                     op.getStride(), op.getDilation());
  output.push_back(checkChannels(rule, op, weight[0]));
  rule.addResult(output);
}

static void checkDepthwise(Rule &rule, tosa::DepthwiseConv2DOp op) {
  Extents input = rule.getRanked(op.getInput(), "an input", 4);
  Extents weight = rule.getRanked(op.getWeight(), "a weight", 4);
  int64_t channels = rule.unify(input[3], weight[2], inputChannelsName);
  Extents output{input[0]};
  appendWindowCounts(rule, output, ArrayRef(input).slice(1, 2),
                     ArrayRef(weight).take_front(2), op.getPad(),
                     op.getStride(), op.getDilation());
  output.push_back(checkChannels(
      rule, op,
      allKnown(channels, weight[3]) ? channels * weight[3] : openExtent));
  rule.addResult(output);
}

static void checkTransposeConv(Rule &rule, tosa::TransposeConv2DOp op) {
  Extents input = rule.getRanked(op.getInput(), "an input", 4);
  Extents weight = rule.getRanked(op.getWeight(), "a weight", 4);
  rule.unify(input[3], weight[3], inputChannelsName);
  ArrayRef<int64_t> pad = op.getOutPad(), stride = op.getStride();
  if (!requireAtLeast(rule, stride, "stride", 1) ||
      !requireAtLeast(rule, pad, "out_pad", INT32_MIN))
    return;
  Extents output{input[0]};
  for (size_t i = 0; i < 2; ++i) {
    int64_t kernel = weight[i + 1], before = pad[2 * i], after = pad[2 * i + 1];
    rule.require(!allKnown(kernel) || std::min(before, after) > -kernel,
                 "has out_pad {0}, which cuts off a whole kernel of {1}", pad,
                 kernel);
    output.push_back(allKnown(input[i + 1], kernel)
                         ? (input[i + 1] - 1) * stride[i] + before + after +
                               kernel
                         : openExtent);
  }
  output.push_back(checkChannels(rule, op, weight[0]));
  rule.addResult(output);
}

static void checkMatMul(Rule &rule, tosa::MatMulOp op) {
  Extents a = rule.getRanked(op.getA(), "operands", 3);
  Extents b = rule.getRanked(op.getB(), "operands", 3);
  rule.requireZeroPoint(op.getAZp(), "a_zp");
  rule.requireZeroPoint(op.getBZp(), "b_zp");
  rule.unify(a[2], b[1], "the inner extent");
  rule.addResult({rule.unify(a[0], b[0], "the batch"), a[1], b[2]});
}

static void checkFourier(Rule &rule) {
  Extents shape(3, openExtent);
  for (Value operand : rule.op->getOperands())
    for (auto [i, extent] :
         llvm::enumerate(rule.getRanked(operand, "an input", 3)))
      shape[i] = rule.unify(shape[i], extent, "an extent");
  for (int64_t extent : {shape[1], shape[2]})
    rule.require(!allKnown(extent) || llvm::isPowerOf2_64(extent),
                 "needs a height and width that are powers of two, not {0}",
                 extent);
  if (isa<tosa::RFFT2dOp>(rule.op) && allKnown(shape[2]))
    shape[2] = shape[2] / 2 + 1;
  rule.addResult(shape);
  rule.addResult(shape);
}

/// The extent of one resized axis, scaled by `up` / `down`.
static int64_t getResizedExtent(Rule &rule, int64_t input, int64_t up,
                                int64_t down, int64_t offset, int64_t border) {
  constexpr int64_t maxUp = 2048, maxRatio = 16, extentBound = 16384;
  if (!allKnown(up, down, offset, border) ||
      !rule.require(up > 0 && up <= maxUp && down > 0 && down < maxRatio * up,
                    "scales by {0}/{1}, but needs a numerator from 1 to {2} "
                    "and a ratio above 1/{3}",
                    up, down, maxUp, maxRatio))
    return openExtent;
  rule.require(offset >= -up && offset < maxRatio * up,
               "has an offset of {0}, outside {1} to {2}", offset, -up,
               maxRatio * up - 1);
  rule.require(border >= -maxRatio * up && border < up,
               "has a border of {0}, outside {1} to {2}", border,
               -maxRatio * up, up - 1);
  if (!allKnown(input))
    return openExtent;
  int64_t span = (input - 1) * up - offset + border;
  rule.require(span % down == 0,
               "has a scaled extent of {0}, which its denominator {1} does "
               "not divide",
               span, down);
  int64_t output = span / down + 1;
  rule.require(std::max(input, output) < extentBound,
               "resizes {0} to {1}, but both must be below {2}", input, output,
               extentBound);
  return output;
}

static void checkResize(Rule &rule, tosa::ResizeOp op) {
  Type from = getSignlessElementType(getElementTypeOrSelf(op.getInput()));
  Type to = getSignlessElementType(getElementTypeOrSelf(op.getOutput()));
  if (from.isInteger())
    rule.require((op.getMode() == tosa::ResizeMode::BILINEAR) == (from != to),
                 "must widen integers in BILINEAR mode, and only then");
  Extents shape = rule.getRanked(op.getInput(), "an input", 4);
  Extents scale = rule.getSizes(op.getScale(), "scale", 4);
  Extents offset = rule.getSizes(op.getOffset(), "offset", 2);
  Extents border = rule.getSizes(op.getBorder(), "border", 2);
  for (size_t i = 0; i < 2; ++i)
    shape[i + 1] = getResizedExtent(rule, shape[i + 1], scale[2 * i],
                                    scale[2 * i + 1], offset[i], border[i]);
  rule.addResult(shape);
}

bool tosac::applyWindowRule(Rule &rule) {
  bool applies = true;
  llvm::TypeSwitch<Operation *>(rule.op)
      .Case([&](tosa::AvgPool2dOp op) {
        rule.requireZeroPoint(op.getInputZp(), "input_zp");
        rule.requireZeroPoint(op.getOutputZp(), "output_zp");
        checkPool(rule, op);
      })
      .Case([&](tosa::MaxPool2dOp op) { checkPool(rule, op); })
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>(
          [&](auto op) { checkConv(rule, op); })
      .Case([&](tosa::DepthwiseConv2DOp op) { checkDepthwise(rule, op); })
      .Case([&](tosa::TransposeConv2DOp op) { checkTransposeConv(rule, op); })
      .Case([&](tosa::MatMulOp op) { checkMatMul(rule, op); })
      .Case<tosa::FFT2dOp, tosa::RFFT2dOp>([&](auto) { checkFourier(rule); })
      .Case([&](tosa::ResizeOp op) { checkResize(rule, op); })
      .Default([&](Operation *) { applies = false; });
  return applies;
}
