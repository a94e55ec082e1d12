#include "lib/Tosa/ShapeAnalysis.h"

#include "lib/Support/Constants.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/Rule.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tosac;

std::string tosac::formatExtents(ArrayRef<int64_t> extents) {
  constexpr size_t shown = 2 * maxTensorRank;
  std::string text = "[";
  for (auto [i, extent] : llvm::enumerate(extents.take_front(shown)))
    text += (i ? ", " : "") + (allKnown(extent) ? std::to_string(extent) : "?");
  return text + (extents.size() > shown ? ", ...]" : "]");
}

std::optional<std::string> tosac::findSizeViolation(ArrayRef<int64_t> shape,
                                                    Type elementType) {
  if (shape.size() > maxTensorRank)
    return llvm::formatv("is past the limit of {0} axes", maxTensorRank);
  unsigned bytes = isSupportedElementType(elementType)
                       ? getElementBytes(getSignlessElementType(elementType))
                       : 1;
  if (!getBytesWithinLimit(shape, bytes))
    return llvm::formatv(
        "is past the limit of {0} GiB for one tensor; split it",
        maxTensorBytes >> 30);
  return std::nullopt;
}

InFlightDiagnostic tosac::emitViolation(const Violation &violation) {
  // Operation::emitError could attach the op, and so print a weight.
  return emitError(violation.op->getLoc())
         << (violation.breaksSpecification && isa<tosa::TosaOp>(violation.op)
                 ? "invalid TOSA: '"
                 : "'")
         << violation.op->getName() << "' " << violation.message;
}

/// What the type of `value` says.
static std::optional<Extents> getDeclaredExtents(Value value) {
  if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
    return Extents(tensor.getShape());
  if (auto shape = dyn_cast<tosa::shapeType>(value.getType()))
    return Extents(shape.getRank(), openExtent);
  return std::nullopt;
}

/// Adds what the type of `value` says to `extents`, unless they disagree.
static bool meetDeclared(Extents &extents, Value value) {
  std::optional<Extents> declared = getDeclaredExtents(value);
  if (!declared)
    return true;
  if (failed(verifyCompatibleShape(extents, *declared)))
    return false;
  for (auto [extent, stated] : llvm::zip_equal(extents, *declared))
    if (allKnown(stated))
      extent = stated;
  return true;
}

/// What is true of both.
static std::optional<Extents> joinExtents(std::optional<Extents> left,
                                          const std::optional<Extents> &right) {
  if (!left || !right || left->size() != right->size())
    return std::nullopt;
  for (auto [extent, other] : llvm::zip_equal(*left, *right))
    if (extent != other)
      extent = openExtent;
  return left;
}

ShapeAnalysis::ShapeAnalysis(ModuleOp module, Standard standard)
    : standard(standard) {
  for (auto variable : module.getOps<tosa::VariableOp>())
    variables[variable.getSymName()] = variable;
}

void ShapeAnalysis::assume(Value value, Extents shape) {
  known[value] = std::move(shape);
}

std::optional<Extents> ShapeAnalysis::lookup(Value value) const {
  auto found = known.find(value);
  return found == known.end() ? getDeclaredExtents(value) : found->second;
}

std::optional<Violation> ShapeAnalysis::run(Region &region) {
  for (Operation &op : region.getOps())
    if (std::optional<Violation> violation = visit(&op))
      return violation;
  return std::nullopt;
}

std::optional<Violation> ShapeAnalysis::define(OpResult result,
                                               Extents extents) {
  Operation *op = result.getOwner();
  auto tensor = dyn_cast<TensorType>(result.getType());
  if (!meetDeclared(extents, result))
    return Violation{op,
                     llvm::formatv("gives shape {0}, but declares {1}",
                                   formatExtents(extents),
                                   formatExtents(*getDeclaredExtents(result)))};
  if (tensor) {
    if (isa<tosa::TosaOp>(op) &&
        llvm::any_of(extents, [](int64_t n) { return allKnown(n) && n < 1; }))
      return Violation{op, "gives the empty shape " + formatExtents(extents)};
    if (auto fault = findSizeViolation(extents, tensor.getElementType()))
      return Violation{
          op, "gives shape " + formatExtents(extents) + ", which " + *fault,
          /*breaksSpecification=*/false};
  }
  known[result] = std::move(extents);
  return std::nullopt;
}

std::optional<Violation> ShapeAnalysis::visit(Operation *op) {
  for (Value operand : op->getOperands())
    if (isa<tosa::TosaOp>(op) && isa<TensorType>(operand.getType()) &&
        llvm::is_contained(lookup(operand).value_or(Extents()), 0))
      return Violation{op, "has an operand with no elements"};
  if (auto branch = dyn_cast<tosa::IfOp>(op)) {
    if (auto violation = checkCondition(op, branch.getCondition()))
      return violation;
    return visitBranches(op, branch.getInputList());
  }
  if (isa<scf::IfOp>(op) && op->getNumResults() != 0)
    return visitBranches(op, {});
  if (auto loop = dyn_cast<tosa::WhileOp>(op))
    return visitWhile(loop);
  for (Region &region : op->getRegions())
    if (std::optional<Violation> violation = run(region))
      return violation;

  // A loop's body is visited again when less has become known.
  for (Value result : op->getResults())
    known.erase(result);
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return isa<TensorType>(operand.getType()) && !lookup(operand);
      }))
    return std::nullopt;

  Rule rule(op, *this);
  if (!applyShapeValueRule(rule) && !applyElementwiseRule(rule) &&
      !applyWindowRule(rule) && !applyLayoutRule(rule))
    applyTensorRule(rule);
  if (rule.violation)
    return Violation{op, std::move(*rule.violation)};
  for (auto [result, extents] : llvm::zip(op->getResults(), rule.results))
    if (std::optional<Violation> violation = define(result, extents))
      return violation;
  return std::nullopt;
}

/// Passes `from` on to `to`, which keep only what is true of every such flow.
/// Since knowledge only shrinks, repeating a loop's flows comes to rest.
std::optional<Violation> ShapeAnalysis::flow(Operation *op, ValueRange from,
                                             ValueRange to, StringRef fromName,
                                             StringRef toName) {
  if (from.size() != to.size())
    return Violation{op, llvm::formatv("has {0} {1} for {2} {3}", from.size(),
                                       fromName, to.size(), toName)};
  for (auto [source, target] : llvm::zip_equal(from, to)) {
    std::optional<Extents> extents = lookup(source);
    if (!extents)
      extents = getDeclaredExtents(target);
    if (getElementTypeOrSelf(source) != getElementTypeOrSelf(target) ||
        (extents && !meetDeclared(*extents, target)))
      return Violation{op,
                       llvm::formatv("has {0} that do not match its {1}: {2} "
                                     "against {3}",
                                     fromName, toName, source.getType(),
                                     target.getType())};
    auto [entry, isFirst] = known.try_emplace(target, extents);
    if (!isFirst)
      entry->second = joinExtents(entry->second, extents);
  }
  return std::nullopt;
}

std::optional<Violation> ShapeAnalysis::checkCondition(Operation *op,
                                                       Value condition) {
  Extents shape = lookup(condition).value_or(Extents());
  if (getElementTypeOrSelf(condition).isInteger(1) &&
      llvm::all_of(shape, [](int64_t n) { return n == 1 || !allKnown(n); }))
    return std::nullopt;
  return Violation{op, llvm::formatv("needs a condition of one i1, not {0}",
                                     condition.getType())};
}

static ValueRange getYielded(Region &region) {
  return region.front().back().getOperands();
}

std::optional<Violation> ShapeAnalysis::visitBranches(Operation *op,
                                                      ValueRange inputs) {
  std::optional<Violation> violation;
  for (Region &branch : op->getRegions()) {
    if (!violation)
      violation =
          flow(op, inputs, branch.getArguments(), "inputs", "branch arguments");
    if (!violation)
      violation = run(branch);
    if (!violation)
      violation = flow(op, getYielded(branch), op->getResults(),
                       "branch results", "outputs");
  }
  return violation;
}

std::optional<Violation> ShapeAnalysis::visitWhile(tosa::WhileOp op) {
  Region &test = op.getCondGraph(), &body = op.getBodyGraph();
  auto getState = [&] {
    return llvm::map_to_vector(op.getResults(),
                               [&](Value result) { return lookup(result); });
  };
  // The results hold the state that is carried round the loop.
  std::optional<Violation> violation =
      flow(op, op.getInputList(), op.getResults(), "inputs", "outputs");
  while (!violation) {
    auto before = getState();
    violation = flow(op, op.getResults(), test.getArguments(), "inputs",
                     "condition arguments");
    if (!violation)
      violation = flow(op, op.getResults(), body.getArguments(), "inputs",
                       "body arguments");
    if (!violation)
      violation = run(test);
    if (!violation && getYielded(test).size() != 1)
      violation = Violation{op, "needs a condition with exactly one result"};
    if (!violation)
      violation = checkCondition(op, getYielded(test).front());
    if (!violation)
      violation = run(body);
    if (!violation)
      violation =
          flow(op, getYielded(body), op.getResults(), "body results", "inputs");
    if (getState() == before)
      break;
  }
  return violation;
}
