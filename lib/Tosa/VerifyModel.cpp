#include "lib/Tosa/VerifyModel.h"

#include "lib/Support/Constants.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/ShapeAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

static bool isTosaOp(Operation *op) {
  return op->isRegistered() && isa<tosa::TosaDialect>(op->getDialect());
}

/// Runs one of upstream's checks, and reports its first error in our words.
static LogicalResult reword(MLIRContext *context,
                            function_ref<LogicalResult()> check) {
  std::optional<Location> loc;
  std::string message =
      "MLIR's verifier refuses the model, and gives no reason";
  {
    ScopedDiagnosticHandler keepFirst(context, [&](Diagnostic &diagnostic) {
      if (!loc && diagnostic.getSeverity() == DiagnosticSeverity::Error) {
        loc = diagnostic.getLocation();
        message = diagnostic.str();
      }
    });
    if (succeeded(check()))
      return success();
  }
  // Upstream's messages may quote a whole attribute.
  constexpr size_t maxLength = 400;
  message = message.substr(0, message.find("dense<"));
  if (message.size() > maxLength)
    message = message.substr(0, maxLength) + "...";
  return emitError(loc.value_or(UnknownLoc::get(context)))
         << (message.starts_with("'tosa.") ? "invalid TOSA: " : "") << message;
}

static LogicalResult emitUnsupported(Operation *op, std::string message) {
  return emitViolation({op, std::move(message), /*breaksSpecification=*/false});
}

//===----------------------------------------------------------------------===//
// Limits
//===----------------------------------------------------------------------===//

static std::optional<Violation>
findOversize(Operation *op, ArrayRef<int64_t> shape, Type elementType) {
  std::optional<std::string> fault = findSizeViolation(shape, elementType);
  if (!fault)
    return std::nullopt;
  return Violation{
      op, "has a tensor of shape " + formatExtents(shape) + ", which " + *fault,
      /*breaksSpecification=*/false};
}

/// A tensor that is too large only as a whole does the shape rules no harm, and
/// may be the mistake that one of them names. It is left in `deferred`.
static LogicalResult verifyTypeLimits(Operation *op, Type type,
                                      std::optional<Violation> &deferred) {
  if (auto shape = dyn_cast<tosa::shapeType>(type);
      shape && static_cast<unsigned>(shape.getRank()) > 2 * maxTensorRank)
    return emitUnsupported(
        op, llvm::formatv("has a shape of {0} entries, past the limit of {1}",
                          shape.getRank(), 2 * maxTensorRank));
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return success();
  Type element = tensor.getElementType();
  if (isTosaOp(op) && !isSupportedElementType(element))
    return emitUnsupported(
        op, llvm::formatv("has elements of {0}, which is not supported; use "
                          "the types of TOSA 1.0, i64 or f64",
                          element));
  std::optional<Violation> oversize =
      tensor.hasRank() ? findOversize(op, tensor.getShape(), element)
                       : std::nullopt;
  if (!oversize)
    return success();
  if (tensor.getRank() > maxTensorRank ||
      *llvm::max_element(tensor.getShape()) >
          static_cast<int64_t>(maxTensorBytes))
    return emitViolation(*oversize);
  if (!deferred)
    deferred = oversize;
  return success();
}

/// Walks without recursion, since the depth is not yet known to be safe.
static LogicalResult verifyLimits(ModuleOp module,
                                  std::optional<Violation> &deferred) {
  SmallVector<std::pair<Operation *, unsigned>> pending{{module, 0}};
  for (uint64_t count = 0; !pending.empty(); ++count) {
    auto [op, depth] = pending.pop_back_val();
    if (count > maxModelOps)
      return emitError(module.getLoc())
             << "the model has more than the limit of " << maxModelOps
             << " operations; split it";
    if (depth > maxModelNesting)
      return emitUnsupported(
          op, llvm::formatv("is nested deeper than the limit of {0} regions",
                            maxModelNesting));
    SmallVector<Type> types(op->getResultTypes());
    llvm::append_range(types, op->getOperandTypes());
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        llvm::append_range(types, block.getArgumentTypes());
        for (Operation &nested : llvm::reverse(block))
          pending.emplace_back(&nested, depth + 1);
      }
    for (Type type : types)
      if (failed(verifyTypeLimits(op, type, deferred)))
        return failure();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Structure: what the shape rules take for granted
//===----------------------------------------------------------------------===//

/// Nothing if `op` takes any number.
static std::optional<unsigned> getOperandCount(Operation *op) {
  using namespace OpTrait;
  const bool takes[] = {
      op->hasTrait<ZeroOperands>(),       op->hasTrait<OneOperand>(),
      op->hasTrait<NOperands<2>::Impl>(), op->hasTrait<NOperands<3>::Impl>(),
      op->hasTrait<NOperands<4>::Impl>(), op->hasTrait<NOperands<5>::Impl>()};
  const bool *found = llvm::find(takes, true);
  if (found == std::end(takes))
    return std::nullopt;
  return found - takes;
}

static std::optional<std::string> findCountViolation(Operation *op) {
  unsigned operands = getOperandCount(op).value_or(std::max<unsigned>(
      op->getNumOperands(), isa<tosa::ConcatOp, tosa::IfOp>(op)));
  if (operands != op->getNumOperands())
    return llvm::formatv("has {0} operands, but takes {1}",
                         op->getNumOperands(), operands);
  unsigned results = op->hasTrait<OpTrait::ZeroResults>() ? 0
                     : op->hasTrait<OpTrait::OneResult>() ? 1
                     : op->hasTrait<OpTrait::NResults<2>::Impl>()
                         ? 2
                         : op->getNumResults();
  if (results != op->getNumResults())
    return llvm::formatv("has {0} results, but gives {1}", op->getNumResults(),
                         results);
  unsigned regions = isa<tosa::IfOp, tosa::WhileOp>(op) ? 2 : 0;
  if (regions != op->getNumRegions())
    return llvm::formatv("has {0} regions, but takes {1}", op->getNumRegions(),
                         regions);
  for (Region &region : op->getRegions())
    if (!region.hasOneBlock() || region.front().empty() ||
        !isa<tosa::YieldOp>(region.front().back()))
      return "needs regions of one block that ends in 'tosa.yield'";
  return std::nullopt;
}

/// Checks only what the op's definition declares, and not its hand-written
/// verifier, which may divide by or index with what it has not checked.
template <typename... Ops>
static LogicalResult verifyDeclared(Operation *op) {
  LogicalResult result = success();
  (void)((isa<Ops>(op) &&
          (result = cast<Ops>(op).verifyInvariantsImpl(), true)) ||
         ...);
  return result;
}

/// `type` is the tensor that `data` must fill.
static LogicalResult verifyData(Operation *op, Attribute data, Type type) {
  if (auto elements = dyn_cast<ElementsAttr>(data))
    if (auto oversize = findOversize(op, elements.getShapedType().getShape(),
                                     elements.getElementType()))
      return emitViolation(*oversize);
  std::optional<Constant> constant = Constant::get(data);
  if (!constant && isa<DenseResourceElementsAttr>(data))
    return emitUnsupported(
        op, "has a dense_resource whose data is missing or of the wrong size; "
            "export the model again without eliding its weights");
  if (!constant)
    return emitUnsupported(op, "has data in a form that is not supported; "
                               "write it as dense or dense_resource");
  if (getSignlessElementType(constant->getElementType()) ==
          getSignlessElementType(getElementTypeOrSelf(type)) &&
      succeeded(verifyCompatibleShape(constant->getType(), type)) &&
      !constant->getStoredBytes().empty())
    return success();
  return emitViolation({op, llvm::formatv("has data of {0} for {1}",
                                          Type(constant->getType()), type)});
}

static LogicalResult verifyVariable(tosa::VariableOp op) {
  if (op.getVarShape().size() > maxTensorRank ||
      !isSupportedElementType(op.getType()))
    return emitUnsupported(op, "has a rank or type that is not supported");
  Extents shape(op.getVarShape().getValues<int64_t>());
  if (llvm::any_of(shape, [](int64_t extent) { return extent < 1; }))
    return emitViolation(
        {op, "needs a static, positive shape, not " + formatExtents(shape)});
  auto type = RankedTensorType::get(shape, op.getType());
  if (auto oversize = findOversize(op, shape, op.getType()))
    return emitViolation(*oversize);
  Attribute initial = op.getInitialValueAttr();
  return initial ? verifyData(op, initial, type) : success();
}

/// Upstream's verifier of a clamp crashes on any other quantised type.
static bool hasOneScaleAtMost(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return element.isIntOrFloat() || isa<quant::UniformQuantizedType>(element);
}

static LogicalResult verifyTosaStructure(Operation *op, Standard standard) {
  if (std::optional<std::string> violation = findCountViolation(op))
    return emitViolation({op, *violation});
  // The parser drops a mode of the wrong kind, and its default with it.
  if (llvm::is_contained(op->getName().getAttributeNames(), "nan_mode") &&
      !op->getAttr("nan_mode"))
    return emitViolation({op, "needs a nan_mode of PROPAGATE or IGNORE"});
  if (failed(reword(op->getContext(), [&] {
        return verifyDeclared<
#define GET_OP_LIST
#include "mlir/Dialect/Tosa/IR/TosaOps.cpp.inc"
            >(op);
      })))
    return failure();
  if (std::optional<std::string> violation = findTypeViolation(op, standard))
    return emitViolation({op, *violation});

  if (isa<tosa::ClampOp>(op) && !(hasOneScaleAtMost(op->getOperand(0)) &&
                                  hasOneScaleAtMost(op->getResult(0))))
    return emitUnsupported(op, "has a quantised type with no single scale, "
                               "which is not supported; use its storage type");
  if (auto constant = dyn_cast<tosa::ConstOp>(op))
    return verifyData(op, constant.getValues(), constant.getType());
  if (auto variable = dyn_cast<tosa::VariableOp>(op))
    return verifyVariable(variable);
  if (auto shape = dyn_cast<tosa::ConstShapeOp>(op)) {
    int64_t rank = cast<tosa::shapeType>(shape.getType()).getRank();
    int64_t count = shape.getValues().size();
    if (count != rank && (rank != 0 || count != 1))
      return emitViolation(
          {op, llvm::formatv("has {0} values for {1} entries", count, rank)});
  }
  return success();
}

static LogicalResult verifyStructure(Operation *op, Standard standard) {
  if (isTosaOp(op))
    return verifyTosaStructure(op, standard);
  // The shape rules read these ops too.
  if (!isa<arith::ConstantOp, scf::IfOp, tensor::CastOp,
           tensor::CollapseShapeOp, tensor::ConcatOp, tensor::ExpandShapeOp,
           tensor::PadOp>(op))
    return success();
  if (failed(reword(op->getContext(),
                    [&] { return verify(op, /*verifyRecursively=*/false); })))
    return failure();
  auto constant = dyn_cast<arith::ConstantOp>(op);
  if (constant && isa<DenseResourceElementsAttr>(constant.getValue()))
    return verifyData(op, constant.getValue(), constant.getType());
  return success();
}

/// Upstream's verifier fails, with no message, on a pad whose padding is
/// computed, unless its result is unranked. An identity keeps the declared type
/// until import has made the padding constant.
static void hideComputedPadding(tosa::PadOp op) {
  auto declared = dyn_cast<RankedTensorType>(op.getType());
  if (!declared || getConstantShape(op.getPadding()))
    return;
  OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
  auto identity = tosa::IdentityOp::create(builder, op.getLoc(), declared, op);
  op.getResult().replaceAllUsesExcept(identity, identity);
  op.getResult().setType(UnrankedTensorType::get(declared.getElementType()));
}

LogicalResult tosac::verifyModel(ModuleOp module, Standard standard) {
  std::optional<Violation> oversize;
  if (failed(verifyLimits(module, oversize)))
    return failure();
  WalkResult walk = module.walk(
      [&](Operation *op) { return WalkResult(verifyStructure(op, standard)); });
  if (walk.wasInterrupted())
    return failure();
  if (std::optional<Violation> violation =
          ShapeAnalysis(module, standard).run(module.getBodyRegion()))
    return emitViolation(*violation);
  if (oversize)
    return emitViolation(*oversize);
  module.walk(hideComputedPadding);
  return reword(module.getContext(), [&] { return verify(module); });
}
