// No memref is an argument or is carried by control flow, so the pointer, sizes
// and strides of each follow from the op that made it. Upstream's conversion
// would build descriptors for LLVM to take apart again, and would store i4 and
// i48 without their sign extension.

#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tosac {
#define GEN_PASS_DEF_LOWERBUFFERSPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static Type getStorageType(Type element) {
  if (element.isF32() || element.isF64())
    return element;
  return IntegerType::get(element.getContext(), 8 * getStorageBytes(element));
}

namespace {

struct BufferView {
  /// The first element.
  Value pointer;
  SmallVector<OpFoldResult> sizes, strides;
};

class BufferLowering {
public:
  BufferLowering(ModuleOp module, unsigned pointerBits)
      : builder(module.getLoc(), module.getContext()),
        sizeType(builder.getIntegerType(pointerBits)) {}

  LogicalResult run(func::FuncOp function);

private:
  LogicalResult lower(Operation *op);
  std::optional<BufferView> computeView(Operation *op);
  BufferView getSubView(memref::SubViewOp op);
  BufferView getCollapsedView(memref::CollapseShapeOp op);
  BufferView getExpandedView(memref::ExpandShapeOp op);
  void lowerLoad(memref::LoadOp op);
  void lowerStore(memref::StoreOp op);

  Value toValue(OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), index);
  }
  Value toSize(OpFoldResult index) {
    return arith::IndexCastOp::create(builder, sizeType, toValue(index));
  }
  OpFoldResult multiply(OpFoldResult lhs, OpFoldResult rhs);
  Value getElementAddress(Value buffer, ArrayRef<OpFoldResult> indices);

  ImplicitLocOpBuilder builder;
  Type sizeType;
  DenseMap<Value, BufferView> views;
};

} // namespace

OpFoldResult BufferLowering::multiply(OpFoldResult lhs, OpFoldResult rhs) {
  std::optional<int64_t> left = getConstantIntValue(lhs);
  std::optional<int64_t> right = getConstantIntValue(rhs);
  if (left && right)
    return builder.getIndexAttr(*left * *right);
  if (left == 1 || right == 1)
    return left == 1 ? rhs : lhs;
  return arith::MulIOp::create(builder, toValue(lhs), toValue(rhs),
                               arith::IntegerOverflowFlags::nsw)
      .getResult();
}

/// One step for each axis lets LLVM hoist the outer ones out of inner loops.
Value BufferLowering::getElementAddress(Value buffer,
                                        ArrayRef<OpFoldResult> indices) {
  const BufferView &view = views.at(buffer);
  Type storage = getStorageType(getElementTypeOrSelf(buffer));
  Value address = view.pointer;
  for (auto [index, stride] : llvm::zip_equal(indices, view.strides))
    if (!isZeroInteger(index))
      address = LLVM::GEPOp::create(builder, address.getType(), storage,
                                    address, toSize(multiply(index, stride)),
                                    LLVM::GEPNoWrapFlags::inbounds);
  return address;
}

BufferView BufferLowering::getSubView(memref::SubViewOp op) {
  BufferView view{getElementAddress(op.getSource(), op.getMixedOffsets())};
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, size, step, stride] :
       llvm::enumerate(op.getMixedSizes(), op.getMixedStrides(),
                       views.at(op.getSource()).strides)) {
    if (dropped[axis])
      continue;
    view.sizes.push_back(size);
    view.strides.push_back(multiply(step, stride));
  }
  return view;
}

BufferView BufferLowering::getCollapsedView(memref::CollapseShapeOp op) {
  const BufferView &source = views.at(op.getSrc());
  BufferView view{source.pointer};
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    OpFoldResult size = builder.getIndexAttr(1);
    OpFoldResult stride = source.strides[group.back()];
    for (int64_t axis : group) {
      size = multiply(size, source.sizes[axis]);
      // The stride of an axis of size 1 means nothing.
      if (!isOneInteger(source.sizes[axis]))
        stride = source.strides[axis];
    }
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  }
  return view;
}

BufferView BufferLowering::getExpandedView(memref::ExpandShapeOp op) {
  const BufferView &source = views.at(op.getSrc());
  BufferView view{source.pointer, op.getMixedOutputShape()};
  view.strides.assign(view.sizes.size(), builder.getIndexAttr(1));
  for (auto [group, sourceStride] :
       llvm::zip(op.getReassociationIndices(), source.strides)) {
    OpFoldResult stride = sourceStride;
    for (int64_t axis : llvm::reverse(group)) {
      view.strides[axis] = stride;
      stride = multiply(stride, view.sizes[axis]);
    }
  }
  return view;
}

std::optional<BufferView> BufferLowering::computeView(Operation *op) {
  auto describeByType = [&](Value pointer) -> std::optional<BufferView> {
    auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
    if (!type || !type.hasStaticShape() || !type.isStrided())
      return std::nullopt;
    MLIRContext *context = builder.getContext();
    return BufferView{
        pointer, getAsIndexOpFoldResult(context, type.getShape()),
        getAsIndexOpFoldResult(context, type.getStridesAndOffset().first)};
  };
  return llvm::TypeSwitch<Operation *, std::optional<BufferView>>(op)
      .Case([&](UnrealizedConversionCastOp cast) {
        return describeByType(cast.getOperand(0));
      })
      .Case([&](memref::ReshapeOp reshape) {
        return describeByType(views.at(reshape.getSource()).pointer);
      })
      .Case([&](memref::CastOp cast) { return views.at(cast.getSource()); })
      .Case([&](memref::SubViewOp slice) { return getSubView(slice); })
      .Case([&](memref::CollapseShapeOp op) { return getCollapsedView(op); })
      .Case([&](memref::ExpandShapeOp op) { return getExpandedView(op); })
      .Case([&](memref::ReinterpretCastOp cast) {
        // Only the arena's planner makes these, at offset 0 of a whole buffer.
        return BufferView{views.at(cast.getSource()).pointer,
                          cast.getMixedSizes(), cast.getMixedStrides()};
      })
      .Default([](Operation *) { return std::nullopt; });
}

void BufferLowering::lowerLoad(memref::LoadOp op) {
  Type type = op.getType(), storage = getStorageType(type);
  Value value = LLVM::LoadOp::create(
      builder, storage,
      getElementAddress(op.getMemRef(), getAsOpFoldResult(op.getIndices())));
  if (type.isIndex())
    value = arith::IndexCastOp::create(builder, type, value);
  else if (type.isInteger(1))
    value = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ne, value,
        arith::ConstantIntOp::create(builder, storage, 0));
  else if (type != storage && isa<FloatType>(type))
    value = arith::BitcastOp::create(builder, type, value);
  else if (type != storage)
    value = arith::TruncIOp::create(builder, type, value);
  op.replaceAllUsesWith(value);
}

void BufferLowering::lowerStore(memref::StoreOp op) {
  Value value = op.getValue();
  Type type = value.getType(), storage = getStorageType(type);
  if (type.isIndex())
    value = arith::IndexCastOp::create(builder, storage, value);
  else if (type.isInteger(1))
    value = arith::ExtUIOp::create(builder, storage, value);
  else if (type != storage && isa<FloatType>(type))
    value = arith::BitcastOp::create(builder, storage, value);
  else if (type != storage)
    value = arith::ExtSIOp::create(builder, storage, value);
  LLVM::StoreOp::create(
      builder, value,
      getElementAddress(op.getMemRef(), getAsOpFoldResult(op.getIndices())));
}

LogicalResult BufferLowering::lower(Operation *op) {
  builder.setInsertionPoint(op);
  builder.setLoc(op->getLoc());
  for (Value operand : op->getOperands())
    if (isa<BaseMemRefType>(operand.getType()) && !views.contains(operand))
      return failure();

  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    lowerLoad(load);
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    lowerStore(store);
  } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    auto source = cast<MemRefType>(copy.getSource().getType());
    auto target = cast<MemRefType>(copy.getTarget().getType());
    if (!isDenseBuffer(source) || !isDenseBuffer(target))
      return failure();
    LLVM::MemcpyOp::create(builder, views.at(copy.getTarget()).pointer,
                           views.at(copy.getSource()).pointer,
                           toSize(builder.getIndexAttr(getBufferBytes(source))),
                           /*isVolatile=*/false);
  } else if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (!axis)
      return failure();
    dim.replaceAllUsesWith(toValue(views.at(dim.getSource()).sizes[*axis]));
  } else if (isa<UnrealizedConversionCastOp>(op) &&
             isa<LLVM::LLVMPointerType>(op->getResult(0).getType())) {
    op->getResult(0).replaceAllUsesWith(views.at(op->getOperand(0)).pointer);
  } else if (std::optional<BufferView> view = computeView(op)) {
    views[op->getResult(0)] = std::move(*view);
  } else {
    return failure();
  }
  return success();
}

LogicalResult BufferLowering::run(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
      ops.push_back(op);
  });
  views.clear();
  for (Operation *op : ops)
    if (failed(lower(op)))
      return emitError(op->getLoc())
             << "cannot generate code for '" << op->getName()
             << "' on these buffers; express it with TOSA or Linalg ops on "
                "static shapes";
  for (Operation *op : llvm::reverse(ops))
    op->erase();
  return success();
}

namespace {
struct LowerBuffers : tosac::impl::LowerBuffersPassBase<LowerBuffers> {
  void runOnOperation() override {
    FailureOr<unsigned> pointerBits = getPointerBits(getOperation());
    if (failed(pointerBits))
      return signalPassFailure();
    BufferLowering lowering(getOperation(), *pointerBits);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(lowering.run(function)))
        return signalPassFailure();
  }
};
} // namespace
