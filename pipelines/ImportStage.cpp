#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildImportStage(OpPassManager &pm, const ImportOptions &options) {}
