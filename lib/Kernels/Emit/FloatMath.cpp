// Branch-free f32 functions. The polynomials are fitted for the least
// largest error; tests hold each result to the specification's bound.

#include "lib/Kernels/Emit/FloatMath.h"

#include "lib/Kernels/Expr/Expr.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;

namespace tosac::kernel {

namespace {

class FloatMath {
public:
  FloatMath(VectorBuilder &e, Type type) : e(e), type(type) {}

  Value exp(Value x);
  Value tanh(Value x);
  Value erf(Value x);

private:
  Value real(double value) { return e.real(type, value); }
  Value multiply(Value a, Value b) { return e.make<arith::MulFOp>(a, b); }
  Value ifBelow(Value x, double bound, Value below, Value otherwise) {
    return e.make<arith::SelectOp>(
        e.make<arith::CmpFOp>(arith::CmpFPredicate::OLT, x, real(bound)), below,
        otherwise);
  }
  /// These two keep a NaN.
  Value atLeast(Value x, double bound) {
    return ifBelow(x, bound, real(bound), x);
  }
  Value atMost(Value x, double bound) {
    Value limit = real(bound);
    return e.make<arith::SelectOp>(
        e.make<arith::CmpFOp>(arith::CmpFPredicate::OLT, limit, x), limit, x);
  }
  /// The constant term comes first.
  Value polynomial(Value x, ArrayRef<double> coefficients) {
    Value sum = real(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = e.multiplyAdd(sum, x, real(coefficient));
    return sum;
  }
  /// Moves the low bits of `x` to where a float has its exponent.
  Value toExponent(Value x) {
    return e.make<arith::ShLIOp>(x, e.integer(x.getType(), 23));
  }
  Value multiplyByBits(Value x, Value bits) {
    return multiply(x, e.bitcast(bits, e.getF32Type()));
  }
  /// e^x = fraction * 2^exponent. The second has `exponent + bias` in its low
  /// ten bits.
  std::pair<Value, Value> splitExp(Value x, int bias);
  /// e^x where that is a normal number.
  Value normalExp(Value x) {
    auto [fraction, exponent] = splitExp(x, kBias);
    return multiplyByBits(fraction, toExponent(exponent));
  }

  static constexpr int kBias = 127;
  VectorBuilder &e;
  Type type;
};

} // namespace

std::pair<Value, Value> FloatMath::splitExp(Value x, int bias) {
  constexpr double kLn2High = 0x1.62e4p-1;
  // The sum rounds to a whole number, and leaves it in the low bits.
  Value shifted =
      e.multiplyAdd(x, real(std::numbers::log2e), real(kWholeFloats + bias));
  Value n = e.subtract(shifted, real(kWholeFloats + bias));
  // The high part of ln 2 has few bits, so its product with n is exact.
  Value rest = e.multiplyAdd(n, real(-kLn2High), x);
  rest = e.multiplyAdd(n, real(kLn2High - std::numbers::ln2), rest);
  Value fraction = polynomial(rest, {1, 1, 0.5, 0.166665734, 0.0416665502,
                                     0.00836376702, 0.00139269181});
  return {fraction, e.bitcast(shifted, e.getI32Type())};
}

Value FloatMath::exp(Value x) {
  // Past these bounds the result is 0 or infinite. Two factors reach both. At
  // the lower they are exactly 0, so a masked score causes no underflow, which
  // is slow on x86.
  auto [fraction, exponent] = splitExp(atMost(atLeast(x, -176), 89), 2 * kBias);
  Value half = toExponent(
      e.make<arith::ShRUIOp>(exponent, e.integer(exponent.getType(), 1)));
  return multiplyByBits(multiplyByBits(fraction, half),
                        e.subtract(toExponent(exponent), half));
}

Value FloatMath::tanh(Value x) {
  Value size = atMost(e.make<math::AbsFOp>(x), 10),
        square = multiply(size, size);
  Value series = polynomial(square, {-0.333333289, 0.133327697, -0.0538509096,
                                     0.020997179, -0.00609671416});
  Value small = e.multiplyAdd(multiply(size, square), series, size);
  Value one = real(1), denominator = e.add(normalExp(e.add(size, size)), one);
  Value large = e.subtract(one, e.make<arith::DivFOp>(real(2), denominator));
  return e.make<math::CopySignOp>(ifBelow(size, 0.625, small, large), x);
}

/// `1 - 2^(size * slope)`, where the power is `scale * (1 + rest * series)`.
/// For a small size the scale is 1, so nothing cancels.
Value FloatMath::erf(Value x) {
  Value size = atMost(e.make<math::AbsFOp>(x), 4);
  Value slope =
      polynomial(size, {-1.62790704, -0.918447375, -0.148280442, 0.0276483931,
                        0.000194192413, -0.00236085523, 0.00088498753,
                        -0.000160774216, 1.22280026e-05});
  Value rounder = real(kWholeFloats + kBias),
        shifted = e.multiplyAdd(size, slope, rounder);
  Value rest = e.multiplyAdd(size, slope, e.subtract(rounder, shifted));
  Value series =
      polynomial(rest, {-0.693147182, -0.240226492, -0.0555036739,
                        -0.00961830933, -0.00133873965, -0.000153825385});
  Value scale =
      e.bitcast(toExponent(e.bitcast(shifted, e.getI32Type())), e.getF32Type());
  return e.make<math::CopySignOp>(
      e.multiplyAdd(multiply(scale, rest), series, e.subtract(real(1), scale)),
      x);
}

/// A bound that is a number needs one comparison, where the general ops also
/// test for NaN and order the two zeros, which TOSA takes as equal.
static Value emitBound(VectorBuilder &e, Operation *prototype, Value x,
                       Value bound) {
  APFloat value(0.0);
  if (!matchPattern(bound, m_ConstantFloat(&value)) || value.isNaN()) {
    constexpr auto kEqualZeros = arith::FastMathFlags::nsz;
    if (isa<arith::MaximumFOp>(prototype))
      return e.make<arith::MaximumFOp>(x, bound, kEqualZeros);
    return isa<arith::MinimumFOp>(prototype)
               ? e.make<arith::MinimumFOp>(x, bound, kEqualZeros)
               : nullptr;
  }
  bool isLower = isa<arith::MaximumFOp, arith::MaxNumFOp>(prototype);
  bool keepsNaN = isa<arith::MaximumFOp, arith::MinimumFOp>(prototype);
  // A comparison with NaN is false, which selects the second choice.
  Value first = keepsNaN ? bound : x, second = keepsNaN ? x : bound;
  Value wins = e.make<arith::CmpFOp>(isLower ? arith::CmpFPredicate::OGT
                                             : arith::CmpFPredicate::OLT,
                                     first, second);
  return e.make<arith::SelectOp>(wins, first, second);
}

/// Exporters compare in f64 with numbers that an f32 holds as well.
static Value emitNarrowComparison(VectorBuilder &e, arith::CmpFOp prototype,
                                  Value x, Value other) {
  auto widening = x.getDefiningOp<arith::ExtFOp>();
  APFloat number(0.0);
  if (!widening || !getElementTypeOrSelf(widening.getIn()).isF32() ||
      !matchPattern(other, m_ConstantFloat(&number)))
    return nullptr;
  bool isInexact = false;
  number.convert(APFloat::IEEEsingle(), APFloat::rmTowardZero, &isInexact);
  Value narrow = widening.getIn();
  return isInexact ? nullptr
                   : e.make<arith::CmpFOp>(
                         prototype.getPredicate(), narrow,
                         e.real(narrow.getType(), number.convertToDouble()));
}

/// Exporters write squares and cubes as powers. Each product adds half a unit
/// in the last place, and the specification allows at least two.
static Value emitSmallPower(VectorBuilder &e, Value x, Value exponent) {
  APFloat real(0.0);
  APInt whole;
  double power = matchPattern(exponent, m_ConstantFloat(&real))
                     ? real.convertToDouble()
                 : matchPattern(exponent, m_ConstantInt(&whole))
                     ? whole.signedRoundToDouble()
                     : 0;
  if (power != 2 && power != 3)
    return nullptr;
  Value square = e.make<arith::MulFOp>(x, x);
  return power == 2 ? square : e.make<arith::MulFOp>(square, x);
}

Value emitFloatMath(VectorBuilder &e, Operation *prototype,
                    ArrayRef<Value> operands) {
  Value x = operands.front();
  if (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
          arith::MinNumFOp>(prototype))
    return emitBound(e, prototype, x, operands[1]);
  if (auto comparison = dyn_cast<arith::CmpFOp>(prototype))
    return emitNarrowComparison(e, comparison, x, operands[1]);
  if (isa<math::PowFOp, math::FPowIOp>(prototype))
    return emitSmallPower(e, x, operands[1]);
  if (!getElementTypeOrSelf(x).isF32())
    return nullptr;
  FloatMath functions(e, x.getType());
  if (isa<math::ExpOp>(prototype))
    return functions.exp(x);
  if (isa<math::TanhOp>(prototype))
    return functions.tanh(x);
  return isa<math::ErfOp>(prototype) ? functions.erf(x) : nullptr;
}

} // namespace tosac::kernel
