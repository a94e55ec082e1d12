#include "lib/Target/Legality/Properties.h"

#include "lib/Support/Constants.h"
#include "lib/Target/Legality/Operators.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <cstdlib>

using namespace mlir;

namespace tosac {
namespace {

using Values = SmallVector<int64_t>;
constexpr int64_t notKnown = ShapedType::kDynamic;

Values shapeOf(Value value) {
  if (auto type = dyn_cast<RankedTensorType>(value.getType()))
    return Values(type.getShape());
  return {notKnown};
}

Values inputShape(Operation *op) { return shapeOf(getMainInput(op)); }
Values outputShape(Operation *op) { return shapeOf(op->getResult(0)); }

/// The value `distance` places from the end, where 1 is the last; 1 if the list
/// is shorter, as broadcasting would have it.
Values fromEnd(const Values &values, size_t distance) {
  return {values.size() < distance ? 1 : values[values.size() - distance]};
}

Values productOf(ArrayRef<int64_t> values) {
  int64_t product = 1;
  for (int64_t value : values)
    if (value == notKnown || llvm::MulOverflow(product, value, product))
      return {notKnown};
  return {product};
}

/// Measures the shape of each tensor that the op reads or writes.
Values overTensors(Operation *op, function_ref<Values(Values)> measureShape) {
  Values values;
  for (ValueRange range :
       {ValueRange(op->getOperands()), ValueRange(op->getResults())})
    for (Value value : range)
      if (isa<TensorType>(value.getType()))
        values.append(measureShape(shapeOf(value)));
  return values;
}

Values arrayOf(Operation *op, StringRef name) {
  if (auto array = op->getAttrOfType<DenseI64ArrayAttr>(name))
    return Values(array.asArrayRef());
  return {};
}

Values flagOf(Operation *op, StringRef name) {
  auto flag = op->getAttrOfType<BoolAttr>(name);
  return {flag && flag.getValue()};
}

Values kernelOf(Operation *op) {
  Value weight = getNamedOperand(op, "weight");
  if (!weight)
    return arrayOf(op, "kernel");
  Values shape = shapeOf(weight);
  if (shape.size() < 4)
    return {notKnown, notKnown};
  if (isa<tosa::DepthwiseConv2DOp>(op))
    return {shape[0], shape[1]};
  return Values(shape.begin() + 1, shape.end() - 1);
}

Values dilatedKernelOf(Operation *op) {
  Values kernel = kernelOf(op);
  for (auto [size, dilation] : llvm::zip(kernel, arrayOf(op, "dilation")))
    if (size == notKnown || llvm::MulOverflow(size - 1, dilation, size) ||
        llvm::AddOverflow<int64_t>(size, 1, size))
      size = notKnown;
  return kernel;
}

Values paddingOf(Operation *op) {
  return arrayOf(op, isa<tosa::TransposeConv2DOp>(op) ? "out_pad" : "pad");
}

/// The elements of a constant operand. Floats count only as zero or not.
Values constantOf(Operation *op, StringRef operand) {
  std::optional<Constant> constant = getConstant(getNamedOperand(op, operand));
  if (!constant)
    return {notKnown};
  if (!isa<FloatType>(constant->getElementType()))
    return constant->getInts();
  return {constant->size() && constant->getFloat(0) != 0};
}

/// The largest sum, over one output channel, of |weight - zero point|.
Values weightSumOf(Operation *op) {
  std::optional<Constant> weight = getConstant(getNamedOperand(op, "weight"));
  int64_t zeroPoint = constantOf(op, "weight_zp").front();
  if (!weight || zeroPoint == notKnown)
    return {notKnown};
  if (isa<FloatType>(weight->getElementType()) || weight->size() == 0)
    return {};
  ArrayRef<int64_t> shape = weight->getShape();
  bool channelsLast = isa<tosa::DepthwiseConv2DOp>(op);
  int64_t channels = channelsLast ? shape[2] * shape[3] : shape[0];
  int64_t taps = weight->size() / channels;
  if (weight->isSplat())
    return {taps * std::abs(weight->getInt(0) - zeroPoint)};
  // TOSA's integer weights have at most 8 bits; reading them as bytes is much
  // quicker than asking for each.
  const char *bytes = weight->getElementType().isInteger(8)
                          ? weight->getBytes().data()
                          : nullptr;
  Values sums(channels, 0);
  int64_t *sum = sums.data();
  for (int64_t i = 0, end = weight->size(); i < end; ++i)
    sum[channelsLast ? i % channels : i / taps] +=
        std::abs((bytes ? static_cast<int8_t>(bytes[i]) : weight->getInt(i)) -
                 zeroPoint);
  return {*llvm::max_element(sums)};
}

Values biasBitsOf(Operation *op) {
  Values bits = constantOf(op, "bias");
  for (int64_t &value : bits)
    if (value != notKnown)
      value = APInt(64, value, /*isSigned=*/true).getSignificantBits();
  return bits;
}

int64_t axisOf(Operation *op) {
  return op->getAttrOfType<IntegerAttr>("axis").getInt();
}

Values productAroundAxis(Operation *op, bool after) {
  Values shape = inputShape(op);
  size_t axis = axisOf(op);
  if (axis >= shape.size())
    return {notKnown};
  return productOf(after ? ArrayRef(shape).drop_front(axis + 1)
                         : ArrayRef(shape).take_front(axis));
}

Values batchOf(Operation *op) {
  size_t inner = isa<tosa::MatMulOp>(op) ? 2 : isa<tosa::Conv3DOp>(op) ? 4 : 3;
  Values batches;
  for (const Values &shape : {inputShape(op), outputShape(op)})
    batches.append(
        productOf(ArrayRef(shape).drop_back(std::min(inner, shape.size()))));
  return batches;
}

/// The numerators or the denominators of a resize's scale.
Values scalePartOf(Operation *op, bool denominator) {
  Values scale = constantOf(op, "scale");
  if (scale.size() != 4)
    return {notKnown};
  return {scale[denominator], scale[2 + denominator]};
}

Values upscaleOf(Operation *op) {
  Values factors = scalePartOf(op, false);
  for (auto [factor, denominator] : llvm::zip(factors, scalePartOf(op, true)))
    if (denominator > 0)
      factor = llvm::divideCeilSigned(factor, denominator);
  return factors;
}

/// A float's bound is held within 32 bits. A fraction gives the whole numbers
/// on both sides of it, so that it never passes for either.
Values clampBoundOf(Operation *op, bool isUpper) {
  Attribute bound = op->getAttr(isUpper ? "max_val" : "min_val");
  if (auto whole = dyn_cast<IntegerAttr>(bound))
    return {whole.getValue().getSExtValue()};
  double value = std::clamp<double>(cast<FloatAttr>(bound).getValueAsDouble(),
                                    INT32_MIN, INT32_MAX);
  auto below = static_cast<int64_t>(std::floor(value));
  return std::floor(value) == value ? Values{below} : Values{below, below + 1};
}

struct Property {
  StringRef name;
  /// Separated by spaces; empty for every op.
  StringRef ops;
  Values (*measure)(Operation *op);
};

#define TOSAC_DILATED "conv2d conv3d depthwise_conv2d"
#define TOSAC_CONVOLUTIONS TOSAC_DILATED " transpose_conv2d"
#define TOSAC_WINDOWS TOSAC_CONVOLUTIONS " avg_pool2d max_pool2d"
#define TOSAC_WITH_AXIS                                                        \
  "argmax concat reduce_all reduce_any reduce_max reduce_min reduce_product "  \
  "reduce_sum reverse"

using Op = Operation *;
constexpr Property properties[] = {
    {"rank", "",
     [](Op op) {
       return overTensors(
           op, [](Values shape) { return Values{int64_t(shape.size())}; });
     }},
    {"open_dims", "",
     [](Op op) {
       return overTensors(op, [](Values shape) {
         return Values{llvm::count(shape, notKnown)};
       });
     }},
    {"extent", "",
     [](Op op) { return overTensors(op, [](Values shape) { return shape; }); }},
    {"elements", "",
     [](Op op) {
       return overTensors(op, [](Values shape) { return productOf(shape); });
     }},
    {"outer_elements", "",
     [](Op op) {
       return overTensors(op, [](Values shape) {
         if (llvm::is_contained(shape, notKnown))
           return Values{notKnown};
         llvm::sort(shape, std::greater<>());
         return productOf(
             ArrayRef(shape).drop_back(std::min<size_t>(2, shape.size())));
       });
     }},
    {"batch", "", batchOf},
    {"input_h", "", [](Op op) { return fromEnd(inputShape(op), 3); }},
    {"input_w", "", [](Op op) { return fromEnd(inputShape(op), 2); }},
    {"input_channels", "", [](Op op) { return fromEnd(inputShape(op), 1); }},
    {"output_h", "", [](Op op) { return fromEnd(outputShape(op), 3); }},
    {"output_w", "", [](Op op) { return fromEnd(outputShape(op), 2); }},
    {"output_channels", "", [](Op op) { return fromEnd(outputShape(op), 1); }},

    {"kernel", TOSAC_WINDOWS, kernelOf},
    {"kernel_h", TOSAC_WINDOWS, [](Op op) { return fromEnd(kernelOf(op), 2); }},
    {"kernel_w", TOSAC_WINDOWS, [](Op op) { return fromEnd(kernelOf(op), 1); }},
    {"kernel_area", TOSAC_WINDOWS,
     [](Op op) { return productOf(kernelOf(op)); }},
    {"dilated_kernel_h", TOSAC_DILATED,
     [](Op op) { return fromEnd(dilatedKernelOf(op), 2); }},
    {"dilated_kernel_area", TOSAC_DILATED,
     [](Op op) { return productOf(dilatedKernelOf(op)); }},
    {"stride", TOSAC_WINDOWS, [](Op op) { return arrayOf(op, "stride"); }},
    {"stride_h", TOSAC_WINDOWS,
     [](Op op) { return fromEnd(arrayOf(op, "stride"), 2); }},
    {"stride_w", TOSAC_WINDOWS,
     [](Op op) { return fromEnd(arrayOf(op, "stride"), 1); }},
    {"dilation", TOSAC_DILATED, [](Op op) { return arrayOf(op, "dilation"); }},
    {"pad", TOSAC_WINDOWS, paddingOf},
    {"depth_multiplier", "depthwise_conv2d",
     [](Op op) { return fromEnd(shapeOf(getNamedOperand(op, "weight")), 1); }},

    {"weight_sum", TOSAC_CONVOLUTIONS, weightSumOf},
    {"bias_bits", TOSAC_CONVOLUTIONS, biasBitsOf},
    {"input_zp", TOSAC_CONVOLUTIONS " matmul avg_pool2d negate rescale",
     [](Op op) { return constantOf(op, "input_zp"); }},
    {"weight_zp", TOSAC_CONVOLUTIONS " matmul",
     [](Op op) { return constantOf(op, "weight_zp"); }},
    {"output_zp", "avg_pool2d negate rescale",
     [](Op op) { return constantOf(op, "output_zp"); }},

    {"clamp_min", "clamp", [](Op op) { return clampBoundOf(op, false); }},
    {"clamp_max", "clamp", [](Op op) { return clampBoundOf(op, true); }},
    {"shift", "mul rescale", [](Op op) { return constantOf(op, "shift"); }},
    {"per_channel", "rescale", [](Op op) { return flagOf(op, "per_channel"); }},
    {"scale32", "rescale", [](Op op) { return flagOf(op, "scale32"); }},
    {"input_unsigned", "rescale",
     [](Op op) { return flagOf(op, "input_unsigned"); }},
    {"output_unsigned", "rescale",
     [](Op op) { return flagOf(op, "output_unsigned"); }},
    {"round", "arithmetic_right_shift",
     [](Op op) { return flagOf(op, "round"); }},

    {"axis_from_end", TOSAC_WITH_AXIS,
     [](Op op) {
       return Values{int64_t(inputShape(op).size()) - 1 - axisOf(op)};
     }},
    {"axis_extent", TOSAC_WITH_AXIS,
     [](Op op) {
       Values shape = inputShape(op);
       size_t axis = axisOf(op);
       return Values{axis < shape.size() ? shape[axis] : notKnown};
     }},
    {"before_axis", TOSAC_WITH_AXIS,
     [](Op op) { return productAroundAxis(op, false); }},
    {"after_axis", TOSAC_WITH_AXIS,
     [](Op op) { return productAroundAxis(op, true); }},
    {"inputs", "concat", [](Op op) { return Values{op->getNumOperands()}; }},

    {"bilinear", "resize",
     [](Op op) {
       return Values{cast<tosa::ResizeOp>(op).getMode() ==
                     tosa::ResizeMode::BILINEAR};
     }},
    {"upscale", "resize", upscaleOf},
    {"scale_n", "resize", [](Op op) { return scalePartOf(op, false); }},
    {"scale_d", "resize", [](Op op) { return scalePartOf(op, true); }},
    {"offset", "resize", [](Op op) { return constantOf(op, "offset"); }},
    {"border", "resize", [](Op op) { return constantOf(op, "border"); }},
};

#undef TOSAC_DILATED
#undef TOSAC_CONVOLUTIONS
#undef TOSAC_WINDOWS
#undef TOSAC_WITH_AXIS

const Property &findProperty(StringRef name) {
  const Property *found = llvm::find_if(
      properties, [&](const Property &known) { return known.name == name; });
  assert(found != std::end(properties) && "the loader checks these names");
  return *found;
}

} // namespace

ArrayRef<StringRef> getPropertyNames() {
  static const auto names = llvm::to_vector(llvm::map_range(
      properties, [](const Property &property) { return property.name; }));
  return names;
}

bool hasProperty(StringRef name, StringRef property) {
  StringRef ops = findProperty(property).ops;
  return ops.empty() || llvm::is_contained(llvm::split(ops, ' '), name);
}

SmallVector<int64_t> measure(Operation *op, StringRef property) {
  if (!hasProperty(getOperatorName(op), property))
    return {};
  return findProperty(property).measure(op);
}

} // namespace tosac
