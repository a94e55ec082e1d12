#include "lib/Lowering/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildLowerStage(OpPassManager &pm) {
  pm.addPass(createLowerOpsPass());
  pm.addPass(createExpandApplyScalePass({.onlyIfEarly = true}));
  pm.addPass(createFoldLoweredPass());
  pm.addPass(createVerifyLoweredPass());
}
