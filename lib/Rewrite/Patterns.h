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

void populateActivationsToTablePatterns(mlir::RewritePatternSet &patterns,
                                        Steering *steering = nullptr);
void populateAffineIntoConvPatterns(mlir::RewritePatternSet &patterns,
                                    Steering *steering = nullptr);
void populateCastIntoTransposePatterns(mlir::RewritePatternSet &patterns,
                                       Steering *steering = nullptr);
void populateConv1x1ToMatmulPatterns(mlir::RewritePatternSet &patterns,
                                     Steering *steering = nullptr);
void populateDepthwiseToMulPatterns(mlir::RewritePatternSet &patterns,
                                    Steering *steering = nullptr);
void populateDropIdentitiesPatterns(mlir::RewritePatternSet &patterns,
                                    Steering *steering = nullptr);
void populateMatmulToConv1x1Patterns(mlir::RewritePatternSet &patterns,
                                     Steering *steering = nullptr);
void populateMergeRescalesPatterns(mlir::RewritePatternSet &patterns,
                                   Steering *steering = nullptr);
void populateNarrowI64Patterns(mlir::RewritePatternSet &patterns,
                               Steering *steering = nullptr);
void populateNarrowReduceMaxPatterns(mlir::RewritePatternSet &patterns,
                                     Steering *steering = nullptr);
void populateNarrowTablesPatterns(mlir::RewritePatternSet &patterns,
                                  Steering *steering = nullptr);
void populatePadIntoAvgPoolPatterns(mlir::RewritePatternSet &patterns,
                                    Steering *steering = nullptr);
void populatePadIntoConvPatterns(mlir::RewritePatternSet &patterns,
                                 Steering *steering = nullptr);
void populatePadIntoMaxPoolPatterns(mlir::RewritePatternSet &patterns,
                                    Steering *steering = nullptr);
void populateRemoveTransposesPatterns(mlir::RewritePatternSet &patterns,
                                      Steering *steering = nullptr);
void populateSliceOfConcatPatterns(mlir::RewritePatternSet &patterns,
                                   Steering *steering = nullptr);
void populateSumToDepthwisePatterns(mlir::RewritePatternSet &patterns,
                                    Steering *steering = nullptr);
void populateTransposeConvToConvPatterns(mlir::RewritePatternSet &patterns,
                                         Steering *steering = nullptr);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_PATTERNS_H
