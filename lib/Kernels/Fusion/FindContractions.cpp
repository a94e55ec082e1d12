#include "lib/Kernels/Fusion/FindContractions.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Kernels/Fusion/Nest.h"
#include "lib/Lowering/Emitter.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

using lowering::getTensorType;

static Value makeConstant(lowering::Emitter &b, const Constant &constant) {
  return arith::ConstantOp::create(b, cast<TypedAttr>(constant.getAttribute()));
}

/// From DHWCF to FHW(DC).
static Value foldFilters(lowering::Emitter &b, Value weights) {
  SmallVector<int64_t> order{4, 1, 2, 0, 3};
  Shape shape(applyPermutation(getTensorType(weights).getShape(), order));
  if (auto transpose = weights.getDefiningOp<linalg::TransposeOp>()) {
    order = applyPermutation(transpose.getPermutation(), order);
    weights = transpose.getInput();
  }
  RankedTensorType type = getTensorType(weights).clone(
      {shape[0], shape[1], shape[2], shape[3] * shape[4]});
  if (std::optional<Constant> known = getConstant(weights))
    return makeConstant(
        b, known->transpose(llvm::to_vector_of<int32_t>(order)).withType(type));
  Value moved =
      linalg::TransposeOp::create(
          b, weights, tensor::EmptyOp::create(b, shape, type.getElementType()),
          order)
          ->getResult(0);
  return tensor::CollapseShapeOp::create(
      b, type, moved, ArrayRef<ReassociationIndices>{{0}, {1}, {2}, {3, 4}});
}

template <typename Conv2DOp, typename Conv3DOp>
static void foldDepth(Conv3DOp op) {
  auto fill = op.getOutputs().front().template getDefiningOp<linalg::FillOp>();
  if (!fill || !op.hasPureTensorSemantics() || op.hasDynamicShape())
    return;
  lowering::Emitter b(op.getLoc(), op);
  auto strides = llvm::to_vector(op.getStrides().template getValues<int64_t>()),
       dilations =
           llvm::to_vector(op.getDilations().template getValues<int64_t>());
  lowering::Values inputs(op.getInputs());
  RankedTensorType image = getTensorType(inputs[0]),
                   result = getTensorType(op.getResult(0));
  ArrayRef<int64_t> in = image.getShape(), out = result.getShape();

  // Loops: n, output plane, y, x, plane under the kernel, channel.
  Shape shape{
      in[0], out[1], in[2], in[3], getTensorType(inputs[1]).getDimSize(0),
      in[4]};
  AffineMap loops = b.getMultiDimIdentityMap(shape.size());
  ArrayRef<AffineExpr> d = loops.getResults();
  AffineMap read =
      b.access(shape.size(), {d[0], d[1] * strides[0] + d[4] * dilations[0],
                              d[2], d[3], d[5]});
  Value empty = tensor::EmptyOp::create(b, shape, image.getElementType());
  Value planes = b.generic(inputs[0], empty, {read, loops}, [](ValueRange x) {
                    return lowering::Values{x[0]};
                  }).front();
  inputs[0] = tensor::CollapseShapeOp::create(
      b, planes, ArrayRef<ReassociationIndices>{{0, 1}, {2}, {3}, {4, 5}});
  inputs[1] = foldFilters(b, inputs[1]);

  lowering::Values sizes;
  for (int64_t size : {out[0] * out[1], out[2], out[3], out[4]})
    sizes.push_back(b.index(size));
  Value start = b.fill(sizes, fill.getInputs().front());
  Attribute planeStrides = b.getI64TensorAttr(ArrayRef(strides).drop_front()),
            planeDilations =
                b.getI64TensorAttr(ArrayRef(dilations).drop_front());
  auto flat =
      Conv2DOp::create(b, TypeRange(start.getType()), ValueRange(inputs),
                       ValueRange(start), planeStrides, planeDilations);
  if (marks::localBound.get(op))
    marks::localBound.set(flat);
  op.getResult(0).replaceAllUsesWith(tensor::ExpandShapeOp::create(
      b, result, flat.getResult(0),
      ArrayRef<ReassociationIndices>{{0, 1}, {2}, {3}, {4}}));
  op.erase();
}

void foldDepthIntoChannels(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto plain = dyn_cast<linalg::Conv3DNdhwcDhwcfOp>(op))
      foldDepth<linalg::Conv2DNhwcFhwcOp>(plain);
    else if (auto quantized = dyn_cast<linalg::Conv3DNdhwcDhwcfQOp>(op))
      foldDepth<linalg::Conv2DNhwcFhwcQOp>(quantized);
  }
}

static Value widenToF32(lowering::Emitter &b, Value narrow) {
  RankedTensorType type = getTensorType(narrow).clone(b.getF32Type());
  Value source = narrow;
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  std::optional<Constant> constant = getConstant(source);
  if (!constant || isKernelTensor(narrow.getType()))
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
    // A layer with known weights widens its input as it stages it.
    Type input = getElementTypeOrSelf(op.getDpsInputs().front());
    if ((input.isF16() || input.isBF16()) && Contraction::match(op))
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
