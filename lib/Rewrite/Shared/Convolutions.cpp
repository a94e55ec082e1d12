#include "lib/Rewrite/Shared/Convolutions.h"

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
