#include "lib/Kernels/Fusion/SplitAlongConcats.h"

#include "lib/Kernels/Fusion/Nest.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tosac::kernel {

/// These bound the code, since each op is repeated for each part.
static constexpr int kMaxSplitDepth = 8;
static constexpr size_t kMaxSplitParts = 4;

/// Null unless `op` is an elementwise op that does not know where it is.
static linalg::GenericOp matchSplittable(Operation *op, Block *block) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  std::optional<Nest> nest = generic ? Nest::of(op) : std::nullopt;
  auto isPlain = [](AffineMap map) {
    return map.isProjectedPermutation(/*allowZeroInResults=*/true);
  };
  return nest && op->getBlock() == block && nest->isElementwise() &&
                 nest->fitsInTile() &&
                 generic.getIndexingMapsArray().back().isIdentity() &&
                 llvm::all_of(generic.getIndexingMapsArray(), isPlain)
             ? generic
             : nullptr;
}

/// The op that alone uses `tensor`, element for element.
static linalg::GenericOp findSplittableUser(Value tensor) {
  if (!tensor.hasOneUse())
    return nullptr;
  OpOperand &use = *tensor.use_begin();
  linalg::GenericOp user =
      matchSplittable(use.getOwner(), tensor.getParentBlock());
  return user && user.getMatchingIndexingMap(&use).isIdentity() ? user
                                                                : nullptr;
}

static bool comesFromSlice(Value part) {
  for (int step = 0; step < kMaxSplitDepth; ++step) {
    auto generic = part.getDefiningOp<linalg::GenericOp>();
    if (!generic)
      break;
    auto flowing = llvm::filter_to_vector(
        generic.getInputs(), [](Value input) { return !getConstant(input); });
    if (flowing.size() != 1)
      break;
    part = flowing.front();
  }
  return part.getDefiningOp<tensor::ExtractSliceOp>();
}

namespace {

/// Computes tensors where one part of a concat lies.
struct PartCutter {
  Value cut(Value tensor, unsigned axis, int depth);
  Value cutOp(linalg::GenericOp op, int depth);

  ImplicitLocOpBuilder &b;
  tensor::ConcatOp concat;
  Value part;
  int64_t offset, size;
};

} // namespace

Value PartCutter::cut(Value tensor, unsigned axis, int depth) {
  if (axis == concat.getDim() && findSplittableUser(tensor)) {
    if (tensor == concat.getResult())
      return part;
    if (linalg::GenericOp op =
            matchSplittable(tensor.getDefiningOp(), concat->getBlock());
        op && depth > 0)
      return cutOp(op, depth - 1);
  }
  auto type = cast<RankedTensorType>(tensor.getType());
  Shape offsets(type.getRank(), 0), sizes(type.getShape()),
      strides(type.getRank(), 1);
  offsets[axis] = offset;
  sizes[axis] = size;
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(b, sizes, type.getElementType());
  return tensor::ExtractSliceOp::create(b, type.clone(sizes), tensor,
                                        ValueRange(), ValueRange(),
                                        ValueRange(), offsets, sizes, strides);
}

Value PartCutter::cutOp(linalg::GenericOp op, int depth) {
  AffineExpr loop = b.getAffineDimExpr(concat.getDim());
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<unsigned> axis =
        op.getMatchingIndexingMap(&operand).getResultPosition(loop);
    operands.push_back(axis ? cut(operand.get(), *axis, depth) : operand.get());
  }
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(operands.back().getType());
  return copy->getResult(0);
}

void splitAlongConcats(Block &block) {
  for (auto concat : llvm::to_vector(block.getOps<tensor::ConcatOp>())) {
    if (concat->getNumOperands() > kMaxSplitParts ||
        !llvm::all_of(concat->getOperandTypes(), isKernelTensor) ||
        !llvm::all_of(concat->getOperands(), comesFromSlice))
      continue;
    Value end = concat;
    for (int step = 0; step < kMaxSplitDepth; ++step)
      if (linalg::GenericOp user = findSplittableUser(end))
        end = user.getResult(0);
    auto last = end.getDefiningOp<linalg::GenericOp>();
    if (!last)
      continue;
    ImplicitLocOpBuilder b(last.getLoc(), last);
    SmallVector<Value> parts;
    int64_t offset = 0;
    for (Value part : concat->getOperands()) {
      int64_t size =
          cast<ShapedType>(part.getType()).getDimSize(concat.getDim());
      parts.push_back(PartCutter{b, concat, part, offset, size}.cutOp(
          last, kMaxSplitDepth));
      offset += size;
    }
    end.replaceAllUsesWith(tensor::ConcatOp::create(b, concat.getDim(), parts));
    // The old ops must go now, or they would count as users.
    SmallVector<Operation *> unused{last};
    while (!unused.empty()) {
      Operation *op = unused.pop_back_val();
      for (Value operand : op->getOperands())
        if (Operation *producer = operand.getDefiningOp();
            operand.hasOneUse() &&
            (producer == concat || matchSplittable(producer, &block)))
          unused.push_back(producer);
      op->erase();
    }
  }
}

} // namespace tosac::kernel
