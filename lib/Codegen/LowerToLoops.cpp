#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Attributes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tosac {
#define GEN_PASS_DEF_LOWERTOLOOPSPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// A copy between dense buffers stays, and becomes `memcpy`.
static void convertStridedCopy(memref::CopyOp copy) {
  Value source = stripMemRefCasts(copy.getSource());
  Value target = stripMemRefCasts(copy.getTarget());
  if (isDenseBuffer(cast<MemRefType>(source.getType())) &&
      isDenseBuffer(cast<MemRefType>(target.getType()))) {
    copy->setOperands({source, target});
    return;
  }
  OpBuilder builder(copy);
  linalg::CopyOp::create(builder, copy.getLoc(), source, target);
  copy.erase();
}

/// Whether a pointer and the type say all there is to say about the value.
static bool canPassAsArgument(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return !type || (type.hasStaticShape() && type.isStrided() &&
                   ShapedType::isStaticShape(type.getStridesAndOffset().first));
}

/// Moves `op` into a new function if all that it uses can be passed, and
/// returns the function or null.
static func::FuncOp outlineLoopNest(Operation *op, StringRef name) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  if (!llvm::all_of(used, canPassAsArgument))
    return nullptr;

  Location loc = op->getLoc();
  func::FuncOp function = appendFunction(op->getParentOfType<ModuleOp>(), loc,
                                         name, {}, {}, /*define=*/true);
  Block &body = function.front();
  OpBuilder outside(op);
  auto inside = OpBuilder::atBlockEnd(&body);
  IRMapping mapping;
  SmallVector<Value> arguments, roots;
  for (Value value : used) {
    if (matchPattern(value, m_Constant())) {
      inside.clone(*value.getDefiningOp(), mapping);
      continue;
    }
    auto type = dyn_cast<MemRefType>(value.getType());
    arguments.push_back(type ? getAddress(outside, loc, value) : value);
    roots.push_back(type ? getRootBuffer(value) : Value());
    Value argument = body.addArgument(arguments.back().getType(), loc);
    mapping.map(value,
                type ? viewPointer(inside, loc, argument, type) : argument);
  }
  inside.clone(*op, mapping);
  func::ReturnOp::create(inside, loc);
  function.setType(inside.getFunctionType(body.getArgumentTypes(), {}));
  for (auto [index, root] : llvm::enumerate(roots))
    if (root && llvm::count(roots, root) == 1)
      function.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                          inside.getUnitAttr());
  func::CallOp::create(outside, loc, function, arguments);
  op->erase();
  return function;
}

static LogicalResult expandLoopNest(linalg::LinalgOp op) {
  IRRewriter rewriter(op);
  if (!op.hasPureBufferSemantics() ||
      failed(linalg::linalgOpToLoops(rewriter, op)))
    return emitError(op.getLoc())
           << "cannot turn '" << op->getName()
           << "' into loops; express it as a linalg.generic";
  op->erase();
  return success();
}

/// Whether `loop` only computes, loads and stores, as a scatter does.
static bool isPlainLoop(scf::ForOp loop) {
  WalkResult search = loop.walk([](Operation *op) {
    bool isPlain =
        isa<memref::LoadOp, memref::StoreOp>(op) ||
        (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<MemRefType>));
    return isPlain ? WalkResult::advance() : WalkResult::interrupt();
  });
  return loop.getNumResults() == 0 && !search.wasInterrupted();
}

static LogicalResult lowerToLoops(ModuleOp module, bool vectorize) {
  FailureOr<BufferizedModel> model = getBufferizedModel(module);
  if (failed(model))
    return failure();
  model->run.walk(convertStridedCopy);
  // Iterations share the arena's buffers, so they run in order.
  model->run.walk([](scf::ForallOp loop) {
    IRRewriter rewriter(loop);
    (void)scf::forallToForLoop(rewriter, loop);
  });
  SmallVector<linalg::LinalgOp> nests;
  model->run.walk([&](linalg::LinalgOp op) { nests.push_back(op); });
  // LLVM's time grows faster than the number of loops in one function.
  size_t functions = nests.size();
  for (auto loop : llvm::make_early_inc_range(model->run.getOps<scf::ForOp>()))
    if (isPlainLoop(loop))
      if (func::FuncOp function =
              outlineLoopNest(loop, "loops." + std::to_string(functions++));
          function && vectorize)
        marks::vectorize.set(function);
  for (auto [index, nest] : llvm::enumerate(nests)) {
    if (func::FuncOp function =
            outlineLoopNest(nest, "loops." + std::to_string(index))) {
      nest = *function.getOps<linalg::LinalgOp>().begin();
      if (vectorize)
        marks::vectorize.set(function);
    }
    if (failed(expandLoopNest(nest)))
      return failure();
  }
  return success();
}

namespace {
struct LowerToLoops : tosac::impl::LowerToLoopsPassBase<LowerToLoops> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(lowerToLoops(getOperation(), vectorize)))
      signalPassFailure();
  }
};
} // namespace
