#include "lib/Import/Passes.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tosac {
#define GEN_PASS_DEF_REMOVENOOPSPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static bool clampsNothing(tosa::ClampOp op) {
  if (auto min = dyn_cast<IntegerAttr>(op.getMinVal()))
    return min.getType().isSignlessInteger() &&
           min.getValue().isMinSignedValue() &&
           cast<IntegerAttr>(op.getMaxVal()).getValue().isMaxSignedValue();
  // With IGNORE, even this clamp turns NaN into its lower bound.
  return op.getNanMode() == tosa::NanPropagationMode::PROPAGATE &&
         cast<FloatAttr>(op.getMinVal()).getValue().isNegInfinity() &&
         cast<FloatAttr>(op.getMaxVal()).getValue().isPosInfinity();
}

static bool isShapeOfAll(Value shape, int64_t entry) {
  std::optional<SmallVector<int64_t>> entries = getConstantShape(shape);
  return entries &&
         llvm::all_of(*entries, [&](int64_t e) { return e == entry; });
}

/// Whether `op` gives the value of its first operand, whatever that is.
static bool returnsItsInput(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return false;
  auto type = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!type || type != op->getResult(0).getType())
    return false;
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tosa::CastOp, tosa::IdentityOp>([](auto) { return true; })
      .Case<tosa::ClampOp>(clampsNothing)
      .Case([](tosa::ConcatOp op) { return op.getInput1().size() == 1; })
      .Case([](tosa::PadOp op) { return isShapeOfAll(op.getPadding(), 0); })
      .Case([](tosa::TileOp op) { return isShapeOfAll(op.getMultiples(), 1); })
      .Case([](tosa::TransposeOp op) { return llvm::is_sorted(op.getPerms()); })
      .Case([&](tosa::ReverseOp op) {
        return type.getDimSize(op.getAxis()) == 1;
      })
      // A single open extent is fixed by the number of elements.
      .Case([&](tosa::ReshapeOp) { return type.getNumDynamicDims() <= 1; })
      .Case([&](tosa::SliceOp) { return type.hasStaticShape(); })
      .Default([](Operation *) { return false; });
}

namespace {

struct RemoveNoOpsPass : tosac::impl::RemoveNoOpsPassBase<RemoveNoOpsPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (auto reshape = dyn_cast<tosa::ReshapeOp>(op))
        if (auto earlier = reshape.getInput1().getDefiningOp<tosa::ReshapeOp>())
          reshape.getInput1Mutable().set(earlier.getInput1());
      if (returnsItsInput(op))
        op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    });
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (isa<tosa::TosaOp>(op) && isOpTriviallyDead(op))
            op->erase();
        });
  }
};

} // namespace
