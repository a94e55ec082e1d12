#include "lib/Lowering/Emitter.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tosac::lowering;

Type tosac::lowering::getArithmeticType(Type type) {
  if (isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32)
    return Float32Type::get(type.getContext());
  return type;
}

Value Emitter::constant(Type type, int64_t value) {
  if (isa<FloatType>(type))
    return constant(type, APFloat(static_cast<double>(value)));
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

Value Emitter::constant(Type type, const APFloat &value) {
  APFloat rounded = value;
  bool inexact = false;
  rounded.convert(llvm::cast<FloatType>(type).getFloatSemantics(),
                  APFloat::rmNearestTiesToEven, &inexact);
  return arith::ConstantOp::create(*this, getFloatAttr(type, rounded));
}

Value Emitter::index(int64_t value) { return constant(getIndexType(), value); }

Value Emitter::materialize(Operand operand, Type type) {
  return operand.value ? operand.value : constant(type, operand.literal);
}

template <typename IntegerOp, typename FloatOp>
Value Emitter::arithmetic(Value lhs, Operand rhs) {
  Value other = materialize(rhs, lhs.getType());
  return isa<FloatType>(lhs.getType()) ? make<FloatOp>(lhs, other)
                                       : make<IntegerOp>(lhs, other);
}

Value Emitter::add(Value lhs, Operand rhs) {
  return arithmetic<arith::AddIOp, arith::AddFOp>(lhs, rhs);
}

Value Emitter::subtract(Value lhs, Operand rhs) {
  return arithmetic<arith::SubIOp, arith::SubFOp>(lhs, rhs);
}

Value Emitter::multiply(Value lhs, Operand rhs) {
  return arithmetic<arith::MulIOp, arith::MulFOp>(lhs, rhs);
}

Value Emitter::divide(Value lhs, Operand rhs) {
  return arithmetic<arith::DivUIOp, arith::DivFOp>(lhs, rhs);
}

Value Emitter::remainder(Value lhs, Operand rhs) {
  return make<arith::RemUIOp>(lhs, materialize(rhs, lhs.getType()));
}

Value Emitter::max(Value lhs, Operand rhs) {
  return arithmetic<arith::MaxSIOp, arith::MaximumFOp>(lhs, rhs);
}

Value Emitter::min(Value lhs, Operand rhs) {
  return arithmetic<arith::MinSIOp, arith::MinimumFOp>(lhs, rhs);
}

Value Emitter::clamp(Value value, Operand low, Operand high) {
  return min(max(value, low), high);
}

Value Emitter::compare(Predicate predicate, Value lhs, Operand rhs) {
  return make<arith::CmpIOp>(predicate, lhs, materialize(rhs, lhs.getType()));
}

Value Emitter::select(Value condition, Operand onTrue, Operand onFalse) {
  Type type = (onTrue.value ? onTrue.value : onFalse.value).getType();
  Value first = materialize(onTrue, type);
  Value second = materialize(onFalse, type);
  return make<arith::SelectOp>(condition, first, second);
}

Value Emitter::beats(Value challenger, Value holder, Ordering order) {
  if (!isa<FloatType>(holder.getType()))
    return compare(order.greatest ? Predicate::sgt : Predicate::slt, challenger,
                   holder);

  // An unordered comparison holds if either side is NaN. It stands unless the
  // NaN is on the side that this favours the holder with.
  using FloatPredicate = arith::CmpFPredicate;
  Type type = getArithmeticType(holder.getType());
  challenger = convert(challenger, type);
  holder = convert(holder, type);
  Value ahead = make<arith::CmpFOp>(order.greatest ? FloatPredicate::UGT
                                                   : FloatPredicate::ULT,
                                    challenger, holder);
  Value decider = order.propagatesNan ? holder : challenger;
  Value isNumber = make<arith::CmpFOp>(FloatPredicate::ORD, decider, decider);
  return make<arith::AndIOp>(ahead, isNumber);
}

Value Emitter::winner(Value holder, Value challenger, Ordering order) {
  // Selecting spares narrow floats a rounding step, and unlike `arith.maxnumf`
  // it ignores a signalling NaN on every CPU.
  Type type = holder.getType();
  if (isa<FloatType>(type) &&
      (!order.propagatesNan || getArithmeticType(type) != type))
    return select(beats(challenger, holder, order), challenger, holder);
  return order.greatest ? max(holder, challenger) : min(holder, challenger);
}

Value Emitter::loser(Type type, Ordering order) {
  auto floatType = dyn_cast<FloatType>(type);
  if (!floatType) {
    unsigned width = type.getIntOrFloatBitWidth();
    return constant(type, order.greatest ? llvm::minIntN(width)
                                         : llvm::maxIntN(width));
  }
  const llvm::fltSemantics &semantics = floatType.getFloatSemantics();
  if (!order.propagatesNan)
    return constant(type, APFloat::getQNaN(semantics));
  return constant(type, APFloat::semanticsHasInf(semantics)
                            ? APFloat::getInf(semantics, order.greatest)
                            : APFloat::getLargest(semantics, order.greatest));
}

Value Emitter::convert(Value value, Type type, bool isUnsigned) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() && isa<FloatType>(type))
    return convert(convert(value, getI32Type()), type);
  if (from.isIndex() || type.isIndex())
    return make<arith::IndexCastOp>(type, value);

  bool widens = from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  isUnsigned |= from.isInteger(1);
  if (isa<IntegerType>(type)) {
    if (!widens)
      return make<arith::TruncIOp>(type, value);
    return isUnsigned ? make<arith::ExtUIOp>(type, value)
                      : make<arith::ExtSIOp>(type, value);
  }
  if (isa<IntegerType>(from))
    return isUnsigned ? make<arith::UIToFPOp>(type, value)
                      : make<arith::SIToFPOp>(type, value);

  // Neither of two narrow floats need hold the other, but f32 holds both.
  if (getArithmeticType(from) != from && getArithmeticType(type) != type)
    return convert(convert(value, getF32Type()), type);
  return widens ? make<arith::ExtFOp>(type, value)
                : make<arith::TruncFOp>(type, value);
}

Value Emitter::saturate(Value value, Type type, bool isUnsigned) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (width < value.getType().getIntOrFloatBitWidth())
    value = isUnsigned
                ? clamp(value, 0, llvm::maxUIntN(width))
                : clamp(value, llvm::minIntN(width), llvm::maxIntN(width));
  return convert(value, type);
}

void Emitter::require(Value condition, StringRef failure) {
  if (!matchPattern(condition, m_One()))
    cf::AssertOp::create(*this, condition, failure);
}
