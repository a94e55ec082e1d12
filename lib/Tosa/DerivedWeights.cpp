#include "lib/Tosa/DerivedWeights.h"

#include "lib/Tosa/Evaluate.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

static bool isWeightType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape())
    return false;
  Type element = tensor.getElementType();
  return isa<Float16Type, BFloat16Type, Float32Type>(element) ||
         (element.isSignlessInteger() && !element.isInteger(1));
}

bool tosac::isWeightStep(Operation *op) {
  if (!isa_and_present<tosa::AddOp, tosa::CastOp, tosa::MulOp, tosa::ReshapeOp,
                       tosa::SliceOp, tosa::SubOp, tosa::TileOp,
                       tosa::TransposeOp>(op) ||
      !isWeightType(op->getOperand(0).getType()) ||
      !isWeightType(op->getResult(0).getType()))
    return false;
  Type from = getScalarType(op->getOperand(0)),
       to = getScalarType(op->getResult(0));
  return isa<FloatType>(to) ||
         (!isa<tosa::MulOp>(op) && from.isInteger() &&
          from.getIntOrFloatBitWidth() <= to.getIntOrFloatBitWidth());
}

static bool collectConstants(Value value, int stepsLeft,
                             SmallVectorImpl<Value> &constants) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<tosa::ConstOp>(op))
    constants.push_back(value);
  return isa_and_present<tosa::ConstOp, tosa::ConstShapeOp>(op) ||
         (stepsLeft > 0 && isWeightStep(op) &&
          llvm::all_of(op->getOperands(), [&](Value operand) {
            return collectConstants(operand, stepsLeft - 1, constants);
          }));
}

SmallVector<Value> tosac::findSourceConstants(Value value) {
  SmallVector<Value> constants;
  if (!collectConstants(value, maxWeightSteps, constants))
    constants.clear();
  return constants;
}

static bool isWeightsOfLayer(OpOperand &use) {
  Value weights = use.get();
  Operation *user = use.getOwner();
  return use.getOperandNumber() == 1 &&
         isa<FloatType>(getScalarType(weights)) &&
         (isa<tosa::Conv2DOp>(user) ||
          (isa<tosa::MatMulOp>(user) && getExtents(weights).front() == 1));
}

bool tosac::becomesWeights(Operation *op,
                           function_ref<bool(Operation *)> isKnown,
                           int stepsLeft) {
  return stepsLeft > 0 && isWeightStep(op) && !op->use_empty() && isKnown(op) &&
         llvm::all_of(op->getUses(), [&](OpOperand &use) {
           return isWeightsOfLayer(use) ||
                  becomesWeights(use.getOwner(), isKnown, stepsLeft - 1);
         });
}

bool tosac::derivesWeights(Operation *op) {
  return becomesWeights(op, [](Operation *step) {
    return !findSourceConstants(step->getResult(0)).empty();
  });
}

std::optional<Constant> tosac::evaluateWeights(Value value) {
  if (std::optional<Constant> constant = getConstant(value))
    return constant;
  if (findSourceConstants(value).empty() ||
      value.getDefiningOp<tosa::ConstOp>())
    return std::nullopt;
  SmallVector<Constant> operands;
  for (Value operand : value.getDefiningOp()->getOperands()) {
    std::optional<Constant> known = evaluateWeights(operand);
    if (!known)
      return std::nullopt;
    operands.push_back(*known);
  }
  constexpr int64_t maxElements = 1 << 28;
  Evaluation evaluation{value.getDefiningOp(), operands, getTensorType(value),
                        maxElements};
  std::optional<Constant> result = evaluateLayout(evaluation);
  return result ? result : evaluateElementwise(evaluation);
}
