#include "lib/Kernels/Fusion/MatchFilters.h"

#include "lib/Kernels/Fusion/Nest.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

namespace {

using Step = Formula::Step;

/// Reads a tensor as a formula over loops of `extents`.
class FormulaReader {
public:
  /// With `evaluates`, each operand is computed into a constant of its own,
  /// which serves where no form can follow the way in which it was moved.
  FormulaReader(ArrayRef<int64_t> extents, bool evaluates, int &opsLeft)
      : extents(extents), evaluates(evaluates), opsLeft(opsLeft) {}

  std::optional<Formula> read(Value tensor, const Form &form);

private:
  Formula ofConstant(const Constant &constant, const Form &form) const {
    return {{constant, constant.isSplat() ? Form::zero(extents.size()) : form}};
  }
  Formula ofNumber(MLIRContext *context, double number) const {
    auto type = RankedTensorType::get({}, Float32Type::get(context));
    return ofConstant(Constant::fromFloats(type, number), {});
  }
  std::optional<Constant> evaluate(Value tensor);
  std::optional<Formula> readNest(const Nest &nest, ArrayRef<Form> indices);
  std::optional<Formula> readScalar(Value scalar, const Nest &nest,
                                    ArrayRef<Form> indices);
  std::optional<Formula> combine(Operation *op, Formula a, Formula b) const;

  ArrayRef<int64_t> extents;
  bool evaluates;
  /// Bounds the recursion.
  int &opsLeft;
};

} // namespace

/// A bound on the magnitude of a formula that has only added and subtracted
/// whole numbers.
static double boundMagnitude(const Formula &formula) {
  auto bound = [](const Constant &constant) {
    if (!constant.getElementType().isInteger())
      return HUGE_VAL;
    Range range = findRange(constant);
    return std::max(-double(range.min), double(range.max));
  };
  double total = bound(formula.codes.constant);
  for (const Step &step : formula.steps)
    total += step.operand ? bound(step.operand->constant) : 0;
  return total;
}

static void roundTo(Formula &formula, Type type) {
  if (type.isF16() || type.isBF16())
    formula.steps.push_back({Step::Round, {}, cast<FloatType>(type)});
}

std::optional<Formula> FormulaReader::combine(Operation *op, Formula a,
                                              Formula b) const {
  Step::Kind kind = isa<arith::MulFOp>(op)                  ? Step::Multiply
                    : isa<arith::AddFOp, arith::AddIOp>(op) ? Step::Add
                                                            : Step::Subtract;
  // The codes are the side that has more to store.
  auto rank = [](const Formula &side) {
    const Constant &codes = side.codes.constant;
    return std::pair(side.steps.size(), codes.isSplat() ? 1 : codes.size());
  };
  if (rank(b) > rank(a)) {
    std::swap(a, b);
    if (kind == Step::Subtract) {
      a.steps.push_back({Step::Multiply, ofNumber(op->getContext(), -1).codes});
      kind = Step::Add;
    }
  }
  if (!b.steps.empty())
    return std::nullopt;
  a.steps.push_back({kind, b.codes});
  // Integers are carried as f32, so they must neither wrap nor round.
  Type type = op->getResult(0).getType();
  if (type.isInteger() &&
      boundMagnitude(a) >
          llvm::maxIntN(std::min(type.getIntOrFloatBitWidth(), 25u)))
    return std::nullopt;
  roundTo(a, type);
  return a;
}

std::optional<Formula> FormulaReader::readScalar(Value scalar, const Nest &nest,
                                                 ArrayRef<Form> indices) {
  Type type = scalar.getType();
  if (--opsLeft < 0 || type.isF64() || type.isInteger(1))
    return std::nullopt;
  for (const Nest::Access &access : nest.reads)
    if (access.argument == scalar)
      return read(access.tensor, access.form.compose(indices, extents.size()));
  Operation *op = scalar.getDefiningOp();
  if (!isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::SIToFPOp,
                       arith::TruncFOp, arith::AddFOp, arith::AddIOp,
                       arith::SubFOp, arith::SubIOp, arith::MulFOp>(op))
    return std::nullopt;
  std::optional<Formula> first = readScalar(op->getOperand(0), nest, indices);
  if (!first)
    return std::nullopt;
  if (op->getNumOperands() == 2) {
    std::optional<Formula> second =
        readScalar(op->getOperand(1), nest, indices);
    return second ? combine(op, *first, *second) : std::nullopt;
  }
  if (isa<arith::SIToFPOp>(op) && !type.isF32()) {
    double magnitude = boundMagnitude(*first);
    // Rounding twice, by way of f32, could differ.
    if (magnitude > 0x1p24)
      return std::nullopt;
    if (magnitude > 1 << cast<FloatType>(type).getFPMantissaWidth())
      roundTo(*first, type);
  } else if (isa<arith::TruncFOp>(op)) {
    roundTo(*first, type);
  }
  return first;
}

std::optional<Formula> FormulaReader::readNest(const Nest &nest,
                                               ArrayRef<Form> indices) {
  if (nest.body)
    return readScalar(nest.body->getTerminator()->getOperand(0), nest, indices);
  const Nest::Access &source = nest.reads.front();
  return read(source.tensor, source.form.compose(indices, extents.size()));
}

static std::optional<Nest> describeElementwise(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  std::optional<Nest> nest =
      op && !isa<tensor::InsertSliceOp>(op) ? Nest::of(op) : std::nullopt;
  return nest && nest->isElementwise() && !nest->hasChecks ? nest
                                                           : std::nullopt;
}

std::optional<Constant> FormulaReader::evaluate(Value tensor) {
  std::optional<Nest> nest = describeElementwise(tensor);
  if (!nest || nest->extents.empty())
    return std::nullopt;
  // Its own loops, in the order of its result.
  Shape shape;
  SmallVector<int> loops = loopsByStride(nest->writes[0].form, nest->extents);
  for (int loop : loops)
    shape.push_back(nest->extents[loop]);
  if (shape.empty())
    shape.push_back(1);
  SmallVector<Form> indices(nest->extents.size(), Form::zero(shape.size()));
  for (auto [axis, loop] : llvm::enumerate(loops))
    indices[loop] = Form::ofLoop(shape, axis);
  std::optional<Formula> formula =
      FormulaReader(shape, true, opsLeft).readNest(*nest, indices);
  auto type = cast<ShapedType>(tensor.getType());
  if (!formula ||
      (type.getElementType().isInteger() && boundMagnitude(*formula) > 0x1p24))
    return std::nullopt;

  std::vector<float> values(nest->points());
  Shape point(shape.size());
  for (int64_t first = 0; first < nest->points(); first += shape.back()) {
    for (int64_t axis = shape.size(), rest = first; axis-- > 0;
         rest /= shape[axis])
      point[axis] = rest % shape[axis];
    formula->evaluate(point,
                      MutableArrayRef(values).slice(first, shape.back()));
  }
  if (type.getElementType().isInteger())
    return Constant::fromInts(type, llvm::to_vector_of<int64_t>(values));
  return Constant::fromFloats(type, llvm::to_vector_of<double>(values));
}

std::optional<Formula> FormulaReader::read(Value tensor, const Form &form) {
  if (--opsLeft < 0 || !isKernelTensor(tensor.getType()))
    return std::nullopt;
  tensor = skipReshapes(tensor);
  std::optional<Constant> constant = getConstant(tensor);
  if (!constant && evaluates)
    constant = evaluate(tensor);
  if (constant || evaluates)
    return constant ? std::optional(ofConstant(*constant, form)) : std::nullopt;
  std::optional<Nest> nest = describeElementwise(tensor);
  auto indices = nest ? nest->locate(form, extents) : std::nullopt;
  return indices ? readNest(*nest, *indices) : std::nullopt;
}

std::optional<Filters> matchFilters(Value weights, int64_t channels,
                                    bool isChannelLast) {
  if (std::optional<Constant> constant = getConstant(skipReshapes(weights)))
    return Filters::dense(*constant, channels, isChannelLast);
  if (!isa<FloatType>(getElementTypeOrSelf(weights)))
    return std::nullopt;
  int64_t size =
      cast<ShapedType>(weights.getType()).getNumElements() / channels;
  auto readInGroups = [&](int64_t groups,
                          bool evaluates) -> std::optional<Filters> {
    Shape extents{channels, groups, size / groups};
    int64_t step = isChannelLast ? channels : 1;
    Form form = Form::zero(extents.size());
    form.addScaled(Form::ofLoop(extents, Filter), isChannelLast ? 1 : size);
    form.addScaled(Form::ofLoop(extents, FilterGroup), step * extents[InGroup]);
    form.addScaled(Form::ofLoop(extents, InGroup), step);
    int opsLeft = 256;
    std::optional<Formula> formula =
        FormulaReader(extents, evaluates, opsLeft).read(weights, form);
    if (!formula || llvm::any_of(formula->steps, [](const Step &step) {
          return step.operand && step.operand->form.strides[InGroup] != 0;
        }))
      return std::nullopt;
    return Filters{*formula, channels, groups, size / groups, 0, true};
  };
  for (int64_t groups = 1; groups <= size; ++groups)
    if (size % groups == 0)
      if (std::optional<Filters> filters = readInGroups(groups, false))
        return filters;
  return readInGroups(1, true);
}

} // namespace tosac::kernel
