#include "lib/Placement/Passes.h"
#include "lib/Rewrite/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildPlaceStage(OpPassManager &pm) {
  pm.addPass(createPlaceOpsPass());
  pm.addPass(createFitRescalesPass());
  pm.addPass(createCheckPlacementPass());
}
