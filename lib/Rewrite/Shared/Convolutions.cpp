#include "lib/Rewrite/Shared/Convolutions.h"

#include "lib/Rewrite/Shared/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

FailureOr<Value> tosac::selectPixels(Draft &draft, Value image, Value zeroPoint,
                                     ArrayRef<int64_t> pad,
                                     ArrayRef<int64_t> stride) {
  bool strided = stride[0] != 1 || stride[1] != 1;
  if (strided && ShapedType::isDynamicShape(getExtents(image).drop_front()))
    return draft.decline("a stride needs a static height, width and depth");

  // The padded extent is (outputs - 1) * stride + 1, so stride - 1 more makes
  // whole cells, of which the kernel meets the first pixel.
  Value padded = draft.pad(image,
                           {0, 0, pad[0], pad[1] + stride[0] - 1, pad[2],
                            pad[3] + stride[1] - 1, 0, 0},
                           zeroPoint);
  if (!strided)
    return padded;

  ArrayRef<int64_t> shape = getExtents(padded);
  int64_t height = shape[1] / stride[0], width = shape[2] / stride[1];
  int64_t rows = multiplyExtents({shape[0], height}), depth = shape[3];
  Value cells =
      draft.reshape(padded, {rows, stride[0], width, stride[1] * depth});
  Value corners = draft.slice(cells, {0, 0, 0, 0}, {rows, 1, width, depth});
  return draft.reshape(corners, {shape[0], height, width, depth});
}

FailureOr<Value> tosac::sumWindows(Draft &draft, Value image, Value zeroPoint,
                                   int64_t factor, SlidingWindow window,
                                   ArrayRef<int64_t> resultShape) {
  int64_t depth = getExtents(image)[3];
  if (ShapedType::isDynamicShape({window.kernel[0], window.kernel[1], depth}))
    return draft.decline("the window or the number of channels is open");
  Type i8 = draft.getI8Type(), i32 = draft.getI32Type();
  Value weight =
      draft.splat({window.kernel[0], window.kernel[1], depth, 1}, i8, factor);
  Value bias = draft.splat({depth}, i32, 0);
  return tosa::DepthwiseConv2DOp::create(
             draft, RankedTensorType::get(resultShape, i32), image, weight,
             bias, zeroPoint, draft.scalar(i8, 0), window.pad, window.stride,
             /*dilation=*/{1, 1}, i32)
      .getOutput();
}

LogicalResult tosac::requirePlainAveragePool(Draft &draft,
                                             tosa::AvgPool2dOp pool) {
  // i16 would sum in i48, which has no 32-bit rescale, and floats would round
  // differently.
  if (Type type = getScalarType(pool); !type.isSignlessInteger(8))
    return draft.decline("the element type", describeType(type), "i8");
  if (int64_t own = *llvm::max_element(pool.getPad()))
    return draft.decline("the pool's own padding", Twine(own), "0");
  return success();
}

/// The specification's `reciprocal_scale`.
static Scale getReciprocalScale(int64_t count) {
  int bits = llvm::Log2_64_Ceil(count);
  return {(((int64_t{1} << 30) + 1) << bits) / count, 30 + bits};
}

LogicalResult tosac::replaceAveragePool(Draft &draft, tosa::AvgPool2dOp pool,
                                        Value image, ArrayRef<int64_t> pad) {
  ArrayRef<int64_t> kernel = pool.getKernel();
  FailureOr<Value> sums =
      sumWindows(draft, image, pool.getInputZp(), /*factor=*/1,
                 {kernel, pad, pool.getStride()}, getExtents(pool));
  if (failed(sums))
    return failure();
  Scale scale = getReciprocalScale(kernel[0] * kernel[1]);
  draft.replace(pool, buildRescale(draft, pool.getType(), *sums, scale,
                                   draft.scalar(draft.getI32Type(), 0),
                                   pool.getOutputZp(),
                                   tosa::RoundingMode::SINGLE_ROUND));
  return success();
}

LogicalResult tosac::requireReshapeTo(Draft &draft, ArrayRef<int64_t> shape) {
  if (canReshapeTo(shape))
    return success();
  return draft.decline("the number of open extents",
                       Twine(llvm::count_if(shape, ShapedType::isDynamic)),
                       "at most 1");
}

LogicalResult tosac::requireStaticWeights(Draft &draft, Value weight) {
  if (getTensorType(weight).hasStaticShape())
    return success();
  return draft.decline("the weights have an open extent");
}
