#include "lib/Kernels/Fusion/Nest.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

namespace tosac::kernel {

/// Bounds the depth of expressions, which later steps walk recursively.
static constexpr size_t kMaxBodyOps = 256;
static constexpr int kMaxCaptureDepth = 6;

static bool isKernelScalar(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type, IndexType>(
             type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

bool isKernelTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getNumElements() == 0)
    return false;
  Type element = tensor.getElementType();
  return isKernelScalar(element) && !element.isIndex() &&
         llvm::is_contained({1u, 4u, 8u, 16u, 32u, 48u, 64u},
                            element.getIntOrFloatBitWidth());
}

static bool isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::CastOp>(op) &&
         isKernelTensor(op->getOperand(0).getType());
}

Value skipReshapes(Value value) {
  while (isReshape(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// Whether a kernel can compute `op` and all that it takes from outside `body`.
static bool isKernelScalarOp(Operation *op, Block *body, int depth) {
  if (!op || depth > kMaxCaptureDepth ||
      !llvm::all_of(op->getResultTypes(), isKernelScalar))
    return false;
  ValueRange scalars = op->getOperands();
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    if (!isKernelTensor(extract.getTensor().getType()) ||
        extract.getTensor().getParentBlock() == body)
      return false;
    scalars = extract.getIndices();
  } else if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op)) {
    if (!op->getOperand(0).getType().isInteger(32))
      return false;
  } else if (!isa<linalg::IndexOp, linalg::YieldOp, tosa::ApplyScaleOp,
                  cf::AssertOp>(op) &&
             (!isa_and_present<arith::ArithDialect, math::MathDialect>(
                  op->getDialect()) ||
              op->getNumResults() != 1)) {
    return false;
  }
  return llvm::all_of(scalars, [&](Value operand) {
    return isKernelScalar(operand.getType()) &&
           (operand.getParentBlock() == body ||
            isKernelScalarOp(operand.getDefiningOp(), body, depth + 1));
  });
}

static std::optional<Form> linearize(AffineExpr expr,
                                     ArrayRef<int64_t> extents) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return Form::ofLoop(extents, loop.getPosition());
  Form form = Form::zero(extents.size());
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return Form{constant.getValue(), form.strides};
  if (expr.getKind() != AffineExprKind::Add &&
      expr.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Form> a = linearize(binary.getLHS(), extents),
                      b = linearize(binary.getRHS(), extents);
  if (!a || !b || (expr.getKind() == AffineExprKind::Mul && !b->isConstant()))
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    form = *b;
  form.addScaled(*a, expr.getKind() == AffineExprKind::Add ? 1 : b->offset);
  return form;
}

static std::optional<Nest::Access> describeOperand(linalg::LinalgOp op,
                                                   OpOperand &operand,
                                                   ArrayRef<int64_t> extents) {
  Nest::Access access{operand.get(), Form::zero(extents.size()),
                      op.getMatchingBlockArgument(&operand)};
  if (!isKernelTensor(access.tensor.getType())) {
    bool isScalar = isKernelScalar(access.tensor.getType()) &&
                    isKernelScalarOp(access.tensor.getDefiningOp(), nullptr, 0);
    return isScalar ? std::optional(access) : std::nullopt;
  }
  SmallVector<Form> subscripts;
  for (AffineExpr expr : op.getMatchingIndexingMap(&operand).getResults()) {
    std::optional<Form> subscript = linearize(expr, extents);
    if (!subscript)
      return std::nullopt;
    subscripts.push_back(*subscript);
  }
  access.form =
      Form::rowMajor(op.getShape(&operand)).compose(subscripts, extents.size());
  return access;
}

/// Whether the parallel loops, and only they, reach each element of `result`
/// once.
static bool coversResult(const Nest &nest, const Form &form, Value result) {
  int64_t covered = 1;
  SmallVector<int> loops = loopsByStride(form, nest.extents);
  for (int loop : llvm::reverse(loops)) {
    if (form.strides[loop] != covered ||
        llvm::is_contained(nest.reductionLoops, loop))
      return false;
    covered *= nest.extents[loop];
  }
  int64_t reduced = 1;
  for (int loop : nest.reductionLoops)
    reduced *= nest.extents[loop];
  return covered * reduced == nest.points() &&
         covered == cast<ShapedType>(result.getType()).getNumElements();
}

static std::optional<Nest> describeLinalg(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.hasDynamicShape() ||
      op.getBlock()->getOperations().size() > kMaxBodyOps)
    return std::nullopt;
  Nest nest;
  nest.body = op.getBlock();
  llvm::append_range(nest.extents, op.getStaticLoopRanges());
  if (llvm::is_contained(nest.extents, 0))
    return std::nullopt;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (iterator == utils::IteratorType::reduction)
      nest.reductionLoops.push_back(loop);
  for (Operation &scalar : *nest.body) {
    if (!isKernelScalarOp(&scalar, nest.body, 0))
      return std::nullopt;
    if (auto index = dyn_cast<linalg::IndexOp>(scalar))
      nest.indexedLoops.push_back(index.getDim());
    nest.hasChecks |= isa<cf::AssertOp>(scalar);
  }
  for (OpOperand &operand : op->getOpOperands()) {
    bool isInit = op.isDpsInit(&operand),
         isRead = op.payloadUsesValueFromOperand(&operand);
    if (!isInit && !isRead)
      continue;
    std::optional<Nest::Access> access =
        describeOperand(op, operand, nest.extents);
    if (!access ||
        (isInit && !coversResult(nest, access->form, access->tensor)))
      return std::nullopt;
    if (isInit)
      nest.writes.push_back(*access);
    if (!isInit || (isRead && nest.reductionLoops.empty()))
      nest.reads.push_back(*access);
  }
  auto repeats = [&](const Nest::Access &read) {
    auto type = dyn_cast<ShapedType>(read.tensor.getType());
    return !type || type.getNumElements() < nest.points();
  };
  nest.isView = nest.isElementwise() &&
                nest.body->without_terminator().empty() &&
                llvm::all_of(nest.reads, repeats);
  return nest;
}

/// A copy between a dense tensor and a window of `whole`.
static std::optional<Nest> describeSlice(OffsetSizeAndStrideOpInterface op,
                                         Value part, Value whole,
                                         bool isExtract) {
  if (!op.getOffsets().empty() || !op.getSizes().empty() ||
      !op.getStrides().empty() || !isKernelTensor(part.getType()) ||
      !isKernelTensor(whole.getType()))
    return std::nullopt;
  Nest nest;
  llvm::append_range(nest.extents, op.getStaticSizes());
  Form dense = Form::rowMajor(cast<ShapedType>(whole.getType()).getShape());
  Form window = Form::zero(nest.extents.size());
  for (auto [axis, stride] : llvm::enumerate(dense.strides)) {
    window.offset += op.getStaticOffsets()[axis] * stride;
    window.addScaled(Form::ofLoop(nest.extents, axis),
                     op.getStaticStrides()[axis] * stride);
  }
  nest.reads = {{part, Form::rowMajor(nest.extents)}};
  nest.writes = {{whole, window}};
  if (isExtract)
    std::swap(nest.reads, nest.writes);
  nest.isView = isExtract;
  return nest;
}

std::optional<Nest> Nest::of(Operation *op) {
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), isKernelTensor))
    return std::nullopt;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return describeLinalg(linalgOp);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return describeSlice(slice, slice.getResult(), slice.getSource(),
                         /*isExtract=*/true);
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(op))
    return describeSlice(slice, slice.getSource(), slice.getDest(),
                         /*isExtract=*/false);
  if (!isReshape(op))
    return std::nullopt;
  Shape extents{cast<ShapedType>(op->getResult(0).getType()).getNumElements()};
  Form flat = Form::rowMajor(extents);
  return Nest{.extents = extents,
              .reads = {{op->getOperand(0), flat}},
              .writes = {{op->getResult(0), flat}},
              .isView = true};
}

int64_t Nest::points() const { return llvm::product_of(extents); }

std::optional<SmallVector<Form>>
Nest::locate(const Form &flat, ArrayRef<int64_t> outerExtents) const {
  // Axes that this nest need not tell apart may be split anywhere by a reshape.
  SmallVector<Form> forms;
  for (const Access &access : llvm::concat<const Access>(reads, writes))
    forms.push_back(access.form);
  for (int loop : indexedLoops)
    forms.push_back(Form::ofLoop(extents, loop));
  SmallVector<int> order = loopsByStride(writes.front().form, extents);
  Shape merged = extents, shape;
  coalesceLoops(merged, order, forms);
  for (int loop : order)
    shape.push_back(merged[loop]);

  std::optional<SmallVector<Form>> subscripts =
      splitForm(flat, outerExtents, shape);
  if (!subscripts)
    return std::nullopt;
  SmallVector<Form> indices(extents.size(), Form::zero(outerExtents.size()));
  for (auto [loop, subscript] : llvm::zip_equal(order, *subscripts))
    indices[loop] = subscript;
  return indices;
}

} // namespace tosac::kernel
