#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Signature.h"
#include "lib/Support/Inline.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/TosaBuilder.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tosac {
#define GEN_PASS_DEF_FLATTENMODELPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Lowering writes a few ops for each of the model's.
static constexpr uint64_t maxLoweredOps = 10 * maxModelOps;

static bool isOpenTensor(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// Upstream's canonicalization does this, and is safe now that no TOSA op on
/// tensors is left to fold. A model that is static already skips it, and keeps
/// the forms that the kernel generator matches.
static void propagateStaticShapes(func::FuncOp entry) {
  WalkResult search = entry.walk([](Operation *op) {
    return llvm::any_of(op->getResultTypes(), isOpenTensor)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (!search.wasInterrupted())
    return;
  MLIRContext *context = entry.getContext();
  RewritePatternSet patterns(context);
  for (Dialect *dialect : context->getLoadedDialects())
    if (!isa<tosa::TosaDialect>(dialect))
      dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    if (!isa<tosa::TosaDialect>(name.getDialect()))
      name.getCanonicalizationPatterns(patterns, context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  // What does not converge is still correct.
  (void)applyPatternsGreedily(entry, std::move(patterns),
                              GreedyRewriteConfig().setUseTopDownTraversal());

  Operation *terminator = entry.front().getTerminator();
  for (OpOperand &result : terminator->getOpOperands())
    while (isOpenTensor(result.get().getType()) &&
           result.get().getDefiningOp<tensor::CastOp>())
      result.set(result.get().getDefiningOp()->getOperand(0));
  entry.setType(FunctionType::get(context, entry.getArgumentTypes(),
                                  terminator->getOperandTypes()));
}

static std::string suggestTensorFor(Type type) {
  if (isa<tosa::shapeType>(type))
    return "give the shape with 'tosa.const_shape' inside the function";
  auto shaped = dyn_cast<ShapedType>(type);
  Type element = shaped ? shaped.getElementType() : type;
  if (element.isIndex())
    element = IntegerType::get(type.getContext(), 64);
  if (!isSupportedElementType(element) || (shaped && !shaped.hasRank()))
    return "make it a tensor of integers or floats, with a static shape";
  return "make it a " +
         describeType(RankedTensorType::get(
             shaped ? shaped.getShape() : ArrayRef<int64_t>(), element));
}

static LogicalResult checkPorts(Location loc, ArrayRef<Port> ports,
                                StringRef kind, StringRef remedy) {
  for (auto [index, port] : llvm::enumerate(ports)) {
    auto tensor = dyn_cast<TensorType>(port.type);
    if (tensor && tensor.hasStaticShape())
      continue;
    InFlightDiagnostic error = emitError(loc) << kind << " " << index;
    if (!port.name.empty())
      error << " ('" << port.name << "')";
    error << " has type " << port.type;
    if (!tensor)
      return error << ", but the C interface passes only tensors; "
                   << suggestTensorFor(port.type);
    return error << ", but machine code needs static shapes; " << remedy;
  }
  return success();
}

static LogicalResult flattenModel(ModuleOp module) {
  func::FuncOp entry = getEntryFunction(module);
  if (!entry || !entry.getBody().hasOneBlock())
    return emitError(module.getLoc())
           << "code generation needs one public function of one block; run "
              "the import stage first";
  if (failed(checkPorts(entry.getLoc(), getSignature(entry).inputs, "input",
                        "pin every input with --input-shape, in argument "
                        "order")) ||
      failed(inlineIntoEntry(entry, maxLoweredOps)))
    return failure();
  propagateStaticShapes(entry);
  return checkPorts(entry.getLoc(), getSignature(entry).outputs, "output",
                    "it does not follow from the inputs' shapes, so give it "
                    "a static type in the model");
}

namespace {
struct FlattenModel : tosac::impl::FlattenModelPassBase<FlattenModel> {
  void runOnOperation() override {
    if (failed(flattenModel(getOperation())))
      signalPassFailure();
  }
};
} // namespace
