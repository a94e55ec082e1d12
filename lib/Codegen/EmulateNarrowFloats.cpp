// f32 has more than twice the precision of every narrow type, so a sum, product
// or quotient that is rounded to f32 and then to the narrow type equals the one
// rounded directly.

#include "lib/Codegen/Passes.h"
#include "lib/Target/InstructionSet.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace tosac {
#define GEN_PASS_DEF_EMULATENARROWFLOATSPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;
using arith::CmpIPredicate;

static bool isNarrowFloat(Type type) {
  return isa<Float16Type, BFloat16Type, Float8E4M3FNType, Float8E5M2Type>(
      getElementTypeOrSelf(type));
}

static Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

static Type withIntegerElement(Type type, unsigned width) {
  return withElement(type, IntegerType::get(type.getContext(), width));
}

/// The integers as wide as the elements of `type`.
static Type getBitsType(Type type) {
  return withIntegerElement(type,
                            getElementTypeOrSelf(type).getIntOrFloatBitWidth());
}

namespace {

struct FloatFormat {
  explicit FloatFormat(Type type) {
    auto element = cast<FloatType>(getElementTypeOrSelf(type));
    const llvm::fltSemantics &semantics = element.getFloatSemantics();
    width = element.getWidth();
    mantissa = APFloat::semanticsPrecision(semantics) - 1;
    bias = 1 - APFloat::semanticsMinExponent(semantics);
    nan = APFloat::getQNaN(semantics).bitcastToAPInt().getZExtValue();
    overflow =
        APFloat::getLargest(semantics).bitcastToAPInt().getZExtValue() + 1;
  }

  int64_t magnitudeMask() const { return llvm::maxIntN(width); }

  int64_t width, mantissa, bias, nan;
  /// What follows the largest finite value: infinity, or else NaN.
  int64_t overflow;
};

/// Conversions on scalars and vectors alike, without branches.
class FloatConverter {
public:
  /// If the CPU converts f16, `halves` is given, and gets the values that must
  /// keep that type.
  FloatConverter(Operation *op, DenseSet<Value> *halves)
      : builder(op->getLoc(), op), halves(halves) {}

  /// A narrow float as f32, which is exact. Any other value stays as it is.
  Value widen(Value value);
  /// f32 or f64 rounded to the narrow `type`.
  Value narrow(Value value, Type type);
  /// An integer as f32 or f64 that rounds to any narrow type as it does.
  Value convertInteger(Value value, bool isSigned);

  ImplicitLocOpBuilder builder;

private:
  bool isNative(Type narrow) const {
    return halves && isa<VectorType>(narrow) &&
           getElementTypeOrSelf(narrow).isF16();
  }
  Value keepHalf(Value value) { return *halves->insert(value).first; }
  Value constant(Type type, TypedAttr element) {
    if (auto vector = dyn_cast<VectorType>(type))
      element = DenseElementsAttr::get(vector, ArrayRef<Attribute>(element));
    return arith::ConstantOp::create(builder, element);
  }
  Value integer(Value like, int64_t value) {
    Type type = like.getType();
    return constant(type,
                    builder.getIntegerAttr(getElementTypeOrSelf(type), value));
  }
  Value powerOfTwo(Type type, int exponent) {
    return constant(type, builder.getFloatAttr(getElementTypeOrSelf(type),
                                               std::ldexp(1.0, exponent)));
  }
  template <typename Op>
  Value apply(Value lhs, Value rhs) {
    return Op::create(builder, lhs, rhs);
  }
  template <typename Op>
  Value apply(Value lhs, int64_t rhs) {
    return Op::create(builder, lhs, integer(lhs, rhs));
  }
  /// `lhs <predicate> rhs ? chosen : otherwise`
  Value choose(Value lhs, CmpIPredicate predicate, int64_t rhs, Value chosen,
               Value otherwise) {
    Value holds =
        arith::CmpIOp::create(builder, predicate, lhs, integer(lhs, rhs));
    return arith::SelectOp::create(builder, holds, chosen, otherwise);
  }
  Value toBits(Value value) {
    return arith::BitcastOp::create(builder, getBitsType(value.getType()),
                                    value);
  }

  DenseSet<Value> *halves;
};

} // namespace

Value FloatConverter::widen(Value value) {
  if (!isNarrowFloat(value.getType()))
    return value;
  Type type = withElement(value.getType(), builder.getF32Type());
  if (isNative(value.getType()))
    return LLVM::FPExtOp::create(
        builder, type,
        keepHalf(LLVM::BitcastOp::create(builder, value.getType(), value)));
  FloatFormat from(value.getType()), to(type);
  Value bits =
      arith::ExtUIOp::create(builder, getBitsType(type), toBits(value));
  if (from.bias == to.bias)
    return arith::BitcastOp::create(
        builder, type, apply<arith::ShLIOp>(bits, to.width - from.width));

  Value magnitude = apply<arith::AndIOp>(bits, from.magnitudeMask());
  Value sign = apply<arith::ShLIOp>(apply<arith::XOrIOp>(bits, magnitude),
                                    to.width - from.width);
  Value aligned = apply<arith::ShLIOp>(magnitude, to.mantissa - from.mantissa);
  Value normal =
      apply<arith::AddIOp>(aligned, (to.bias - from.bias) << to.mantissa);
  Value subnormal = toBits(
      apply<arith::MulFOp>(arith::SIToFPOp::create(builder, type, magnitude),
                           powerOfTwo(type, 1 - from.bias - from.mantissa)));
  Value special = apply<arith::OrIOp>(aligned, to.overflow);
  Value result = choose(magnitude, CmpIPredicate::slt, 1 << from.mantissa,
                        subnormal, normal);
  result =
      choose(magnitude, CmpIPredicate::sge, from.overflow, special, result);
  return arith::BitcastOp::create(builder, type,
                                  apply<arith::OrIOp>(result, sign));
}

Value FloatConverter::narrow(Value value, Type type) {
  if (isNative(type) && getElementTypeOrSelf(value).isF32())
    return LLVM::BitcastOp::create(
        builder, type, keepHalf(LLVM::FPTruncOp::create(builder, type, value)));
  FloatFormat from(value.getType()), to(type);
  int64_t dropped = from.mantissa - to.mantissa;
  int64_t rebias = (from.bias - to.bias) << from.mantissa;
  Value bits = toBits(value);
  Value magnitude = apply<arith::AndIOp>(bits, from.magnitudeMask());
  Value sign = apply<arith::ShRUIOp>(apply<arith::XOrIOp>(bits, magnitude),
                                     from.width - to.width);

  // Adding just under half, plus the lowest kept bit, rounds ties to even. A
  // carry out of the mantissa raises the exponent, as it should.
  Value odd =
      apply<arith::AndIOp>(apply<arith::ShRUIOp>(magnitude, dropped), 1);
  Value biased = apply<arith::AddIOp>(magnitude, (int64_t{1} << (dropped - 1)) -
                                                     1 - rebias);
  Value result =
      apply<arith::ShRUIOp>(apply<arith::AddIOp>(biased, odd), dropped);
  result = apply<arith::MinUIOp>(result, to.overflow);
  if (rebias != 0) {
    // The last place of `offset` is the narrow type's smallest subnormal, so
    // the addition does the rounding.
    Value offset = powerOfTwo(value.getType(), 1 - to.bias + dropped);
    Value sum = apply<arith::AddFOp>(
        arith::BitcastOp::create(builder, value.getType(), magnitude), offset);
    Value sumBits = toBits(sum);
    Value subnormal = apply<arith::SubIOp>(sumBits, toBits(offset));
    result = choose(magnitude, CmpIPredicate::slt,
                    rebias + (int64_t{1} << from.mantissa), subnormal, result);
  }
  result = choose(magnitude, CmpIPredicate::sgt, from.overflow,
                  integer(result, to.nan), result);
  result = arith::TruncIOp::create(builder, getBitsType(type),
                                   apply<arith::OrIOp>(result, sign));
  return arith::BitcastOp::create(builder, type, result);
}

Value FloatConverter::convertInteger(Value value, bool isSigned) {
  int64_t width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Type type = withElement(value.getType(), width <= 32 ? builder.getF32Type()
                                                       : builder.getF64Type());
  int64_t precision = FloatFormat(type).mantissa + 1;
  if (width > precision) {
    // A large value is rounded to odd, which makes the conversion exact and
    // cannot create a tie. At least 16 of its bits are kept.
    int64_t low = (int64_t{1} << (width - precision)) - 1;
    Value carry = apply<arith::AddIOp>(apply<arith::AndIOp>(value, low), low);
    Value odd = apply<arith::AndIOp>(apply<arith::OrIOp>(value, carry), ~low);
    int64_t limit = int64_t{1} << precision;
    Value shifted = isSigned ? apply<arith::AddIOp>(value, limit / 2) : value;
    value = choose(shifted, CmpIPredicate::ult, limit, value, odd);
  }
  if (isSigned)
    return arith::SIToFPOp::create(builder, type, value);
  return arith::UIToFPOp::create(builder, type, value);
}

static TypedAttr getConstantBits(TypedAttr value) {
  Type type = getBitsType(value.getType());
  if (auto scalar = dyn_cast<FloatAttr>(value))
    return IntegerAttr::get(type, scalar.getValue().bitcastToAPInt());
  return cast<DenseElementsAttr>(value).bitcast(getElementTypeOrSelf(type));
}

/// The result of `op`, computed on f32 or f64 and not yet narrowed.
static Value computeWidened(Operation *op, FloatConverter &converter) {
  ImplicitLocOpBuilder &builder = converter.builder;
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return converter.convertInteger(op->getOperand(0),
                                    isa<arith::SIToFPOp>(op));
  SmallVector<Value> operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return converter.widen(value); });
  Type type = op->getResult(0).getType();
  if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
      (isNarrowFloat(type) || type == operands[0].getType()))
    return operands[0];
  Operation *widened = builder.clone(*op);
  widened->setOperands(operands);
  if (isNarrowFloat(type))
    widened->getResult(0).setType(withElement(type, builder.getF32Type()));
  return widened->getResult(0);
}

static bool computesOnFloats(Operation *op) {
  if (isa<arith::SelectOp, arith::BitcastOp>(op) || op->getNumResults() != 1)
    return false;
  return op->hasTrait<OpTrait::Elementwise>() || isa<vector::ReductionOp>(op);
}

static void emulateIn(func::FuncOp function, bool convertsHalves) {
  DenseSet<Value> halves;
  bool found = false;
  function.walk([&](Operation *op) {
    if (llvm::none_of(op->getOperandTypes(), isNarrowFloat) &&
        llvm::none_of(op->getResultTypes(), isNarrowFloat))
      return;
    found = true;
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      return constant.setValueAttr(getConstantBits(constant.getValue()));
    if (!computesOnFloats(op))
      return;
    FloatConverter converter(op, convertsHalves ? &halves : nullptr);
    Value result = computeWidened(op, converter);
    if (Type type = op->getResult(0).getType(); isNarrowFloat(type))
      result = converter.narrow(result, type);
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
  if (!found && llvm::none_of(function.getArgumentTypes(), isNarrowFloat))
    return;

  // What is left only moves narrow floats, and can move integers as well.
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      if (isNarrowFloat(value.getType()) && !halves.contains(value))
        value.setType(getBitsType(value.getType()));
  };
  function.walk([&](Block *block) {
    retype(block->getArguments());
    for (Operation &op : *block)
      retype(op.getResults());
  });
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(),
                                     function.getResultTypes()));
}

namespace {
struct EmulateNarrowFloats
    : tosac::impl::EmulateNarrowFloatsPassBase<EmulateNarrowFloats> {
  void runOnOperation() override {
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();
    InstructionSet isa(profile->codegen);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        emulateIn(function, isa.has(Ability::HalfConversions));
  }
};
} // namespace
