#include "lib/Formats/Tflite/ShortSigmoid.h"

#include "lib/Support/Scale.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

ShortSigmoid::ShortSigmoid(float inputScale, bool isTanh)
    : fractionBits(isTanh ? 8 : 9), resultShift(isTanh ? 8 : 10),
      middle(isTanh ? 0 : 1 << 14) {
  double exact = inputScale * 4096.0 * 3;
  require(exact <= INT16_MAX / 2.0, "has too large a scale");
  for (; exact <= INT16_MAX / 2.0 && shift <= 30; ++shift)
    exact *= 2;
  factor = static_cast<int64_t>(exact);

  auto getCurve = [](double i) {
    return 65536 / (1 + std::exp(-i / 24)) - 32768;
  };
  // A sample takes half of the error at the middle of its interval.
  auto getSample = [&](int i) {
    double error = getCurve(i + 0.5) - (getCurve(i) + getCurve(i + 1)) / 2;
    return std::min<int64_t>(std::llround(getCurve(i) + error / 2), INT16_MAX);
  };
  for (int i = 0; i < 255; ++i) {
    samples.push_back(getSample(i));
    slopes.push_back(getSample(i + 1) - getSample(i));
  }
  // Past the last sample, the curve is the largest result.
  samples.resize(513, isTanh ? INT16_MAX : INT16_MAX - 1);
  slopes.resize(513, 0);
}

int64_t ShortSigmoid::evaluate(int64_t x) const {
  int64_t position = applyScale(x, factor, shift),
          distance = std::abs(position);
  int64_t index = std::min<int64_t>(distance >> fractionBits, 255);
  int64_t rise = (samples[index] << fractionBits) +
                 slopes[index] * (distance % (1 << fractionBits));
  rise = applyScale(rise, 1, resultShift);
  return middle + (position < 0 ? -rise : rise);
}

std::optional<Extents> ShortSigmoid::fitTable() const {
  Extents entries;
  for (int64_t x = INT16_MIN; x <= -INT16_MIN; x += 128)
    entries.push_back(evaluate(x));
  for (int64_t i = 0; i < 512; ++i) {
    int64_t slope = entries[i + 1] - entries[i];
    if (slope > INT16_MAX)
      return std::nullopt;
    for (int64_t step = 0; step < 128; ++step) {
      int64_t found = entries[i] + applyScale(slope, step, 7);
      if (std::abs(found - evaluate(INT16_MIN + 128 * i + step)) > 1)
        return std::nullopt;
    }
  }
  return entries;
}

Value ShortSigmoid::buildSteps(Builder &b, const Tensor &x) const {
  Value position = b.mul(widen(b, x), factor, shift);
  Value distance = b.unary<tosa::AbsOp>(position);
  // Less a half, the rounding shift rounds down.
  Value index =
      b.shiftRight(b.sub(distance, 1 << (fractionBits - 1)), fractionBits);
  Value fraction = b.sub(distance, b.shiftLeft(index, fractionBits));
  index = b.min(index, 255);
  // TOSA's table then has nothing to interpolate.
  Value entry =
      rescale(b, b.sub(index, 256), Multiplier(128.0), b.getI16Type());
  Value rise = b.shiftLeft(lookUpShorts(b, entry, samples, b.getI32Type()),
                           fractionBits);
  rise = b.add(rise,
               b.mul(lookUpShorts(b, entry, slopes, b.getI32Type()), fraction));
  rise = b.shiftRight(rise, resultShift);
  return saturateTo(b, b.add(b.mul(rise, b.clamp(position, -1, 1)), middle),
                    x.storage);
}

Value ShortSigmoid::build(Builder &b, const Tensor &x) const {
  if (x.getZeroPoint() != 0)
    x.lackType();
  b.budget.spendBytes(1 << 12);
  if (std::optional<Extents> entries = fitTable())
    return lookUpShorts(b, x.value, *entries, x.storage);
  return buildSteps(b, x);
}

} // namespace tosac::tflite
