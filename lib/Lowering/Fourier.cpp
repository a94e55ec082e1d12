// Upstream sums over the whole image for each output, with a sine and a cosine
// for every term. Here rows and then columns are transformed, with factors from
// a table, and by halves where that is allowed.

#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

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

/// The first `count` frequencies along `axis`, each as a sum of all terms.
/// `parts` is the real part and, if there is one, the imaginary part.
Values sumAlongAxis(Emitter &b, ValueRange parts, unsigned axis, Value count,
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

/// The factors of a stage that makes transforms of `2 * done` points, as
/// [half][frequency]. Those on an axis are exact.
Values createStageFactors(Emitter &b, int64_t done, bool inverse, Type type) {
  std::vector<double> cosines, sines;
  for (int64_t step = 0; step < 2 * done; ++step) {
    double angle = (inverse ? 1 : -1) * std::numbers::pi * step / done;
    bool isReal = step % done == 0,
         isImaginary = !isReal && 2 * step % done == 0;
    cosines.push_back(isImaginary ? 0 : std::cos(angle));
    sines.push_back(isReal ? 0 : std::sin(angle));
  }
  auto store = [&](ArrayRef<double> values) -> Value {
    auto table = tosac::Constant::fromFloats(
        RankedTensorType::get({2, done}, type), values);
    return arith::ConstantOp::create(b, cast<TypedAttr>(table.getAttribute()));
  };
  return {store(cosines), store(sines)};
}

/// Stockham's transform along `axis`, whose size is a power of two. Before each
/// stage the axis is [frequency][rest]: for each of `rest` offsets, the
/// transform of every `rest`-th element. A stage joins the offsets `r` and
/// `r + rest / 2`, so nothing is left to reorder at the end.
Values halveAlongAxis(Emitter &b, Values parts, unsigned axis, bool inverse) {
  Values sizes = b.sizes(parts[0]);
  Type type = getElementType(parts[0]);
  ArrayRef<int64_t> shape = getTensorType(parts[0]).getShape();
  Value outer = b.index(llvm::product_of(shape.take_front(axis))),
        two = b.index(2);
  // Loops: outer axes, half of the result, frequency, offset with inner axes.
  AffineMap loops = b.getMultiDimIdentityMap(4);
  ArrayRef<AffineExpr> d = loops.getResults();
  auto half = [&](int64_t number) {
    return b.access(4, {d[0], d[2], b.getAffineConstantExpr(number), d[3]});
  };
  AffineMap factor = b.access(4, {d[1], d[2]});
  for (int64_t done = 1; done < shape[axis]; done *= 2) {
    Value frequencies = b.index(done),
          rest = b.index(llvm::product_of(shape.drop_front(axis)) / done / 2);
    Values inputs = createStageFactors(b, done, inverse, type), outputs;
    for (Value part : parts) {
      inputs.append(2, b.reshape(part, {outer, frequencies, two, rest}));
      outputs.push_back(b.empty({outer, two, frequencies, rest}, type));
    }
    parts = b.generic(
        inputs, outputs,
        {factor, factor, half(0), half(1), half(0), half(1), loops},
        [&](ValueRange x) -> Values {
          Value cosine = x[0], sine = x[1], real = x[3], imaginary = x[5];
          Value first = b.multiply(real, cosine);
          Value realTerm = b.subtract(first, b.multiply(imaginary, sine));
          Value second = b.multiply(real, sine);
          Value imaginaryTerm = b.add(second, b.multiply(imaginary, cosine));
          return {b.add(x[2], realTerm), b.add(x[4], imaginaryTerm)};
        });
  }
  return {b.reshape(parts[0], sizes), b.reshape(parts[1], sizes)};
}

/// The first `width` columns of the transform of a static image.
Values halveImage(Emitter &b, ValueRange image, Value width, bool inverse,
                  Type type) {
  Values parts;
  for (Value part : image)
    parts.push_back(b.convertElements(part, type));
  Values sizes = b.sizes(parts[0]);
  if (parts.size() == 1)
    parts.push_back(b.fill(sizes, b.constant(type, 0)));
  parts = halveAlongAxis(b, parts, 2, inverse);
  if (image.size() == 1) {
    sizes[2] = width;
    SmallVector<OpFoldResult> zeros(3, b.getIndexAttr(0)),
        ones(3, b.getIndexAttr(1));
    for (Value &part : parts)
      part = tensor::ExtractSliceOp::create(b, part, zeros,
                                            getAsOpFoldResult(sizes), ones);
  }
  return halveAlongAxis(b, parts, 1, inverse);
}

bool canHalve(Value part) {
  RankedTensorType type = getTensorType(part);
  return type.hasStaticShape() && type.getNumElements() > 0 &&
         llvm::all_of(type.getShape().drop_front(), llvm::isPowerOf2_64);
}

template <typename OpT>
Values transformImage(Emitter &b, OpT op, Value width, bool inverse) {
  // A local bound shrinks with each term's own cosine and sine, which the error
  // of products of factors does not. Two plain passes in f64 keep to it.
  Type type = getElementType(op.getOutputReal());
  Type sumType = op.getLocalBound() ? b.getF64Type() : getArithmeticType(type);
  Values parts;
  if (!op.getLocalBound() && llvm::all_of(op->getOperands(), canHalve)) {
    parts = halveImage(b, op->getOperands(), width, inverse, sumType);
  } else {
    parts = sumAlongAxis(b, op->getOperands(), 2, width, inverse, sumType);
    parts = sumAlongAxis(b, parts, 1, b.size(parts[0], 1), inverse, sumType);
  }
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
