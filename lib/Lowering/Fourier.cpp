// Upstream sums over the whole image for each output, with a sine and a cosine
// for every term. Here rows and then columns are transformed, with factors from
// a table: H * W * (H + W) terms in place of (H * W)^2.

#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace tosac::lowering;

namespace {

/// The cosines and the sines of `count` equal steps round the circle. Those
/// that are 0 are exactly 0, so real outputs have no imaginary residue.
Values createRootsOfUnity(Emitter &b, Value count, bool inverse, Type type) {
  Values tables{b.empty(count, type), b.empty(count, type)};
  auto compute = [&](ValueRange) -> Values {
    Type f64 = b.getF64Type();
    Value step = b.loopIndex(0);
    Value turn =
        b.constant(f64, APFloat((inverse ? -2 : 2) * std::numbers::pi));
    Value angle = b.multiply(turn, b.convert(step, f64));
    angle = b.divide(angle, b.convert(count, f64));

    auto isWhole = [&](int64_t parts) {
      Value rest = b.remainder(b.multiply(step, parts), count);
      return b.compare(Emitter::Predicate::eq, rest, 0);
    };
    Value isReal = isWhole(2);
    Value isImaginary = b.make<arith::XOrIOp>(isWhole(4), isReal);
    return {
        b.convert(b.select(isImaginary, 0, b.make<math::CosOp>(angle)), type),
        b.convert(b.select(isReal, 0, b.make<math::SinOp>(angle)), type)};
  };
  return b.generic({}, tables, b.getMultiDimIdentityMap(1), compute);
}

/// The first `count` frequencies along `axis`. `parts` is the real part and, if
/// there is one, the imaginary part.
Values transformAxis(Emitter &b, ValueRange parts, unsigned axis, Value count,
                     bool inverse, Type type) {
  Values sizes = b.sizes(parts[0]);
  Value period = std::exchange(sizes[axis], count);
  Values roots = createRootsOfUnity(b, period, inverse, type);
  Value zero = b.constant(type, 0);
  Values sums{b.fill(sizes, zero), b.fill(sizes, zero)};

  AffineMap output = b.getMultiDimIdentityMap(4).getMajorSubMap(3);
  SmallVector<AffineExpr> subscripts(output.getResults());
  subscripts[axis] = b.getAffineDimExpr(3);
  SmallVector<AffineMap> maps(parts.size(), b.access(4, subscripts));
  maps.push_back(output);

  return b.generic(parts, sums, maps, [&](ValueRange x) -> Values {
    Value frequency = b.loopIndex(axis);
    Value step = b.remainder(b.multiply(frequency, b.loopIndex(3)), period);
    Value cosine = b.extract(roots[0], step), sine = b.extract(roots[1], step);
    Value real = b.convert(x[0], type);
    Value realSum = b.add(x[parts.size()], b.multiply(real, cosine));
    Value imaginarySum = b.subtract(x.back(), b.multiply(real, sine));
    if (parts.size() == 1)
      return {realSum, imaginarySum};
    Value imaginary = b.convert(x[1], type);
    return {b.add(realSum, b.multiply(imaginary, sine)),
            b.add(imaginarySum, b.multiply(imaginary, cosine))};
  });
}

template <typename OpT>
Values transformImage(Emitter &b, OpT op, Value width, bool inverse) {
  // A local bound shrinks with each term's own cosine and sine, which the error
  // of two separate passes does not. f64 makes that error negligible.
  Type type = getElementType(op.getOutputReal());
  Type sumType = op.getLocalBound() ? b.getF64Type() : getArithmeticType(type);
  Values parts =
      transformAxis(b, op->getOperands(), 2, width, inverse, sumType);
  parts = transformAxis(b, parts, 1, b.size(parts[0], 1), inverse, sumType);
  return {b.convertElements(parts[0], type), b.convertElements(parts[1], type)};
}

Values lowerFFT2d(Emitter &b, tosa::FFT2dOp op) {
  return transformImage(b, op, b.size(op.getInputReal(), 2), op.getInverse());
}

Values lowerRFFT2d(Emitter &b, tosa::RFFT2dOp op) {
  Value width = b.add(b.divide(b.size(op.getInputReal(), 2), 2), 1);
  return transformImage(b, op, width, /*inverse=*/false);
}

} // namespace

void tosac::populateFourierLoweringPatterns(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerFFT2d, lowerRFFT2d);
}
