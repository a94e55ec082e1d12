// What the rewrites of convolutions share.

#ifndef TOSAC_LIB_REWRITE_SHARED_CONVOLUTIONS_H
#define TOSAC_LIB_REWRITE_SHARED_CONVOLUTIONS_H

#include "lib/Rewrite/Draft.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {

/// The pixels of the NHWC `image` that a 1x1 kernel meets: one for each output
/// pixel, with `zeroPoint` where it meets padding.
mlir::FailureOr<mlir::Value> selectPixels(Draft &draft, mlir::Value image,
                                          mlir::Value zeroPoint,
                                          llvm::ArrayRef<int64_t> pad,
                                          llvm::ArrayRef<int64_t> stride);

struct SlidingWindow {
  llvm::ArrayRef<int64_t> kernel, pad, stride;
};

/// The i32 sum of `factor * (image - zeroPoint)` over each window of an i8
/// `image`, as a depthwise convolution.
mlir::FailureOr<mlir::Value> sumWindows(Draft &draft, mlir::Value image,
                                        mlir::Value zeroPoint, int64_t factor,
                                        SlidingWindow window,
                                        llvm::ArrayRef<int64_t> resultShape);

/// Declines unless `pool` is of i8 and has no padding.
mlir::LogicalResult requirePlainAveragePool(Draft &draft,
                                            mlir::tosa::AvgPool2dOp pool);

/// Replaces such a pool by the sum and the rescale that the specification
/// defines it as, over `image` with the zero point as `pad`.
mlir::LogicalResult replaceAveragePool(Draft &draft,
                                       mlir::tosa::AvgPool2dOp pool,
                                       mlir::Value image,
                                       llvm::ArrayRef<int64_t> pad);

/// Declines unless a reshape can give `shape`.
mlir::LogicalResult requireReshapeTo(Draft &draft,
                                     llvm::ArrayRef<int64_t> shape);

/// Declines unless every extent of `weight` is known.
mlir::LogicalResult requireStaticWeights(Draft &draft, mlir::Value weight);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SHARED_CONVOLUTIONS_H
