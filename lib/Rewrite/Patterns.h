// The optional rewrites as patterns, for use in any MLIR tool. docs/rewrites.md
// describes each one.
//
// With a Steering (lib/Rewrite/Steering.h), a profile decides each candidate
// and the reasons are recorded. Without one, a rewrite fires wherever it is
// right. Apply the patterns with `applyPatterns`
// (lib/Support/UpstreamPolicy.h), since several of upstream's TOSA folds give
// wrong values. They create ops of the TOSA and Tensor dialects.

#ifndef TOSAC_LIB_REWRITE_PATTERNS_H
#define TOSAC_LIB_REWRITE_PATTERNS_H

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace tosac {

class Steering;

/// `populateConv1x1ToMatmulPatterns`, and so on for each line of Rewrites.def.
#define TOSAC_REWRITE(Class, name, kind)                                       \
  void populate##Class##Patterns(mlir::RewritePatternSet &patterns,            \
                                 Steering *steering = nullptr);
#include "lib/Target/Rewrites.def"

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_PATTERNS_H
