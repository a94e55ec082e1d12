#include "lib/Import/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildImportStage(OpPassManager &pm, const ImportOptions &options) {
  pm.addPass(createSelectEntryPass({.entry = options.entry}));
  pm.addPass(createRecordSignaturePass());
  // Unsigned ops are rewritten with helpers that need their operands' ranks.
  pm.addPass(createInferShapesPass(
      {.inputShapes = SmallVector<std::string>(options.inputShapes.begin(),
                                               options.inputShapes.end())}));
  pm.addPass(createConvertToSignlessPass());
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createRemoveNoOpsPass());
  pm.addPass(createVerifyImportPass());
}
