#include "lib/Import/Passes.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Rewrite/Registry.h"
#include "pipelines/Stages.h"

using namespace mlir;
using namespace tosac;

/// Each rewrite runs once, after those that may give it candidates.
static void addOptionalRewrites(OpPassManager &pm) {
  for (const RewriteInfo *rewrite : getRewrites())
    pm.addPass(createRewritePass(*rewrite, rewrite->isChained()));
  pm.addPass(createSearchRewritesPass());
  pm.addPass(createClearRewriteMarksPass());
}

void tosac::buildRewriteStage(OpPassManager &pm,
                              const RewriteOptions &options) {
  if (options.optional)
    addOptionalRewrites(pm);
  // The rewrites keep all that import promised: valid, signless TOSA.
  pm.addPass(createVerifyImportPass());
}
