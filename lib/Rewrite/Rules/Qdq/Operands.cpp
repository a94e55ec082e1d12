#include "lib/Rewrite/Rules/Qdq/Operands.h"

#include "lib/Tosa/Evaluate.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <cmath>

using namespace mlir;

namespace tosac::qdq {

Operation *getRankedProducer(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<tosa::TosaOp>(op) && op->getNumResults() == 1 &&
                 hasRanks(op)
             ? op
             : nullptr;
}

bool onlyPicksElements(Operation *op) {
  if (auto resize = dyn_cast<tosa::ResizeOp>(op))
    return resize.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR;
  return isa<tosa::ConcatOp, tosa::GatherOp, tosa::MaxPool2dOp, tosa::PadOp,
             tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::ReshapeOp,
             tosa::ReverseOp, tosa::SliceOp, tosa::TileOp, tosa::TransposeOp>(
      op);
}

bool isWideningCast(Operation *op) {
  if (!isa<tosa::CastOp>(op))
    return false;
  Type from = getScalarType(op->getOperand(0)),
       to = getScalarType(op->getResult(0));
  return (from.isInteger(8) && to.isInteger(32)) ||
         ((from.isInteger(8) || from.isInteger(32)) && to.isF32());
}

Operation *cloneOntoIntegers(Draft &draft, Operation *op, ValueRange inputs) {
  Operation *copy = draft.clone(*op);
  copy->setOperands(0, inputs.size(), inputs);
  Value result = copy->getResult(0);
  result.setType(getTensorType(result).clone(getScalarType(inputs.front())));
  return copy;
}

std::optional<AffineStep> AffineStep::match(Operation *op) {
  if (!isa<tosa::AddOp, tosa::MulOp, tosa::SubOp>(op))
    return std::nullopt;
  // An integer product may wrap or shift. An i32 sum may not overflow.
  Type type = getScalarType(op->getResult(0));
  if (!type.isF32() && (isa<tosa::MulOp>(op) || !type.isInteger(32)))
    return std::nullopt;
  bool constantIsFirst = getConstant(op->getOperand(0)).has_value();
  AffineStep step{op->getOperand(constantIsFirst)};
  std::optional<Channelwise> numbers =
      Channelwise::read(op->getOperand(!constantIsFirst));
  if (!numbers || getExtents(step.input) != getExtents(op->getResult(0)))
    return std::nullopt;
  (isa<tosa::MulOp>(op) ? step.factor : step.addend) = *numbers;
  if (isa<tosa::SubOp>(op))
    for (double &number : (constantIsFirst ? step.factor : step.addend).values)
      number = -number;
  return step;
}

/// An operand of the `Op` that defines `value`. Null in, or for another op.
template <typename Op>
static Value getOperandOf(Value value, unsigned index) {
  auto op = value ? value.getDefiningOp<Op>() : nullptr;
  return op ? op->getOperand(index) : nullptr;
}

// f = floor(x); r = x - f
// select(0.5 > r || (r == 0.5 && f == floor(f * 0.5) * 2), f, ceil(x))
Value matchRounding(Operation *op) {
  using namespace tosa;
  auto is = [](Value value, double number) {
    return value && getUniformNumber(value) == number;
  };
  if (!isa<SelectOp>(op))
    return nullptr;
  Value floor = op->getOperand(1), x = getOperandOf<FloorOp>(floor, 0);
  auto isFraction = [&](Value value) {
    return getOperandOf<SubOp>(value, 0) == x &&
           getOperandOf<SubOp>(value, 1) == floor;
  };
  Value below = getOperandOf<LogicalOrOp>(op->getOperand(0), 0),
        evenTie = getOperandOf<LogicalOrOp>(op->getOperand(0), 1),
        tie = getOperandOf<LogicalAndOp>(evenTie, 0),
        even = getOperandOf<LogicalAndOp>(evenTie, 1),
        doubled = getOperandOf<EqualOp>(even, 1),
        halved = getOperandOf<FloorOp>(getOperandOf<MulOp>(doubled, 0), 0);
  bool matches = x && getOperandOf<CeilOp>(op->getOperand(2), 0) == x &&
                 is(getOperandOf<GreaterOp>(below, 0), 0.5) &&
                 isFraction(getOperandOf<GreaterOp>(below, 1)) &&
                 isFraction(getOperandOf<EqualOp>(tie, 0)) &&
                 is(getOperandOf<EqualOp>(tie, 1), 0.5) &&
                 getOperandOf<EqualOp>(even, 0) == floor &&
                 is(getOperandOf<MulOp>(doubled, 1), 2) &&
                 getOperandOf<MulOp>(halved, 0) == floor &&
                 is(getOperandOf<MulOp>(halved, 1), 0.5) &&
                 getExtents(x) == getExtents(op->getResult(0));
  return matches ? x : nullptr;
}

/// The byte that stands for `number`, if one does.
static std::optional<int64_t> findByteFor(const Bytes &bytes, double number) {
  double level = number / bytes.scale + static_cast<double>(bytes.zeroPoint);
  if (level != std::rint(level) || level < INT8_MIN || level > INT8_MAX)
    return std::nullopt;
  return static_cast<int64_t>(level);
}

std::optional<Bytes> Bytes::read(Draft &draft, Value value, unsigned depth) {
  if (getScalarType(value).isSignlessInteger(8))
    return Bytes{value, 1, 0};
  Operation *op = getRankedProducer(value);
  if (!op || depth == maxWalkDepth)
    return std::nullopt;
  if (isWideningCast(op))
    return read(draft, op->getOperand(0), depth + 1);

  if (std::optional<AffineStep> step = AffineStep::match(op)) {
    if (!step->factor.isUniform() || !step->addend.isUniform())
      return std::nullopt;
    std::optional<Bytes> bytes = read(draft, step->input, depth + 1);
    if (!bytes)
      return std::nullopt;
    bytes->scale *= step->factor[0];
    std::optional<int64_t> zero = findByteFor(*bytes, -step->addend[0]);
    if (!zero || !std::isnormal(bytes->scale) || bytes->scale < 0)
      return std::nullopt;
    bytes->zeroPoint = *zero;
    return bytes;
  }

  if (!onlyPicksElements(op) || isa<tosa::ConcatOp>(op))
    return std::nullopt;
  std::optional<Bytes> bytes = read(draft, op->getOperand(0), depth + 1);
  if (!bytes)
    return std::nullopt;
  SmallVector<Value> inputs{bytes->tensor};
  if (auto pad = dyn_cast<tosa::PadOp>(op)) {
    std::optional<double> fill = getUniformNumber(pad.getPadConst());
    std::optional<int64_t> byte =
        fill ? findByteFor(*bytes, *fill) : std::nullopt;
    if (!byte)
      return std::nullopt;
    inputs.append({pad.getPadding(), draft.scalar(draft.getI8Type(), *byte)});
  }
  bytes->tensor = cloneOntoIntegers(draft, op, inputs)->getResult(0);
  return bytes;
}

Sums Bytes::widen(Draft &draft) const {
  return {
      emitRescale(draft, tensor, zeroPoint, 1, byteSpan, Quantiser::keepIn(32)),
      scale, byteSpan};
}

namespace {

class ByteEvaluator {
public:
  std::optional<Constant> evaluate(Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    if (++visits > maxWalkDepth)
      return std::nullopt;
    std::optional<Constant> result = compute(value);
    if (result)
      known.try_emplace(value, *result);
    return result;
  }

  /// The one i8 tensor that the value of `root` depends on.
  Value source, root;

private:
  std::optional<Constant> compute(Value value) {
    constexpr int64_t byteValues = 256;
    Type type = getScalarType(value);
    auto list = RankedTensorType::get(byteValues, type);
    if (std::optional<Constant> constant = getConstant(value)) {
      if (!getUniformNumber(value))
        return std::nullopt;
      ArrayRef<char> first =
          constant->getStoredBytes().take_front(getElementBytes(type));
      return Constant::fromBytes(list.clone(1), first.vec());
    }
    if (getExtents(value) != getExtents(root))
      return std::nullopt;
    if (type.isSignlessInteger(8) && value != root) {
      if (std::exchange(source, value))
        return std::nullopt;
      return Constant::fromInts(
          list, llvm::to_vector(llvm::seq<int64_t>(INT8_MIN, INT8_MAX + 1)));
    }
    Operation *op = getRankedProducer(value);
    if (!op || (!op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>() &&
                !isa<tosa::CastOp, tosa::ClampOp, tosa::MulOp, tosa::NegateOp,
                     tosa::SelectOp>(op)))
      return std::nullopt;
    // The shift and the zero points that follow the data must be constant.
    size_t data = isa<tosa::MulOp>(op) ? 2 : isa<tosa::NegateOp>(op) ? 1 : 3;
    SmallVector<Constant> operands;
    for (Value operand : op->getOperands()) {
      std::optional<Constant> result = evaluate(operand);
      if (!result || (operands.size() >= data && !getConstant(operand)))
        return std::nullopt;
      operands.push_back(*result);
    }
    return evaluateElementwise({op, operands, list, byteValues});
  }

  DenseMap<Value, Constant> known;
  unsigned visits = 0;
};

} // namespace

std::optional<ByteFunction> ByteFunction::tabulate(Value value) {
  ByteEvaluator evaluator;
  evaluator.root = value;
  std::optional<Constant> results = evaluator.evaluate(value);
  if (!results || !evaluator.source)
    return std::nullopt;
  return ByteFunction{evaluator.source, *results};
}

} // namespace tosac::qdq
