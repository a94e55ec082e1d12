#ifndef TOSAC_LIB_LOWERING_APPLYSCALE_H
#define TOSAC_LIB_LOWERING_APPLYSCALE_H

#include "mlir/IR/PatternMatch.h"

namespace tosac {

/// Expands `tosa.apply_scale`, on scalars and vectors, into exact Arith ops.
/// With a `width` of 32, values of up to 32 bits need no wider arithmetic; with
/// 64, and for wider values, the product is an i64.
void populateApplyScaleExpansionPatterns(mlir::RewritePatternSet &patterns,
                                         unsigned width);

} // namespace tosac

#endif // TOSAC_LIB_LOWERING_APPLYSCALE_H
