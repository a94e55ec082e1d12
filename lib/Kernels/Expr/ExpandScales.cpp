// TOSA's apply_scale is (v * m + R) >> s in 64 bits, where R = 2^(s-1). Double
// rounding with s > 31 adds 2^30 to R, or takes it away if v is negative.
//
// Vector units give the high half of a 32-bit product cheaply, but not a 64-bit
// sum. So the low half of R is moved into v: with b * m = R (mod 2^32),
//
//     (v * m + R) >> 32  =  high((v + b) * m) + c,   c = (R - b * m) / 2^32.
//
// Such a b exists once R's bits below m's lowest set bit are dropped, and those
// cannot carry. Shifting v left by k first makes the total shift s + k at least
// 32. With k = 1, the 2^31 that a negative v loses is exactly one unit of the
// high half, so adding v >> 31 there completes double rounding.

#include "lib/Kernels/Expr/Program.h"

#include "llvm/ADT/bit.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

/// What is known of one channel.
struct ChannelScale {
  Range value;
  int64_t multiplier, shift;
  bool doubleRound;
  /// Whether negative values must round exactly.
  bool signMatters;
  /// Added to the result.
  int64_t zeroPoint;

  bool roundsTwice() const { return doubleRound && shift > 31; }
  bool needsSign() const {
    return roundsTwice() && signMatters && value.min < 0;
  }
  int64_t rounding() const {
    return (int64_t(1) << (shift - 1)) + (roundsTwice() ? 1 << 30 : 0);
  }
  int trailingZeros() const { return llvm::countr_zero(uint32_t(multiplier)); }
};

/// `(high(((v << k) + b) * m) + (v >> 31 & signMask) + c) >> shift`.
struct HighProduct {
  int64_t k, b, signMask, c, shift;
};

class ScaleExpander {
public:
  ScaleExpander(ExprGraph &graph, const Expr *scale, bool signMatters);

  /// The scale plus `zeroPoint`.
  const Expr *expand(int64_t zeroPoint);

private:
  const Expr *inRunTimeSteps();
  const Expr *inFullProduct();
  const Expr *inShifts();
  const Expr *inHighProduct(int64_t zeroPoint, bool isUnsigned);

  template <typename Item, typename Getter>
  const Expr *perChannel(const std::vector<Item> &items, Getter get) {
    std::vector<int64_t> values;
    values.reserve(items.size());
    for (const Item &item : items)
      values.push_back(std::invoke(get, item));
    return graph.known(std::move(values), form);
  }

  ExprGraph &graph;
  const Expr *scale, *value;
  /// Empty unless multiplier and shift are known and valid.
  std::vector<ChannelScale> channels;
  Form form;
};

} // namespace

/// The inverse of an odd number modulo 2^32. Each Newton step doubles the
/// number of right bits, from three.
static uint32_t invertOdd(uint32_t odd) {
  uint32_t inverse = odd;
  for (int step = 0; step < 4; ++step)
    inverse *= 2 - odd * inverse;
  return inverse;
}

static std::optional<HighProduct> planHighProduct(const ChannelScale &channel,
                                                  int64_t k, bool isUnsigned) {
  int zeros = channel.trailingZeros();
  Wide rounding = Wide(channel.rounding()) << k >> zeros << zeros;
  Wide low = Wide(channel.value.min) << k, high = Wide(channel.value.max) << k;

  // Of all solutions b, take the one nearest to 0 that keeps v + b in 32 bits.
  Range window = isUnsigned ? Range{0, UINT32_MAX} : Range::ofBits(32);
  Wide period = Wide(1) << (32 - zeros);
  Wide solution = (rounding >> zeros) * invertOdd(channel.multiplier >> zeros);
  Wide wanted =
      std::max(window.min - low, std::min<Wide>(0, window.max - high));
  Wide b = wanted + ((solution - wanted) & (period - 1));
  if (!window.contains(low + b, high + b))
    b -= period;
  if (!window.contains(low + b, high + b))
    return std::nullopt;

  int64_t shift = channel.shift + k - 32;
  Wide zeroPoint = Wide(channel.zeroPoint) << shift;
  auto sum = [&](Wide v) {
    return ((v * channel.multiplier + rounding) >> 32) + zeroPoint;
  };
  if (shift > 31 || !Range::ofBits(32).contains(sum(low) - 1, sum(high)))
    return std::nullopt;
  Wide c = ((rounding - b * channel.multiplier) >> 32) + zeroPoint;
  return HighProduct{k, int32_t(b), channel.needsSign() ? -1 : 0, int32_t(c),
                     shift};
}

std::optional<KnownLayout> findScaleLayout(const Expr *scale) {
  const Expr *multiplier = scale->operands[1], *shift = scale->operands[2];
  if (multiplier->range.min < 0 ||
      !Range{1, 62}.contains(shift->range.min, shift->range.max))
    return std::nullopt;
  return commonLayout({multiplier, shift});
}

Range getChannelRange(const Expr *node, const KnownLayout &layout,
                      size_t channel) {
  return node->channelRanges.size() == layout.size && node->form == layout.form
             ? node->channelRanges[channel]
             : node->range;
}

ScaleExpander::ScaleExpander(ExprGraph &graph, const Expr *scale,
                             bool signMatters)
    : graph(graph), scale(scale), value(scale->operands[0]) {
  const Expr *multiplier = scale->operands[1], *shift = scale->operands[2];
  std::optional<KnownLayout> layout = findScaleLayout(scale);
  if (!layout)
    return;
  form = layout->form;
  for (size_t i = 0; i < layout->size; ++i)
    channels.push_back({getChannelRange(value, *layout, i),
                        multiplier->knownAt(i), shift->knownAt(i),
                        scale->value != 0, signMatters, 0});
}

const Expr *ScaleExpander::inRunTimeSteps() {
  using arith::CmpIPredicate;
  const Expr *one = graph.constant(1), *zero = graph.constant(0);
  const Expr *shift = graph.clamp(scale->operands[2], 1, 63);
  const Expr *rounding = graph.binary(Kind::ShiftLeft, one,
                                      graph.binary(Kind::Sub, shift, one), 64);
  if (scale->value) {
    const Expr *second =
        graph.select(graph.compare(CmpIPredicate::slt, value, zero),
                     graph.constant(-(1 << 30)), graph.constant(1 << 30));
    const Expr *applies =
        graph.compare(CmpIPredicate::sgt, shift, graph.constant(31));
    rounding = graph.binary(Kind::Add, rounding,
                            graph.select(applies, second, zero), 64);
  }
  const Expr *product = graph.binary(Kind::Mul, value, scale->operands[1], 64);
  return graph.binary(Kind::ShiftRight,
                      graph.binary(Kind::Add, product, rounding, 64), shift,
                      64);
}

/// The definition, with the common factor 2^t of m and 2^s cancelled. That
/// often brings it into 32 bits.
const Expr *ScaleExpander::inFullProduct() {
  auto cancelled = [&](auto get) {
    return perChannel(channels, [&](const ChannelScale &c) {
      return get(c, std::min<int64_t>({c.trailingZeros(), c.shift, 31}));
    });
  };
  const Expr *rounding =
      cancelled([](auto &c, int64_t t) { return c.rounding() >> t; });
  if (llvm::any_of(channels, std::mem_fn(&ChannelScale::needsSign))) {
    const Expr *ifNegative = cancelled([](auto &c, int64_t t) {
      return (c.rounding() - (c.roundsTwice() ? int64_t(1) << 31 : 0)) >> t;
    });
    rounding = graph.select(
        graph.compare(arith::CmpIPredicate::slt, value, graph.constant(0)),
        ifNegative, rounding);
  }
  const Expr *product = graph.binary(
      Kind::Mul, value,
      cancelled([](auto &c, int64_t t) { return c.multiplier >> t; }), 64);
  return graph.binary(
      Kind::ShiftRight, graph.binary(Kind::Add, product, rounding, 64),
      cancelled([](auto &c, int64_t t) { return c.shift - t; }), 64);
}

/// A power of two only shifts. Rounding in the last place cannot overflow.
const Expr *ScaleExpander::inShifts() {
  auto firstShift = [](const ChannelScale &c) {
    return c.shift - c.trailingZeros() - 1;
  };
  for (const ChannelScale &c : channels)
    if (!llvm::isPowerOf2_64(c.multiplier) || c.roundsTwice() ||
        firstShift(c) < 1 || firstShift(c) > 31)
      return nullptr;
  const Expr *one = graph.constant(1),
             *halves = graph.binary(Kind::ShiftRight, value,
                                    perChannel(channels, firstShift));
  return graph.binary(Kind::ShiftRight, graph.binary(Kind::Add, halves, one),
                      one);
}

const Expr *ScaleExpander::inHighProduct(int64_t zeroPoint, bool isUnsigned) {
  std::vector<HighProduct> plans;
  for (ChannelScale channel : channels) {
    channel.zeroPoint = zeroPoint;
    int64_t k =
        channel.needsSign()
            ? 1
            : std::max<int64_t>(0, 33 - channel.shift - channel.roundsTwice());
    std::optional<HighProduct> plan = planHighProduct(channel, k, isUnsigned);
    if (!plan)
      return nullptr;
    plans.push_back(*plan);
  }
  const Expr *x =
      graph.binary(Kind::ShiftLeft, value, perChannel(plans, &HighProduct::k));
  x = graph.binary(Kind::Add, x, perChannel(plans, &HighProduct::b));
  x = graph.binary(isUnsigned ? Kind::MulHighUnsigned : Kind::MulHigh, x,
                   scale->operands[1]);
  if (const Expr *mask = perChannel(plans, &HighProduct::signMask);
      !mask->is(0)) {
    const Expr *sign =
        graph.binary(Kind::ShiftRight, value, graph.constant(31));
    x = graph.binary(Kind::Add, x, graph.binary(Kind::And, sign, mask));
  }
  x = graph.binary(Kind::Add, x, perChannel(plans, &HighProduct::c));
  return graph.binary(Kind::ShiftRight, x,
                      perChannel(plans, &HighProduct::shift));
}

const Expr *ScaleExpander::expand(int64_t zeroPoint) {
  const Expr *result = channels.empty() ? inRunTimeSteps() : inFullProduct();
  bool isWide = !result->type.isInteger(32);
  if (isWide && !channels.empty() && value->range.fits(32)) {
    if (const Expr *shifted = inShifts())
      return graph.binary(Kind::Add, shifted, graph.constant(zeroPoint));
    for (int64_t folded : {zeroPoint, int64_t(0)})
      for (bool isUnsigned : {false, true})
        if (const Expr *high = inHighProduct(folded, isUnsigned))
          return graph.binary(Kind::Add, high,
                              graph.constant(zeroPoint - folded));
  }
  return graph.binary(Kind::Add, graph.wrap(result, 32),
                      graph.constant(zeroPoint));
}

std::optional<ClampedScale> matchClampedScale(const Expr *clamp) {
  if (clamp->kind != Kind::Clamp)
    return std::nullopt;
  const Expr *sum = clamp->operands[0];
  ClampedScale found{sum, 0};
  if (sum->kind == Kind::Add && sum->type.isInteger(32) &&
      sum->operands[1]->kind == Kind::Constant)
    found = {sum->operands[0], sum->operands[1]->value};
  return found.scale->kind == Kind::Scale ? std::optional(found) : std::nullopt;
}

/// If the clamp's floor is at least the zero point, as after a ReLU, every
/// negative value ends there whichever way it rounds.
static const Expr *expandClampedScale(ExprGraph &graph, const Expr *clamp) {
  std::optional<ClampedScale> rescale = matchClampedScale(clamp);
  if (!rescale)
    return clamp;
  auto [scale, zeroPoint] = *rescale;
  bool signMatters = clamp->range.min < zeroPoint;
  return graph.withOperands(
      clamp, ScaleExpander(graph, scale, signMatters).expand(zeroPoint));
}

void expandScales(Program &program) {
  ExprGraph &graph = program.graph;
  program.rewrite(
      [&](const Expr *node) { return expandClampedScale(graph, node); });
  program.rewrite([&](const Expr *node) {
    if (node->kind != Kind::Scale)
      return node;
    return graph.withRange(
        ScaleExpander(graph, node, /*signMatters=*/true).expand(0),
        node->range);
  });
}

} // namespace tosac::kernel
