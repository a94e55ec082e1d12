#include "lib/Import/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildImportStage(OpPassManager &pm, const ImportOptions &options) {
  SmallVector<std::string> shapes(options.inputShapes.begin(),
                                  options.inputShapes.end());
  pm.addPass(createSelectEntryPass({.entry = options.entry}));
  pm.addPass(createPinTflitePass({.inputShapes = shapes}));
  pm.addPass(createCutModelPass({.tensors = SmallVector<std::string>(
                                     options.cut.begin(), options.cut.end())}));
  pm.addPass(createFinishTflitePass());
  pm.addPass(createRecordSignaturePass());
  // Unsigned ops are rewritten with helpers that need their operands' ranks.
  pm.addPass(createInferShapesPass({.inputShapes = shapes}));
  pm.addPass(createConvertToSignlessPass());
  pm.addPass(
      createTieStatePass({.ties = SmallVector<std::string>(
                              options.state.begin(), options.state.end())}));
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createRemoveNoOpsPass());
  pm.addPass(createVerifyImportPass());
}
