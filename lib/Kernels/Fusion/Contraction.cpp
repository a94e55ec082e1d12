#include "lib/Kernels/Fusion/Contraction.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Kernels/Fusion/MatchFilters.h"
#include "lib/Kernels/Fusion/Nest.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tosac::kernel {

/// Staging copies padding too, so a window that is nearly all padding or holes
/// would cost more memory than it saves time.
static constexpr int64_t kMaxStagedWindow = 1 << 22;
static constexpr int64_t kMinPixelsToPack = 6;

static ArrayRef<int64_t> shapeOf(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static std::optional<int64_t> matchByte(Value value) {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)) ||
      !constant.isSignedIntN(8))
    return std::nullopt;
  return constant.getSExtValue();
}

static bool isZeroFill(Value init) {
  auto fill = init.getDefiningOp<linalg::FillOp>();
  Value value = fill ? fill.getInputs().front() : init;
  return matchPattern(value, m_Zero()) || matchPattern(value, m_AnyZeroFloat());
}

static void absorbPad(Contraction &c) {
  auto pad = c.input.getDefiningOp<tensor::PadOp>();
  Value value = pad ? pad.getConstantPaddingValue() : nullptr;
  if (!value || !isKernelTensor(pad.getSourceType()) || !pad.getLow().empty() ||
      !pad.getHigh().empty())
    return;
  ArrayRef<int64_t> low = pad.getStaticLow(), high = pad.getStaticHigh();
  std::optional<int64_t> byte = matchByte(value);
  if (low[0] || low[3] || high[0] || high[3] ||
      std::min({low[1], low[2], high[1], high[2]}) < 0 ||
      !(c.isFloat ? matchPattern(value, m_AnyZeroFloat()) : byte.has_value()))
    return;
  c.pad = pad;
  c.readOperands();
  c.padValue = byte.value_or(0);
  c.y.padBefore = low[1];
  c.x.padBefore = low[2];
}

static void readConvolution(Contraction &c) {
  absorbPad(c);
  ArrayRef<int64_t> input = shapeOf(c.input), filter = shapeOf(c.weights),
                    output = shapeOf(c.op->getResult(0));
  c.batch = input[0];
  c.inChannels = input[3];
  c.outChannels = llvm::product_of(output.drop_front(3));
  c.isChannelLast = c.isDepthwise;
  c.inputForm = Form::rowMajor({input[0], input[1], input[2], input[3], 1});
  auto attribute = [&](StringRef name, int axis) -> int64_t {
    auto values = c.op->getAttrOfType<DenseIntElementsAttr>(name);
    return values ? values.getValues<int64_t>()[axis] : 1;
  };
  for (auto [axis, window] : llvm::enumerate(std::array{&c.y, &c.x})) {
    window->input = input[1 + axis];
    window->output = output[1 + axis];
    window->kernel = filter[!c.isDepthwise + axis];
    window->stride = window->output > 1 ? attribute("strides", axis) : 1;
    window->dilation = window->kernel > 1 ? attribute("dilations", axis) : 1;
  }
}

static void readMatmul(Contraction &c) {
  ArrayRef<int64_t> input = shapeOf(c.input);
  c.batch = input.size() == 3 ? input.front() : 1;
  c.x.input = c.x.output = input[input.size() - 2];
  c.inChannels = input.back();
  c.outChannels = shapeOf(c.weights).back();
  c.isChannelLast = true;
  c.inputForm = Form::rowMajor(c.inputExtents());
  if (c.batch > 1)
    c.constant.reset();
}

/// Leaves out inputs that no window covers, and makes a column a row, since
/// kernels tile along rows.
static void simplifyWindows(Contraction &c) {
  for (auto [loop, window] : {std::pair(Row, &c.y), std::pair(Column, &c.x)}) {
    window->input = std::min(window->input,
                             window->reach(window->output) - window->padBefore);
    if (window->kernel == 1 && !window->isPadded()) {
      c.inputForm.strides[loop] *= std::exchange(window->stride, 1);
      window->input = window->output;
    }
    if (window->input == 1)
      c.inputForm.strides[loop] = 0;
  }
  // Bands and threads take whole rows, so one long row is better as a column.
  constexpr int64_t kLongRow = 1 << 16, kMinRun = 16, kMaxSpan = 64;
  bool isLongRow = c.isFloat && c.inputBits == 32 && !c.isDepthwise &&
                   c.y.output == 1 && c.y.kernel == 1 && c.x.kernel > 1 &&
                   c.x.span() <= kMaxSpan && c.inChannels >= kMinRun &&
                   c.x.input * c.inChannels > kLongRow;
  if (isLongRow || (c.x.output == 1 && c.x.kernel == 1)) {
    std::swap(c.x, c.y);
    std::swap(c.inputForm.strides[Row], c.inputForm.strides[Column]);
  }
}

static bool hasKernelTypes(const Contraction &c) {
  SmallVector<Value> tensors{c.input, c.weights, c.op->getResult(0)};
  if (!llvm::all_of(ValueRange(tensors).getTypes(), isKernelTensor))
    return false;
  Type input = getElementTypeOrSelf(c.input),
       weight = getElementTypeOrSelf(c.weights),
       result = getElementTypeOrSelf(tensors.back());
  if (c.isFloat)
    return isa<Float32Type, Float16Type, BFloat16Type>(input) &&
           weight == input && result.isF32();
  return (input.isInteger(8) || input.isInteger(16)) &&
         (weight.isInteger(4) || weight.isInteger(8) || weight.isInteger(16)) &&
         (result.isInteger(32) || result.isInteger(48));
}

/// Fills `weightSums` and `sumRanges`.
static void boundSums(Contraction &c) {
  if (c.isFloat)
    return;
  if (c.constant)
    c.weightSums = c.filters().addUp();
  int64_t low = llvm::minIntN(c.inputBits) - c.inputZeroPoint,
          high = llvm::maxIntN(c.inputBits) - c.inputZeroPoint;
  for (int64_t channel = 0; channel < c.outChannels; ++channel) {
    Range range{-255 * 255 * c.depth(), 255 * 255 * c.depth()};
    if (c.constant) {
      auto [positive, negative] = c.weightSums[channel];
      range = {low * positive + high * negative,
               high * positive + low * negative};
    }
    c.sumRanges.push_back(c.hasLongSums    ? Range::ofBits(48)
                          : range.fits(32) ? range
                                           : Range::ofBits(32));
  }
}

/// Whether the types alone let a sum leave 32 bits without wrapping.
static bool hasWideSums(const Contraction &c) {
  return !c.isFloat &&
         (c.inputBits > 8 ||
          !getElementTypeOrSelf(c.op->getResult(0)).isInteger(32));
}

std::optional<Contraction> Contraction::match(Operation *op) {
  using namespace linalg;
  bool isDepthwise =
      isa<DepthwiseConv2DNhwcHwcOp, DepthwiseConv2DNhwcHwcQOp,
          DepthwiseConv2DNhwcHwcmOp, DepthwiseConv2DNhwcHwcmQOp>(op);
  bool isMatmul =
      isa<BatchMatmulOp, QuantizedBatchMatmulOp, MatmulOp, QuantizedMatmulOp>(
          op);
  if (!isDepthwise && !isMatmul &&
      !isa<Conv2DNhwcFhwcOp, Conv2DNhwcFhwcQOp>(op))
    return std::nullopt;
  auto named = cast<LinalgOp>(op);
  auto conversion = op->getAttrOfType<TypeFnAttr>("cast");
  if (!named.hasPureTensorSemantics() || named.hasUserDefinedMaps() ||
      !isZeroFill(named.getDpsInits().front()) ||
      (conversion && conversion.getValue() != TypeFn::cast_signed))
    return std::nullopt;

  Contraction c;
  c.op = op;
  c.isDepthwise = isDepthwise;
  c.readOperands();
  c.isFloat = isa<FloatType>(getElementTypeOrSelf(c.input));
  c.localBound = marks::localBound.get(op) != nullptr;
  if (!hasKernelTypes(c))
    return std::nullopt;
  c.inputBits = getElementTypeOrSelf(c.input).getIntOrFloatBitWidth();
  if (named.getNumDpsInputs() == 4) {
    std::optional<int64_t> inputZero = matchByte(op->getOperand(2)),
                           weightZero = matchByte(op->getOperand(3));
    if (c.isFloat || !inputZero || !weightZero)
      return std::nullopt;
    c.inputZeroPoint = *inputZero;
    c.weightZeroPoint = *weightZero;
  }
  bool hasWordWeights = getElementTypeOrSelf(c.weights).isInteger(16);
  if (!hasWordWeights)
    c.constant = getConstant(skipReshapes(c.weights));
  isMatmul ? readMatmul(c) : readConvolution(c);
  simplifyWindows(c);
  if (c.isFloat && (!isMatmul || c.batch <= 1))
    c.floats = matchFilters(c.weights, c.outChannels, c.isChannelLast);
  if (c.floats) {
    c.constant = c.floats->formula.codes.constant;
    c.coding = Coding::choose(*c.floats);
  } else if (c.isFloat && c.inputBits < 32) {
    return std::nullopt;
  }
  Wide staged = Wide(c.y.span()) * c.x.reach(c.x.output) * c.pixelSize();
  if (c.y.input < 1 || c.x.input < 1 ||
      (!isMatmul && staged > kMaxStagedWindow))
    return std::nullopt;
  c.hasLongSums =
      !c.constant && getElementTypeOrSelf(op->getResult(0)).isInteger(48);
  if (!c.hasLongSums &&
      (hasWordWeights ||
       (hasWideSums(c) && (!c.constant || c.inputZeroPoint != 0))))
    return std::nullopt;
  // Packing weights at run time pays only if several pixels then use them.
  int64_t users = isMatmul ? c.x.output : c.pixels();
  if (!c.constant && (!isMatmul || c.hasLongSums) && users < kMinPixelsToPack)
    return std::nullopt;
  boundSums(c);
  return c;
}

bool Contraction::sumsFitKernel() const {
  return hasLongSums || !hasWideSums(*this) || largestSum() <= INT32_MAX;
}

void Contraction::readOperands() {
  input = (pad ? pad : op)->getOperand(0);
  weights = op->getOperand(1);
}

int64_t Contraction::largestSum() const {
  if (!constant)
    return 255 * 255 * depth();
  int64_t largest = 0;
  for (auto [positive, negative] : weightSums)
    largest = std::max(largest, positive - negative);
  return largest << (inputBits - 1);
}

std::vector<int64_t> Contraction::zeroPointCorrection(int64_t offset) const {
  std::vector<int64_t> correction(outChannels);
  if (int64_t excess = inputZeroPoint + offset)
    for (auto [value, sums] : llvm::zip_equal(correction, weightSums))
      value = int32_t(-excess * (sums.positive + sums.negative));
  return correction;
}

std::string Contraction::describe() const {
  Type type = getElementTypeOrSelf(input);
  if (isa<linalg::BatchMatmulOp, linalg::QuantizedBatchMatmulOp,
          linalg::MatmulOp, linalg::QuantizedMatmulOp>(op))
    return llvm::formatv("matmul {0} {1}x{2}x{3}x{4}", type, batch, x.output,
                         inChannels, outChannels);
  return llvm::formatv("{0} {1} {2}x{3} {10}{4}x{5}x{6}>{7}x{8}x{9}",
                       isDepthwise ? "depthwise" : "conv", type, y.kernel,
                       x.kernel, y.input, x.input, inChannels, y.output,
                       x.output, outChannels,
                       batch > 1 ? std::to_string(batch) + " of " : "");
}

} // namespace tosac::kernel
