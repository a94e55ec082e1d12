// A quantised add is three rescales, and an activation a chain of rescales and
// tables, but each is only a function of one or two bytes. Evaluating it on all
// of them proves any cheaper form that gives the same values.

#include "lib/Kernels/Expr/Program.h"

#include "llvm/ADT/SetVector.h"

#include <array>
#include <cmath>

using namespace mlir;

namespace tosac::kernel {

namespace {

/// The nodes that compute `root` from at most two sources of 256 values each.
struct ByteFunction {
  const Expr *root;
  SmallVector<const Expr *, 2> sources;
  /// Operands first.
  SmallVector<const Expr *> steps;

  int64_t cost() const {
    int64_t total = 0;
    for (const Expr *step : steps)
      total += costOf(*step);
    return total;
  }
  Range rangeOf(size_t source) const {
    return source < sources.size() ? sources[source]->range : Range{};
  }
};

/// A node's values over the sources that it depends on.
struct ValueGrid {
  std::vector<int64_t> values;
  std::array<size_t, 2> counts{1, 1};

  int64_t at(size_t i, size_t j) const {
    return values[(counts[0] > 1 ? i : 0) * counts[1] +
                  (counts[1] > 1 ? j : 0)];
  }
};

using Slopes = std::array<double, 2>;

} // namespace

static bool isByte(const Expr *node) {
  return node->isInteger() && node->range.fits(16) &&
         node->range.count() <= 256;
}

/// Whether `node` follows from its operands alone.
static bool isPure(const Expr *node) {
  if (node->kind == Kind::Load)
    return !node->buffer->tensor && node->form.isConstant();
  if (node->kind == Kind::Opaque)
    return evaluate(*node, SmallVector<int64_t>(node->operands.size()))
        .has_value();
  return node->kind == Kind::Constant || !node->operands.empty();
}

/// Cuts the graph below `root` at the first nodes that `isSource` accepts.
static std::optional<ByteFunction>
cutAt(const Expr *root, function_ref<bool(const Expr *)> isSource) {
  llvm::SetVector<const Expr *> reached;
  reached.insert(root);
  ByteFunction function{root};
  for (size_t i = 0; i < reached.size(); ++i) {
    const Expr *node = reached[i];
    if (node != root && node->kind != Kind::Constant && isByte(node) &&
        isSource(node))
      function.sources.push_back(node);
    else if (isPure(node))
      reached.insert_range(node->operands);
    else
      return std::nullopt;
  }
  if (function.sources.empty() || function.sources.size() > 2)
    return std::nullopt;
  for (const Expr *node : postOrder(root))
    if (reached.contains(node) && !llvm::is_contained(function.sources, node))
      function.steps.push_back(node);
  return function;
}

static std::optional<ValueGrid> tabulate(const ByteFunction &function) {
  DenseMap<const Expr *, ValueGrid> grids;
  for (auto [axis, source] : llvm::enumerate(function.sources)) {
    ValueGrid &grid = grids[source];
    for (int64_t value = source->range.min; value <= source->range.max; ++value)
      grid.values.push_back(value);
    grid.counts[axis] = grid.values.size();
  }
  for (const Expr *step : function.steps) {
    ValueGrid grid;
    SmallVector<const ValueGrid *, 3> inputs;
    for (const Expr *operand : step->operands) {
      inputs.push_back(&grids.at(operand));
      for (int axis : {0, 1})
        grid.counts[axis] =
            std::max(grid.counts[axis], inputs.back()->counts[axis]);
    }
    int64_t operands[3];
    for (size_t i = 0; i < grid.counts[0]; ++i) {
      for (size_t j = 0; j < grid.counts[1]; ++j) {
        size_t count = 0;
        for (const ValueGrid *input : inputs)
          operands[count++] = input->at(i, j);
        std::optional<int64_t> value =
            evaluate(*step, ArrayRef(operands, count));
        if (!value)
          return std::nullopt;
        grid.values.push_back(*value);
      }
    }
    grids[step] = std::move(grid);
  }
  return std::move(grids[function.root]);
}

/// How fast the function grows with each source, if it is linear but for
/// rounding and its final clamp.
static std::optional<Slopes> findSlopes(const ByteFunction &function) {
  DenseMap<const Expr *, Slopes> slopes;
  for (auto [axis, source] : llvm::enumerate(function.sources))
    slopes[source][axis] = 1;
  for (const Expr *step : function.steps) {
    if (step->kind == Kind::Constant)
      continue;
    ArrayRef<const Expr *> x = step->operands;
    Slopes a = slopes.lookup(x[0]),
           b = x.size() > 1 ? slopes.lookup(x[1]) : Slopes{};
    bool byConstant = llvm::all_of(x.drop_front(), [](const Expr *e) {
      return e->kind == Kind::Constant;
    });
    double first = 1, second = 0;
    if (step->kind == Kind::Add || step->kind == Kind::Sub)
      second = step->kind == Kind::Add ? 1 : -1;
    else if (step->kind == Kind::Mul && byConstant)
      first = x[1]->value;
    else if (step->kind == Kind::Scale && byConstant)
      first = std::ldexp(x[1]->value, -x[2]->value);
    else if (step != function.root || step->kind != Kind::Clamp)
      return std::nullopt;
    slopes[step] = {first * a[0] + second * b[0], first * a[1] + second * b[1]};
  }
  return slopes.lookup(function.root);
}

/// A `c` for which `(a * x + b * y + c) >> shift`, clamped, is the function.
static std::optional<int64_t> solveOffset(const ByteFunction &function,
                                          const ValueGrid &grid, int64_t a,
                                          int64_t b, int shift) {
  Range x = function.rangeOf(0), y = function.rangeOf(1),
        result = function.root->range;
  int64_t low = INT32_MIN, high = INT32_MAX;
  const int64_t *value = grid.values.data();
  for (int64_t i = x.min; i <= x.max && low <= high; ++i) {
    for (int64_t j = y.min; j <= y.max; ++j, ++value) {
      int64_t least = *value * (int64_t(1) << shift) - a * i - b * j;
      int64_t most = least + (int64_t(1) << shift) - 1;
      if (*value > result.min && least > low)
        low = least;
      if (*value < result.max && most < high)
        high = most;
    }
  }
  return low <= high ? std::optional(low + (high - low) / 2) : std::nullopt;
}

static const Expr *fitLinear(ExprGraph &graph, const ByteFunction &function) {
  std::optional<Slopes> slopes = findSlopes(function);
  std::optional<ValueGrid> grid = slopes ? tabulate(function) : std::nullopt;
  if (!grid)
    return nullptr;
  Range x = function.rangeOf(0), y = function.rangeOf(1),
        result = function.root->range;
  // The most fraction bits with which the sum may still fit in 32 bits.
  double reach =
      std::abs((*slopes)[0]) * x.count() + std::abs((*slopes)[1]) * y.count();
  int finest = std::min(24, 31 - std::ilogb(std::max(reach, 1.0)));
  for (int shift = finest; shift > std::max(finest - 3, 0); --shift) {
    for (int nudge = 0; nudge < (function.sources.size() == 2 ? 9 : 3);
         ++nudge) {
      int64_t a =
          std::llround(std::ldexp((*slopes)[0], shift)) + (nudge + 1) % 3 - 1;
      int64_t b = std::llround(std::ldexp((*slopes)[1], shift)) +
                  (nudge / 3 + 1) % 3 - 1;
      std::optional<int64_t> c = solveOffset(function, *grid, a, b, shift);
      if (!c)
        continue;
      Range sum{
          *c + std::min(a * x.min, a * x.max) + std::min(b * y.min, b * y.max),
          *c + std::max(a * x.min, a * x.max) + std::max(b * y.min, b * y.max)};
      if (!sum.fits(32))
        break;
      // Low bits that the factors never set cannot carry into the result.
      int unused = std::min(shift, llvm::countr_zero(uint64_t(a | b)));
      const Expr *total = graph.constant(*c >> unused);
      for (auto [source, factor] :
           llvm::zip(function.sources, std::array{a, b}))
        total = graph.binary(
            Kind::Add, total,
            graph.binary(Kind::Mul, source,
                         graph.constant(int32_t(factor >> unused))));
      total = graph.binary(
          Kind::ShiftRight,
          graph.withRange(total, {sum.min >> unused, sum.max >> unused}),
          graph.constant(shift - unused));
      return graph.clamp(total, result.min, result.max);
    }
  }
  return nullptr;
}

static const Expr *fitTable(ExprGraph &graph, const ByteFunction &function,
                            size_t loops) {
  std::optional<ValueGrid> grid =
      function.sources.size() == 1 ? tabulate(function) : std::nullopt;
  if (!grid)
    return nullptr;
  const Expr *source = function.sources.front();
  return graph.known(std::move(grid->values),
                     {-source->range.min, Shape(loops, 0)}, source);
}

void fitByteFunctions(Program &program) {
  constexpr int64_t kLinearCost = 8, kTableCost = 24;
  program.rewrite([&](const Expr *node) {
    if (node->kind != Kind::Clamp || !isByte(node))
      return node;
    std::optional<ByteFunction> function =
        cutAt(node, [](const Expr *) { return true; });
    const Expr *fit = function && function->cost() > kLinearCost
                          ? fitLinear(program.graph, *function)
                          : nullptr;
    return fit ? fit : node;
  });
  program.rewrite([&](const Expr *node) {
    if (!isByte(node) || node->operands.empty())
      return node;
    // The source furthest back takes the most work into the table.
    auto isFirstByte = [](const Expr *source) {
      std::optional<ByteFunction> before =
          cutAt(source, [](const Expr *) { return true; });
      return !before || before->sources.size() > 1;
    };
    std::optional<ByteFunction> function = cutAt(node, isFirstByte);
    const Expr *fit =
        function && function->cost() > kTableCost
            ? fitTable(program.graph, *function, program.extents.size())
            : nullptr;
    return fit ? fit : node;
  });
}

} // namespace tosac::kernel
