// The lowerings that replace or complete upstream's, by family of ops.

#ifndef TOSAC_LIB_LOWERING_PATTERNS_H
#define TOSAC_LIB_LOWERING_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace tosac {

/// conv2d, conv3d, depthwise_conv2d, transpose_conv2d and matmul.
void populateContractionLoweringPatterns(mlir::RewritePatternSet &patterns);

/// cond_if, while_loop and variables.
void populateControlFlowLoweringPatterns(mlir::RewritePatternSet &patterns);

/// concat, pad, reshape, slice, tile, gather and scatter.
void populateDataLayoutLoweringPatterns(mlir::RewritePatternSet &patterns);

/// The elementwise ops that upstream gets wrong, with cast and rescale.
void populateElementwiseLoweringPatterns(mlir::RewritePatternSet &patterns);

/// fft2d and rfft2d.
void populateFourierLoweringPatterns(mlir::RewritePatternSet &patterns);

/// The reductions, argmax and the pools.
void populateReductionLoweringPatterns(mlir::RewritePatternSet &patterns);

void populateResizeLoweringPatterns(mlir::RewritePatternSet &patterns);

/// The ops that compute a `!tosa.shape`. They must run in the same pass as the
/// patterns for the ops that use one.
void populateShapeLoweringPatterns(mlir::RewritePatternSet &patterns);

} // namespace tosac

#endif // TOSAC_LIB_LOWERING_PATTERNS_H
