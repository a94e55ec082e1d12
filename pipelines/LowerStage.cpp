#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildLowerStage(OpPassManager &pm) {}
