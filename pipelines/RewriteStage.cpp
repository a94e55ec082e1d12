#include "lib/Import/Passes.h"
#include "lib/Rewrite/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;
using namespace tosac;

/// Each rewrite runs once, after those that may give it candidates.
static void addOptionalRewrites(OpPassManager &pm) {
  // Types and data movement first, since they hide the patterns that follow.
  pm.addPass(createCastIntoTransposePass());
  pm.addPass(createNarrowI64Pass());
  pm.addPass(createSliceOfConcatPass());
  pm.addPass(createDropIdentitiesPass());
  pm.addPass(createRemoveTransposesPass());

  pm.addPass(createAffineIntoConvPass());
  pm.addPass(createActivationsToTablePass());
  pm.addPass(createMergeRescalesPass());
  // This one reads a maximum in the form that the next one changes.
  pm.addPass(createNarrowTablesPass());
  pm.addPass(createNarrowReduceMaxPass());

  // What makes convolutions, then what joins them, then what replaces them.
  pm.addPass(createSumToDepthwisePass());
  pm.addPass(createPadIntoAvgPoolPass());
  pm.addPass(createTransposeConvToConvPass());
  pm.addPass(createMatmulToConv1x1Pass());
  pm.addPass(createPadIntoConvPass());
  pm.addPass(createPadIntoMaxPoolPass());
  pm.addPass(createConv1x1ToMatmulPass());
  pm.addPass(createDepthwiseToMulPass());
  pm.addPass(createClearRewriteMarksPass());
}

void tosac::buildRewriteStage(OpPassManager &pm,
                              const RewriteOptions &options) {
  if (options.optional)
    addOptionalRewrites(pm);
  // The rewrites keep all that import promised: valid, signless TOSA.
  pm.addPass(createVerifyImportPass());
}
