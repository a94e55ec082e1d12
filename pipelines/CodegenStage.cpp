#include "lib/Codegen/Passes.h"
#include "lib/Kernels/Passes.h"
#include "lib/Lowering/Passes.h"
#include "pipelines/Stages.h"

using namespace mlir;

void tosac::buildCodegenStage(OpPassManager &pm,
                              const CodegenOptions &options) {
  pm.addPass(createFlattenModelPass());
  if (options.kernels)
    pm.addPass(createFitArenaPass({.size = options.size,
                                   .threads = options.threads,
                                   .ports = options.portsInArena,
                                   .printPlans = options.printKernels}));
  // Kernels have expanded theirs in fewer instructions.
  pm.addPass(createExpandApplyScalePass());

  pm.addPass(createBufferizePass({.name = options.name}));
  if (options.profile)
    pm.addPass(createTimeStepsPass());
  // Before the plan, while distinct buffers are still distinct allocations.
  pm.addPass(
      createLowerToLoopsPass({.vectorize = options.kernels && !options.size}));
  pm.addPass(createPlanArenaPass({.ports = options.portsInArena}));
  pm.addPass(createLowerLaunchesPass());

  pm.addPass(createLowerBuffersPass());
  pm.addPass(createEmulateNarrowFloatsPass());
  pm.addPass(createLegalizeMathPass());
  pm.addPass(createLowerToLLVMPass({.size = options.size}));
  pm.addPass(createCheckCodegenPass());
}
