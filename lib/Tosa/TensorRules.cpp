// Shapes of the `tensor` and `arith` ops that exporters mix with TOSA.

#include "lib/Tosa/Rule.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tosac;

/// The model's own cast stays as it is, and keeps hiding the sizes it hides.
static void checkTensorCast(Rule &rule, tensor::CastOp op) {
  Extents source = rule.get(op.getSource());
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type)
    return rule.addResult(source);
  rule.require(succeeded(verifyCompatibleShape(source, type.getShape())),
               "cannot cast shape {0} to {1}", source, type.getShape());
}

static void inferCollapse(Rule &rule, tensor::CollapseShapeOp op) {
  Extents source = rule.get(op.getSrc()), result;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    auto parts = ArrayRef(source).slice(group.front(), group.size());
    result.push_back(ShapedType::isDynamicShape(parts) ? openExtent
                                                       : multiplyKnown(parts));
  }
  rule.addResult(result);
}

/// A group with one open extent is fixed by the extent that it expands.
static void inferExpand(Rule &rule, tensor::ExpandShapeOp op) {
  Extents source = rule.get(op.getSrc());
  Extents result(op.getResultType().getShape());
  for (auto [extent, group] : llvm::zip(source, op.getReassociationIndices())) {
    auto parts =
        MutableArrayRef<int64_t>(result).slice(group.front(), group.size());
    int64_t fixed = multiplyKnown(parts);
    if (allKnown(extent) && fixed != 0 && llvm::count(parts, openExtent) == 1 &&
        rule.require(extent % fixed == 0, "cannot expand {0} to {1}", extent,
                     Extents(parts)))
      llvm::replace(parts, openExtent, extent / fixed);
  }
  if (ShapedType::isStaticShape(result))
    rule.addResult(result);
}

static void inferTensorPad(Rule &rule, tensor::PadOp op) {
  Extents shape = rule.get(op.getSource());
  for (auto [extent, low, high] :
       llvm::zip_equal(shape, op.getStaticLow(), op.getStaticHigh()))
    extent = allKnown(extent) && llvm::isUInt<31>(low) && llvm::isUInt<31>(high)
                 ? low + extent + high
                 : openExtent;
  rule.addResult(shape);
}

/// An elementwise op on tensors has its operands' shape.
static void inferSameShape(Rule &rule) {
  if (!rule.op->hasTrait<OpTrait::Elementwise>() ||
      rule.op->getNumOperands() == 0 ||
      !llvm::all_of(rule.op->getResultTypes(), llvm::IsaPred<TensorType>))
    return;
  Extents shape = rule.get(rule.op->getOperand(0));
  if (llvm::all_of(rule.op->getOperands(),
                   [&](Value operand) { return rule.get(operand) == shape; }))
    rule.results.assign(rule.op->getNumResults(), shape);
}

void tosac::applyTensorRule(Rule &rule) {
  llvm::TypeSwitch<Operation *>(rule.op)
      .Case([&](tensor::CastOp op) { checkTensorCast(rule, op); })
      .Case([&](tensor::CollapseShapeOp op) { inferCollapse(rule, op); })
      .Case([&](tensor::ConcatOp op) { checkConcat(rule, op.getDim()); })
      .Case([&](tensor::ExpandShapeOp op) { inferExpand(rule, op); })
      .Case([&](tensor::PadOp op) { inferTensorPad(rule, op); })
      .Default([&](Operation *) { inferSameShape(rule); });
}
