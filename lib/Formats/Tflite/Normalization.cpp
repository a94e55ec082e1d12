// Operators that scale each element by a sum along the last axis.

#include "lib/Formats/Tflite/FixedPoint.h"
#include "lib/Formats/Tflite/Layer.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

static Value subtractLargest(Builder &b, Value x) {
  return b.sub(x, b.reduce<tosa::ReduceMaxOp>(x, -1));
}

static Value sumLastAxis(Builder &b, Value x) {
  return b.reduce<tosa::ReduceSumOp>(x, -1);
}

/// The Q0 exponential of each difference from -255 to 0.
static Extents getSoftmaxExponentials(Builder &b, double step) {
  // The argument is Q5, and LiteRT gives 0 for one that may not fit.
  double factor = std::min(std::ldexp(step, 26), 0x1p30 - 1);
  require(factor >= 0, "has a negative beta");
  Multiplier toArgument(factor / 4);
  toArgument.shift -= 2;
  int64_t radius = static_cast<int64_t>(std::ldexp(31, toArgument.shift - 5));
  Extents arguments;
  for (int64_t difference = -255; difference <= 0; ++difference)
    arguments.push_back(-difference > radius ? 0
                                             : toArgument.apply(difference));
  Extents values = getKnownInts(
      FixedPoint(b, 32).exp(b.ints(256, b.getI32Type(), arguments), 5),
      "table");
  std::fill_n(values.begin(), std::max<int64_t>(255 - radius, 0), 0);
  return values;
}

static Value softmaxOfBytes(Layer &layer, float beta) {
  Builder &b = layer.b;
  const Tensor &x = layer.in(), &out = layer.out();
  int64_t depth = getFixed(x.getShape().back());
  // Each exponential is looked up a byte at a time, which every unit can do.
  Extents exponentials = getSoftmaxExponentials(b, double{beta} * x.getScale());
  Value position = rescale(b, subtractLargest(b, widen(b, x)), Multiplier(1.0),
                           b.getI8Type(), 0, 127);
  // As signed bytes they reach -2^31 but not 2^31, so all but the last are
  // those of the negated number.
  auto lookUpDigit = [&](int place) {
    Value digits = lookUpBytes(b, position, [&](int64_t byte) {
      int64_t rest = exponentials[byte + 128];
      for (int i = 0; i < place; ++i)
        rest = (rest - llvm::SignExtend64<8>(rest)) / (i == 0 ? -256 : 256);
      return llvm::SignExtend64<8>(rest);
    });
    return b.cast(digits, b.getI32Type());
  };
  Values parts = llvm::map_to_vector<6>(llvm::seq(4), lookUpDigit);
  for (int place : {3, 2, 1})
    parts[place] = b.shiftLeft(parts[place], 8 * place);
  Value upper = b.add(parts[3], parts[2]);
  Value powers = b.sub(b.sub(parts[0], parts[1]), upper);

  // LiteRT's sum is Q12, which a longer axis could overflow.
  int sumBits = std::max<int>(12, llvm::Log2_64_Ceil(depth + 1));
  require(sumBits <= 30, "has too long an axis");
  Value sum = sumLastAxis(b, b.shiftRight(powers, sumBits));
  Value zeros = b.unary<tosa::ClzOp>(sum);
  Value inverse =
      FixedPoint(b, 32).reciprocal(b.shiftLeft(sum, b.sub(zeros, 1)));
  Value shares = b.mul(powers, inverse, 30);
  int shift = 31 + sumBits - out.getBits();
  // Where the shift could pass 31, some of it is done first.
  if (int excess = llvm::Log2_64(depth) - out.getBits(); excess > 0) {
    shares = b.shiftRight(b.sub(shares, 1 << (excess - 1)), excess);
    shift -= excess;
  }
  shares = b.shiftRight(shares, b.sub(shift, zeros));
  return rescale(b, shares, Multiplier(1.0), out.storage, 0, out.getLowest());
}

static Value softmaxOfShorts(Layer &layer, float beta) {
  Builder &b = layer.b;
  Scaling unit{2.0f / 65535, 0};
  // The first table spans -10 to 0, and the second 0 to 1.
  Multiplier toTable(layer.in().getScale() * beta / (10.0 / 65535));
  auto toShorts = [&](Value x) { return saturateTo(b, x, b.getI16Type()); };
  Value x = rescale(b, subtractLargest(b, widen(b, layer.in())), toTable,
                    b.getI32Type());
  Value powers =
      interpolate(b, toShorts(b.add(x, INT16_MAX)), {10.0f / 65535, INT16_MAX},
                  unit, b.getI32Type(), [](float x) { return std::exp(x); });
  Value sum = sumLastAxis(b, powers), zeros = b.unary<tosa::ClzOp>(sum);
  sum = b.shiftRight(b.shiftLeft(sum, b.sub(zeros, 1)), 14);
  Value inverse =
      interpolate(b, toShorts(b.sub(sum, 3 << 15)), {1.0f / 65535, INT16_MIN},
                  unit, b.getI32Type(), [](float x) { return 1 / (1 + x); });
  Value shares = b.mul(powers, inverse);
  return toShorts(b.shiftRight(shares, b.sub(31, zeros)));
}

static Value translateSoftmax(Layer &layer) {
  Builder &b = layer.b;
  const Tensor &input = layer.in();
  float beta = layer.getOptions<fb::SoftmaxOptions>().beta();
  require(input.getRank() > 0, "needs an axis");
  if (input.isQuantized()) {
    if (!layer.out().isQuantized())
      layer.out().lackType();
    return (input.getBits() == 8 ? softmaxOfBytes : softmaxOfShorts)(layer,
                                                                     beta);
  }
  Value x = subtractLargest(b, toFloats(b, input));
  Value powers = b.unary<tosa::ExpOp>(beta == 1 ? x : b.mul(x, beta));
  return b.divide(powers, sumLastAxis(b, powers));
}

static Value translateLogSoftmax(Layer &layer) {
  Builder &b = layer.b;
  Value x = subtractLargest(b, toFloats(b, layer.in()));
  Value sum = sumLastAxis(b, b.unary<tosa::ExpOp>(x));
  return fromFloats(b, b.sub(x, b.unary<tosa::LogOp>(sum)), layer.out());
}

static Value translateL2Normalization(Layer &layer) {
  Builder &b = layer.b;
  Value x = toFloats(b, layer.in());
  // LiteRT keeps the length above 1e-6.
  Value sum = b.max(sumLastAxis(b, b.mul(x, x)), 1e-12);
  Value result =
      fromFloats(b, b.mul(x, b.unary<tosa::RsqrtOp>(sum)), layer.out());
  return activate(b, result, layer.out(),
                  layer.getOptions<fb::L2NormOptions>().activation());
}

static Value translateLocalResponseNormalization(Layer &layer) {
  Builder &b = layer.b;
  const auto &options =
      layer.getOptions<fb::LocalResponseNormalizationOptions>();
  if (!layer.in().isFloat())
    layer.in().lackType();
  require(layer.in().getRank() > 0, "needs an axis");
  Value x = layer.in().value;
  int64_t depth = getFixed(getExtents(x).back());
  // As LiteRT's default kernel. Its reference one leaves out the last channel.
  int64_t radius = std::min<int64_t>(options.radius(), depth);
  Value squares = b.padAxis(b.mul(x, x), -1, radius, radius, 0);
  Value sum = b.filled({}, layer.in().storage, 0);
  for (int64_t start = 0; start <= 2 * radius; ++start)
    sum = b.add(sum, b.sliceAxis(squares, -1, start, depth));
  sum = b.add(b.mul(sum, options.alpha()), options.bias());
  return b.mul(x, b.binary<tosa::PowOp>(sum, -options.beta()));
}

ArrayRef<Operator> getNormalizationOperators() {
  static const Operator table[] = {
      {Code::L2_NORMALIZATION, translateL2Normalization, Open},
      {Code::LOCAL_RESPONSE_NORMALIZATION, translateLocalResponseNormalization,
       Open},
      {Code::LOG_SOFTMAX, translateLogSoftmax, Open},
      {Code::SOFTMAX, translateSoftmax, Open},
  };
  return table;
}

} // namespace tosac::tflite
