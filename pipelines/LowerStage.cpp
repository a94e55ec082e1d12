#include "lib/Lowering/Passes.h"
#include "lib/Offload/Passes.h"
#include "lib/Rewrite/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildLowerStage(OpPassManager &pm) {
  buildLowerStageWith(pm, LowerOptions());
}

void tosac::buildLowerStageWith(OpPassManager &pm,
                                const LowerOptions &options) {
  pm.addPass(createOffloadRegionsPass({.mode = options.offload}));
  pm.addPass(createEmulateRescalesPass());
  pm.addPass(createLowerOpsPass());
  pm.addPass(createExpandApplyScalePass({.onlyIfEarly = true}));
  pm.addPass(createFoldLoweredPass());
  pm.addPass(createVerifyLoweredPass());
}
