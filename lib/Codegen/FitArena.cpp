#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Interface.h"
#include "lib/Kernels/Passes.h"
#include "lib/Lowering/Passes.h"
#include "lib/Target/Profile.h"

#include "mlir/Pass/PassManager.h"

namespace tosac {
#define GEN_PASS_DEF_FITARENAPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// The passes that decide the size of the arena.
static OpPassManager buildTrial(const GenerateKernelsPassOptions &options,
                                bool ports) {
  OpPassManager passes(ModuleOp::getOperationName());
  passes.addPass(createGenerateKernelsPass(options));
  passes.addPass(createExpandApplyScalePass());
  passes.addPass(createBufferizePass());
  passes.addPass(createPlanArenaPass({.ports = ports}));
  return passes;
}

namespace {
struct FitArena : tosac::impl::FitArenaPassBase<FitArena> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    buildTrial({}, ports).getDependentDialects(registry);
  }

  FailureOr<int64_t> measure(const GenerateKernelsPassOptions &options) {
    // A pass may run others only on ops inside its own.
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    getOperation().push_back(*copy);
    OpPassManager trial = buildTrial(options, ports);
    if (failed(runPipeline(trial, *copy)))
      return failure();
    FailureOr<ModelInterface> interface = getModelInterface(*copy);
    if (failed(interface))
      return failure();
    return interface->arenaBytes;
  }

  FailureOr<GenerateKernelsPassOptions> choose(int64_t limit) {
    if (!limit)
      return GenerateKernelsPassOptions{.size = size, .threads = threads};
    // The fastest first. Kernels only estimate the arena, so they may have to
    // aim below the limit.
    SmallVector<GenerateKernelsPassOptions> choices;
    if (!size)
      for (int64_t bytes : {int64_t(0), limit, limit / 8 * 7, limit / 4 * 3,
                            limit / 2, int64_t(1)})
        choices.push_back({.threads = threads, .workingBytes = bytes});
    choices.push_back({.size = true, .threads = threads});
    int64_t least = INT64_MAX;
    for (const GenerateKernelsPassOptions &choice : choices) {
      FailureOr<int64_t> bytes = measure(choice);
      if (failed(bytes))
        return failure();
      if (*bytes <= limit)
        return choice;
      least = std::min(least, *bytes);
    }
    return emitError(getOperation().getLoc())
           << "the model needs an arena of " << least
           << " bytes, but the target allows " << limit
           << "; raise codegen.arena_bytes, or use smaller inputs";
  }

  void runOnOperation() override {
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();
    FailureOr<GenerateKernelsPassOptions> options =
        choose(profile->codegen.arenaBytes);
    if (failed(options))
      return signalPassFailure();
    options->printPlans = printPlans;
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createGenerateKernelsPass(*options));
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};
} // namespace
