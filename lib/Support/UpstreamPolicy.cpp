#include "lib/Support/UpstreamPolicy.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

LogicalResult tosac::applyPatterns(Operation *op,
                                   const FrozenRewritePatternSet &patterns,
                                   RewriterBase::Listener *listener) {
  GreedyRewriteConfig config;
  config.enableFolding(false)
      .enableConstantCSE(false)
      .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
      .setUseTopDownTraversal()
      .setMaxIterations(GreedyRewriteConfig::kNoLimit)
      .setListener(listener);
  return applyPatternsGreedily(op, patterns, config);
}

ConversionConfig tosac::getConversionConfig() {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return config;
}

/// Whether upstream's lowering of the op `name` may run. Each lowering in
/// lib/Lowering says what is wrong with the one that it replaces.
static bool isTrustedLowering(StringRef name) {
  return llvm::is_contained({tosa::ConstOp::getOperationName(),
                             tosa::IdentityOp::getOperationName(),
                             tosa::TransposeOp::getOperationName()},
                            name);
}

void tosac::populateTrustedLoweringPatterns(const TypeConverter &converter,
                                            RewritePatternSet &patterns) {
  RewritePatternSet upstream(patterns.getContext());
  tosa::populateTosaToArithConversionPatterns(&upstream);
  tosa::populateTosaToTensorConversionPatterns(converter, &upstream);
  tosa::populateTosaToLinalgConversionPatterns(converter, &upstream);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &upstream, {});
  for (std::unique_ptr<RewritePattern> &pattern :
       upstream.getNativePatterns()) {
    std::optional<OperationName> root = pattern->getRootKind();
    if (root && isTrustedLowering(root->getStringRef()))
      patterns.add(std::move(pattern));
  }
}
