// Upstream truncates a negative source position where it must round down, and
// refuses dynamic heights and widths.

#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"

#include <array>

using namespace mlir;
using namespace tosac::lowering;

namespace {

/// Output `o` lies at `(o * denominator + offset) / numerator` in the input.
struct ResizeAxis {
  Value inputSize, numerator, denominator, offset;
};

/// The two inputs around an output, and its distance from the first in units of
/// `1 / numerator`.
struct Neighbours {
  std::array<Value, 2> indices;
  Value distance;
};

Neighbours findNeighbours(Emitter &b, const ResizeAxis &axis, Value output) {
  // The offset is at least -numerator, so the position one input further on is
  // never negative, and unsigned division rounds it down.
  Value bias = b.add(axis.offset, axis.numerator);
  Value position = b.add(b.multiply(output, axis.denominator), bias);
  Value next = b.divide(position, axis.numerator);
  Value last = b.subtract(axis.inputSize, 1);
  return {{b.clamp(b.subtract(next, 1), 0, last), b.clamp(next, 0, last)},
          b.remainder(position, axis.numerator)};
}

Value findNearest(Emitter &b, const ResizeAxis &axis, Value output) {
  Neighbours around = findNeighbours(b, axis, output);
  Value isPastHalf = b.compare(Emitter::Predicate::uge,
                               b.multiply(around.distance, 2), axis.numerator);
  return b.select(isPastHalf, around.indices[1], around.indices[0]);
}

/// The weights of the two neighbours. They sum to 1 for floats, and to the
/// numerator for integers.
std::array<Value, 2> getBlendWeights(Emitter &b, const ResizeAxis &axis,
                                     Value distance, Type type) {
  Value unit = b.convert(axis.numerator, type);
  Value second = b.convert(distance, type);
  if (isa<FloatType>(type)) {
    second = b.divide(second, unit);
    unit = b.constant(type, 1);
  }
  return {b.subtract(unit, second), second};
}

Value blend(Emitter &b, Value input, ArrayRef<ResizeAxis> axes, ValueRange at,
            Type type) {
  Neighbours rows = findNeighbours(b, axes[0], at[1]);
  Neighbours columns = findNeighbours(b, axes[1], at[2]);
  auto rowWeights = getBlendWeights(b, axes[0], rows.distance, type);
  auto columnWeights = getBlendWeights(b, axes[1], columns.distance, type);
  Value sum;
  for (auto [y, yWeight] : llvm::zip_equal(rows.indices, rowWeights)) {
    for (auto [x, xWeight] : llvm::zip_equal(columns.indices, columnWeights)) {
      Value term = b.convert(b.extract(input, {at[0], y, x, at[3]}), type);
      // Floats keep the specification's order. Integers lose nothing to one
      // product that all channels share.
      term = isa<FloatType>(type)
                 ? b.multiply(b.multiply(term, yWeight), xWeight)
                 : b.multiply(term, b.multiply(yWeight, xWeight));
      sum = sum ? b.add(sum, term) : term;
    }
  }
  return sum;
}

Value lowerResize(Emitter &b, tosa::ResizeOp op) {
  Value input = op.getInput();
  Values scale = getExtents(b, op.getScale());
  Values offset = getExtents(b, op.getOffset());
  Values border = getExtents(b, op.getBorder());
  Values sizes = b.sizes(input);
  SmallVector<ResizeAxis> axes;
  for (int i : {0, 1}) {
    ResizeAxis axis{sizes[i + 1], scale[2 * i], scale[2 * i + 1], offset[i]};
    Value end = b.multiply(b.subtract(axis.inputSize, 1), axis.numerator);
    Value span = b.add(b.subtract(end, axis.offset), border[i]);
    sizes[i + 1] = b.add(b.divide(span, axis.denominator), 1);
    axes.push_back(axis);
  }

  Type type = getElementType(op.getOutput());
  return b.generate(sizes, type, [&](ValueRange at) {
    if (op.getMode() == tosa::ResizeMode::BILINEAR)
      return b.convert(blend(b, input, axes, at, getArithmeticType(type)),
                       type);
    Value nearest = b.extract(input, {at[0], findNearest(b, axes[0], at[1]),
                                      findNearest(b, axes[1], at[2]), at[3]});
    return b.convert(nearest, type);
  });
}

} // namespace

void tosac::populateResizeLoweringPatterns(RewritePatternSet &patterns) {
  addLowering(patterns, lowerResize);
}
