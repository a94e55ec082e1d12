#include "lib/Support/UpstreamPolicy.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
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

template <typename... OpTs>
static bool isOneOf(OperationName name) {
  return ((name.getTypeID() == TypeID::get<OpTs>()) || ...);
}

/// Whether upstream's lowering of the op `name` may run. For every other op,
/// the lowering in lib/Lowering says what is wrong with upstream's.
static bool isTrustedLowering(OperationName name) {
  using namespace tosa;
  return isOneOf<AbsOp, AddOp, BitwiseAndOp, BitwiseNotOp, BitwiseOrOp,
                 BitwiseXorOp, CeilOp, ClzOp, ConstOp, CosOp, EqualOp, ErfOp,
                 ExpOp, FloorOp, GreaterEqualOp, GreaterOp, IdentityOp, LogOp,
                 LogicalAndOp, LogicalNotOp, LogicalOrOp, LogicalXorOp, PowOp,
                 ReciprocalOp, ReverseOp, RsqrtOp, SelectOp, SinOp, SubOp,
                 TableOp, TanhOp, TransposeOp>(name);
}

void tosac::populateTrustedLoweringPatterns(const TypeConverter &converter,
                                            RewritePatternSet &patterns) {
  RewritePatternSet upstream(patterns.getContext());
  tosa::populateTosaToArithConversionPatterns(&upstream);
  tosa::populateTosaToLinalgConversionPatterns(converter, &upstream);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &upstream, {});
  for (std::unique_ptr<RewritePattern> &pattern :
       upstream.getNativePatterns()) {
    std::optional<OperationName> root = pattern->getRootKind();
    if (root && isTrustedLowering(*root))
      patterns.add(std::move(pattern));
  }
}
