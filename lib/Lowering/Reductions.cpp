// Upstream starts a float maximum or minimum from a finite value, mishandles
// `nan_mode = IGNORE`, sums narrow floats in their own type, has no fp8 pools
// and refuses an average pool's run-time zero points.

#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tosac::lowering;

namespace {

using Combiner = llvm::function_ref<Value(Value accumulator, Value element)>;

/// Reduces `input` along `axis` into one tensor for each of `starts`. `body`
/// gets the element, then the accumulators.
Values reduceAxis(Emitter &b, Value input, unsigned axis, ValueRange starts,
                  Emitter::Body body) {
  Values sizes = b.sizes(input);
  AffineMap loops = b.getMultiDimIdentityMap(sizes.size());
  sizes.erase(sizes.begin() + axis);
  Values outputs;
  for (Value start : starts)
    outputs.push_back(b.fill(sizes, start));
  return b.generic(input, outputs, {loops, loops.dropResult(axis)}, body);
}

/// A TOSA reduction, which accumulates in the type of `start`.
template <typename OpT>
Value reduce(Emitter &b, OpT op, Value start, Combiner combine) {
  Value result = reduceAxis(
      b, op.getInput(), op.getAxis(), start, [&](ValueRange x) -> Values {
        return {combine(x[1], b.convert(x[0], start.getType()))};
      })[0];
  result = b.convertElements(result, getElementType(op.getOutput()));
  return b.insertUnitAxis(result, op.getAxis());
}

template <typename OpT, int64_t Identity,
          Value (Emitter::*Combine)(Value, Operand)>
Value lowerArithmeticReduction(Emitter &b, OpT op) {
  Type type = getArithmeticType(getElementType(op.getOutput()));
  return reduce(b, op, b.constant(type, Identity),
                [&](Value lhs, Value rhs) { return (b.*Combine)(lhs, rhs); });
}

template <typename OpT>
Value lowerExtremeReduction(Emitter &b, OpT op) {
  Ordering order = getOrdering(op, std::is_same_v<OpT, tosa::ReduceMaxOp>);
  return reduce(b, op, b.loser(getElementType(op.getOutput()), order),
                [&](Value best, Value element) {
                  return b.winner(best, element, order);
                });
}

template <typename OpT, typename LogicOp>
Value lowerLogicalReduction(Emitter &b, OpT op) {
  Value start =
      b.constant(b.getI1Type(), std::is_same_v<LogicOp, arith::AndIOp>);
  return reduce(b, op, start, [&](Value lhs, Value rhs) {
    return b.make<LogicOp>(lhs, rhs);
  });
}

Value lowerArgMax(Emitter &b, tosa::ArgMaxOp op) {
  Ordering order = getOrdering(op, /*greatest=*/true);
  Type type = getElementType(op.getOutput());
  Values starts{b.constant(type, 0),
                b.loser(getElementType(op.getInput()), order)};
  return reduceAxis(
      b, op.getInput(), op.getAxis(), starts, [&](ValueRange x) -> Values {
        Value wins = b.beats(x[0], x[2], order);
        Value position = b.convert(b.loopIndex(op.getAxis()), type);
        return {b.select(wins, position, x[1]), b.select(wins, x[0], x[2])};
      })[0];
}

/// Reduces each window of a pool's input, after padding it with `padding`.
template <typename OpT>
Value reduceWindows(Emitter &b, OpT op, Value padding, Value start,
                    Combiner combine) {
  ArrayRef<int64_t> kernel = op.getKernel(), stride = op.getStride();
  Value input = b.padImage(op.getInput(), op.getPad(), padding);
  Values sizes = b.sizes(input);
  for (int axis : {0, 1})
    sizes[axis + 1] =
        countWindows(b, sizes[axis + 1], kernel[axis], stride[axis]);

  AffineExpr n, y, x, c, ky, kx;
  bindDims(b.getContext(), n, y, x, c, ky, kx);
  // Only the shape of the window matters: it bounds the last two loops.
  Value window =
      b.empty({b.index(kernel[0]), b.index(kernel[1])}, b.getI8Type());
  return b.generic(
      {input, window}, b.fill(sizes, start),
      {b.access(6, {n, y * stride[0] + ky, x * stride[1] + kx, c}),
       b.access(6, {ky, kx}), b.access(6, {n, y, x, c})},
      [&](ValueRange elements) -> Values {
        return {combine(elements[2], b.convert(elements[0], start.getType()))};
      })[0];
}

Value lowerMaxPool2d(Emitter &b, tosa::MaxPool2dOp op) {
  Ordering order = getOrdering(op, /*greatest=*/true);
  Value start = b.loser(getElementType(op.getOutput()), order);
  return reduceWindows(b, op, start, start, [&](Value best, Value element) {
    return b.winner(best, element, order);
  });
}

/// What divides by `count`: a float, or the multiplier and shift of the
/// specification's `reciprocal_scale`.
Values getDivisor(Emitter &b, Value count, Type sumType) {
  if (isa<FloatType>(sumType))
    return {b.convert(count, sumType)};
  Type i64 = b.getI64Type();
  count = b.convert(count, i64);
  Value zeros = b.make<math::CountLeadingZerosOp>(b.subtract(count, 1));
  Value bits = b.subtract(b.constant(i64, 64), zeros);
  Value numerator = b.make<arith::ShLIOp>(b.constant(i64, (1 << 30) + 1), bits);
  return {b.convert(b.divide(numerator, count), b.getI32Type()),
          b.convert(b.add(bits, 30), b.getI8Type())};
}

/// Padding is left out of an average. With any, the divisors are tensors of
/// shape [height, width, 1]; with none they are scalars.
Values getPoolDivisors(Emitter &b, tosa::AvgPool2dOp op, Value sums) {
  ArrayRef<int64_t> kernel = op.getKernel();
  Type sumType = getElementType(sums);
  Values whole = getDivisor(b, b.index(kernel[0] * kernel[1]), sumType);
  if (llvm::all_of(op.getPad(), [](int64_t amount) { return amount == 0; }))
    return whole;

  Values image = b.sizes(op.getInput());
  Values sizes{b.size(sums, 1), b.size(sums, 2), b.index(1)}, outputs;
  for (Value scalar : whole)
    outputs.push_back(b.empty(sizes, scalar.getType()));
  return b.generic({}, outputs, b.getMultiDimIdentityMap(3), [&](ValueRange) {
    Value count = b.index(1);
    for (int axis : {0, 1}) {
      Value first =
          b.subtract(b.multiply(b.loopIndex(axis), op.getStride()[axis]),
                     op.getPad()[2 * axis]);
      Value end = b.min(b.add(first, kernel[axis]), image[axis + 1]);
      count = b.multiply(count, b.subtract(end, b.max(first, 0)));
    }
    return getDivisor(b, count, sumType);
  });
}

Value lowerAvgPool2d(Emitter &b, tosa::AvgPool2dOp op) {
  Type type = getElementType(op.getOutput());
  bool isFloat = isa<FloatType>(type);
  Type sumType = isFloat ? getArithmeticType(type) : b.getI32Type();
  Value inputZero =
      isFloat ? b.constant(type, 0) : b.onlyElement(op.getInputZp());
  Value sums =
      reduceWindows(b, op, inputZero, b.constant(sumType, 0),
                    [&](Value sum, Value term) { return b.add(sum, term); });
  Values inputs{sums};
  inputs.append(getPoolDivisors(b, op, sums));
  if (isFloat)
    return b.map(inputs, type, [&](ValueRange x) {
      return b.convert(b.divide(x[0], x[1]), type);
    });

  // Every window, padding included, holds the zero point once for each tap.
  Value excess = b.multiply(b.convert(inputZero, sumType),
                            op.getKernel()[0] * op.getKernel()[1]);
  Value outputZero = b.convert(b.onlyElement(op.getOutputZp()), sumType);
  return b.map(inputs, type, [&](ValueRange x) {
    Value mean =
        tosa::ApplyScaleOp::create(b, sumType, b.subtract(x[0], excess), x[1],
                                   x[2], tosa::RoundingMode::SINGLE_ROUND);
    return b.saturate(b.add(mean, outputZero), type);
  });
}

} // namespace

void tosac::populateReductionLoweringPatterns(RewritePatternSet &patterns) {
  addLowerings(
      patterns, lowerArithmeticReduction<tosa::ReduceSumOp, 0, &Emitter::add>,
      lowerArithmeticReduction<tosa::ReduceProductOp, 1, &Emitter::multiply>,
      lowerExtremeReduction<tosa::ReduceMaxOp>,
      lowerExtremeReduction<tosa::ReduceMinOp>,
      lowerLogicalReduction<tosa::ReduceAllOp, arith::AndIOp>,
      lowerLogicalReduction<tosa::ReduceAnyOp, arith::OrIOp>, lowerArgMax,
      lowerMaxPool2d, lowerAvgPool2d);
}
