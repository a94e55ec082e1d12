// TOSA 1.0 made operands of zero points, sizes and multipliers. MLIR did so op
// by op between versions 19 and 21, and exporters were built from any commit,
// so each change is detected on its own.

#include "lib/Formats/Upgrade/OpDraft.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace tosac::upgrade {

/// Removes `quantization_info`, and gives the zero points in operand order.
template <typename Info, auto First, auto Second>
static std::pair<int64_t, int64_t> takeZeroPoints(OpDraft &op) {
  Attribute given = op.attributes.erase("quantization_info");
  if (auto info = dyn_cast_if_present<Info>(given))
    return {(info.*First)(), (info.*Second)()};
  if (given)
    op.refuse() << "needs a quantization_info of the form #tosa."
                << Info::getMnemonic() << "<...>; export the model again";
  return {0, 0};
}

static bool isFloatStorage(Type elementType) {
  return isa<FloatType>(getSignlessElementType(elementType));
}

/// TOSA 0.80 summed integers in the result's type. It let f16 sums be f16 or
/// f32, and the wider is always within the bounds of the narrower.
static Type getDefaultAccumulator(OpDraft &op, Type integerType) {
  Type input = getElementTypeOrSelf(op.operands.front());
  if (!isFloatStorage(input))
    return integerType;
  return input.getIntOrFloatBitWidth() == 8 ? op.builder.getF16Type()
                                            : op.builder.getF32Type();
}

static void upgradeConvolution(OpDraft &op) {
  op.attributes.erase("out_shape");
  if (!op.takes(3))
    return;
  using Info = tosa::ConvOpQuantizationAttr;
  auto [input, weight] =
      takeZeroPoints<Info, &Info::getInputZp, &Info::getWeightZp>(op);
  op.appendZeroPoint(input, getElementTypeOrSelf(op.operands[0]));
  op.appendZeroPoint(weight, getElementTypeOrSelf(op.operands[1]));
  Type sums = getSignlessElementType(op.getResultElementType());
  op.setDefault("acc_type", TypeAttr::get(getDefaultAccumulator(op, sums)));
}

static void upgradeTransposeConvolution(OpDraft &op) {
  if (op.attributes.get("dilation") && op.getInts("dilation") != Extents{1, 1})
    op.refuse() << "has a dilation other than 1, which TOSA 1.0 lacks; put "
                   "zeros between the weights instead";
  op.attributes.erase("dilation");
  upgradeConvolution(op);
}

/// fully_connected(x: NxI, w: OxI) -> conv2d(x: Nx1x1xI, w: Ox1x1xI)
static void upgradeFullyConnected(OpDraft &op) {
  auto weight = op.takes(3)
                    ? dyn_cast<RankedTensorType>(op.operands[1].getType())
                    : nullptr;
  if (!weight || weight.getRank() != 2 || !weight.hasStaticShape()) {
    op.refuse() << "needs an input, a weight with two static axes, and a bias; "
                   "give the weight's shape in the model";
    return;
  }
  int64_t outputs = weight.getDimSize(0), inputs = weight.getDimSize(1);
  int64_t rows = ShapedType::kDynamic;
  if (auto input = dyn_cast<RankedTensorType>(op.operands[0].getType())) {
    if (input.getRank() != 2 ||
        failed(verifyCompatibleDims({input.getDimSize(1), inputs}))) {
      op.refuse() << "cannot multiply " << input << " by the rows of " << weight
                  << "; export the model again";
      return;
    }
    rows = input.getDimSize(0);
  }
  op.name = "conv2d";
  op.operands[0] = op.reshape(op.operands[0], {rows, 1, 1, inputs});
  op.operands[1] = op.reshape(op.operands[1], {outputs, 1, 1, inputs});
  op.resultTypes[0] =
      RankedTensorType::get({rows, 1, 1, outputs}, op.getResultElementType());
  op.finalShape = {rows, outputs};
  op.attributes.set("pad", op.builder.getDenseI64ArrayAttr({0, 0, 0, 0}));
  for (StringRef unit : {"stride", "dilation"})
    op.attributes.set(unit, op.builder.getDenseI64ArrayAttr({1, 1}));
  upgradeConvolution(op);
}

static void upgradeMatmul(OpDraft &op) {
  if (!op.takes(2))
    return;
  using Info = tosa::MatMulOpQuantizationAttr;
  auto [a, b] = takeZeroPoints<Info, &Info::getAZp, &Info::getBZp>(op);
  op.appendZeroPoint(a, getElementTypeOrSelf(op.operands[0]));
  op.appendZeroPoint(b, getElementTypeOrSelf(op.operands[1]));
}

static void upgradeUnaryZeroPoints(OpDraft &op) {
  if (!op.takes(1))
    return;
  using Info = tosa::UnaryOpQuantizationAttr;
  auto [input, output] =
      takeZeroPoints<Info, &Info::getInputZp, &Info::getOutputZp>(op);
  // For a while, each zero point was an attribute of its own.
  for (auto [name, value] : {std::pair{"input_zp", &input},
                             {"input1_zp", &input},
                             {"output_zp", &output}})
    if (std::optional<int64_t> given = op.getInt(name)) {
      *value = *given;
      op.attributes.erase(name);
    }
  op.appendZeroPoint(input, getElementTypeOrSelf(op.operands[0]));
  op.appendZeroPoint(output, op.getResultElementType());
  if (op.name == "avg_pool2d")
    op.setDefault("acc_type", TypeAttr::get(getDefaultAccumulator(
                                  op, op.builder.getI32Type())));
}

static void upgradeMul(OpDraft &op) {
  if (!op.takes(2) || (op.attributes.get("shift") && !op.getInt("shift")))
    return;
  op.appendConstant("shift", op.getInt("shift").value_or(0),
                    op.builder.getI8Type(), /*isUnsigned=*/false);
  op.attributes.erase("shift");
}

/// Before the flags, the type said what is unsigned. Once a tool has made that
/// signless, only a zero point past the signed range still shows it.
static bool settleUnsignedFlag(OpDraft &op, StringRef flag, Type elementType,
                               int64_t zeroPoint) {
  Type storage = getSignlessElementType(elementType);
  bool isUnsigned = hasUnsignedStorage(elementType) ||
                    (storage.isInteger(8) && zeroPoint > INT8_MAX) ||
                    (storage.isInteger(16) && zeroPoint > INT16_MAX);
  op.setDefault(flag, op.builder.getBoolAttr(isUnsigned));
  return op.getInt(flag) == 1;
}

static void moveScalesToOperands(OpDraft &op) {
  std::optional<Extents> multipliers = op.getInts("multiplier"),
                         shifts = op.getInts("shift");
  if (!op.takes(1) || !multipliers || !shifts)
    return;
  // No product reaches 2^62, so a longer shift than 1.0 allows leaves zero.
  constexpr int64_t maxShift = 62;
  for (auto [multiplier, shift] : llvm::zip(*multipliers, *shifts))
    if (shift > maxShift) {
      multiplier = 0;
      shift = maxShift;
    }
  op.appendConstant(
      "multiplier", *multipliers,
      op.builder.getIntegerType(op.getInt("scale32") == 0 ? 16 : 32),
      /*isUnsigned=*/false);
  op.appendConstant("shift", *shifts, op.builder.getI8Type(),
                    /*isUnsigned=*/false);
  op.attributes.erase("multiplier");
  op.attributes.erase("shift");
  // MLIR went by the number of multipliers, and not by this flag.
  op.attributes.set("per_channel",
                    op.builder.getBoolAttr(multipliers->size() > 1));
}

static void upgradeRescale(OpDraft &op) {
  moveScalesToOperands(op);
  std::optional<int64_t> input = op.getInt("input_zp"),
                         output = op.getInt("output_zp");
  if (!op.takes(3) || !input || !output)
    return;
  Type from = getElementTypeOrSelf(op.operands[0]);
  Type to = op.getResultElementType();
  op.appendConstant("zero point", *input, from,
                    settleUnsignedFlag(op, "input_unsigned", from, *input));
  op.appendConstant("zero point", *output, to,
                    settleUnsignedFlag(op, "output_unsigned", to, *output));
  op.attributes.erase("input_zp");
  op.attributes.erase("output_zp");
}

/// The attributes of these names follow the one tensor, as shapes.
static void moveSizesToOperands(OpDraft &op, ArrayRef<StringRef> names) {
  if (!op.takes(1))
    return;
  for (StringRef name : names)
    if (std::optional<Extents> sizes = op.getInts(name)) {
      op.operands.push_back(op.builder.shape(*sizes));
      op.attributes.erase(name);
    }
}

static void upgradeResize(OpDraft &op) {
  if (op.attributes.get("output_size"))
    op.refuse() << "has the strides of a TOSA before 0.40, which is not read; "
                   "export the model again with a newer converter";
  moveSizesToOperands(op, {"scale", "offset", "border"});
}

/// The integers of an operand that TOSA 1.0 needs at compile time. Erases a
/// constant that nothing else uses, since it may be empty, which 1.0 forbids.
static std::optional<Extents> takeSmallConstant(OpDraft &op, unsigned position,
                                                StringRef role) {
  Operation *producer = op.operands[position].getDefiningOp();
  Attribute data;
  if (isa_and_present<tosa::ConstOp, arith::ConstantOp>(producer))
    data = producer->getAttr(isa<tosa::ConstOp>(producer) ? "values" : "value");
  std::optional<Constant> constant = data ? Constant::get(data) : std::nullopt;
  if (!constant || !constant->getElementType().isIntOrIndex() ||
      !getBytesWithinLimit(constant->getShape(), 1) ||
      constant->size() > int64_t{2} * maxTensorRank) {
    op.refuse() << "needs a constant " << role << " in TOSA 1.0; fold it with "
                << "--canonicalize in the MLIR that wrote the model";
    return std::nullopt;
  }
  if (producer->hasOneUse() && producer->getNumRegions() == 0) {
    op.staged->eraseOperand(position);
    producer->erase();
  }
  return constant->getInts();
}

static void upgradeTranspose(OpDraft &op) {
  if (!op.takes(2))
    return;
  if (std::optional<Extents> order = takeSmallConstant(op, 1, "permutation"))
    op.attributes.set("perms", op.builder.getDenseI64ArrayAttr(*order));
  op.operands.pop_back();
}

static void upgradePad(OpDraft &op) {
  if (op.operands.size() < 2 || !isa<TensorType>(op.operands[0].getType()))
    return;
  if (isa<TensorType>(op.operands[1].getType())) {
    std::optional<Extents> padding = takeSmallConstant(op, 1, "padding");
    if (!padding)
      return;
    op.operands[1] = op.builder.shape(*padding);
  }
  using Info = tosa::PadOpQuantizationAttr;
  int64_t zeroPoint =
      op.getInt("input_zp")
          .value_or(
              takeZeroPoints<Info, &Info::getInputZp, &Info::getInputZp>(op)
                  .first);
  op.attributes.erase("input_zp");
  if (op.operands.size() == 2)
    return op.appendZeroPoint(zeroPoint, getElementTypeOrSelf(op.operands[0]));
  if (auto fill = dyn_cast<RankedTensorType>(op.operands[2].getType());
      fill && fill.getRank() == 0)
    op.operands[2] = op.reshape(op.operands[2], 1);
}

void upgradeOperands(OpDraft &op) {
  llvm::StringSwitch<void (*)(OpDraft &)>(op.name)
      .Cases({"conv2d", "conv3d", "depthwise_conv2d"}, upgradeConvolution)
      .Case("transpose_conv2d", upgradeTransposeConvolution)
      .Case("fully_connected", upgradeFullyConnected)
      .Case("matmul", upgradeMatmul)
      .Cases({"avg_pool2d", "negate"}, upgradeUnaryZeroPoints)
      .Case("mul", upgradeMul)
      .Case("rescale", upgradeRescale)
      .Case("reshape",
            [](OpDraft &op) { moveSizesToOperands(op, {"new_shape"}); })
      .Case("slice",
            [](OpDraft &op) { moveSizesToOperands(op, {"start", "size"}); })
      .Case("tile", [](OpDraft &op) { moveSizesToOperands(op, {"multiples"}); })
      .Case("resize", upgradeResize)
      .Case("transpose", upgradeTranspose)
      .Case("pad", upgradePad)
      .Default([](OpDraft &) {})(op);
}

} // namespace tosac::upgrade
