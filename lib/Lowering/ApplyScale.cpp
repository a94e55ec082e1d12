#include "lib/Lowering/ApplyScale.h"

#include "lib/Lowering/Passes.h"
#include "lib/Support/UpstreamPolicy.h"
#include "lib/Target/Profile.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace tosac {
#define GEN_PASS_DEF_EXPANDAPPLYSCALEPASS
#include "lib/Lowering/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Upstream's expansions are exact, but refuse INEXACT_ROUND, and the 32-bit
/// one builds invalid IR from a narrower value or multiplier.
static LogicalResult normalizeApplyScale(tosa::ApplyScaleOp op,
                                         PatternRewriter &rewriter) {
  auto isNarrow = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth() < 32;
  };
  bool isInexact = op.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND;
  if (!isInexact && !isNarrow(op.getValue()) && !isNarrow(op.getMultiplier()))
    return rewriter.notifyMatchFailure(op, "upstream expands it as it is");

  Type wide = rewriter.getI32Type();
  if (auto shaped = dyn_cast<ShapedType>(op.getType()))
    wide = shaped.clone(wide);
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand &operand : op->getOpOperands().take_front(2))
      if (isNarrow(operand.get()))
        operand.set(
            arith::ExtSIOp::create(rewriter, op.getLoc(), wide, operand.get()));
    if (isInexact)
      op.setRoundingMode(tosa::RoundingMode::SINGLE_ROUND);
  });
  return success();
}

void tosac::populateApplyScaleExpansionPatterns(RewritePatternSet &patterns,
                                                unsigned width) {
  // Ahead of upstream's patterns, whose benefits are 100 and 200.
  patterns.add(normalizeApplyScale, /*benefit=*/300);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns, width == 32);
}

namespace {

struct ExpandApplyScalePass
    : tosac::impl::ExpandApplyScalePassBase<ExpandApplyScalePass> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    unsigned bits = width;
    if (bits == 0 || onlyIfEarly) {
      const Profile *profile = getTargetProfile(root);
      if (!profile)
        return signalPassFailure();
      if (onlyIfEarly && profile->applyScale.lower != ApplyScale::Lower::Early)
        return markAllAnalysesPreserved();
      bits = bits == 0 ? profile->applyScale.width : bits;
    }
    if (bits != 32 && bits != 64) {
      emitError(root->getLoc()) << "apply_scale cannot be expanded in " << bits
                                << " bits; use a width of 32 or 64";
      return signalPassFailure();
    }

    RewritePatternSet patterns(&getContext());
    populateApplyScaleExpansionPatterns(patterns, bits);
    if (failed(applyPatterns(root, std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
