#include "lib/Codegen/Passes.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace tosac {
#define GEN_PASS_DEF_CHECKCODEGENPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// The first op of another dialect. A cast is only the trace of such an op, so
/// it is the answer only if there is no other.
static Operation *findUnconvertedOp(ModuleOp module) {
  Operation *found = nullptr;
  module.getBody()->walk([&](Operation *op) {
    if (!isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect()) &&
        (!found || isa<UnrealizedConversionCastOp>(found)))
      found = op;
  });
  return found;
}

namespace {
struct CheckCodegen : tosac::impl::CheckCodegenPassBase<CheckCodegen> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    Operation *op = findUnconvertedOp(getOperation());
    if (!op)
      return;
    if (const Profile *profile = getTargetProfile(getOperation()))
      emitError(op->getLoc())
          << "cannot generate code for '" << op->getName() << "' on target '"
          << profile->name
          << "'; replace it in the model, or lower it in a pass that the "
             "config runs before codegen";
    signalPassFailure();
  }
};
} // namespace
