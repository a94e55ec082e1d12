// The one place that says which of upstream's TOSA patterns and folds may run.
//
// - No fold of a TOSA op runs. Several give wrong values (`mul` by a float
//   zero drops NaN, `mul` by one forgets to widen, `add` of zero forgets to
//   broadcast, a double `negate` forgets to saturate), and folds cannot be
//   switched off by name. So use the drivers below, and never `createOrFold`,
//   `canonicalize` or the inliner's default pipeline while TOSA ops remain.
// - No TOSA canonicalization runs: they force rewrites that the profile owns.
// - Upstream's lowerings run only for the ops listed in UpstreamPolicy.cpp.

#ifndef TOSAC_LIB_SUPPORT_UPSTREAMPOLICY_H
#define TOSAC_LIB_SUPPORT_UPSTREAMPOLICY_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tosac {

/// Applies `patterns` inside `op`, top down, until none matches, and erases
/// dead ops. Folds nothing and leaves constants where they are.
mlir::LogicalResult
applyPatterns(mlir::Operation *op,
              const mlir::FrozenRewritePatternSet &patterns,
              mlir::RewriterBase::Listener *listener = nullptr);

/// Settings for a dialect conversion that folds nothing.
mlir::ConversionConfig getConversionConfig();

/// Adds those of upstream's TOSA lowerings that follow the specification for
/// every type and shape. `converter` must outlive `patterns`.
void populateTrustedLoweringPatterns(const mlir::TypeConverter &converter,
                                     mlir::RewritePatternSet &patterns);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_UPSTREAMPOLICY_H
