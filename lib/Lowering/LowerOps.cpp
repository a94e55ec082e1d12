#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Passes.h"
#include "lib/Lowering/Patterns.h"
#include "lib/Lowering/RowUpdates.h"
#include "lib/Support/UpstreamPolicy.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_LOWEROPSPASS
#include "lib/Lowering/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Upstream's reverse, table and transpose build invalid IR unless the result
/// knows just the sizes that the input does. Gives `op` that type, and casts
/// its result back.
static LogicalResult matchInputSizes(Operation *op, PatternRewriter &rewriter) {
  auto input = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!input)
    return rewriter.notifyMatchFailure(op, "the input's rank is unknown");
  SmallVector<int64_t> shape(input.getShape());
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op))
    for (auto [size, axis] : llvm::zip_equal(shape, transpose.getPerms()))
      size = input.getDimSize(axis);

  Value result = op->getResult(0);
  auto declared = cast<TensorType>(result.getType());
  Type wanted = declared.clone(shape);
  if (wanted == declared)
    return rewriter.notifyMatchFailure(op, "the sizes match");
  rewriter.setInsertionPointAfter(op);
  auto back = tensor::CastOp::create(rewriter, op->getLoc(), declared, result);
  rewriter.replaceAllUsesExcept(result, back, back);
  rewriter.modifyOpInPlace(op, [&] { result.setType(wanted); });
  return success();
}

template <typename... OpTs>
static void addMatchInputSizes(RewritePatternSet &patterns) {
  (patterns.add(+[](OpTs op, PatternRewriter &rewriter) {
    return matchInputSizes(op, rewriter);
  }),
   ...);
}

static LogicalResult applyOwnLowerings(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateContractionLoweringPatterns(patterns);
  populateControlFlowLoweringPatterns(patterns);
  populateDataLayoutLoweringPatterns(patterns);
  populateElementwiseLoweringPatterns(patterns);
  populateFourierLoweringPatterns(patterns);
  populateReductionLoweringPatterns(patterns);
  populateResizeLoweringPatterns(patterns);
  populateShapeLoweringPatterns(patterns);
  addMatchInputSizes<tosa::IdentityOp, tosa::ReverseOp, tosa::TableOp,
                     tosa::TransposeOp>(patterns);
  // What exporters and tiling leave among the TOSA ops.
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  return applyPatterns(module, std::move(patterns));
}

static LogicalResult applyUpstreamLowerings(ModuleOp module) {
  TypeConverter converter;
  converter.addConversion([](Type type) { return type; });
  RewritePatternSet patterns(module.getContext());
  populateTrustedLoweringPatterns(converter, patterns);

  // No op is illegal: the contract check says why one stayed. Upstream crashes
  // on types that import does not leave, so those ops are left alone.
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) -> std::optional<bool> {
        if (!isa_and_present<tosa::TosaDialect>(op->getDialect()) ||
            lowering::hasUnrankedTensor(op) ||
            lowering::hasExporterElementType(op))
          return true;
        return std::nullopt;
      });
  return applyPartialConversion(module, target, std::move(patterns),
                                getConversionConfig());
}

namespace {

struct LowerOpsPass : tosac::impl::LowerOpsPassBase<LowerOpsPass> {
  void runOnOperation() override {
    lowering::lowerRowUpdates(getOperation());
    if (failed(applyOwnLowerings(getOperation())) ||
        failed(applyUpstreamLowerings(getOperation())))
      signalPassFailure();
  }
};

} // namespace
