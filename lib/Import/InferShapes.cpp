#include "lib/Dialect/Signature.h"
#include "lib/Import/InputShapes.h"
#include "lib/Import/Passes.h"
#include "lib/Support/Constants.h"
#include "lib/Tosa/ShapeAnalysis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace tosac {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Parses "1x8x?x3" or "scalar".
static std::optional<Extents> parseInputShape(StringRef text) {
  Extents shape;
  if (text == "scalar")
    return shape;
  for (StringRef word : llvm::split(text, 'x')) {
    int64_t extent = ShapedType::kDynamic;
    if (word != "?" && (word.getAsInteger(10, extent) || extent < 0))
      return std::nullopt;
    shape.push_back(extent);
  }
  return shape;
}

/// The shape of input `index` once it is pinned to `text`.
static FailureOr<Extents> getPinnedShape(func::FuncOp entry, unsigned index,
                                         StringRef text) {
  auto refuse = [&] {
    return emitError(entry.getLoc())
           << "input " << index << " cannot take the shape '" << text << "': ";
  };
  std::optional<Extents> shape = parseInputShape(text);
  if (!shape)
    return refuse() << "write extents such as 1x8x8x3, or 'scalar'";
  Type type = entry.getArgumentTypes()[index];
  if (auto ranked = dyn_cast<RankedTensorType>(type);
      ranked && succeeded(verifyCompatibleShape(*shape, ranked.getShape()))) {
    for (auto [extent, declared] : llvm::zip_equal(*shape, ranked.getShape()))
      if (ShapedType::isStatic(declared))
        extent = declared;
  } else if (!isa<UnrankedTensorType>(type) &&
             (isa<ShapedType>(type) || !shape->empty())) {
    return refuse() << "the model declares " << type
                    << ", and only its '?' extents are free";
  }
  if (auto fault = findSizeViolation(*shape, getElementTypeOrSelf(type)))
    return refuse() << "it " << *fault;
  return *shape;
}

FailureOr<SmallVector<Extents>>
tosac::getPinnedShapes(func::FuncOp entry, ArrayRef<std::string> texts) {
  if (texts.size() > entry.getNumArguments())
    return emitError(entry.getLoc())
           << texts.size() << " input shapes were given, but the model has "
           << entry.getNumArguments() << " inputs; give one for each input";
  SmallVector<Extents> shapes;
  for (auto [index, text] : llvm::enumerate(texts)) {
    FailureOr<Extents> shape = getPinnedShape(entry, index, text);
    if (failed(shape))
      return failure();
    shapes.push_back(*shape);
  }
  return shapes;
}

/// Says whether the shapes told the analysis anything new.
static FailureOr<bool> pinInputs(func::FuncOp entry,
                                 ArrayRef<std::string> texts,
                                 ShapeAnalysis &analysis) {
  FailureOr<SmallVector<Extents>> shapes = getPinnedShapes(entry, texts);
  if (failed(shapes))
    return failure();
  bool changed = false;
  for (auto [index, shape] : llvm::enumerate(*shapes)) {
    Value argument = entry.getArgument(index);
    if (!isa<TensorType>(argument.getType()))
      continue;
    changed |= analysis.lookup(argument) != shape;
    analysis.assume(argument, shape);
  }
  return changed;
}

/// Whether `op` is valid with any more static operands, once its results have
/// the types that the analysis found.
static bool takesRefinedOperands(Operation *op, const ShapeAnalysis &analysis) {
  if (isa<tosa::TosaOp, func::ReturnOp, tensor::CastOp, tensor::CollapseShapeOp,
          tensor::ConcatOp, tensor::PadOp, tensor::DimOp, tensor::ExtractOp,
          tensor::ExtractSliceOp, tensor::RankOp>(op))
    return true;
  if (isa<scf::YieldOp>(op))
    return isa<scf::IfOp>(op->getParentOp());
  if (isa<tensor::ExpandShapeOp>(op))
    return ShapedType::isStaticShape(*analysis.lookup(op->getResult(0)));
  return op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() > 0 &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return analysis.lookup(operand) == analysis.lookup(op->getResult(0));
         });
}

static void castOperandTo(OpOperand &operand, Type type) {
  if (operand.get().getType() == type)
    return;
  OpBuilder builder(operand.getOwner());
  operand.set(tensor::CastOp::create(builder, operand.getOwner()->getLoc(),
                                     type, operand.get()));
}

static void refineTypes(func::FuncOp entry, const ShapeAnalysis &analysis) {
  SmallVector<std::pair<OpOperand *, Type>> fixedOperands;
  SmallVector<Value> values;
  entry.walk([&](Operation *op) {
    if (!takesRefinedOperands(op, analysis))
      for (OpOperand &operand : op->getOpOperands())
        fixedOperands.emplace_back(&operand, operand.get().getType());
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
  });
  for (Value value : values) {
    auto type = dyn_cast<TensorType>(value.getType());
    if (!type || type.hasStaticShape())
      continue;
    if (std::optional<Extents> shape = analysis.lookup(value))
      value.setType(type.clone(*shape));
  }
  for (auto [operand, type] : fixedOperands)
    castOperandTo(*operand, type);
  entry.walk([](tensor::ExpandShapeOp op) {
    if (!op.getResultType().hasStaticShape())
      return;
    op.setStaticOutputShape(op.getResultType().getShape());
    op.getOutputShapeMutable().clear();
  });
  entry.setType(FunctionType::get(entry.getContext(),
                                  entry.front().getArgumentTypes(),
                                  entry.front().back().getOperandTypes()));
}

/// Gives both ends of each edge into and out of a region the same type.
static void matchRegionEdges(Operation *op) {
  auto match = [](MutableArrayRef<OpOperand> operands, TypeRange types) {
    for (auto [operand, type] : llvm::zip_equal(operands, types))
      castOperandTo(operand, type);
  };
  auto getYields = [](Region &region) {
    return region.front().back().getOpOperands();
  };
  if (isa<scf::IfOp, tosa::IfOp>(op) && op->getNumResults() != 0)
    for (Region &region : op->getRegions())
      match(getYields(region), op->getResultTypes());
  if (auto loop = dyn_cast<tosa::WhileOp>(op)) {
    match(loop->getOpOperands(), loop.getResultTypes());
    match(getYields(loop.getBodyGraph()), loop.getResultTypes());
  }
}

/// Replaces a shape operand by a constant, if all of it is known.
static void foldShapeOperand(OpOperand &operand, Extents entries) {
  Operation *user = operand.getOwner();
  bool holdsSizes = isa<tosa::ReshapeOp, tosa::SliceOp>(user) &&
                    &operand == &user->getOpOperands().back();
  auto result = holdsSizes
                    ? dyn_cast<RankedTensorType>(user->getResult(0).getType())
                    : nullptr;
  if (result)
    for (auto [entry, extent] : llvm::zip(entries, result.getShape()))
      if (ShapedType::isStatic(extent))
        entry = extent;
  if (ShapedType::isDynamicShape(entries) ||
      getConstantShape(operand.get()) == entries)
    return;
  OpBuilder builder(user);
  operand.set(createConstantShape(builder, operand.get().getLoc(), entries));
}

static void foldShapeValues(func::FuncOp entry, const ShapeAnalysis &analysis) {
  entry.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isa<tosa::shapeType>(operand.get().getType()))
        foldShapeOperand(operand, *analysis.lookup(operand.get()));
  });
  entry.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->hasTrait<OpTrait::tosa::TosaShapeOperator>() && op->use_empty())
      op->erase();
  });
}

/// MLIR 22 cannot hold a ranked pad whose padding is not a constant.
static LogicalResult checkPaddingIsConstant(func::FuncOp entry) {
  WalkResult walk = entry.walk([](tosa::PadOp op) -> WalkResult {
    if (getConstantShape(op.getPadding()))
      return WalkResult::advance();
    return emitError(op.getLoc())
           << "'tosa.pad' has padding that depends on an open extent; pin the "
              "inputs with --input-shape";
  });
  return failure(walk.wasInterrupted());
}

namespace {

struct InferShapesPass : tosac::impl::InferShapesPassBase<InferShapesPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return;
    ShapeAnalysis analysis(getOperation(), Standard::Exported);
    FailureOr<bool> pinned = pinInputs(entry, inputShapes, analysis);
    if (failed(pinned))
      return signalPassFailure();
    if (std::optional<Violation> violation = analysis.run(entry.getBody())) {
      // The model was checked when it was read, so the shapes are at fault.
      if (*pinned) {
        violation->breaksSpecification = false;
        violation->message += ", when the input shapes are " +
                              llvm::join(inputShapes, " and ") +
                              "; choose shapes that the model can take";
      }
      emitViolation(*violation);
      return signalPassFailure();
    }
    refineTypes(entry, analysis);
    entry.walk(matchRegionEdges);
    foldShapeValues(entry, analysis);
    if (failed(checkPaddingIsConstant(entry)))
      signalPassFailure();
  }
};

} // namespace
