// Two steps: ops that would change meaning get helpers around them while the
// types still say what is unsigned, and then every type is replaced.
//
// Flipping the top bit of an N-bit value maps unsigned u to signed u - 2^(N-1).
// That keeps order, and keeps the difference from a zero point flipped with it.

#include "lib/Import/Passes.h"
#include "lib/Support/Constants.h"
#include "lib/Tosa/ShapeAnalysis.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

namespace tosac {
#define GEN_PASS_DEF_CONVERTTOSIGNLESSPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static bool isUnsignedTensor(Value value) {
  return hasUnsignedStorage(getElementTypeOrSelf(value));
}

static Type getSignlessElements(Value value) {
  return getSignlessElementType(getElementTypeOrSelf(value));
}

static unsigned getBitWidth(Value value) {
  return getSignlessElements(value).getIntOrFloatBitWidth();
}

static uint64_t getTopBit(Value value) {
  return uint64_t{1} << (getBitWidth(value) - 1);
}

/// `tensor <BinaryOp> scalar`. The tensor must have a rank.
template <typename BinaryOp>
static Value combineWithScalar(OpBuilder &builder, Value tensor,
                               uint64_t scalar) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto scalarType = RankedTensorType::get(Extents(type.getRank(), 1),
                                          getSignlessElements(tensor));
  Value constant = createConstant(
      builder, tensor.getLoc(),
      Constant::fromInts(scalarType, static_cast<int64_t>(scalar)));
  return BinaryOp::create(builder, tensor.getLoc(), type, tensor, constant);
}

static Value castElements(OpBuilder &builder, Value tensor, Type elementType) {
  return tosa::CastOp::create(
      builder, tensor.getLoc(),
      cast<TensorType>(tensor.getType()).clone(elementType), tensor);
}

/// The same unsigned values in `width` bits.
static Value extendWithZeros(OpBuilder &builder, Value tensor, unsigned width) {
  return combineWithScalar<tosa::BitwiseAndOp>(
      builder, castElements(builder, tensor, builder.getIntegerType(width)),
      llvm::maxUIntN(getBitWidth(tensor)));
}

static void flipOperands(Operation *op, ArrayRef<unsigned> positions) {
  OpBuilder builder(op);
  for (unsigned position : positions) {
    Value operand = op->getOperand(position);
    op->setOperand(position, combineWithScalar<tosa::BitwiseXorOp>(
                                 builder, operand, getTopBit(operand)));
  }
}

static void flipResult(Operation *op) {
  OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
  Value result = op->getResult(0);
  Value flipped =
      combineWithScalar<tosa::BitwiseXorOp>(builder, result, getTopBit(result));
  result.replaceAllUsesExcept(flipped, flipped.getDefiningOp());
}

/// An op that only compares its inputs and picks among them.
static bool keepUnsignedOrder(Operation *op) {
  if (!isUnsignedTensor(op->getOperand(0)))
    return true;
  flipOperands(op, llvm::to_vector(llvm::seq(op->getNumOperands())));
  if (isa<tosa::ClampOp>(op))
    for (StringRef bound : {"min_val", "max_val"}) {
      APInt value = op->getAttrOfType<IntegerAttr>(bound).getValue();
      value.flipBit(value.getBitWidth() - 1);
      op->setAttr(bound, IntegerAttr::get(getSignlessElements(op->getResult(0)),
                                          value));
    }
  if (!isa<tosa::ArgMaxOp, tosa::GreaterOp, tosa::GreaterEqualOp>(op))
    flipResult(op);
  return true;
}

/// Only 8-bit tensors may have the zero point that flipping leaves.
static bool keepOffsetOperand(Operation *op, unsigned tensor,
                              unsigned zeroPoint) {
  if (!isUnsignedTensor(op->getOperand(tensor)))
    return true;
  flipOperands(op, {tensor, zeroPoint});
  return getBitWidth(op->getOperand(tensor)) == 8;
}

static bool keepOffsetResult(Operation *op, unsigned zeroPoint) {
  if (!isUnsignedTensor(op->getResult(0)))
    return true;
  flipOperands(op, zeroPoint);
  flipResult(op);
  return getBitWidth(op->getResult(0)) == 8;
}

/// The flags say what is unsigned. The specification allows only one of them,
/// and none beside a tensor of 32 or 48 bits, so ui8 is flipped there.
static bool keepUnsignedRescale(tosa::RescaleOp op) {
  Value input = op.getInput(), output = op.getOutput();
  if (op.getInputUnsigned() && getBitWidth(input) == 8 &&
      (op.getOutputUnsigned() || getBitWidth(output) > 16)) {
    flipOperands(op, {0, op.getInputZpMutable().getOperandNumber()});
    op.setInputUnsigned(false);
  }
  if (op.getOutputUnsigned() && getBitWidth(output) == 8 &&
      (op.getInputUnsigned() || getBitWidth(input) > 16)) {
    flipOperands(op, op.getOutputZpMutable().getOperandNumber());
    flipResult(op);
    op.setOutputUnsigned(false);
  }
  return true;
}

static bool keepUnsignedCast(tosa::CastOp op) {
  OpBuilder builder(op);
  Value input = op.getInput(), output = op.getOutput();
  bool fromFloat = isa<FloatType>(getSignlessElements(input));
  bool toFloat = isa<FloatType>(getSignlessElements(output));
  Value narrow = fromFloat ? output : input;
  unsigned width = getBitWidth(narrow), roomy = width < 32 ? 32 : 64;
  // Truncation, and a test against zero, do not depend on the sign.
  if (!isUnsignedTensor(narrow) ||
      (!fromFloat && !toFloat && getBitWidth(output) <= width))
    return true;
  if (width == 64)
    return false;
  if (fromFloat) {
    input = castElements(builder, input, builder.getIntegerType(roomy));
    input = combineWithScalar<tosa::MaximumOp>(builder, input, 0);
    input = combineWithScalar<tosa::MinimumOp>(builder, input,
                                               llvm::maxUIntN(width));
  } else {
    input = extendWithZeros(builder, input, roomy);
  }
  op.getInputMutable().set(input);
  return true;
}

static bool keepUnsignedMul(tosa::MulOp op) {
  OpBuilder builder(op);
  std::optional<Constant> shift = getConstant(op.getShift());
  bool mayShift = !shift || shift->getInt(0) != 0;
  unsigned width = getBitWidth(op.getOutput());
  for (OpOperand &operand : op->getOpOperands().take_front(2)) {
    if (getBitWidth(operand.get()) < width)
      operand.set(isUnsignedTensor(operand.get())
                      ? extendWithZeros(builder, operand.get(), width)
                      : castElements(builder, operand.get(),
                                     builder.getIntegerType(width)));
    else if (isUnsignedTensor(operand.get()) && mayShift)
      return false;
  }
  return true;
}

/// Whether `op` means the same once its types are signless, after any help.
static bool keepUnsignedMeaning(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tosa::ArgMaxOp, tosa::ClampOp, tosa::GreaterOp,
            tosa::GreaterEqualOp, tosa::MaximumOp, tosa::MaxPool2dOp,
            tosa::MinimumOp, tosa::ReduceMaxOp, tosa::ReduceMinOp>(
          keepUnsignedOrder)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
            tosa::TransposeConv2DOp>([&](auto) {
        return keepOffsetOperand(op, 0, 3) && keepOffsetOperand(op, 1, 4);
      })
      .Case([&](tosa::MatMulOp) {
        return keepOffsetOperand(op, 0, 2) && keepOffsetOperand(op, 1, 3);
      })
      .Case<tosa::AvgPool2dOp, tosa::NegateOp>([&](auto) {
        return keepOffsetOperand(op, 0, 1) && keepOffsetResult(op, 2);
      })
      .Case<tosa::RescaleOp>(keepUnsignedRescale)
      .Case<tosa::CastOp>(keepUnsignedCast)
      .Case<tosa::MulOp>(keepUnsignedMul)
      .Case([](tosa::ResizeOp resize) {
        return resize.getMode() != tosa::ResizeMode::BILINEAR;
      })
      .Case<tosa::AbsOp, tosa::ArithmeticRightShiftOp, tosa::TableOp>(
          [&](auto) { return !isUnsignedTensor(op->getOperand(0)); })
      .Default([](Operation *) { return true; });
}

static Type getSignlessType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return getSignlessElementType(type);
  Type element = getSignlessElementType(tensor.getElementType());
  return element != tensor.getElementType() ? tensor.clone(element) : type;
}

static ElementsAttr getSignlessData(Attribute data) {
  std::optional<Constant> constant = Constant::get(data);
  if (!constant)
    return cast<ElementsAttr>(data);
  auto type = cast<ShapedType>(getSignlessType(constant->getType()));
  if (type == constant->getType())
    return cast<ElementsAttr>(data);
  return constant->withType(type).getAttribute();
}

static void retypeAttributes(Operation *op) {
  if (auto constant = dyn_cast<tosa::ConstOp>(op)) {
    constant.setValuesAttr(getSignlessData(constant.getValues()));
  } else if (auto variable = dyn_cast<tosa::VariableOp>(op)) {
    variable.setType(getSignlessType(variable.getType()));
    if (Attribute initial = variable.getInitialValueAttr())
      variable.setInitialValueAttr(getSignlessData(initial));
  } else if (isa<tosa::ClampOp>(op)) {
    for (StringRef bound : {"min_val", "max_val"})
      if (auto value = op->getAttrOfType<IntegerAttr>(bound))
        op->setAttr(bound, IntegerAttr::get(getSignlessType(value.getType()),
                                            value.getValue()));
  } else if (auto function = dyn_cast<func::FuncOp>(op)) {
    function.setType(FunctionType::get(
        op->getContext(),
        llvm::map_to_vector(function.getArgumentTypes(), getSignlessType),
        llvm::map_to_vector(function.getResultTypes(), getSignlessType)));
  }
}

static void retypeValues(Operation *op) {
  for (Value result : op->getResults())
    result.setType(getSignlessType(result.getType()));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        argument.setType(getSignlessType(argument.getType()));
}

/// Erases a cast that only renamed the storage, and respells a constant.
static void replaceForeignSpelling(Operation *op) {
  Value replacement;
  if (isa<quant::StorageCastOp, UnrealizedConversionCastOp>(op) &&
      op->getNumOperands() == 1 &&
      llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    replacement = op->getOperand(0);
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    std::optional<Constant> value = getConstant(constant);
    OpBuilder builder(op);
    if (value && isa<RankedTensorType>(value->getType()) && value->size() > 0 &&
        isSupportedElementType(value->getElementType()))
      replacement = createConstant(builder, op->getLoc(), *value);
  }
  if (!replacement)
    return;
  op->getResult(0).replaceAllUsesWith(replacement);
  op->erase();
}

namespace {

struct ConvertToSignlessPass
    : tosac::impl::ConvertToSignlessPassBase<ConvertToSignlessPass> {
  void runOnOperation() override {
    SmallVector<Operation *> unsignedOps;
    getOperation().walk([&](tosa::TosaOp op) {
      if (llvm::any_of(op->getOperands(), isUnsignedTensor) ||
          llvm::any_of(op->getResults(), isUnsignedTensor))
        unsignedOps.push_back(op);
    });
    for (Operation *op : unsignedOps) {
      bool isRanked = llvm::none_of(op->getOperandTypes(),
                                    llvm::IsaPred<UnrankedTensorType>) &&
                      llvm::none_of(op->getResultTypes(),
                                    llvm::IsaPred<UnrankedTensorType>);
      if (isRanked && keepUnsignedMeaning(op))
        continue;
      emitError(op->getLoc())
          << "'" << op->getName()
          << "' has no exact form for these unsigned tensors; make them "
             "signed first, with 'tosa.rescale' or 'tosa.cast'";
      return signalPassFailure();
    }
    getOperation().walk([](Operation *op) {
      retypeAttributes(op);
      retypeValues(op);
    });
    getOperation().walk(replaceForeignSpelling);
  }
};

} // namespace
