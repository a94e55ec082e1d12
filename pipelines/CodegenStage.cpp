#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildCodegenStage(OpPassManager &pm,
                              const CodegenOptions &options) {}
