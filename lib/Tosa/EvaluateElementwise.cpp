// Ops that compute on elements. An integer is held sign-extended in 64 bits and
// truncated when it is stored, which is the wrapping of generated code. A float
// is held as a double and rounded once; for +, -, * and / of narrower types
// that is the correctly rounded result.

#include "lib/Support/Scale.h"
#include "lib/Tosa/Evaluate.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace mlir;
using namespace tosac;

namespace {

using ElementBits = std::optional<uint64_t>;
/// A unary function ignores `b`.
using FloatFunction = double (*)(double a, double b);
using IntFunction = ElementBits (*)(int64_t a, int64_t b, unsigned width);

/// Finds the element of an operand that is broadcast to an element of a result.
class Broadcast {
public:
  Broadcast(const Constant &operand, ShapedType result)
      : from(operand.getShape()), to(result.getShape()),
        isDirect(operand.isSplat() || from == to) {}

  int64_t operator()(int64_t index) const {
    if (isDirect)
      return index;
    int64_t offset = 0, stride = 1;
    for (size_t axis = to.size(); axis-- > 0; index /= to[axis]) {
      offset += index % to[axis] % from[axis] * stride;
      stride *= from[axis];
    }
    return offset;
  }

private:
  ArrayRef<int64_t> from, to;
  bool isDirect;
};

} // namespace

static bool ignoresNan(Operation *op) {
  auto mode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  return mode && mode.getValue() == tosa::NanPropagationMode::IGNORE;
}

static FloatFunction getFloatMax(bool ignoreNan) {
  if (ignoreNan)
    return [](double a, double b) { return std::isnan(b) || a >= b ? a : b; };
  return [](double a, double b) { return std::isnan(a) || a >= b ? a : b; };
}

static FloatFunction getFloatMin(bool ignoreNan) {
  if (ignoreNan)
    return [](double a, double b) { return std::isnan(b) || a < b ? a : b; };
  return [](double a, double b) { return std::isnan(a) || a < b ? a : b; };
}

/// The name of the binary op that a reduction repeats, or the op's own.
static StringRef getScalarOpName(Operation *op) {
  StringRef name = op->getName().stripDialect();
  return llvm::StringSwitch<StringRef>(name)
      .Case("reduce_all", "logical_and")
      .Case("reduce_any", "logical_or")
      .Case("reduce_max", "maximum")
      .Case("reduce_min", "minimum")
      .Case("reduce_product", "mul")
      .Case("reduce_sum", "add")
      .Default(name);
}

static FloatFunction getFloatFunction(Operation *op) {
  using D = double;
  return llvm::StringSwitch<FloatFunction>(getScalarOpName(op))
      .Case("abs", [](D a, D) { return std::fabs(a); })
      .Case("add", [](D a, D b) { return a + b; })
      .Case("ceil", [](D a, D) { return std::ceil(a); })
      .Case("cos", [](D a, D) { return std::cos(a); })
      .Case("equal", [](D a, D b) -> D { return a == b; })
      .Case("erf", [](D a, D) { return std::erf(a); })
      .Case("exp", [](D a, D) { return std::exp(a); })
      .Case("floor", [](D a, D) { return std::floor(a); })
      .Case("greater", [](D a, D b) -> D { return a > b; })
      .Case("greater_equal", [](D a, D b) -> D { return a >= b; })
      .Case("log", [](D a, D) { return std::log(a); })
      .Case("maximum", getFloatMax(ignoresNan(op)))
      .Case("minimum", getFloatMin(ignoresNan(op)))
      .Case("mul", [](D a, D b) { return a * b; })
      .Case("negate", [](D a, D) { return -a; })
      .Case("pow", [](D a, D b) { return std::pow(a, b); })
      .Case("reciprocal", [](D a, D) { return 1 / a; })
      .Case("rsqrt", [](D a, D) { return 1 / std::sqrt(a); })
      .Case("sigmoid", [](D a, D) { return 1 / (1 + std::exp(-a)); })
      .Case("sin", [](D a, D) { return std::sin(a); })
      .Case("sub", [](D a, D b) { return a - b; })
      .Case("tanh", [](D a, D) { return std::tanh(a); })
      .Default(nullptr);
}

static ElementBits divideInts(int64_t a, int64_t b, unsigned width) {
  if (b == 0 || (b == -1 && a == llvm::minIntN(width)))
    return std::nullopt;
  return a / b;
}

static ElementBits shiftLeft(int64_t a, int64_t b, unsigned width) {
  if (b < 0 || b >= width)
    return std::nullopt;
  return static_cast<uint64_t>(a) << b;
}

static ElementBits shiftRightLogical(int64_t a, int64_t b, unsigned width) {
  if (b < 0 || b >= width)
    return std::nullopt;
  return (a & llvm::maxUIntN(width)) >> b;
}

template <bool Round>
static ElementBits shiftRightSigned(int64_t a, int64_t b, unsigned width) {
  if (b < 0 || b >= width)
    return std::nullopt;
  return (a >> b) + (Round && b > 0 ? (a >> (b - 1)) & 1 : 0);
}

static IntFunction getIntFunction(Operation *op) {
  if (auto shift = dyn_cast<tosa::ArithmeticRightShiftOp>(op))
    return shift.getRound() ? shiftRightSigned<true> : shiftRightSigned<false>;
  using I = int64_t;
  using U = uint64_t;
  using R = ElementBits;
  IntFunction bitAnd = [](I a, I b, unsigned) -> R { return a & b; };
  IntFunction bitOr = [](I a, I b, unsigned) -> R { return a | b; };
  IntFunction bitXor = [](I a, I b, unsigned) -> R { return a ^ b; };
  IntFunction bitNot = [](I a, I, unsigned) -> R { return ~a; };
  return llvm::StringSwitch<IntFunction>(getScalarOpName(op))
      .Case("abs", [](I a, I, unsigned) -> R { return a < 0 ? -U(a) : U(a); })
      .Case("add", [](I a, I b, unsigned) -> R { return U(a) + U(b); })
      .Cases({"bitwise_and", "logical_and"}, bitAnd)
      .Cases({"bitwise_not", "logical_not"}, bitNot)
      .Cases({"bitwise_or", "logical_or"}, bitOr)
      .Cases({"bitwise_xor", "logical_xor"}, bitXor)
      .Case("clz",
            [](I a, I, unsigned width) -> R {
              return a < 0 ? 0 : width - std::bit_width(U(a));
            })
      .Case("equal", [](I a, I b, unsigned) -> R { return a == b; })
      .Case("greater", [](I a, I b, unsigned) -> R { return a > b; })
      .Case("greater_equal", [](I a, I b, unsigned) -> R { return a >= b; })
      .Case("intdiv", divideInts)
      .Case("logical_left_shift", shiftLeft)
      .Case("logical_right_shift", shiftRightLogical)
      .Case("maximum", [](I a, I b, unsigned) -> R { return std::max(a, b); })
      .Case("minimum", [](I a, I b, unsigned) -> R { return std::min(a, b); })
      .Case("mul", [](I a, I b, unsigned) -> R { return U(a) * U(b); })
      .Case("sub", [](I a, I b, unsigned) -> R { return U(a) - U(b); })
      .Default(nullptr);
}

static bool areSplats(ArrayRef<Constant> constants) {
  return llvm::all_of(constants, [](auto &c) { return c.isSplat(); });
}

/// Calls `getBits` with the indices of the first two operands' elements.
template <typename GetBits>
static std::optional<Constant> mapPairs(const Evaluation &evaluation,
                                        ArrayRef<Constant> inputs,
                                        GetBits getBits) {
  Broadcast left(inputs.front(), evaluation.type);
  Broadcast right(inputs.back(), evaluation.type);
  return evaluation.generate(areSplats(inputs), [&](int64_t i) -> ElementBits {
    return getBits(left(i), right(i));
  });
}

static std::optional<Constant> evaluateFunction(const Evaluation &evaluation,
                                                ArrayRef<Constant> inputs) {
  const Constant &a = inputs.front(), &b = inputs.back();
  if (isa<FloatType>(a.getElementType())) {
    FloatFunction function = getFloatFunction(evaluation.op);
    if (!function)
      return std::nullopt;
    auto type = dyn_cast<FloatType>(evaluation.type.getElementType());
    return mapPairs(evaluation, inputs, [&](int64_t i, int64_t j) {
      double value = function(a.getFloat(i), b.getFloat(j));
      return type ? encodeFloat(type, value) : value != 0;
    });
  }
  IntFunction function = getIntFunction(evaluation.op);
  if (!function)
    return std::nullopt;
  unsigned width = a.getType().getElementTypeBitWidth();
  return mapPairs(evaluation, inputs, [&](int64_t i, int64_t j) {
    return function(a.getInt(i), b.getInt(j), width);
  });
}

/// A scaled value that leaves 32 bits is unpredictable.
static std::optional<int64_t> requireI32(Wide value) {
  if (value < INT32_MIN || value > INT32_MAX)
    return std::nullopt;
  return static_cast<int64_t>(value);
}

static std::optional<Constant> evaluateMul(const Evaluation &evaluation) {
  ArrayRef<Constant> in = evaluation.operands;
  int64_t shift = in[2].getInt(0);
  if (shift == 0)
    return evaluateFunction(evaluation, in.take_front(2));
  if (shift < 0 || shift > 63 || !in[0].getElementType().isInteger(32))
    return std::nullopt;
  return mapPairs(evaluation, in.take_front(2), [&](int64_t i, int64_t j) {
    return requireI32(applyScale(in[0].getInt(i), in[1].getInt(j), shift));
  });
}

static int64_t saturateTo(unsigned width, int64_t value) {
  return std::clamp(value, llvm::minIntN(width), llvm::maxIntN(width));
}

static std::optional<Constant> evaluateNegate(const Evaluation &evaluation) {
  ArrayRef<Constant> in = evaluation.operands;
  if (isa<FloatType>(in[0].getElementType()))
    return evaluateFunction(evaluation, in.take_front());
  unsigned width = evaluation.type.getElementTypeBitWidth();
  return evaluation.generate(in[0].isSplat(), [&](int64_t i) -> ElementBits {
    int64_t value = in[0].getInt(i);
    if (width >= 32 && value == llvm::minIntN(width))
      return std::nullopt;
    return saturateTo(width, in[1].getInt(0) - value + in[2].getInt(0));
  });
}

static std::optional<Constant> evaluateClamp(const Evaluation &evaluation,
                                             tosa::ClampOp op) {
  const Constant &input = evaluation.operands[0];
  if (auto type = dyn_cast<FloatType>(input.getElementType())) {
    double low = cast<FloatAttr>(op.getMinVal()).getValueAsDouble();
    double high = cast<FloatAttr>(op.getMaxVal()).getValueAsDouble();
    FloatFunction max = getFloatMax(ignoresNan(op));
    FloatFunction min = getFloatMin(ignoresNan(op));
    return evaluation.generate(input.isSplat(), [&](int64_t i) {
      return encodeFloat(type, min(max(input.getFloat(i), low), high));
    });
  }
  int64_t low = cast<IntegerAttr>(op.getMinVal()).getInt();
  int64_t high = cast<IntegerAttr>(op.getMaxVal()).getInt();
  return evaluation.generate(input.isSplat(), [&](int64_t i) {
    return std::clamp(input.getInt(i), low, high);
  });
}

static std::optional<Constant> evaluateSelect(const Evaluation &evaluation) {
  ArrayRef<Constant> in = evaluation.operands;
  Broadcast mask(in[0], evaluation.type), onTrue(in[1], evaluation.type),
      onFalse(in[2], evaluation.type);
  return evaluation.generate(areSplats(in), [&](int64_t i) {
    return in[0].getBits(mask(i)) ? in[1].getBits(onTrue(i))
                                  : in[2].getBits(onFalse(i));
  });
}

static std::optional<Constant> evaluateTable(const Evaluation &evaluation) {
  const Constant &input = evaluation.operands[0];
  const Constant &table = evaluation.operands[1];
  bool isByte = input.getElementType().isInteger(8);
  return evaluation.generate(input.isSplat(), [&](int64_t i) -> ElementBits {
    int64_t value = input.getInt(i);
    if (isByte)
      return table.getInt(value + 128);
    int64_t index = (value + 32768) >> 7, base = table.getInt(index);
    int64_t slope = table.getInt(index + 1) - base;
    if (!llvm::isInt<16>(slope))
      return std::nullopt;
    return base * 128 + slope * (value & 127);
  });
}

static ElementBits castFloatToInt(double value, unsigned width) {
  if (width == 1)
    return value != 0;
  if (std::isnan(value))
    return std::nullopt;
  // 2^(width-1) is exact as a double, where the largest i64 is not.
  double rounded = std::nearbyint(value), bound = std::ldexp(1, width - 1);
  return rounded >= bound    ? llvm::maxIntN(width)
         : rounded <= -bound ? llvm::minIntN(width)
                             : static_cast<int64_t>(rounded);
}

static uint64_t castIntToFloat(int64_t value, FloatType type) {
  if (llvm::isInt<53>(value))
    return encodeFloat(type, static_cast<double>(value));
  // Through a double, this would round twice.
  APFloat result(type.getFloatSemantics());
  result.convertFromAPInt(APInt(64, value), /*IsSigned=*/true,
                          APFloat::rmNearestTiesToEven);
  return result.bitcastToAPInt().getZExtValue();
}

static std::optional<Constant> evaluateCast(const Evaluation &evaluation) {
  const Constant &input = evaluation.operands[0];
  bool fromFloat = isa<FloatType>(input.getElementType());
  auto toFloat = dyn_cast<FloatType>(evaluation.type.getElementType());
  unsigned width = evaluation.type.getElementTypeBitWidth();
  return evaluation.generate(input.isSplat(), [&](int64_t i) -> ElementBits {
    if (fromFloat)
      return toFloat ? encodeFloat(toFloat, input.getFloat(i))
                     : castFloatToInt(input.getFloat(i), width);
    int64_t value = input.getInt(i);
    if (toFloat)
      return castIntToFloat(value, toFloat);
    return width == 1 ? value != 0 : value;
  });
}

static std::optional<Constant> evaluateRescale(const Evaluation &evaluation,
                                               tosa::RescaleOp op) {
  ArrayRef<Constant> in = evaluation.operands;
  auto read = [](const Constant &tensor, int64_t i, bool isUnsigned) {
    return isUnsigned ? static_cast<int64_t>(tensor.getBits(i))
                      : tensor.getInt(i);
  };
  bool fromUnsigned = op.getInputUnsigned(),
       toUnsigned = op.getOutputUnsigned();
  bool roundsTwice = op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND;
  unsigned width = evaluation.type.getElementTypeBitWidth();
  int64_t channels = in[1].size();
  return evaluation.generate(areSplats(in), [&](int64_t i) -> ElementBits {
    int64_t value = read(in[0], i, fromUnsigned) - read(in[3], 0, fromUnsigned);
    int64_t multiplier = in[1].getInt(i % channels);
    int64_t shift = in[2].getInt(i % channels);
    if (multiplier < 0 || shift < 2 || shift > 62)
      return std::nullopt;
    std::optional<int64_t> scaled =
        requireI32(applyScale(value, multiplier, shift, roundsTwice));
    if (!scaled)
      return std::nullopt;
    int64_t result = *scaled + read(in[4], 0, toUnsigned);
    return toUnsigned ? std::clamp<int64_t>(result, 0, llvm::maxUIntN(width))
                      : saturateTo(width, result);
  });
}

std::optional<Constant>
tosac::evaluateElementwise(const Evaluation &evaluation) {
  return llvm::TypeSwitch<Operation *, std::optional<Constant>>(evaluation.op)
      .Case([&](tosa::CastOp) { return evaluateCast(evaluation); })
      .Case([&](tosa::ClampOp op) { return evaluateClamp(evaluation, op); })
      .Case([&](tosa::MulOp) { return evaluateMul(evaluation); })
      .Case([&](tosa::NegateOp) { return evaluateNegate(evaluation); })
      .Case([&](tosa::RescaleOp op) { return evaluateRescale(evaluation, op); })
      .Case([&](tosa::SelectOp) { return evaluateSelect(evaluation); })
      .Case([&](tosa::TableOp) { return evaluateTable(evaluation); })
      .Default([&](Operation *op) -> std::optional<Constant> {
        if (!op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>())
          return std::nullopt;
        return evaluateFunction(evaluation, evaluation.operands);
      });
}

std::optional<Constant> tosac::evaluateReduction(const Evaluation &evaluation) {
  Operation *op = evaluation.op;
  const Constant &input = evaluation.operands[0];
  if (!op->getName().stripDialect().starts_with("reduce_") ||
      input.size() > evaluation.maxElements)
    return std::nullopt;
  int64_t axis = op->getAttrOfType<IntegerAttr>("axis").getInt();
  int64_t length = input.getShape()[axis];
  int64_t stride = computeStrides(input.getShape())[axis];
  auto floatType = dyn_cast<FloatType>(input.getElementType());
  FloatFunction combineFloats = getFloatFunction(op);
  IntFunction combineInts = getIntFunction(op);
  return evaluation.generate(input.isSplat(), [&](int64_t i) -> ElementBits {
    int64_t first = i / stride * stride * length + i % stride;
    if (floatType) {
      double total = input.getFloat(first);
      for (int64_t k = 1; k < length; ++k)
        total = combineFloats(total, input.getFloat(first + k * stride));
      return encodeFloat(floatType, total);
    }
    int64_t total = input.getInt(first);
    for (int64_t k = 1; k < length; ++k)
      total = *combineInts(total, input.getInt(first + k * stride), 64);
    return total;
  });
}
