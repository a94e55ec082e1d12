// A rescale that ends in a byte is a staircase of at most 255 steps, so any
// function that never falls and has the same steps may stand for it. With fused
// multiply-adds, the cheapest is
//
//     (float(v - centre) * q + b) * m + (1.5 * 2^23 + k),
//
// whose last rounding leaves the result in its low bits. The slope has more
// bits than a float, so a whole number q is sought for which q * m is near
// enough. Then b and k put the line between the two sides of every step. Each
// answer is computed on both sides of each step before it is taken.

#include "lib/Kernels/Expr/Program.h"

#include "llvm/ADT/bit.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

namespace {

struct FloatLine {
  int64_t centre, q, b, k;
  float m;
  /// Its results, before the clamp.
  Range range;
};

/// The clamped rescale of one channel.
class Staircase {
public:
  Staircase(const ClampedScale &rescale, Range result, size_t channel,
            Range input);

  /// With a `mostQ` of 1, `b` is added to the integer.
  std::optional<FloatLine> fit(int64_t mostQ) const;

private:
  std::optional<FloatLine> place(int64_t q) const;
  bool verify(FloatLine &line, bool addsInteger) const;

  Range result;
  double slope;
  int64_t centre;
  /// Inputs and results: the two ends, and then both sides of each step.
  std::vector<std::pair<int64_t, int64_t>> points;
};

} // namespace

Staircase::Staircase(const ClampedScale &rescale, Range result, size_t channel,
                     Range input)
    : result(result) {
  int64_t multiplier = rescale.scale->operands[1]->knownAt(channel),
          shift = rescale.scale->operands[2]->knownAt(channel);
  auto at = [&](int64_t v) {
    Wide y = applyScale(v, multiplier, shift, rescale.scale->value);
    return int64_t(
        std::clamp<Wide>(y + rescale.zeroPoint, result.min, result.max));
  };
  slope = std::max(std::ldexp(multiplier, -shift), 0x1p-100);
  points.reserve(2 * result.count());
  for (int64_t v : {input.min, input.max})
    points.emplace_back(v, at(v));
  double width = 1 / slope;
  for (int64_t y = points[0].second + 1, last = points[1].second; y <= last;
       ++y) {
    auto v = int64_t(std::clamp<double>((y - rescale.zeroPoint - 0.5) * width,
                                        input.min, input.max));
    int64_t below, above;
    while ((below = at(v)) >= y)
      --v;
    while ((above = at(v + 1)) < y) {
      ++v;
      below = above;
    }
    points.emplace_back(v, below);
    points.emplace_back(v + 1, above);
  }
  centre = (points[points.size() > 2 ? 2 : 0].first + points.back().first) / 2;
}

std::optional<FloatLine> Staircase::place(int64_t q) const {
  constexpr int64_t kMaxTries = 4096;
  auto m = float(slope / q);
  // `b * m + k` must lie between these.
  double low = -HUGE_VAL, high = HUGE_VAL;
  for (auto [v, y] : points) {
    double rest = y - double(m) * (q * (v - centre));
    if (y > result.min)
      low = std::max(low, rest - 0.5);
    if (y < result.max)
      high = std::min(high, rest + 0.5);
    if (low >= high)
      return std::nullopt;
  }
  low = std::isinf(low) ? high - 2 : low;
  high = std::isinf(high) ? low + 2 : high;
  if (std::abs(low) > 0x1p21)
    return std::nullopt;
  for (int64_t k = std::llround((low + high) / 2), tries = 0; tries < kMaxTries;
       --k, ++tries) {
    double least = std::floor((low - k) / m) + 1,
           most = std::ceil((high - k) / m) - 1;
    if (least > 0x1p23 || most < -0x1p23)
      break;
    if (least <= most)
      return FloatLine{centre, q, int64_t(std::clamp(0.0, least, most)), k, m};
  }
  return std::nullopt;
}

bool Staircase::verify(FloatLine &line, bool addsInteger) const {
  line.range = {INT64_MAX, INT64_MIN};
  for (auto [v, y] : points) {
    int64_t x = v - centre + (addsInteger ? line.b : 0);
    float moved = addsInteger
                      ? float(x)
                      : std::fma(float(x), float(line.q), float(line.b));
    float rounded = std::fma(moved, line.m, kWholeFloats + float(line.k));
    // The bits of floats rise with their values only above 0.
    if (!llvm::isInt<32>(x) || rounded <= 0)
      return false;
    int64_t found = llvm::bit_cast<int32_t>(rounded) - kWholeFloatBits;
    if (std::clamp(found, result.min, result.max) != y)
      return false;
    line.range = line.range.join({found, found});
  }
  return true;
}

std::optional<FloatLine> Staircase::fit(int64_t mostQ) const {
  // An even q has the same slope as its half.
  for (int64_t q = 1; q <= mostQ; q += 2)
    if (std::optional<FloatLine> line = place(q);
        line && verify(*line, mostQ == 1))
      return line;
  return std::nullopt;
}

static const Expr *buildFloatScale(ExprGraph &graph, const Expr *value,
                                   ArrayRef<FloatLine> lines, const Form &form,
                                   bool addsInteger) {
  auto gather = [&](auto get) {
    std::vector<int64_t> values;
    for (const FloatLine &line : lines)
      values.push_back(get(line));
    return graph.known(std::move(values), form);
  };
  auto floats = [&](auto get) {
    return gather([&](const FloatLine &line) {
      return llvm::bit_cast<int32_t>(float(get(line)));
    });
  };
  const Expr *offset = gather([&](const FloatLine &line) {
    return int32_t((addsInteger ? line.b : 0) - line.centre);
  });
  SmallVector<const Expr *> operands{graph.binary(Kind::Add, value, offset)};
  if (!addsInteger)
    operands.append({floats(std::mem_fn(&FloatLine::q)),
                     floats(std::mem_fn(&FloatLine::b))});
  operands.append(
      {floats(std::mem_fn(&FloatLine::m)), floats([](const FloatLine &line) {
         return kWholeFloats + float(line.k);
       })});
  Range range = lines.front().range;
  for (const FloatLine &line : lines)
    range = range.join(line.range);
  return graph.floatScale(operands, range);
}

static const Expr *fitFloatScale(ExprGraph &graph, const Expr *clamp) {
  constexpr int64_t kMaxQ = 511;
  std::optional<ClampedScale> rescale = matchClampedScale(clamp);
  if (!rescale || clamp->range.count() > 256)
    return clamp;
  const Expr *value = rescale->scale->operands[0];
  std::optional<KnownLayout> layout = findScaleLayout(rescale->scale);
  // Only the sums of a layer have ranges by channel.
  if (!layout || value->channelRanges.empty() || !value->type.isInteger(32))
    return clamp;
  for (int64_t mostQ : {int64_t(1), kMaxQ}) {
    std::vector<FloatLine> lines;
    for (size_t channel = 0; channel < layout->size; ++channel) {
      Range input = getChannelRange(value, *layout, channel);
      std::optional<FloatLine> line =
          Staircase(*rescale, clamp->range, channel, input).fit(mostQ);
      if (!line)
        break;
      lines.push_back(*line);
    }
    if (lines.size() == layout->size)
      return graph.withOperands(
          clamp,
          buildFloatScale(graph, value, lines, layout->form, mostQ == 1));
  }
  return clamp;
}

void scaleInFloats(Program &program) {
  program.rewrite(
      [&](const Expr *node) { return fitFloatScale(program.graph, node); });
}

} // namespace tosac::kernel
