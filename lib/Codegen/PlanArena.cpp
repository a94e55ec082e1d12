#include "lib/Codegen/ArenaPacking.h"
#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace tosac {
#define GEN_PASS_DEF_PLANARENAPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// When each op begins and ends; an op lasts as long as those inside it.
using Timeline = DenseMap<Operation *, std::pair<int64_t, int64_t>>;

static Timeline buildTimeline(func::FuncOp run) {
  Timeline timeline;
  int64_t now = 0;
  run->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      timeline[op].first = ++now;
    if (stage.isAfterAllRegions())
      timeline[op].second = now;
  });
  return timeline;
}

/// A buffer from outside a loop is alive for all of the loop if any iteration
/// uses it. Returns the outermost such loop, or else `user`.
static Operation *getSpanningOp(Operation *user, Value buffer) {
  Operation *spanning = user;
  for (Operation *op = user; op->getBlock() != buffer.getParentBlock();) {
    op = op->getParentOp();
    if (isa<LoopLikeOpInterface>(op))
      spanning = op;
  }
  return spanning;
}

/// From the first access to the last. Taking a view or an address is not one.
static BufferLifetime findLifetime(Value buffer, const Timeline &timeline) {
  BufferLifetime lifetime{INT64_MAX, 0, 0};
  SmallVector<Value> aliases{buffer};
  while (!aliases.empty()) {
    Value alias = aliases.pop_back_val();
    for (Operation *user : alias.getUsers()) {
      if (isa<ViewLikeOpInterface, UnrealizedConversionCastOp>(user)) {
        aliases.push_back(user->getResult(0));
        continue;
      }
      auto [first, last] = timeline.at(getSpanningOp(user, buffer));
      lifetime.first = std::min(lifetime.first, first);
      lifetime.last = std::max(lifetime.last, last);
    }
  }
  lifetime.first = std::min(lifetime.first, lifetime.last);
  return lifetime;
}

/// The type with each open extent, such as a tile's, at its upper bound.
static FailureOr<MemRefType> getLargestType(memref::AllocOp allocation) {
  SmallVector<int64_t> shape;
  for (OpFoldResult size : allocation.getMixedSizes()) {
    FailureOr<int64_t> bound = ValueBoundsConstraintSet::computeConstantBound(
        presburger::BoundType::UB, size, /*stopCondition=*/nullptr,
        /*closedUB=*/true);
    if (failed(bound))
      return emitError(allocation.getLoc())
             << "the size of this tensor depends on the data, but machine code "
                "needs a bound for it; give it a static shape in the model";
    shape.push_back(std::max<int64_t>(*bound, 0));
  }
  return MemRefType::get(shape, allocation.getType().getElementType());
}

static void moveIntoArena(memref::AllocOp allocation, MemRefType largest,
                          Value arena, int64_t offset) {
  OpBuilder builder(allocation);
  Location loc = allocation.getLoc();
  Value buffer = viewPointer(
      builder, loc, advancePointer(builder, loc, arena, offset), largest);
  MemRefType type = allocation.getType();
  if (type != largest) {
    SmallVector<OpFoldResult> sizes = allocation.getMixedSizes();
    SmallVector<OpFoldResult> strides(sizes.size());
    Value stride = arith::ConstantIndexOp::create(builder, loc, 1);
    for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
      strides[axis] = getAsOpFoldResult(stride);
      stride = builder.createOrFold<arith::MulIOp>(
          loc, stride,
          getValueOrCreateConstantIndexOp(builder, loc, sizes[axis]));
    }
    buffer = memref::ReinterpretCastOp::create(
        builder, loc, type, buffer, builder.getIndexAttr(0), sizes, strides);
  }
  allocation.replaceAllUsesWith(buffer);
  allocation.erase();
}

static void createArenaBytesFunction(ModuleOp module, Location loc,
                                     const ModelInterface &interface) {
  func::FuncOp function =
      appendFunction(module, loc, interface.getArenaBytesSymbol(), {},
                     IndexType::get(module.getContext()), /*define=*/true);
  function.setPublic();
  auto builder = OpBuilder::atBlockEnd(&function.front());
  Value bytes =
      arith::ConstantIndexOp::create(builder, loc, interface.arenaBytes);
  func::ReturnOp::create(builder, loc, bytes);
}

static LogicalResult planArena(ModuleOp module, bool holdsPorts) {
  FailureOr<BufferizedModel> model = getBufferizedModel(module);
  FailureOr<unsigned> pointerBits = getPointerBits(module);
  if (failed(model) || failed(pointerBits))
    return failure();
  auto &[interface, run] = *model;

  SmallVector<memref::AllocOp> allocations;
  run.walk([&](memref::AllocOp op) { allocations.push_back(op); });
  Timeline timeline = buildTimeline(run);
  SmallVector<MemRefType> types;
  SmallVector<BufferLifetime> lifetimes;
  for (memref::AllocOp allocation : allocations) {
    FailureOr<MemRefType> type = allocation.getType().hasStaticShape()
                                     ? allocation.getType()
                                     : getLargestType(allocation);
    if (failed(type))
      return failure();
    types.push_back(*type);
    lifetimes.push_back(findLifetime(allocation, timeline));
    lifetimes.back().bytes =
        llvm::alignTo(getBufferBytes(*type), bufferAlignment);
  }

  // The caller writes the inputs before the call, and reads the outputs after.
  SmallVector<TensorPort *> ports;
  if (holdsPorts)
    for (TensorPort &port :
         llvm::concat<TensorPort>(interface.inputs, interface.outputs))
      ports.push_back(&port);
  for (auto [index, port] : llvm::enumerate(ports)) {
    BufferLifetime lifetime =
        findLifetime(run.getArgument(1 + index), timeline);
    if (index < interface.inputs.size())
      lifetime.first = 0;
    else
      lifetime.last = INT64_MAX;
    lifetime.bytes = llvm::alignTo(port->getBytes(), bufferAlignment);
    lifetimes.push_back(lifetime);
  }

  ArenaLayout layout = packArena(lifetimes);
  int64_t variableBytes = interface.arenaBytes;
  // C has no array of size 0.
  interface.arenaBytes =
      std::max(variableBytes + layout.bytes, bufferAlignment);
  if (interface.arenaBytes > llvm::maxIntN(*pointerBits))
    return emitError(run.getLoc())
           << "the model needs an arena of " << interface.arenaBytes
           << " bytes, more than a " << *pointerBits
           << "-bit CPU can address; use smaller inputs or another target";
  for (auto [allocation, type, offset] :
       llvm::zip(allocations, types, layout.offsets))
    moveIntoArena(allocation, type, run.getArgument(0), variableBytes + offset);
  for (auto [port, offset] :
       llvm::zip_equal(ports, ArrayRef(layout.offsets).take_back(ports.size())))
    port->arenaOffset = variableBytes + offset;
  createArenaBytesFunction(module, run.getLoc(), interface);
  setModelInterface(module, interface);
  return success();
}

namespace {
struct PlanArena : tosac::impl::PlanArenaPassBase<PlanArena> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(planArena(getOperation(), ports)))
      signalPassFailure();
  }
};
} // namespace
