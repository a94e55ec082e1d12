// Rules of the operators that work element by element.

#include "lib/Support/Constants.h"
#include "lib/Tosa/Rule.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tosac;

static void addBroadcastResult(Rule &rule, ValueRange operands) {
  Extents result = rule.get(operands.front());
  for (Value operand : operands.drop_front()) {
    Extents before = result, shape = rule.get(operand);
    if (!rule.require(shape.size() == result.size(),
                      "needs operands of one rank, not of shapes {0} and {1}",
                      before, shape))
      return;
    for (auto [merged, extent] : llvm::zip_equal(result, shape)) {
      if (merged == 1 || (!allKnown(merged) && extent != 1))
        merged = extent;
      rule.require(!allKnown(extent) || extent == 1 || extent == merged,
                   "cannot broadcast shapes {0} and {1}", before, shape);
    }
  }
  rule.addResult(result);
}

static unsigned getStorageWidth(Value tensor) {
  return getSignlessElementType(getElementTypeOrSelf(tensor))
      .getIntOrFloatBitWidth();
}

static void checkClampBounds(Rule &rule, tosa::ClampOp op) {
  Type type = getSignlessElementType(getElementTypeOrSelf(op.getInput()));
  auto min = cast<TypedAttr>(op.getMinVal());
  auto max = cast<TypedAttr>(op.getMaxVal());
  if (!rule.require(getSignlessElementType(min.getType()) == type &&
                        min.getType() == max.getType(),
                    "needs min_val and max_val of its input's element type"))
    return;
  if (isa<FloatType>(type)) {
    double low = cast<FloatAttr>(min).getValueAsDouble();
    double high = cast<FloatAttr>(max).getValueAsDouble();
    rule.require(low <= high,
                 "needs min_val <= max_val and no NaN, but has {0} and {1}",
                 low, high);
    return;
  }
  bool isUnsigned = hasUnsignedStorage(getElementTypeOrSelf(op.getInput()));
  APSInt low(cast<IntegerAttr>(min).getValue(), isUnsigned);
  APSInt high(cast<IntegerAttr>(max).getValue(), isUnsigned);
  rule.require(low <= high, "needs min_val <= max_val, but has {0} and {1}",
               llvm::toString(low, 10), llvm::toString(high, 10));
}

static void checkMulShift(Rule &rule, tosa::MulOp op) {
  rule.require(getStorageWidth(op.getOutput()) >=
                   getStorageWidth(op.getInput1()),
               "needs a result at least as wide as its operands");
  std::optional<Constant> shift = getConstant(op.getShift());
  if (!shift || shift->getInt(0) == 0)
    return;
  int64_t amount = shift->getInt(0);
  rule.require(getSignlessElementType(getElementTypeOrSelf(op.getInput1()))
                   .isInteger(32),
               "has a shift of {0}, but only i32 operands may shift", amount);
  rule.require(amount >= 0 && amount <= 63,
               "has a shift of {0}, outside 0 to 63", amount);
}

static void checkTableLength(Rule &rule, tosa::TableOp op) {
  int64_t needed = getStorageWidth(op.getInput1()) == 8 ? 256 : 513;
  int64_t length = rule.getRanked(op.getTable(), "a table", 1)[0];
  rule.require(!allKnown(length) || length == needed,
               "needs a table of {0} entries, not {1}", needed, length);
}

static void checkRescaleZeroPoint(Rule &rule, Value zeroPoint, StringRef role,
                                  bool isUnsigned) {
  if (!isUnsigned || getStorageWidth(zeroPoint) != 16)
    return rule.requireZeroPoint(zeroPoint, role);
  if (std::optional<Constant> value = getConstant(zeroPoint))
    rule.require(value->getBits(0) == 0 || value->getBits(0) == 32768,
                 "needs an unsigned 16-bit {0} to be 0 or 32768, not {1}", role,
                 value->getBits(0));
}

static void checkRescaleSigns(Rule &rule, tosa::RescaleOp op) {
  // Import turns a tensor that is declared ui8 into a signed one where the
  // specification has no unsigned form.
  auto isBinding = [](bool flag, Value tensor) {
    bool isUnsignedByte = hasUnsignedStorage(getElementTypeOrSelf(tensor)) &&
                          getStorageWidth(tensor) == 8;
    return flag && !isUnsignedByte;
  };
  bool input = isBinding(op.getInputUnsigned(), op.getInput());
  bool output = isBinding(op.getOutputUnsigned(), op.getOutput());
  rule.require(!input || !output,
               "has both input_unsigned and output_unsigned");
  rule.require((!input && !output) || (getStorageWidth(op.getInput()) <= 16 &&
                                       getStorageWidth(op.getOutput()) <= 16),
               "has {0}_unsigned, which needs an input and an output of 8 or "
               "16 bits",
               StringRef(input ? "input" : "output"));
  checkRescaleZeroPoint(rule, op.getInputZp(), "input_zp",
                        op.getInputUnsigned());
  checkRescaleZeroPoint(rule, op.getOutputZp(), "output_zp",
                        op.getOutputUnsigned());
}

static void checkRescaleScales(Rule &rule, tosa::RescaleOp op) {
  bool scale32 = op.getScale32();
  rule.require(!scale32 || getStorageWidth(op.getInput()) != 48,
               "cannot use scale32 on an i48 input");
  rule.require(scale32 ||
                   op.getRoundingMode() != tosa::RoundingMode::DOUBLE_ROUND,
               "needs scale32 for DOUBLE_ROUND");
  rule.require(scale32 == (getStorageWidth(op.getMultiplier()) == 32),
               "needs an i32 multiplier with scale32, and an i16 one without");
  Extents shape = rule.get(op.getInput());
  if (!rule.require(!op.getPerChannel() || !shape.empty(),
                    "cannot be per_channel on an input of rank 0"))
    return;
  int64_t channels = op.getPerChannel() ? shape.back() : 1;
  for (Value scales : {Value(op.getMultiplier()), Value(op.getShift())})
    channels = rule.unify(channels, rule.getRanked(scales, "scales", 1)[0],
                          "the number of multipliers and shifts");
}

bool tosac::applyElementwiseRule(Rule &rule) {
  // How many leading operands are broadcast together.
  size_t inputs = 1;
  llvm::TypeSwitch<Operation *>(rule.op)
      .Case([&](tosa::ClampOp op) { checkClampBounds(rule, op); })
      .Case([&](tosa::TableOp op) { checkTableLength(rule, op); })
      .Case([&](tosa::MulOp op) {
        checkMulShift(rule, op);
        inputs = 2;
      })
      .Case([&](tosa::NegateOp op) {
        rule.requireZeroPoint(op.getInput1Zp(), "input1_zp");
        rule.requireZeroPoint(op.getOutputZp(), "output_zp");
      })
      .Case([&](tosa::RescaleOp op) {
        checkRescaleSigns(rule, op);
        checkRescaleScales(rule, op);
      })
      .Case<tosa::CastOp, tosa::IdentityOp>([](auto) {})
      .Default([&](Operation *op) {
        inputs = op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>()
                     ? op->getNumOperands()
                     : 0;
      });
  if (inputs != 0)
    addBroadcastResult(rule, rule.op->getOperands().take_front(inputs));
  return inputs != 0;
}
