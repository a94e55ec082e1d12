#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Signature.h"
#include "lib/Support/Limits.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tosac {
#define GEN_PASS_DEF_FLATTENMODELPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Lowering writes a few ops for each of the model's.
static constexpr uint64_t maxLoweredOps = 10 * maxModelOps;

static LogicalResult inlineCalls(ModuleOp module, func::FuncOp entry) {
  SymbolTable symbols(module);
  // Each pending call, and the number of calls that led to it.
  SmallVector<std::pair<func::CallOp, unsigned>> calls;
  unsigned depth = 0;
  auto collect = [&](func::CallOp call) { calls.emplace_back(call, depth); };
  entry.walk(collect);
  uint64_t inlinedOps = 0;
  while (!calls.empty()) {
    auto [call, callers] = calls.pop_back_val();
    depth = callers + 1;
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee.getBody().hasOneBlock() || callee == entry ||
        depth > maxModelNesting)
      return emitError(call.getLoc())
             << "cannot inline '" << call.getCallee()
             << "': machine code needs functions that have one block and do "
                "not call themselves";
    if (inlinedOps > maxLoweredOps)
      return emitError(call.getLoc())
             << "the model has more than " << maxLoweredOps
             << " ops with its calls inlined; split it into several models";
    Block &body = callee.front();
    IRMapping mapping;
    mapping.map(body.getArguments(), call.getOperands());
    OpBuilder builder(call);
    for (Operation &op : body.without_terminator()) {
      builder.clone(op, mapping)->walk(collect);
      ++inlinedOps;
    }
    for (auto [result, value] :
         llvm::zip(call.getResults(), body.getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call.erase();
  }
  for (auto other : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (other != entry)
      other.erase();
  return success();
}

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
      return error << ", but the C interface passes only tensors; make it a "
                      "tensor of rank 0";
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
      failed(inlineCalls(module, entry)))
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
