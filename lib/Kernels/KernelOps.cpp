#include "lib/Kernels/KernelOps.h"

#include "lib/Kernels/Passes.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace tosac::kernel;

#include "lib/Kernels/KernelDialect.cpp.inc"

#define GET_OP_CLASSES
#include "lib/Kernels/KernelOps.cpp.inc"

void KernelDialect::initialize() { addOperations<LaunchOp>(); }

void LaunchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : getOperation()->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

namespace {

/// Kernels assume dense operands, so a strided view goes through a copy.
struct BufferizeLaunch
    : bufferization::DstBufferizableOpInterfaceExternalModel<BufferizeLaunch,
                                                             LaunchOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const bufferization::BufferizationOptions &options,
                          bufferization::BufferizationState &state) const {
    auto launch = cast<LaunchOp>(op);
    Location loc = op->getLoc();
    SmallVector<Value> buffers, dense;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer =
          bufferization::getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
      dense.push_back(*buffer);
      auto type = cast<MemRefType>(buffer->getType());
      if (type.areTrailingDimsContiguous(type.getRank()))
        continue;
      FailureOr<Value> copy = options.createAlloc(
          rewriter, loc,
          MemRefType::get(type.getShape(), type.getElementType()), {});
      if (failed(copy) ||
          failed(options.createMemCpy(rewriter, loc, *buffer, *copy)))
        return failure();
      dense.back() = *copy;
    }

    size_t inputs = launch.getInputs().size();
    LaunchOp::create(rewriter, loc, TypeRange(), launch.getCallee(),
                     ValueRange(dense).take_front(inputs),
                     ValueRange(dense).drop_front(inputs),
                     launch.getDescription(), launch.getMacs(),
                     launch.getBytes(), launch.getTasks());
    for (auto [copy, buffer] :
         llvm::drop_begin(llvm::zip(dense, buffers), inputs))
      if (copy != buffer &&
          failed(options.createMemCpy(rewriter, loc, copy, buffer)))
        return failure();
    bufferization::replaceOpWithBufferizedValues(
        rewriter, op, ValueRange(buffers).drop_front(inputs));
    return success();
  }
};

} // namespace

void tosac::registerKernelDialect(DialectRegistry &registry) {
  registry.insert<KernelDialect>();
  registry.addExtension(+[](MLIRContext *context, KernelDialect *) {
    LaunchOp::attachInterface<BufferizeLaunch>(*context);
  });
}
