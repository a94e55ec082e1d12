#include "lib/Lowering/Lowering.h"

#include "lib/Support/Constants.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace tosac;
using namespace tosac::lowering;

static bool isPendingShape(Value value) {
  return isa<tosa::shapeType>(value.getType()) &&
         !isa_and_present<tosa::ConstShapeOp, UnrealizedConversionCastOp>(
             value.getDefiningOp());
}

static bool anyTensor(Operation *op, function_ref<bool(TensorType)> test) {
  auto passes = [&](Type type) {
    return isa<TensorType>(type) && test(cast<TensorType>(type));
  };
  return llvm::any_of(op->getOperandTypes(), passes) ||
         llvm::any_of(op->getResultTypes(), passes);
}

bool lowering::hasUnrankedTensor(Operation *op) {
  return anyTensor(op, [](TensorType type) { return !type.hasRank(); });
}

bool lowering::hasExporterElementType(Operation *op) {
  return anyTensor(op, [](TensorType type) {
    return !type.getElementType().isSignlessIntOrIndexOrFloat();
  });
}

namespace {

class LoweringPattern : public RewritePattern {
public:
  LoweringPattern(MLIRContext *context, StringRef name, Lowering lowering)
      : RewritePattern(name, /*benefit=*/1, context),
        lowering(std::move(lowering)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (hasUnrankedTensor(op) || hasExporterElementType(op))
      return rewriter.notifyMatchFailure(op, "the types are not import's");
    if (llvm::any_of(op->getOperands(), isPendingShape))
      return rewriter.notifyMatchFailure(op, "a shape is not lowered yet");

    Emitter b(op->getLoc(), rewriter);
    Values results = lowering(b, op);
    for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
      result = b.cast(result, type);
    rewriter.replaceOp(op, results);
    return success();
  }

private:
  Lowering lowering;
};

} // namespace

void lowering::addLowering(RewritePatternSet &patterns, StringRef name,
                           Lowering lowering) {
  patterns.add<LoweringPattern>(patterns.getContext(), name,
                                std::move(lowering));
}

Values lowering::getExtents(Emitter &b, Value shape) {
  if (auto standIn = shape.getDefiningOp<UnrealizedConversionCastOp>())
    return standIn.getInputs();
  return llvm::map_to_vector(*getConstantShape(shape),
                             [&](int64_t extent) { return b.index(extent); });
}

Value lowering::createShape(Emitter &b, ValueRange extents) {
  Type type = tosa::shapeType::get(b.getContext(), extents.size());
  return UnrealizedConversionCastOp::create(b, type, extents).getResult(0);
}
