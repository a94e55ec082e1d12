#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Passes.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_VERIFYLOWEREDPASS
#include "lib/Lowering/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static bool isPromisedByLower(Operation *op, const Profile &profile) {
  if (!op->isRegistered() || isa<ModuleOp, cf::AssertOp, tosa::CustomOp>(op))
    return true;
  if (isa<tosa::ApplyScaleOp>(op))
    return profile.applyScale.lower == ApplyScale::Lower::Backend;
  return llvm::is_contained<StringRef>(
      {"arith", "func", "linalg", "math", "ml_program", "scf", "tensor"},
      op->getName().getDialectNamespace());
}

static StringRef explainLeftover(Operation *op) {
  if (isa<tosa::ApplyScaleOp>(op))
    return "its profile expands this op early; run "
           "--tosac-expand-apply-scale first";
  if (lowering::hasExporterElementType(op))
    return "it has an unsigned or quantised type; run the import stage first";
  if (lowering::hasUnrankedTensor(op))
    return "the rank of one of its tensors is unknown; give the model's inputs "
           "a shape with --input-shape";
  return "it has no lowering to Linalg; express it with the operators of TOSA "
         "1.0, or as a tosa.custom";
}

/// Whether `op` is left only because an op that uses it is.
static bool servesLeftover(Operation *op) {
  return !op->use_empty() && isa<tosa::shapeType>(op->getResult(0).getType());
}

namespace {

struct VerifyLoweredPass
    : tosac::impl::VerifyLoweredPassBase<VerifyLoweredPass> {
  void runOnOperation() override {
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();

    SmallVector<Operation *> leftovers;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      // The routines that call a driver are lowered already.
      if (isa<LLVM::LLVMFuncOp>(op))
        return WalkResult::skip();
      if (!isPromisedByLower(op, *profile))
        leftovers.push_back(op);
      return WalkResult::advance();
    });
    if (leftovers.empty())
      return markAllAnalysesPreserved();

    // Causes come before their symptoms, and one error serves each kind of op.
    if (!llvm::all_of(leftovers, servesLeftover))
      llvm::erase_if(leftovers, servesLeftover);
    DenseSet<OperationName> reported;
    for (Operation *op : leftovers)
      if (reported.insert(op->getName()).second)
        emitError(op->getLoc())
            << "cannot lower '" << op->getName() << "' for target '"
            << profile->name << "': " << explainLeftover(op);
    signalPassFailure();
  }
};

} // namespace
