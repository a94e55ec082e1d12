#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/Path.h"

namespace tosac {
#define GEN_PASS_DEF_TIMESTEPSPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Such as "loops: linalg.generic 1x8x8x3xi8", by the buffer that is written.
static std::string describeLoops(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "loops: " << op->getName() << " ";
  auto type = cast<MemRefType>(op->getOperands().back().getType());
  for (int64_t extent : type.getShape())
    os << (ShapedType::isDynamic(extent) ? "?" : std::to_string(extent)) << "x";
  os << type.getElementType();
  return text;
}

static int64_t countLoopMacs(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || op.hasDynamicShape() ||
      op.getBlock()->getOps<arith::MulIOp>().empty() ==
          op.getBlock()->getOps<arith::MulFOp>().empty())
    return 0;
  return llvm::product_of(op.getStaticLoopRanges());
}

static int64_t countOperandBytes(Operation *op) {
  int64_t bytes = 0;
  for (Type operand : op->getOperandTypes())
    if (auto type = dyn_cast<MemRefType>(operand);
        type && type.hasStaticShape())
      bytes += type.getNumElements() * getStorageBytes(type.getElementType());
  return bytes;
}

static std::string nameLayer(Location loc) {
  if (auto name = loc->findInstanceOf<NameLoc>())
    return name.getName().str();
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place || place.getLine() == 0)
    return "";
  return (llvm::sys::path::filename(place.getFilename()) + ":" +
          Twine(place.getLine()))
      .str();
}

static std::optional<TimedStep> getTimedStep(Operation *op) {
  TimedStep step{.bytes = countOperandBytes(op),
                 .layer = nameLayer(op->getLoc())};
  if (auto description = op->getAttrOfType<StringAttr>("description")) {
    step.description = description.str();
    if (auto macs = op->getAttrOfType<IntegerAttr>("macs"))
      step.macs = macs.getInt();
    if (auto bytes = op->getAttrOfType<IntegerAttr>("bytes"))
      step.bytes = bytes.getInt();
    // A kernel's weights are bytes, so its operands do not tell.
    step.isFloat = description.getValue().contains(" f32 ");
  } else if (auto loops = dyn_cast<linalg::LinalgOp>(op)) {
    step.description = describeLoops(op);
    step.macs = countLoopMacs(loops);
    step.isFloat = !loops.getBlock()->getOps<arith::MulFOp>().empty();
  } else if (isa<memref::CopyOp>(op)) {
    step.description = describeLoops(op);
  } else {
    return std::nullopt;
  }
  return step;
}

static LogicalResult timeSteps(ModuleOp module) {
  FailureOr<BufferizedModel> model = getBufferizedModel(module);
  if (failed(model))
    return failure();
  OpBuilder builder(module.getContext());
  func::FuncOp hook = appendFunction(module, model->run.getLoc(), stepHookName,
                                     builder.getI32Type(), {},
                                     /*define=*/false);
  auto announce = [&](Location loc, int64_t step) {
    Value number = arith::ConstantIntOp::create(builder, loc, step, 32);
    func::CallOp::create(builder, loc, hook, number);
  };
  std::vector<TimedStep> &steps = model->interface.steps;
  model->run.walk([&](Operation *op) {
    std::optional<TimedStep> step = getTimedStep(op);
    if (!step)
      return;
    builder.setInsertionPoint(op);
    announce(op->getLoc(), steps.size());
    builder.setInsertionPointAfter(op);
    announce(op->getLoc(), -1);
    steps.push_back(std::move(*step));
  });
  setModelInterface(module, model->interface);
  return success();
}

namespace {
struct TimeSteps : tosac::impl::TimeStepsPassBase<TimeSteps> {
  void runOnOperation() override {
    if (failed(timeSteps(getOperation())))
      signalPassFailure();
  }
};
} // namespace
