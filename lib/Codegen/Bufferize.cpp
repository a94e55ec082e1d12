#include "lib/Codegen/Bufferize.h"

#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Dialect.h"
#include "lib/Dialect/Signature.h"
#include "lib/Offload/DriverHeader.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/StringExtras.h"

namespace tosac {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static bool isCIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

static void eraseDeadOps(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() > 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

static void decomposeTensorOps(func::FuncOp entry) {
  entry.walk([](tensor::BitcastOp op) {
    IRRewriter(op).replaceOpWithNewOp<arith::BitcastOp>(op, op.getType(),
                                                        op.getSource());
  });
  RewritePatternSet patterns(entry.getContext());
  linalg::populateDecomposePadPatterns(patterns);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  tensor::populateDecomposeTensorConcatPatterns(patterns);
  walkAndApplyPatterns(entry, std::move(patterns));
}

/// Gives each use its own copy of `op`. Upstream's analysis visits every use of
/// a tensor for each one, which takes quadratic time.
static void copyForEachUse(Operation *op) {
  if (op->hasOneUse())
    return;
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
    use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));
  op->erase();
}

/// Ops that share a `tensor.empty` would also have their buffers tied together.
static void unshareSources(func::FuncOp run) {
  SmallVector<Operation *> sources;
  run.walk([&](Operation *op) {
    auto adopted = dyn_cast<bufferization::ToTensorOp>(op);
    if (isa<tensor::EmptyOp>(op) || (adopted && !adopted.getWritable()))
      sources.push_back(op);
  });
  llvm::for_each(sources, copyForEachUse);
}

static LogicalResult bufferizeBody(func::FuncOp run) {
  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  WalkResult check = run.walk([&](Operation *op) -> WalkResult {
    // Lifetimes in the arena follow the order of ops and structured loops.
    if (op->getNumSuccessors() > 0)
      return emitError(op->getLoc())
             << "cannot generate code for '" << op->getName()
             << "'; express the branch with scf.if or scf.while";
    if (options.dynCastBufferizableOp(op) ||
        (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>)))
      return WalkResult::advance();
    return emitError(op->getLoc())
           << "cannot generate code for '" << op->getName()
           << "' on tensors; replace it in the model, or lower it in a pass "
              "that the config runs before codegen";
  });
  if (check.wasInterrupted())
    return failure();
  unshareSources(run);
  cutUpdateChains(run);
  bufferization::BufferizationState state;
  return bufferization::runOneShotBufferize(run, options, state);
}

/// The allocation of which `buffer` is the whole, in the same order.
static memref::AllocOp getWholeAllocation(Value buffer) {
  auto allocation = stripWholeViews(buffer).getDefiningOp<memref::AllocOp>();
  return allocation && allocation.getType().hasStaticShape() ? allocation
                                                             : nullptr;
}

/// The copy into an output is the last access to both of its buffers, so the
/// source can live in the output instead.
static void computeResultsInPlace(func::FuncOp run, size_t outputCount) {
  auto outputs = run.getArguments().take_back(outputCount);
  for (auto copy : llvm::make_early_inc_range(run.getOps<memref::CopyOp>())) {
    Value output = getRootBuffer(copy.getTarget());
    memref::AllocOp allocation = getWholeAllocation(copy.getSource());
    if (!allocation || !llvm::is_contained(outputs, output))
      continue;
    OpBuilder builder(allocation);
    allocation.replaceAllUsesWith(viewPointer(builder, allocation.getLoc(),
                                              output, allocation.getType()));
    allocation.erase();
    copy.erase();
  }
}

static LogicalResult bufferizeModel(ModuleOp module, StringRef name) {
  if (!isCIdentifier(name))
    return emitError(module.getLoc())
           << "the name '" << name
           << "' is not a C identifier; give --name letters, digits and "
              "underscores, and no digit first";
  if (failed(checkDriverNames(module, name)))
    return failure();
  func::FuncOp entry = getEntryFunction(module);
  auto isStatic = [](Type type) {
    return isa<RankedTensorType>(type) &&
           cast<RankedTensorType>(type).hasStaticShape();
  };
  if (!entry || !entry.getBody().hasOneBlock() ||
      !llvm::all_of(entry.getArgumentTypes(), isStatic) ||
      !llvm::all_of(entry.getResultTypes(), isStatic))
    return emitError(module.getLoc())
           << "bufferization needs one public function on static tensors; run "
              "tosac-flatten-model first";

  decomposeTensorOps(entry);
  eraseDeadOps(entry);
  ModelInterface interface;
  interface.name = name.str();
  ConstantPool pool(module);
  FailureOr<RunFunction> lowered = lowerBoundary(entry, pool, interface);
  if (failed(lowered))
    return failure();
  func::FuncOp run = lowered->function;
  if (failed(lowerCustomOps(run, pool, interface)) ||
      failed(bufferizeBody(run)) || failed(pinCarriedBuffers(run)))
    return failure();
  keepVariablesInPlace(run, lowered->variables);
  computeResultsInPlace(run, interface.outputs.size());
  eraseDeadOps(run);
  setModelInterface(module, interface);
  return success();
}

namespace {
struct Bufferize : tosac::impl::BufferizePassBase<Bufferize> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(bufferizeModel(getOperation(), name)))
      signalPassFailure();
  }
};
} // namespace
