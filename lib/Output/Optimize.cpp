#include "lib/Dialect/Attributes.h"
#include "lib/Output/MachineModule.h"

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

/// What every function gets. It keeps the instructions and the loops that a
/// kernel chose: it removes duplicates and loops that run once, tests at the
/// bottom of loops, and hoists invariants.
static llvm::FunctionPassManager buildTidyingPasses() {
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::SimplifyCFGPass());
  llvm::LoopPassManager loops;
  loops.addPass(llvm::LoopRotatePass());
  loops.addPass(llvm::LICMPass(llvm::LICMOptions()));
  loops.addPass(llvm::LoopDeletionPass());
  passes.addPass(llvm::createFunctionToLoopPassAdaptor(std::move(loops),
                                                       /*UseMemorySSA=*/true));
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::SimplifyCFGPass());
  return passes;
}

/// Without fast-math flags, the vectoriser keeps the order of float sums.
static llvm::FunctionPassManager buildVectorizingPasses() {
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(
      llvm::createFunctionToLoopPassAdaptor(llvm::LoopIdiomRecognizePass()));
  passes.addPass(llvm::LoopVectorizePass(
      llvm::LoopVectorizeOptions().setInterleaveOnlyWhenForced(true)));
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(llvm::SimplifyCFGPass());
  return passes;
}

void tosac::optimizeModule(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager functionAnalyses;
  llvm::CGSCCAnalysisManager callGraphAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses,
                               callGraphAnalyses, moduleAnalyses);

  // Plain loops of one shape give equal functions, which are then compiled
  // once. Equal kernels were merged as they were generated.
  llvm::ModulePassManager pruning;
  pruning.addPass(llvm::GlobalDCEPass());
  pruning.addPass(llvm::MergeFunctionsPass());
  pruning.run(module, moduleAnalyses);

  llvm::FunctionPassManager tidying = buildTidyingPasses();
  llvm::FunctionPassManager vectorizing = buildVectorizingPasses();
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    tidying.run(function, functionAnalyses);
    if (function.hasFnAttribute(marks::vectorize.name))
      vectorizing.run(function, functionAnalyses);
    functionAnalyses.clear(function, function.getName());
  }
}
