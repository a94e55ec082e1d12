#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildPlaceStage(OpPassManager &pm) {}
