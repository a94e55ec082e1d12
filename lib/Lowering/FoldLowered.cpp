#include "lib/Lowering/Passes.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tosac {
#define GEN_PASS_DEF_FOLDLOWEREDPASS
#include "lib/Lowering/Passes.h.inc"
} // namespace tosac

using namespace mlir;

namespace {

struct FoldLoweredPass : tosac::impl::FoldLoweredPassBase<FoldLoweredPass> {
  void runOnOperation() override {
    WalkResult search = getOperation()->walk([](tosa::TosaOp op) {
      return isa<tosa::ApplyScaleOp, tosa::CustomOp>(*op)
                 ? WalkResult::advance()
                 : WalkResult::interrupt();
    });
    if (search.wasInterrupted())
      return markAllAnalysesPreserved();

    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    // Stopping short of a fixed point leaves correct IR.
    (void)applyPatternsGreedily(getOperation(), {}, config);
  }
};

} // namespace
