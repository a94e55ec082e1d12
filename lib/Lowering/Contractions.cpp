// Upstream refuses run-time zero points, has no direct transposed convolution,
// and adds the bias in forms that differ from op to op. Here each is: padding,
// one Linalg op into zeros, and a generic that adds the bias. The kernel
// generator matches that form.

#include "lib/Dialect/Attributes.h"
#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tosac::lowering;

namespace {

/// The zero points of a contraction's two operands, as scalars.
struct ZeroPoints {
  ZeroPoints(Emitter &b, Value lhsTensor, Value rhsTensor)
      : lhs(read(b, lhsTensor)), rhs(read(b, rhsTensor)) {}

  /// Only integers may have a zero point other than 0.
  static Value read(Emitter &b, Value tensor) {
    Type type = getElementType(tensor);
    return isa<FloatType>(type) ? b.constant(type, 0) : b.onlyElement(tensor);
  }

  bool areZero() const {
    return isa<FloatType>(lhs.getType()) ||
           (matchPattern(lhs, m_Zero()) && matchPattern(rhs, m_Zero()));
  }

  Value lhs, rhs;
};

Value createAccumulators(Emitter &b, ValueRange sizes, Operation *op) {
  Type type = getArithmeticType(getElementType(op->getResult(0)));
  return b.fill(sizes, b.constant(type, 0));
}

/// Builds `PlainOp`, or `QuantizedOp` where there are zero points to subtract.
template <typename PlainOp, typename QuantizedOp, typename... Attributes>
Value createNamedOp(Emitter &b, Value lhs, Value rhs, ZeroPoints zeroPoints,
                    Value output, Attributes... attributes) {
  if (zeroPoints.areZero())
    return PlainOp::create(b, TypeRange{output.getType()}, ValueRange{lhs, rhs},
                           ValueRange{output}, attributes...)
        .getResult(0);
  Values inputs{lhs, rhs, b.convert(zeroPoints.lhs, b.getI32Type()),
                b.convert(zeroPoints.rhs, b.getI32Type())};
  return QuantizedOp::create(b, TypeRange{output.getType()}, ValueRange(inputs),
                             ValueRange{output}, attributes...)
      .getResult(0);
}

/// `kernel` is the spatial sizes of `weight`, and `channels` the trailing sizes
/// of the result.
template <typename PlainOp, typename QuantizedOp, typename OpT>
Value convolve(Emitter &b, OpT op, Value weight, ValueRange kernel,
               ValueRange channels) {
  ZeroPoints zeroPoints(b, op.getInputZp(), op.getWeightZp());
  Value input = b.padImage(op.getInput(), op.getPad(), zeroPoints.lhs);

  Values sizes{b.size(input, 0)};
  for (auto [axis, taps, stride, dilation] :
       llvm::enumerate(kernel, op.getStride(), op.getDilation())) {
    Value extent = b.add(b.multiply(b.subtract(taps, 1), dilation), 1);
    sizes.push_back(countWindows(b, b.size(input, axis + 1), extent, stride));
  }
  llvm::append_range(sizes, channels);

  Attribute strides = b.getI64TensorAttr(op.getStride());
  Attribute dilations = b.getI64TensorAttr(op.getDilation());
  Value sums = createNamedOp<PlainOp, QuantizedOp>(
      b, input, weight, zeroPoints, createAccumulators(b, sizes, op), strides,
      dilations);
  if (op.getLocalBound())
    tosac::marks::localBound.set(sums.getDefiningOp());
  return sums;
}

template <typename OpT>
Value addBias(Emitter &b, OpT op, Value sums) {
  Type type = getElementType(op.getOutput());
  return b.map({sums, op.getBias()}, type, [&](ValueRange x) {
    return b.convert(b.add(x[0], b.convert(x[1], x[0].getType())), type);
  });
}

Value lowerConv2D(Emitter &b, tosa::Conv2DOp op) {
  Values shape = b.sizes(op.getWeight());
  return addBias(b, op,
                 convolve<linalg::Conv2DNhwcFhwcOp, linalg::Conv2DNhwcFhwcQOp>(
                     b, op, op.getWeight(), {shape[1], shape[2]}, shape[0]));
}

Value lowerConv3D(Emitter &b, tosa::Conv3DOp op) {
  // Linalg's only 3-D convolution on this layout has output channels last.
  Values shape = b.sizes(op.getWeight());
  std::rotate(shape.begin(), shape.begin() + 1, shape.end());
  Value output = b.empty(shape, getElementType(op.getWeight()));
  Value weight = linalg::TransposeOp::create(b, op.getWeight(), output,
                                             ArrayRef<int64_t>{1, 2, 3, 4, 0})
                     ->getResult(0);
  return addBias(
      b, op,
      convolve<linalg::Conv3DNdhwcDhwcfOp, linalg::Conv3DNdhwcDhwcfQOp>(
          b, op, weight, ValueRange(shape).take_front(3), shape.back()));
}

Value lowerDepthwiseConv2D(Emitter &b, tosa::DepthwiseConv2DOp op) {
  Values shape = b.sizes(op.getWeight());
  ValueRange kernel = ValueRange(shape).take_front(2);
  if (getTensorType(op.getWeight()).getDimSize(3) == 1) {
    Value weight = b.reshape(op.getWeight(), ValueRange(shape).drop_back());
    return addBias(b, op,
                   convolve<linalg::DepthwiseConv2DNhwcHwcOp,
                            linalg::DepthwiseConv2DNhwcHwcQOp>(
                       b, op, weight, kernel, shape[2]));
  }
  Value sums = convolve<linalg::DepthwiseConv2DNhwcHwcmOp,
                        linalg::DepthwiseConv2DNhwcHwcmQOp>(
      b, op, op.getWeight(), kernel, ValueRange(shape).take_back(2));
  SmallVector<ReassociationIndices> groups{{0}, {1}, {2}, {3, 4}};
  return addBias(b, op, tensor::CollapseShapeOp::create(b, sums, groups));
}

/// One term of a transposed convolution along one axis.
struct Tap {
  Value input, kernel, exists;
};

/// Input `i` reaches output `i * stride + k + padding` through tap `k`. So the
/// taps of one output are `stride` apart, and `step` counts them. Subscripts
/// stay in range even where the tap does not exist.
Tap findTap(Emitter &b, Value output, Value step, int64_t stride,
            int64_t padding, Value inputSize, Value kernelSize) {
  using Predicate = Emitter::Predicate;
  Value shifted = b.subtract(output, padding);
  Value position = b.max(shifted, 0);
  Value input = b.subtract(b.divide(position, stride), step);
  Value phase = b.remainder(position, stride);
  Value kernel = b.add(phase, b.multiply(step, stride));

  Value exists = b.compare(Predicate::sge, shifted, 0);
  for (auto [index, size] : {std::pair(input, inputSize), {kernel, kernelSize}})
    exists =
        b.make<arith::AndIOp>(exists, b.compare(Predicate::ult, index, size));
  input = b.select(exists, input, 0);
  return {input, b.select(exists, kernel, 0), exists};
}

/// Each output gathers its own terms, so none of the zeros that the stride
/// stands for is stored or multiplied.
Value lowerTransposeConv2D(Emitter &b, tosa::TransposeConv2DOp op) {
  ZeroPoints zeroPoints(b, op.getInputZp(), op.getWeightZp());
  Values image = b.sizes(op.getInput()), kernel = b.sizes(op.getWeight());
  ArrayRef<int64_t> stride = op.getStride(), padding = op.getOutPad();

  Values sizes{image[0]}, steps;
  for (int axis : {0, 1}) {
    Value last = b.multiply(b.subtract(image[axis + 1], 1), stride[axis]);
    sizes.push_back(b.add(b.add(last, kernel[axis + 1]),
                          padding[2 * axis] + padding[2 * axis + 1]));
    steps.push_back(countWindows(b, kernel[axis + 1], 1, stride[axis]));
  }
  sizes.push_back(kernel[0]);
  steps.push_back(kernel[3]);

  // Loops: n, y, x, output channel; step in y, step in x, input channel.
  AffineMap loops = b.getMultiDimIdentityMap(7);
  Value window = b.empty(steps, b.getI8Type());
  auto accumulate = [&](ValueRange x) -> Values {
    Value sum = x[1];
    auto tap = [&](int axis) {
      Value output = b.loopIndex(axis + 1);
      return findTap(b, output, b.loopIndex(axis + 4), stride[axis],
                     padding[2 * axis], image[axis + 1], kernel[axis + 1]);
    };
    auto read = [&](Value tensor, Value zeroPoint, ValueRange indices) {
      Value element = b.convert(b.extract(tensor, indices), sum.getType());
      return b.subtract(element, b.convert(zeroPoint, sum.getType()));
    };
    Tap row = tap(0), column = tap(1);
    Value channel = b.loopIndex(6);
    Value value = read(op.getInput(), zeroPoints.lhs,
                       {b.loopIndex(0), row.input, column.input, channel});
    Value weight = read(op.getWeight(), zeroPoints.rhs,
                        {b.loopIndex(3), row.kernel, column.kernel, channel});
    Value exists = b.make<arith::AndIOp>(row.exists, column.exists);
    return {b.add(sum, b.select(exists, b.multiply(value, weight), 0))};
  };
  Values sums =
      b.generic(window, createAccumulators(b, sizes, op),
                {loops.getMinorSubMap(3), loops.getMajorSubMap(4)}, accumulate);
  return addBias(b, op, sums[0]);
}

Value lowerMatMul(Emitter &b, tosa::MatMulOp op) {
  ZeroPoints zeroPoints(b, op.getAZp(), op.getBZp());
  Values sizes = b.sizes(op.getA());
  sizes[2] = b.size(op.getB(), 2);
  Value sums =
      createNamedOp<linalg::BatchMatmulOp, linalg::QuantizedBatchMatmulOp>(
          b, op.getA(), op.getB(), zeroPoints,
          createAccumulators(b, sizes, op));
  return b.convertElements(sums, getElementType(op.getOutput()));
}

} // namespace

void tosac::populateContractionLoweringPatterns(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerConv2D, lowerConv3D, lowerDepthwiseConv2D,
               lowerTransposeConv2D, lowerMatMul);
}
