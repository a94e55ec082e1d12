// A rescale that ends in a byte is a staircase of at most 255 steps, so any
// function that never falls and has the same steps may stand for it. With fused
// multiply-adds, the cheapest is
//
//     (float(v - centre) * q + b) * -m + (kScaledZero - k),
//
// whose last rounding leaves the result in its low bits. The slope has more
// bits than a float, so a whole number q is sought for which q * m is near
// enough. Then b and k put the line between the two sides of every step. Each
// answer is computed on both sides of each step before it is taken.
//
// If q is 1, b is added to the integer. It may then move all sums between 2^23
// and 2^24, where a float's bits rise by one with its value, so that converting
// them takes no instruction.
//
// Double rounding moves the steps below 0 against those above. Then each side
// gets its own b and k.

#include "lib/Kernels/Expr/Program.h"

#include "llvm/ADT/bit.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

/// From here to twice this, floats are the whole numbers.
static constexpr int64_t kFirstWhole = 1 << 23;

namespace {

struct FloatLine {
  int64_t centre, q, b, k;
  float m;
  /// Its results, before the clamp.
  Range range;
};

/// The lines of one channel, for values from 0 up and for those below.
using ChannelLines = std::array<FloatLine, 2>;

/// The forms of the line, cheapest first.
enum class LineForm { OnBits, OneStep, TwoSteps, TwoSides };

/// The clamped rescale of one channel.
class Staircase {
public:
  Staircase(const ClampedScale &rescale, Range result, size_t channel,
            Range input, bool isCentred);

  /// Each `attempt` has another slope.
  std::optional<FloatLine> fit(LineForm form, int64_t attempt) const;

private:
  std::optional<FloatLine> place(int64_t q, float m, Range allowedB) const;
  bool verify(FloatLine &line, bool addsInteger) const;

  Range result;
  double slope;
  int64_t centre = 0;
  /// Inputs and results: the two ends, and then both sides of each step.
  std::vector<std::pair<int64_t, int64_t>> points;
};

} // namespace

Staircase::Staircase(const ClampedScale &rescale, Range result, size_t channel,
                     Range input, bool isCentred)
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
  if (isCentred)
    centre =
        (points[points.size() > 2 ? 2 : 0].first + points.back().first) / 2;
}

std::optional<FloatLine> Staircase::place(int64_t q, float m,
                                          Range allowedB) const {
  constexpr int64_t kMaxTries = 1 << 15;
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
  auto firstB = double(std::max<int64_t>(allowedB.min, 0));
  for (int64_t k = std::llround((low + high) / 2 - firstB * m), tries = 0;
       tries < kMaxTries && std::abs(k) < 1 << 22; --k, ++tries) {
    double least =
               std::max<double>(std::floor((low - k) / m) + 1, allowedB.min),
           most = std::min<double>(std::ceil((high - k) / m) - 1, allowedB.max);
    if (least > double(allowedB.max))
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
    float rounded = std::fma(moved, -line.m, kScaledZero - float(line.k));
    // The bits of floats are in order only on one side of 0.
    if (!llvm::isInt<32>(x) || rounded >= 0)
      return false;
    int64_t found = llvm::bit_cast<int32_t>(rounded) - int64_t(kScaledZeroBits);
    if (std::clamp(found, result.min, result.max) != y)
      return false;
    line.range = line.range.join({found, found});
  }
  return true;
}

std::optional<FloatLine> Staircase::fit(LineForm form, int64_t attempt) const {
  // An even q has the same slope as its half. Without a q, the floats on both
  // sides of the slope are tried.
  bool addsInteger = form < LineForm::TwoSteps;
  int64_t q = addsInteger ? 1 : 2 * attempt + 1;
  auto m = llvm::bit_cast<int32_t>(float(slope / double(q)));
  if (addsInteger)
    m += int32_t(attempt % 2 ? (attempt + 1) / 2 : -attempt / 2);
  Range allowedB{-kFirstWhole, kFirstWhole};
  if (form == LineForm::OnBits)
    allowedB = {kFirstWhole - (points[0].first - centre),
                2 * kFirstWhole - (points[1].first - centre)};
  std::optional<FloatLine> line = place(q, llvm::bit_cast<float>(m), allowedB);
  return line && verify(*line, addsInteger) ? line : std::nullopt;
}

static std::optional<ChannelLines> fitChannel(const ClampedScale &rescale,
                                              Range result, size_t channel,
                                              Range input, LineForm form) {
  bool hasSides = form == LineForm::TwoSides,
       isCut = hasSides && input.min < 0 && input.max >= 0;
  SmallVector<Staircase, 2> sides;
  sides.emplace_back(rescale, result, channel,
                     Range{isCut ? 0 : input.min, input.max}, !hasSides);
  if (isCut)
    sides.emplace_back(rescale, result, channel, Range{input.min, -1}, false);
  for (int64_t attempt = 0; attempt < (form < LineForm::TwoSteps ? 16 : 256);
       ++attempt)
    if (std::optional<FloatLine> above = sides[0].fit(form, attempt))
      if (std::optional<FloatLine> below =
              isCut ? sides[1].fit(form, attempt) : above)
        return ChannelLines{*above, *below};
  return std::nullopt;
}

static const Expr *buildFloatScale(ExprGraph &graph, const Expr *value,
                                   ArrayRef<ChannelLines> lines,
                                   const Form &form, LineForm lineForm) {
  bool addsInteger = lineForm < LineForm::TwoSteps,
       takesBits = lineForm == LineForm::OnBits;
  int64_t toBits =
      takesBits ? llvm::bit_cast<int32_t>(float(kFirstWhole)) - kFirstWhole : 0;
  auto gather = [&](auto get) {
    std::vector<int64_t> above, below;
    for (const ChannelLines &sides : lines) {
      above.push_back(get(sides[0]));
      below.push_back(get(sides[1]));
    }
    const Expr *usual = graph.known(above, form);
    return above == below
               ? usual
               : graph.select(graph.compare(arith::CmpIPredicate::slt, value,
                                            graph.constant(0)),
                              graph.known(below, form), usual);
  };
  auto floats = [&](auto get) {
    return gather([&](const FloatLine &line) {
      return llvm::bit_cast<int32_t>(float(get(line)));
    });
  };
  const Expr *offset = gather([&](const FloatLine &line) {
    return int32_t((addsInteger ? line.b : 0) - line.centre + toBits);
  });
  SmallVector<const Expr *> operands{graph.binary(Kind::Add, value, offset)};
  if (!addsInteger)
    operands.append({floats(std::mem_fn(&FloatLine::q)),
                     floats(std::mem_fn(&FloatLine::b))});
  operands.append({floats([](const FloatLine &line) { return -line.m; }),
                   floats([](const FloatLine &line) {
                     return kScaledZero - float(line.k);
                   })});
  Range range = lines.front()[0].range;
  for (const ChannelLines &sides : lines)
    range = range.join(sides[0].range).join(sides[1].range);
  return graph.floatScale(operands, range, takesBits);
}

static const Expr *fitFloatScale(ExprGraph &graph, const Expr *clamp,
                                 bool maySumFloats) {
  std::optional<ClampedScale> rescale = matchClampedScale(clamp);
  if (!rescale || clamp->range.count() > 256)
    return clamp;
  const Expr *value = rescale->scale->operands[0];
  std::optional<KnownLayout> layout = findScaleLayout(rescale->scale);
  // Only the sums of a layer have ranges by channel.
  if (!layout || value->channelRanges.empty() || !value->type.isInteger(32))
    return clamp;
  for (LineForm form : {LineForm::OnBits, LineForm::OneStep, LineForm::TwoSteps,
                        LineForm::TwoSides}) {
    if (form == LineForm::OnBits && maySumFloats)
      continue;
    std::vector<ChannelLines> lines;
    for (size_t channel = 0; channel < layout->size; ++channel) {
      Range input = getChannelRange(value, *layout, channel);
      std::optional<ChannelLines> line =
          fitChannel(*rescale, clamp->range, channel, input, form);
      if (!line)
        break;
      lines.push_back(*line);
    }
    if (lines.size() == layout->size)
      return graph.withOperands(
          clamp, buildFloatScale(graph, value, lines, layout->form, form));
  }
  return clamp;
}

void scaleInFloats(Program &program, bool maySumFloats) {
  program.rewrite([&](const Expr *node) {
    return fitFloatScale(program.graph, node, maySumFloats);
  });
}

} // namespace tosac::kernel
