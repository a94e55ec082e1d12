#include "lib/Kernels/Expr/Expr.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

/// A range that may exceed 64 bits.
struct Bounds {
  Wide min, max;
};

} // namespace

static constexpr Bounds kUnbounded{-(Wide(1) << 100), Wide(1) << 100};

/// The bounds of a function that is monotonic in each argument.
template <typename Function>
static Bounds boundCorners(Range a, Range b, Function function) {
  auto [low, high] =
      std::minmax({function(a.min, b.min), function(a.min, b.max),
                   function(a.max, b.min), function(a.max, b.max)});
  return {low, high};
}

static Bounds boundResult(Kind kind, Range a, Range b) {
  Range amount{std::clamp<int64_t>(b.min, 0, 63),
               std::clamp<int64_t>(b.max, 0, 63)};
  switch (kind) {
  case Kind::Add:
    return boundCorners(a, b, std::plus<Wide>());
  case Kind::Sub:
    return boundCorners(a, b, std::minus<Wide>());
  case Kind::Mul:
    return boundCorners(a, b, std::multiplies<Wide>());
  case Kind::MulHigh:
    return boundCorners(a, b, [](Wide x, Wide y) { return x * y >> 32; });
  case Kind::ShiftLeft:
    return boundCorners(a, amount, [](Wide x, int64_t y) { return x << y; });
  case Kind::ShiftRight:
    return boundCorners(a, amount, [](Wide x, int64_t y) { return x >> y; });
  case Kind::Min:
    return {std::min(a.min, b.min), std::min(a.max, b.max)};
  case Kind::Max:
    return {std::max(a.min, b.min), std::max(a.max, b.max)};
  case Kind::And:
    if (a.min >= 0 || b.min >= 0)
      return {0, b.min >= 0 ? b.max : a.max};
    return kUnbounded;
  default:
    return kUnbounded;
  }
}

static bool leavesOperandAlone(Kind kind, const Expr *a, const Expr *b) {
  switch (kind) {
  case Kind::Add:
  case Kind::Sub:
  case Kind::ShiftLeft:
  case Kind::ShiftRight:
    return b->is(0);
  case Kind::Mul:
    return b->is(1);
  case Kind::And:
    return b->is(-1) ||
           (b->kind == Kind::Constant && llvm::isMask_64(b->value) &&
            Range{0, b->value}.contains(a->range.min, a->range.max));
  default:
    return false;
  }
}

Type ExprGraph::carrier(Range range) const {
  return IntegerType::get(context, range.fits(32) ? 32 : 64);
}

Expr ExprGraph::anyValueOf(Kind kind, Type type) const {
  if (isa<FloatType>(type) || type.isInteger(1))
    return {.kind = kind, .type = type, .range = {0, 1}};
  Range range =
      Range::ofBits(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  return {.kind = kind, .type = carrier(range), .range = range};
}

const Expr *ExprGraph::keep(Expr node) {
  return &nodes.emplace_back(std::move(node));
}

const Expr *ExprGraph::foldOrKeep(Expr node) {
  std::optional<KnownLayout> layout = commonLayout(node.operands);
  if (!layout || !node.isInteger())
    return keep(std::move(node));
  std::vector<int64_t> values;
  SmallVector<int64_t, 3> operands(node.operands.size());
  for (size_t position = 0; position < layout->size; ++position) {
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i] = node.operands[i]->knownAt(position);
    std::optional<int64_t> value = evaluate(node, operands);
    if (!value)
      return keep(std::move(node));
    values.push_back(*value);
  }
  return known(std::move(values), layout->form);
}

const Expr *ExprGraph::constant(int64_t value) {
  Range range{value, value};
  return keep({.kind = Kind::Constant,
               .type = carrier(range),
               .range = range,
               .value = value});
}

const Expr *ExprGraph::constant(Type type, int64_t bits) {
  Expr node = anyValueOf(Kind::Constant, type);
  if (node.isInteger())
    return constant(llvm::SignExtend64(
        bits, type.isIndex() ? 64 : type.getIntOrFloatBitWidth()));
  node.value = type.isInteger(1) ? bits & 1 : bits;
  return keep(std::move(node));
}

const Expr *ExprGraph::index(const Form &form, ArrayRef<int64_t> extents) {
  if (form.isConstant())
    return constant(form.offset);
  Range range{form.offset, form.offset};
  for (auto [stride, extent] : llvm::zip_equal(form.strides, extents))
    (stride < 0 ? range.min : range.max) += stride * (extent - 1);
  return keep({.kind = Kind::Index,
               .type = carrier(range),
               .range = range,
               .form = form});
}

const Expr *ExprGraph::load(Value tensor, const Form &form,
                            const Expr *offset) {
  Expr node = anyValueOf(Kind::Load,
                         cast<ShapedType>(tensor.getType()).getElementType());
  node.form = form;
  node.buffer = &buffers.emplace_back(Buffer{.tensor = tensor});
  if (offset)
    node.operands.push_back(offset);
  return keep(std::move(node));
}

const Expr *ExprGraph::known(std::vector<int64_t> values, const Form &form,
                             const Expr *offset) {
  auto [low, high] = std::minmax_element(values.begin(), values.end());
  Range range{*low, *high};
  if (range.min == range.max)
    return constant(range.min);
  if (!offset && form.isConstant())
    return constant(values[form.offset]);
  Expr node{.kind = Kind::Load,
            .type = carrier(range),
            .range = range,
            .form = form,
            .buffer =
                &buffers.emplace_back(Buffer{.values = std::move(values)})};
  if (offset)
    node.operands.push_back(offset);
  return keep(std::move(node));
}

const Expr *ExprGraph::accumulator(Type type, int64_t number) {
  Expr node = anyValueOf(Kind::Accumulator, type);
  node.value = number;
  return keep(std::move(node));
}

const Expr *ExprGraph::accumulator(std::vector<Range> channelRanges,
                                   const Form &channel) {
  Range range = channelRanges.front();
  for (Range other : channelRanges)
    range = range.join(other);
  return keep({.kind = Kind::Accumulator,
               .type = carrier(range),
               .range = range,
               .form = channel,
               .channelRanges = std::move(channelRanges)});
}

/// Finishes `x + known` in i32: keeps the ranges per channel, and merges it
/// with a known term of `x`, which is exact since wrapping sums associate.
const Expr *ExprGraph::addKnown(Expr sum) {
  const Expr *x = sum.operands[0], *term = sum.operands[1];
  bool sameChannels = term->kind == Kind::Constant ||
                      (term->form == x->form &&
                       term->buffer->values.size() >= x->channelRanges.size());
  if (!x->channelRanges.empty() && sameChannels) {
    sum.form = x->form;
    for (auto [channel, range] : llvm::enumerate(x->channelRanges)) {
      Range moved{range.min + term->knownAt(channel),
                  range.max + term->knownAt(channel)};
      sum.channelRanges.push_back(moved.fits(32) ? moved : Range::ofBits(32));
    }
  }
  if (x->kind == Kind::Add && x->type == sum.type &&
      commonLayout({x->operands[1], term})) {
    sum.operands = {x->operands[0], binary(Kind::Add, x->operands[1], term)};
    if (sum.operands[1]->is(0))
      return sum.operands[0];
  }
  return keep(std::move(sum));
}

const Expr *ExprGraph::binary(Kind kind, const Expr *a, const Expr *b,
                              unsigned bits) {
  bool isShift = kind == Kind::ShiftLeft || kind == Kind::ShiftRight;
  if (!isShift && kind != Kind::Sub && a->isKnown() && !b->isKnown())
    std::swap(a, b);
  if (leavesOperandAlone(kind, a, b))
    return a;
  if (kind == Kind::Sub && b->kind == Kind::Constant && b->range.fits(31))
    return binary(Kind::Add, a, constant(-b->value), bits);
  if (kind == Kind::Min && b->kind == Kind::Constant)
    return clamp(a, INT64_MIN, b->value);
  if (kind == Kind::Max && b->kind == Kind::Constant)
    return clamp(a, b->value, INT64_MAX);

  Bounds bounds = boundResult(kind, a->range, b->range);
  bool fits32 = Range::ofBits(32).contains(bounds.min, bounds.max) &&
                a->range.fits(32) && b->range.fits(32) &&
                (!isShift || b->range.max < 32);
  unsigned carrierBits = bits <= 32 || fits32 ? 32 : 64;
  Expr node{.kind = kind,
            .type = IntegerType::get(context, carrierBits),
            .operands = {a, b},
            .range = Range::ofBits(carrierBits)};
  if (node.range.contains(bounds.min, bounds.max))
    node.range = {int64_t(bounds.min), int64_t(bounds.max)};
  bool addsKnown =
      kind == Kind::Add && carrierBits == 32 && b->isKnown() && !a->isKnown();
  return wrap(addsKnown ? addKnown(std::move(node))
                        : foldOrKeep(std::move(node)),
              bits);
}

const Expr *ExprGraph::clamp(const Expr *x, int64_t low, int64_t high) {
  if (Range{low, high}.contains(x->range.min, x->range.max))
    return x;
  Range range{std::clamp(x->range.min, low, high),
              std::clamp(x->range.max, low, high)};
  if (range.min == range.max)
    return constant(range.min);
  if (x->kind == Kind::Clamp)
    x = x->operands[0];
  return foldOrKeep(
      {.kind = Kind::Clamp, .type = x->type, .operands = {x}, .range = range});
}

const Expr *ExprGraph::wrap(const Expr *x, unsigned bits) {
  if (x->range.fits(bits))
    return x;
  Range range = Range::ofBits(bits);
  return foldOrKeep({.kind = Kind::Wrap,
                     .type = carrier(range),
                     .operands = {x},
                     .range = range,
                     .value = bits});
}

const Expr *ExprGraph::zeroExtend(const Expr *x, unsigned fromBits) {
  if (x->kind == Kind::Wrap && x->value >= fromBits)
    x = x->operands[0];
  return binary(Kind::And, x, constant(llvm::maxUIntN(fromBits)), 64);
}

const Expr *ExprGraph::scale(const Expr *x, const Expr *multiplier,
                             const Expr *shift, bool doubleRound) {
  Expr node = anyValueOf(Kind::Scale, IntegerType::get(context, 32));
  node.operands = {x, multiplier, shift};
  node.value = doubleRound;
  if (multiplier->range.min >= 0 && shift->range.min >= 1 &&
      shift->range.min <= 62) {
    // Rounding moves the quotient by less than one either way.
    auto quotient = [&](int64_t value) {
      return Wide(value) * multiplier->range.max >> shift->range.min;
    };
    Wide low = std::min<Wide>(quotient(x->range.min), 0),
         high = std::max<Wide>(quotient(x->range.max), 0) + 1;
    if (node.range.contains(low, high))
      node.range = {int64_t(low), int64_t(high)};
  }
  return foldOrKeep(std::move(node));
}

const Expr *ExprGraph::floatScale(ArrayRef<const Expr *> operands, Range range,
                                  bool takesBits) {
  return keep({.kind = Kind::FloatScale,
               .type = carrier(range),
               .operands = {operands.begin(), operands.end()},
               .range = range,
               .value = takesBits});
}

const Expr *ExprGraph::compare(arith::CmpIPredicate predicate, const Expr *a,
                               const Expr *b) {
  using arith::CmpIPredicate;
  // Sign extension keeps both orders, so any carrier compares as the source
  // did.
  Expr node{.kind = Kind::Compare,
            .type = IntegerType::get(context, 1),
            .operands = {a, b},
            .range = {0, 1},
            .value = int64_t(predicate)};
  bool isSignedOrder =
      predicate >= CmpIPredicate::slt && predicate <= CmpIPredicate::sge;
  bool isUnsignedOrder = predicate >= CmpIPredicate::ult;
  if (isSignedOrder ||
      (isUnsignedOrder && a->range.min >= 0 && b->range.min >= 0)) {
    int64_t atLeast = *evaluate(node, {a->range.min, b->range.max});
    if (atLeast == *evaluate(node, {a->range.max, b->range.min}))
      return constant(node.type, atLeast);
  }
  return keep(std::move(node));
}

const Expr *ExprGraph::select(const Expr *condition, const Expr *a,
                              const Expr *b) {
  if (condition->kind == Kind::Constant)
    return condition->value ? a : b;
  Range range = a->range.join(b->range);
  return keep({.kind = Kind::Select,
               .type = a->isInteger() ? carrier(range) : a->type,
               .operands = {condition, a, b},
               .range = range});
}

const Expr *ExprGraph::opaque(Operation *prototype,
                              ArrayRef<const Expr *> operands) {
  Expr node = anyValueOf(Kind::Opaque, prototype->getResult(0).getType());
  node.operands.assign(operands.begin(), operands.end());
  node.prototype = prototype;
  return keep(std::move(node));
}

const Expr *ExprGraph::withRange(const Expr *x, Range range) {
  // A clamp's range is its definition, and a leaf may be known by its address.
  if (x->kind == Kind::Clamp || x->operands.empty())
    return x;
  Expr node = *x;
  node.range = {std::max(range.min, x->range.min),
                std::min(range.max, x->range.max)};
  return keep(std::move(node));
}

const Expr *ExprGraph::withOperands(const Expr *node,
                                    ArrayRef<const Expr *> operands) {
  if (ArrayRef(node->operands) == operands)
    return node;
  Expr copy = *node;
  copy.operands.assign(operands.begin(), operands.end());
  return keep(std::move(copy));
}

} // namespace tosac::kernel
