#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildRewriteStage(OpPassManager &pm,
                              const RewriteOptions &options) {}
