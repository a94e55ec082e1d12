#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace tosac;
using namespace tosac::lowering;

namespace {

using Predicate = Emitter::Predicate;

/// `type`, or i32 if that is wider.
Type atLeast32Bits(Emitter &b, Type type) {
  return type.getIntOrFloatBitWidth() < 32 ? b.getI32Type() : type;
}

/// Upstream's clamp, maximum and minimum are right, but ignore a NaN by first
/// propagating it and then undoing that, at twice the cost.
Value lowerClamp(Emitter &b, tosa::ClampOp op) {
  Type type = getElementType(op.getOutput());
  auto materialize = [&](Attribute bound) {
    if (auto real = dyn_cast<FloatAttr>(bound))
      return b.constant(type, real.getValue());
    return b.constant(type, cast<IntegerAttr>(bound).getValue().getSExtValue());
  };
  Value low = materialize(op.getMinVal()), high = materialize(op.getMaxVal());
  // Exporters clamp most rescaled values to the whole range of their type.
  APInt lowest, highest;
  if (matchPattern(low, m_ConstantInt(&lowest)) && lowest.isMinSignedValue() &&
      matchPattern(high, m_ConstantInt(&highest)) && highest.isMaxSignedValue())
    return op.getInput();
  return b.map(op.getInput(), type, [&](ValueRange x) {
    Value raised = b.winner(x[0], low, getOrdering(op, /*greatest=*/true));
    return b.winner(raised, high, getOrdering(op, /*greatest=*/false));
  });
}

template <typename OpT>
Value lowerExtremum(Emitter &b, OpT op) {
  Ordering order = getOrdering(op, std::is_same_v<OpT, tosa::MaximumOp>);
  return b.map(op->getOperands(), getElementType(op.getOutput()),
               [&](ValueRange x) { return b.winner(x[0], x[1], order); });
}

/// Upstream rounds each step to a narrow float, where `exp` overflows early.
Value lowerSigmoid(Emitter &b, tosa::SigmoidOp op) {
  Type type = getElementType(op.getOutput());
  return b.map(op.getInput(), type, [&](ValueRange x) {
    Value wide = b.convert(x[0], getArithmeticType(type));
    Value sum = b.add(b.make<math::ExpOp>(b.make<arith::NegFOp>(wide)), 1);
    return b.convert(b.divide(b.constant(wide.getType(), 1), sum), type);
  });
}

/// Upstream shifts through `apply_scale`, which is defined neither for a
/// negative multiplier nor for a shift of 0, 1 or 63.
Value lowerMul(Emitter &b, tosa::MulOp op) {
  Type type = getElementType(op.getOutput());
  Value shift = b.onlyElement(op.getShift());
  bool shifts = isa<IntegerType>(type) && !matchPattern(shift, m_Zero());
  Type wide = shifts ? b.getI64Type() : type;
  return b.map({op.getInput1(), op.getInput2()}, type, [&](ValueRange x) {
    Value lhs = b.convert(x[0], wide);
    Value product = b.multiply(lhs, b.convert(x[1], wide));
    if (!shifts)
      return product;
    // Rounds half up without the overflow that adding the half could cause.
    Value amount = b.clamp(b.convert(shift, wide), 0, 63);
    Value one = b.constant(wide, 1);
    Value half =
        b.make<arith::ShRUIOp>(b.make<arith::ShLIOp>(one, amount), one);
    Value roundsUp =
        b.compare(Predicate::ne, b.make<arith::AndIOp>(product, half), 0);
    Value floor = b.convert(b.make<arith::ShRSIOp>(product, amount), type);
    return b.add(floor, b.convert(roundsUp, type));
  });
}

/// Upstream's division traps on a zero divisor and on overflow.
Value lowerIntDiv(Emitter &b, tosa::IntDivOp op) {
  Type type = getElementType(op.getOutput());
  int64_t lowest = llvm::minIntN(type.getIntOrFloatBitWidth());
  return b.map(op->getOperands(), type, [&](ValueRange x) {
    Value isNonzero = b.compare(Predicate::ne, x[1], 0);
    b.require(isNonzero, "intdiv divides by zero");
    Value isAboveLowest = b.compare(Predicate::ne, x[0], lowest);
    Value fits =
        b.make<arith::OrIOp>(isAboveLowest, b.compare(Predicate::ne, x[1], -1));
    b.require(fits, "intdiv overflows");
    Value divisor = b.select(b.make<arith::AndIOp>(isNonzero, fits), x[1], 1);
    return b.make<arith::DivSIOp>(x[0], divisor);
  });
}

/// Upstream passes any amount on to a shift, whose result is poison past the
/// width. TOSA leaves that result open, but poison could become an address.
Value limitShift(Emitter &b, Value amount) {
  Type type = amount.getType();
  return b.make<arith::MinUIOp>(
      amount, b.constant(type, type.getIntOrFloatBitWidth() - 1));
}

template <typename OpT, typename ShiftOp>
Value lowerLogicalShift(Emitter &b, OpT op) {
  return b.map(
      op->getOperands(), getElementType(op.getOutput()),
      [&](ValueRange x) { return b.make<ShiftOp>(x[0], limitShift(b, x[1])); });
}

Value lowerArithmeticRightShift(Emitter &b, tosa::ArithmeticRightShiftOp op) {
  Type type = getElementType(op.getOutput());
  return b.map(op->getOperands(), type, [&](ValueRange x) {
    Value amount = limitShift(b, x[1]);
    Value result = b.make<arith::ShRSIOp>(x[0], amount);
    if (!op.getRound())
      return result;
    // Doubling first brings the last bit shifted out, or 0, to bit 0.
    Value lost = b.make<arith::ShRSIOp>(b.add(x[0], x[0]), amount);
    return b.add(result, b.make<arith::AndIOp>(lost, b.constant(type, 1)));
  });
}

/// Upstream computes in i64 for an i32 input or a run-time zero point.
Value lowerNegate(Emitter &b, tosa::NegateOp op) {
  Type type = getElementType(op.getOutput());
  if (isa<FloatType>(type))
    return b.map(op.getInput1(), type,
                 [&](ValueRange x) { return b.make<arith::NegFOp>(x[0]); });
  Type wide = atLeast32Bits(b, type);
  Value inputZero = b.convert(b.onlyElement(op.getInput1Zp()), wide);
  Value sum =
      b.add(inputZero, b.convert(b.onlyElement(op.getOutputZp()), wide));
  return b.map(op.getInput1(), type, [&](ValueRange x) {
    return b.saturate(b.subtract(sum, b.convert(x[0], wide)), type);
  });
}

/// Rounds to even and saturates. TOSA leaves NaN open; it gives 0.
Value roundToInteger(Emitter &b, Value value, Type type) {
  value = b.convert(value, getArithmeticType(value.getType()));
  unsigned width = type.getIntOrFloatBitWidth();
  Type wide = width > 32 ? b.getI64Type() : b.getI32Type();
  Value rounded = b.make<math::RoundEvenOp>(value);

  // Unlike the largest integer, the power of two above it is always a float.
  using FloatPredicate = arith::CmpFPredicate;
  auto test = [&](FloatPredicate predicate, double sign) {
    APFloat limit(std::ldexp(sign, width - 1));
    return b.make<arith::CmpFOp>(predicate, rounded,
                                 b.constant(rounded.getType(), limit));
  };
  Value isLow = test(FloatPredicate::OLT, -1);
  Value isHigh = test(FloatPredicate::OGE, 1);
  Value fits = b.make<arith::XOrIOp>(test(FloatPredicate::OLT, 1), isLow);
  Value result = b.make<arith::FPToSIOp>(wide, b.select(fits, rounded, 0));
  result = b.select(isLow, llvm::minIntN(width), result);
  return b.convert(b.select(isHigh, llvm::maxIntN(width), result), type);
}

/// Upstream builds invalid IR for a cast between two floats of one width.
Value lowerCast(Emitter &b, tosa::CastOp op) {
  Type from = getElementType(op.getInput());
  Type type = getElementType(op.getOutput());
  if (from == type)
    return op.getInput();
  return b.map(op.getInput(), type, [&](ValueRange x) {
    if (isa<IntegerType>(from))
      return type.isInteger(1) ? b.compare(Predicate::ne, x[0], 0)
                               : b.convert(x[0], type);
    if (isa<FloatType>(type))
      return b.convert(x[0], type);
    if (!type.isInteger(1))
      return roundToInteger(b, x[0], type);
    Value wide = b.convert(x[0], getArithmeticType(from));
    return b.make<arith::CmpFOp>(arith::CmpFPredicate::UNE, wide,
                                 b.constant(wide.getType(), 0));
  });
}

/// A rescale's multiplier or shift: a scalar where all channels share it.
Value getScaleOperand(Emitter &b, Value tensor, bool perChannel) {
  std::optional<Constant> known = getConstant(tensor);
  bool isShared = !perChannel || (known && known->isSplat());
  return isShared ? b.onlyElement(tensor) : tensor;
}

/// Upstream sign-extends an unsigned zero point that is given at run time, and
/// refuses INEXACT_ROUND, whose error bound SINGLE_ROUND meets.
Value lowerRescale(Emitter &b, tosa::RescaleOp op) {
  Type type = getElementType(op.getOutput());
  Type wide = atLeast32Bits(b, getElementType(op.getInput()));
  Type i32 = b.getI32Type();
  Value inputZero =
      b.convert(b.onlyElement(op.getInputZp()), wide, op.getInputUnsigned());
  Value outputZero =
      b.convert(b.onlyElement(op.getOutputZp()), i32, op.getOutputUnsigned());
  Values inputs{op.getInput(),
                getScaleOperand(b, op.getMultiplier(), op.getPerChannel()),
                getScaleOperand(b, op.getShift(), op.getPerChannel())};
  tosa::RoundingMode mode = op.getRoundingMode();
  if (mode == tosa::RoundingMode::INEXACT_ROUND)
    mode = tosa::RoundingMode::SINGLE_ROUND;

  return b.map(inputs, type, [&](ValueRange x) {
    Value value =
        b.subtract(b.convert(x[0], wide, op.getInputUnsigned()), inputZero);
    Value scaled = tosa::ApplyScaleOp::create(b, i32, value,
                                              b.convert(x[1], i32), x[2], mode);
    return b.saturate(b.add(scaled, outputZero), type, op.getOutputUnsigned());
  });
}

} // namespace

void tosac::populateElementwiseLoweringPatterns(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerClamp, lowerExtremum<tosa::MaximumOp>,
               lowerExtremum<tosa::MinimumOp>, lowerSigmoid, lowerMul,
               lowerIntDiv,
               lowerLogicalShift<tosa::LogicalLeftShiftOp, arith::ShLIOp>,
               lowerLogicalShift<tosa::LogicalRightShiftOp, arith::ShRUIOp>,
               lowerArithmeticRightShift, lowerNegate, lowerCast, lowerRescale);
}
