// transpose(tensor.cast(x)) => tensor.cast(transpose(x))
// where the cast only forgets sizes. The new cast then sinks through every user
// that can take the more static type, and stays in front of the others.

#include "lib/Dialect/Signature.h"
#include "lib/Rewrite/Rules/Rules.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;
using namespace tosac;

static bool onlyForgetsSizes(tensor::CastOp cast) {
  Type source = cast.getSource().getType();
  return isa<RankedTensorType>(source) &&
         (isa<UnrankedTensorType>(cast.getType()) ||
          tensor::preservesStaticInformation(cast.getType(), source));
}

/// Whether `op` accepts a more static type for an operand. Nothing is
/// known about other ops, and terminators must agree with their parent.
static bool acceptsRefinedType(Operation *op) {
  if (isa_and_present<tosa::TosaDialect>(op->getDialect()))
    return isa<InferShapedTypeOpInterface>(op) && op->getNumRegions() == 0;
  return isa<tensor::CollapseShapeOp, tensor::ExtractSliceOp, tensor::ExtractOp,
             tensor::DimOp>(op);
}

/// The shapes of the results of `op`, as far as its operands now show them.
static SmallVector<ShapedTypeComponents> inferResultShapes(Operation *op) {
  SmallVector<ShapedTypeComponents> shapes;
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    Extents shape;
    for (const ReassociationIndices &group : collapse.getReassociationIndices())
      shape.push_back(multiplyExtents(
          getExtents(collapse.getSrc()).slice(group.front(), group.size())));
    shapes.emplace_back(shape);
  } else if (auto infer = dyn_cast<InferShapedTypeOpInterface>(op)) {
    if (failed(infer.inferReturnTypeComponents(
            op->getContext(), std::nullopt, op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), shapes)))
      shapes.clear();
  }
  return shapes;
}

/// `type` with its open extents taken from `shape`.
static TensorType refineType(TensorType type, ArrayRef<int64_t> shape) {
  Extents extents(shape);
  if (type.hasRank())
    for (auto [extent, known] : llvm::zip(extents, type.getShape()))
      if (ShapedType::isStatic(known))
        extent = known;
  return type.clone(extents);
}

/// A .tosa file has no -1, so a size that has become known is spelled out.
static void spellOutSizes(Operation *op, RewriterBase &rewriter) {
  if (!isa<tosa::ReshapeOp, tosa::SliceOp>(op) || !hasRanks(op))
    return;
  OpOperand &sizes = op->getOpOperands().back();
  ArrayRef<int64_t> shape = getExtents(op->getResult(0));
  if (ShapedType::isDynamicShape(shape))
    return;
  rewriter.setInsertionPoint(op);
  Value spelled = createConstantShape(rewriter, op->getLoc(), shape);
  rewriter.modifyOpInPlace(op, [&] { sizes.set(spelled); });
}

/// Gives the results of `op` their inferred types, and adds to `casts` those
/// that restore the old types for the users.
static void refineResults(Operation *op, RewriterBase &rewriter,
                          SmallVectorImpl<tensor::CastOp> &casts) {
  for (auto [result, shape] :
       llvm::zip(op->getResults(), inferResultShapes(op))) {
    auto old = cast<TensorType>(result.getType());
    TensorType refined =
        shape.hasRank() ? refineType(old, shape.getDims()) : old;
    if (refined == old)
      continue;
    rewriter.modifyOpInPlace(
        op, [&, value = result]() mutable { value.setType(refined); });
    rewriter.setInsertionPointAfter(op);
    casts.push_back(
        tensor::CastOp::create(rewriter, op->getLoc(), old, result));
    rewriter.replaceAllUsesExcept(result, casts.back(), casts.back());
  }
  spellOutSizes(op, rewriter);
}

/// Nothing calls the entry function, so its result may become more static.
static void refineEntryResult(OpOperand &use, Value refined,
                              RewriterBase &rewriter) {
  Operation *op = use.getOwner();
  auto function = dyn_cast<func::FuncOp>(op->getParentOp());
  auto module = op->getParentOfType<ModuleOp>();
  if (!function || !module || function != getEntryFunction(module) ||
      !function.getBody().hasOneBlock() ||
      !SymbolTable::symbolKnownUseEmpty(function, module))
    return;
  rewriter.modifyOpInPlace(op, [&] { use.set(refined); });
  rewriter.modifyOpInPlace(function, [&] {
    function.setType(rewriter.getFunctionType(function.getArgumentTypes(),
                                              op->getOperandTypes()));
  });
}

static void sinkCast(tensor::CastOp first, RewriterBase &rewriter) {
  SmallVector<tensor::CastOp> casts{first};
  while (!casts.empty()) {
    tensor::CastOp cast = casts.pop_back_val();
    Value refined = cast.getSource();
    for (OpOperand &use : llvm::make_early_inc_range(cast->getUses())) {
      Operation *user = use.getOwner();
      if (auto next = dyn_cast<tensor::CastOp>(user)) {
        if (!tensor::CastOp::areCastCompatible(refined.getType(),
                                               next.getType()))
          continue;
        rewriter.modifyOpInPlace(next, [&] { use.set(refined); });
        if (next.getType() == refined.getType())
          rewriter.replaceAllUsesWith(next, refined);
        else if (onlyForgetsSizes(next))
          casts.push_back(next);
      } else if (isa<func::ReturnOp>(user)) {
        refineEntryResult(use, refined, rewriter);
      } else if (acceptsRefinedType(user)) {
        rewriter.modifyOpInPlace(user, [&] { use.set(refined); });
        refineResults(user, rewriter, casts);
      }
    }
  }
}

namespace {

struct CastIntoTranspose : OptionalRewrite {
  CastIntoTranspose(const RewriteSetup &setup)
      : OptionalRewrite(tosa::TransposeOp::getOperationName(), setup) {}

  Candidate findCandidate(Operation *root) const override {
    auto cast = root->getOperand(0).getDefiningOp<tensor::CastOp>();
    return cast ? Candidate{root, cast} : Candidate();
  }

  LogicalResult draftReplacement(const Candidate &candidate,
                                 Draft &draft) const override {
    auto transpose = cast<tosa::TransposeOp>(candidate.front());
    auto forget = cast<tensor::CastOp>(candidate.back());
    if (!onlyForgetsSizes(forget))
      return draft.decline("the cast asserts a size that its input lacks");
    Value source = forget.getSource();
    if (getExtents(source).size() != transpose.getPerms().size())
      return draft.decline("the rank of the cast's input",
                           Twine(getExtents(source).size()),
                           Twine(transpose.getPerms().size()));

    Extents shape;
    for (int32_t axis : transpose.getPerms())
      shape.push_back(getExtents(source)[axis]);
    draft.replace(transpose, tosa::TransposeOp::create(
                                 draft, refineType(transpose.getType(), shape),
                                 source, transpose.getPerms()));
    return success();
  }

  void finish(ArrayRef<Value> replacements,
              PatternRewriter &rewriter) const override {
    if (auto cast = replacements.front().getDefiningOp<tensor::CastOp>())
      sinkCast(cast, rewriter);
  }
};

} // namespace

RewriteInfo tosac::describeCastIntoTranspose() {
  return {
      .summary = "Folds a cast that forgets sizes into a transpose",
      .description = R"(
A `tensor.cast` that only forgets sizes folds into the `tosa.transpose`
after it. The static type then flows on through TOSA ops,
`tensor.extract_slice`, `tensor.collapse_shape` and the entry function's
results. A cast stays in front of any other user, such as `scf.yield` or an
op of an unknown dialect.

It declines a cast that asserts a size which its input lacks.
)",
      .addPatterns = addPatterns<CastIntoTranspose>,
  };
}
