#include "lib/Kernels/Fusion/FindContractions.h"

#include "lib/Lowering/Emitter.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tosac::kernel {

using lowering::getTensorType;

static Value makeConstant(lowering::Emitter &b, const Constant &constant) {
  return arith::ConstantOp::create(b, cast<TypedAttr>(constant.getAttribute()));
}

static Value widenToF32(lowering::Emitter &b, Value narrow) {
  RankedTensorType type = getTensorType(narrow).clone(b.getF32Type());
  Value source = narrow;
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  std::optional<Constant> constant = getConstant(source);
  if (!constant)
    return b.convertElements(narrow, b.getF32Type());
  std::vector<double> values(constant->isSplat() ? 1 : constant->size());
  for (auto [index, value] : llvm::enumerate(values))
    value = constant->getFloat(index);
  return makeConstant(b, Constant::fromFloats(type, values));
}

void widenFloatOperands(Block &block) {
  auto extendsToF32 = [](Operation *user) {
    return isa<arith::ExtFOp>(user) && user->getResult(0).getType().isF32();
  };
  for (auto op : block.getOps<linalg::LinalgOp>()) {
    if (!isa<linalg::ContractionOpInterface, linalg::ConvolutionOpInterface>(
            *op) ||
        !op.hasPureTensorSemantics() || op.hasDynamicShape())
      continue;
    lowering::Emitter b(op.getLoc(), op);
    for (OpOperand *operand : op.getDpsInputOperands()) {
      BlockArgument element = op.getMatchingBlockArgument(operand);
      if (op.isScalar(operand) || element.use_empty() ||
          !llvm::all_of(element.getUsers(), extendsToF32))
        continue;
      operand->set(widenToF32(b, operand->get()));
      element.setType(b.getF32Type());
      for (Operation *extension : llvm::to_vector(element.getUsers())) {
        extension->getResult(0).replaceAllUsesWith(element);
        extension->erase();
      }
    }
  }
}

/// The convolution of `count` input channels, from `first` on.
static Operation *convolveChannels(lowering::Emitter &b, const Contraction &c,
                                   int64_t first, int64_t count) {
  auto narrowed = [&](Value value) {
    Shape shape(getTensorType(value).getShape());
    shape.back() = count;
    return getTensorType(value).clone(shape);
  };
  RankedTensorType type = narrowed(c.input);
  Value input = tensor::ExtractSliceOp::create(
      b, type, c.input, ValueRange(), ValueRange(), ValueRange(),
      {0, 0, 0, first}, type.getShape(), {1, 1, 1, 1});
  if (c.pad) {
    Operation *pad = b.clone(*c.pad);
    pad->setOperand(0, input);
    input = pad->getResult(0);
    input.setType(narrowed(input));
  }
  std::vector<char> weights;
  for (ArrayRef<char> rest = c.constant->getBytes(); !rest.empty();
       rest = rest.drop_front(c.inChannels))
    llvm::append_range(weights, rest.slice(first, count));
  Value filters = makeConstant(
      b, Constant::fromBytes(narrowed(c.weights), std::move(weights)));

  Operation *part = b.clone(*c.op);
  part->setOperand(0, input);
  part->setOperand(1, filters);
  return part;
}

/// Replaces a convolution by the sum of two, each over half of its channels.
static std::array<Operation *, 2> halve(const Contraction &c) {
  constexpr int64_t kWholeVectors = 16;
  int64_t half = c.inChannels / 2;
  if (half > kWholeVectors)
    half = roundUp(half, kWholeVectors);
  lowering::Emitter b(c.op->getLoc(), c.op);
  Operation *low = convolveChannels(b, c, 0, half);
  Operation *high = convolveChannels(b, c, half, c.inChannels - half);
  Value whole = c.op->getResult(0);
  whole.replaceAllUsesWith(b.map(
      {low->getResult(0), high->getResult(0)}, lowering::getElementType(whole),
      [&](ValueRange x) { return b.add(x[0], x[1]); }));
  c.op->erase();
  if (c.pad && c.pad->use_empty())
    c.pad->erase();
  return {low, high};
}

static void collect(Operation *op, std::vector<Contraction> &found) {
  std::optional<Contraction> c = Contraction::match(op);
  if (!c)
    return;
  if (c->sumsFitKernel())
    found.push_back(std::move(*c));
  else if (!c->isChannelLast && c->inChannels > 1)
    for (Operation *part : halve(*c))
      collect(part, found);
}

std::vector<Contraction> findContractions(Block &block) {
  std::vector<Contraction> found;
  for (Operation &op : llvm::make_early_inc_range(block))
    collect(&op, found);
  return found;
}

} // namespace tosac::kernel
