// The pass of each optional rewrite. They differ only in their patterns.

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Rewrite/Steering.h"
#include "lib/Support/UpstreamPolicy.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_ACTIVATIONSTOTABLEPASS
#define GEN_PASS_DEF_AFFINEINTOCONVPASS
#define GEN_PASS_DEF_CASTINTOTRANSPOSEPASS
#define GEN_PASS_DEF_CONV1X1TOMATMULPASS
#define GEN_PASS_DEF_DEPTHWISETOMULPASS
#define GEN_PASS_DEF_DROPIDENTITIESPASS
#define GEN_PASS_DEF_MATMULTOCONV1X1PASS
#define GEN_PASS_DEF_MERGERESCALESPASS
#define GEN_PASS_DEF_NARROWI64PASS
#define GEN_PASS_DEF_NARROWREDUCEMAXPASS
#define GEN_PASS_DEF_NARROWTABLESPASS
#define GEN_PASS_DEF_PADINTOAVGPOOLPASS
#define GEN_PASS_DEF_PADINTOCONVPASS
#define GEN_PASS_DEF_PADINTOMAXPOOLPASS
#define GEN_PASS_DEF_REMOVETRANSPOSESPASS
#define GEN_PASS_DEF_SLICEOFCONCATPASS
#define GEN_PASS_DEF_SUMTODEPTHWISEPASS
#define GEN_PASS_DEF_TRANSPOSECONVTOCONVPASS
#include "lib/Rewrite/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

using PopulateFunction = void (*)(RewritePatternSet &, Steering *);

/// Applies the patterns as the module's profile says, and records the
/// decisions. `policy`, unless empty, overrides the profile's, which may then
/// be absent.
static LogicalResult runRewrite(ModuleOp module, StringRef policy,
                                PopulateFunction populate) {
  std::optional<Policy> forced;
  for (Policy known : {Policy::Always, Policy::Never, Policy::IfUnsupported})
    if (policy == toString(known))
      forced = known;
  if (!policy.empty() && !forced)
    return emitError(module.getLoc())
           << "unknown policy '" << policy
           << "'; use always, never or if-unsupported";

  const Profile *profile = forced && !module->hasAttr(profileAttrName)
                               ? &getProfileWithoutLimits()
                               : getTargetProfile(module);
  if (!profile)
    return failure();

  Steering steering(*profile, forced);
  RewritePatternSet patterns(module.getContext());
  populate(patterns, &steering);
  if (failed(applyPatterns(module, std::move(patterns), &steering)))
    return failure();
  appendDecisions(module, steering.getDecisions());
  return success();
}

namespace {

/// Instantiating this defines the `create...Pass` functions of `Generated`.
template <template <typename> class Generated, PopulateFunction populate>
struct RewritePass : Generated<RewritePass<Generated, populate>> {
  using Generated<RewritePass>::Generated;
  void runOnOperation() override {
    if (failed(runRewrite(this->getOperation(), this->policy, populate)))
      this->signalPassFailure();
  }
};

using namespace tosac::impl;
template struct RewritePass<ActivationsToTablePassBase,
                            populateActivationsToTablePatterns>;
template struct RewritePass<AffineIntoConvPassBase,
                            populateAffineIntoConvPatterns>;
template struct RewritePass<CastIntoTransposePassBase,
                            populateCastIntoTransposePatterns>;
template struct RewritePass<Conv1x1ToMatmulPassBase,
                            populateConv1x1ToMatmulPatterns>;
template struct RewritePass<DepthwiseToMulPassBase,
                            populateDepthwiseToMulPatterns>;
template struct RewritePass<DropIdentitiesPassBase,
                            populateDropIdentitiesPatterns>;
template struct RewritePass<MatmulToConv1x1PassBase,
                            populateMatmulToConv1x1Patterns>;
template struct RewritePass<MergeRescalesPassBase,
                            populateMergeRescalesPatterns>;
template struct RewritePass<NarrowI64PassBase, populateNarrowI64Patterns>;
template struct RewritePass<NarrowReduceMaxPassBase,
                            populateNarrowReduceMaxPatterns>;
template struct RewritePass<NarrowTablesPassBase, populateNarrowTablesPatterns>;
template struct RewritePass<PadIntoAvgPoolPassBase,
                            populatePadIntoAvgPoolPatterns>;
template struct RewritePass<PadIntoConvPassBase, populatePadIntoConvPatterns>;
template struct RewritePass<PadIntoMaxPoolPassBase,
                            populatePadIntoMaxPoolPatterns>;
template struct RewritePass<RemoveTransposesPassBase,
                            populateRemoveTransposesPatterns>;
template struct RewritePass<SliceOfConcatPassBase,
                            populateSliceOfConcatPatterns>;
template struct RewritePass<SumToDepthwisePassBase,
                            populateSumToDepthwisePatterns>;
template struct RewritePass<TransposeConvToConvPassBase,
                            populateTransposeConvToConvPatterns>;

} // namespace
