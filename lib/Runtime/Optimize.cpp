#include "lib/Runtime/MachineModule.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/MergeFunctions.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/LoopIdiomRecognize.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"

using namespace llvm;

/// What every function gets. It keeps the instructions and the loops that a
/// kernel chose: it removes duplicates and loops that run once, tests at the
/// bottom of loops, and hoists invariants.
static FunctionPassManager buildTidyingPasses() {
  FunctionPassManager passes;
  passes.addPass(EarlyCSEPass());
  passes.addPass(SimplifyCFGPass());
  LoopPassManager loops;
  loops.addPass(LoopRotatePass());
  loops.addPass(LICMPass(LICMOptions()));
  loops.addPass(LoopDeletionPass());
  passes.addPass(
      createFunctionToLoopPassAdaptor(std::move(loops), /*UseMemorySSA=*/true));
  passes.addPass(EarlyCSEPass());
  passes.addPass(SimplifyCFGPass());
  return passes;
}

/// Without fast-math flags, the vectoriser keeps the order of float sums.
static FunctionPassManager buildVectorizingPasses() {
  FunctionPassManager passes;
  passes.addPass(InstCombinePass());
  passes.addPass(createFunctionToLoopPassAdaptor(LoopIdiomRecognizePass()));
  passes.addPass(LoopVectorizePass(
      LoopVectorizeOptions().setInterleaveOnlyWhenForced(true)));
  passes.addPass(InstCombinePass());
  passes.addPass(SimplifyCFGPass());
  return passes;
}

void tosac::optimizeModule(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loopAnalyses;
  FunctionAnalysisManager functionAnalyses;
  CGSCCAnalysisManager callGraphAnalyses;
  ModuleAnalysisManager moduleAnalyses;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses,
                               callGraphAnalyses, moduleAnalyses);

  // Layers of one shape give equal functions, which are then compiled once.
  ModulePassManager pruning;
  pruning.addPass(GlobalDCEPass());
  pruning.addPass(MergeFunctionsPass());
  pruning.run(module, moduleAnalyses);

  FunctionPassManager tidying = buildTidyingPasses();
  FunctionPassManager vectorizing = buildVectorizingPasses();
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    tidying.run(function, functionAnalyses);
    if (function.hasFnAttribute(vectorizeAttrName))
      vectorizing.run(function, functionAnalyses);
    functionAnalyses.clear(function, function.getName());
  }
}
