// quantise(conv2d(dequantise(x), w)) => rescale(conv2d(x, i8 weights))
//
// The walk starts at the cast that ends a quantiser, and goes up. Scales,
// offsets and clamps join the quantiser, moves are redone on its result, and a
// layer or a sum of dequantised tensors ends the walk.

#include "lib/Rewrite/Rules/Qdq/Layers.h"
#include "lib/Rewrite/Rules/Qdq/Operands.h"
#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include <cmath>

using namespace mlir;

namespace tosac::qdq {

static Value emitByteTable(Draft &draft, Value source,
                           const Constant &entries) {
  return tosa::TableOp::create(draft, source.getType(), source,
                               draft.constant(entries));
}

/// The least and the most that a clamp, or a maximum or minimum with a scalar,
/// lets through, and its input.
static std::optional<std::tuple<Value, double, double>>
matchLimits(Operation *op) {
  if (auto clamp = dyn_cast<tosa::ClampOp>(op);
      clamp && isa<FloatAttr>(clamp.getMinVal()))
    return {{clamp.getInput(),
             cast<FloatAttr>(clamp.getMinVal()).getValueAsDouble(),
             cast<FloatAttr>(clamp.getMaxVal()).getValueAsDouble()}};
  if (!isa<tosa::MaximumOp, tosa::MinimumOp>(op))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    Value input = op->getOperand(side);
    std::optional<double> limit = getUniformNumber(op->getOperand(1 - side));
    if (limit && getExtents(input) == getExtents(op->getResult(0)))
      return isa<tosa::MaximumOp>(op) ? std::tuple(input, *limit, HUGE_VAL)
                                      : std::tuple(input, -HUGE_VAL, *limit);
  }
  return std::nullopt;
}

/// Of a tensor of i32 that the model already has. torch-mlir leaves a matmul's
/// bias in floats.
static double getBoundOfSums(Value sums) {
  auto matmul = dyn_cast_if_present<tosa::MatMulOp>(getRankedProducer(sums));
  if (!matmul || !getScalarType(matmul.getA()).isInteger(8) ||
      ShapedType::isDynamic(getExtents(matmul.getA()).back()))
    return -static_cast<double>(INT32_MIN);
  return static_cast<double>(getExtents(matmul.getA()).back()) * byteSpan *
         byteSpan;
}

namespace {

/// How far a walk has come from the cast.
struct QdqPath {
  /// `uses` is how often the op just passed reads `input`.
  QdqPath to(Value input, unsigned uses = 1) const {
    return {input, depth + 1, isShared || !input.hasNUses(uses)};
  }

  Value value;
  unsigned depth = 0;
  /// Something else needs the floats, so a layer would be computed twice.
  bool isShared = false;
};

/// Each method gives the quantised value, or declines and gives null.
class QdqRaiser {
public:
  QdqRaiser(Draft &draft, Operation *cast) : draft(draft), cast(cast) {}

  Value raise(const QdqPath &path, const Quantiser &quantiser);

private:
  Value raiseOp(Operation *op, const QdqPath &path, Quantiser quantiser);
  Value raiseConstant(Value constant, const Quantiser &quantiser);
  Value raiseBytes(const Bytes &bytes, const Quantiser &quantiser);
  Value raiseMove(Operation *op, const QdqPath &path,
                  const Quantiser &quantiser);
  Value raiseAddition(Operation *op, const QdqPath &path,
                      const Quantiser &quantiser);
  Value raiseProduct(Operation *op, const Quantiser &quantiser);
  Value raiseFunction(const ByteFunction &function, const Quantiser &quantiser);

  /// As in TFLite's add, which NPUs recognise: the larger term's step is 2^19.
  static constexpr double partsOfByteStep = 1 << 19;
  /// For a term that is a layer's sums, and so may be far out of range.
  static constexpr double partsOfOutputStep = 1 << 10;

  Draft &draft;
  Operation *cast;
  /// Concats can reach one value by ever more paths.
  unsigned stepsLeft = maxWalkDepth * maxWalkDepth;
};

} // namespace

Value QdqRaiser::raise(const QdqPath &path, const Quantiser &quantiser) {
  if (path.depth == maxWalkDepth || stepsLeft == 0)
    return giveUp(draft, "too many float ops lead to it");
  --stepsLeft;
  if (getConstant(path.value))
    return raiseConstant(path.value, quantiser);
  if (std::optional<Bytes> bytes = Bytes::read(draft, path.value))
    return raiseBytes(*bytes, quantiser);
  Operation *op = getRankedProducer(path.value);
  if (Value raised = op ? raiseOp(op, path, quantiser) : nullptr)
    return raised;
  if (getScalarType(path.value).isInteger(32))
    return emitQuantisedSums(draft, {path.value, 1, getBoundOfSums(path.value)},
                             quantiser);
  if (!op)
    return giveUp(draft, "it reads floats that are not dequantised from i8");
  std::optional<ByteFunction> function = ByteFunction::tabulate(path.value);
  return function ? raiseFunction(*function, quantiser) : nullptr;
}

Value QdqRaiser::raiseOp(Operation *op, const QdqPath &path,
                         Quantiser quantiser) {
  if (isWideningCast(op))
    return raise(path.to(op->getOperand(0)), quantiser);
  if (onlyPicksElements(op) && quantiser.passMove(op))
    return raiseMove(op, path, quantiser);
  if (!getScalarType(path.value).isF32())
    return nullptr;
  if (std::optional<AffineStep> step = AffineStep::match(op)) {
    Quantiser before = quantiser;
    if (before.passAdd(step->addend) && before.passMultiply(step->factor))
      if (Value raised = raise(path.to(step->input), before);
          raised || step->addend.isUniform())
        return raised;
    // A layer's bias follows its channels, but a term of a sum need not.
    if (!step->addend.isUniform())
      return raiseAddition(op, path, quantiser);
  } else if (auto limits = matchLimits(op)) {
    auto [input, least, most] = *limits;
    if (quantiser.passClamp(least, most))
      return raise(path.to(input), quantiser);
  } else if (Value input = matchRounding(op)) {
    if (quantiser.passRounding())
      return raise(path.to(input, /*uses=*/3), quantiser);
  } else if (isa<tosa::AddOp, tosa::SubOp>(op)) {
    return raiseAddition(op, path, quantiser);
  } else if (isa<tosa::MulOp>(op)) {
    return raiseProduct(op, quantiser);
  } else if (isLayer(op)) {
    if (path.isShared || op->getBlock() != cast->getBlock())
      return giveUp(draft, "the " + op->getName().stripDialect() +
                               " has other users, or is in another region");
    return raiseLayer(draft, op, quantiser);
  }
  return giveUp(draft, "the " + op->getName().stripDialect() +
                           " before it has no integer form here");
}

Value QdqRaiser::raiseConstant(Value constant, const Quantiser &quantiser) {
  Constant floats = *getConstant(constant);
  if (!quantiser.isUniform() || !floats.getElementType().isF32())
    return giveUp(draft, "a constant has no single scale");
  SmallVector<int64_t> levels;
  for (int64_t i = 0; i < (floats.isSplat() ? 1 : floats.size()); ++i) {
    double level =
        quantiser.scale[0] * floats.getFloat(i) + quantiser.offset[0];
    if (quantiser.isFine() ? !(std::abs(level) < maxRescaled)
                           : std::isnan(level))
      return giveUp(draft, "a constant is out of range");
    levels.push_back(quantiser.isFine() ? std::llrint(level)
                                        : quantiser.apply(floats.getFloat(i)));
  }
  Type type = draft.getIntegerType(quantiser.bits);
  return draft.constant(
      Constant::fromInts(floats.getType().clone(type), levels));
}

Value QdqRaiser::raiseBytes(const Bytes &bytes, const Quantiser &quantiser) {
  double factor = quantiser.scale[0] * bytes.scale;
  if (quantiser.scale.isUniform() && quantiser.offset.is(0) && factor > 0) {
    if (!quantiser.isFine() && keepsSteps(factor) &&
        bytes.zeroPoint == quantiser.zeroPoint)
      return emitClamp(draft, bytes.tensor, quantiser);
    return emitRescale(draft, bytes.tensor, bytes.zeroPoint, factor, byteSpan,
                       quantiser);
  }
  // Each channel's factor becomes an integer, in small parts of the largest.
  Channelwise factors = quantiser.scale;
  double unit = 0;
  for (double number : factors.values)
    unit = std::max(unit, std::abs(number) * bytes.scale / partsOfByteStep);
  if (!std::isnormal(unit) ||
      unit * byteSpan > quantiser.getStepAllowance() / 2)
    return giveUp(draft, "a scale is zero, or too large for an i32 product");
  Value tensor;
  if (factors.isUniform() && factor > 0) {
    tensor = emitRescale(draft, bytes.tensor, bytes.zeroPoint, partsOfByteStep,
                         byteSpan, Quantiser::keepIn(32));
  } else {
    for (double &number : factors.values)
      number *= bytes.scale / unit;
    tensor = bytes.widen(draft).tensor;
    Value operands[] = {emitIntegers(draft, factors, getExtents(tensor).size()),
                        draft.scalar(draft.getI8Type(), 0)};
    tensor = tosa::MulOp::create(draft, tensor.getType(), tensor, operands[0],
                                 operands[1]);
  }
  Quantiser rest = quantiser;
  rest.scale = 1;
  return emitQuantisedSums(draft, {tensor, unit, byteSpan * partsOfByteStep},
                           rest);
}

Value QdqRaiser::raiseMove(Operation *op, const QdqPath &path,
                           const Quantiser &quantiser) {
  SmallVector<Value> inputs(op->getOperands());
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (index == 0 || isa<tosa::ConcatOp>(op))
      input = raise(path.to(input), quantiser);
    else if (isa<tosa::PadOp>(op) && index == 2)
      input = getConstant(input)
                  ? raiseConstant(input, quantiser)
                  : giveUp(draft, "a pad's value is not constant");
    if (!input)
      return nullptr;
  }
  return cloneOntoIntegers(draft, op, inputs)->getResult(0);
}

Value QdqRaiser::raiseAddition(Operation *op, const QdqPath &path,
                               const Quantiser &quantiser) {
  if (quantiser.isFine() || !quantiser.scale.isUniform() ||
      !(quantiser.scale[0] > 0))
    return giveUp(draft, "a sum has more than two terms, or no single scale");
  double parts = partsOfOutputStep;
  std::optional<Bytes> left = Bytes::read(draft, op->getOperand(0)),
                       right = Bytes::read(draft, op->getOperand(1));
  if (left && right)
    parts = std::max(parts, partsOfByteStep / quantiser.scale[0] /
                                std::max(left->scale, right->scale));
  draft.setLoc(op->getLoc());
  SmallVector<Value> terms;
  for (Value operand : op->getOperands())
    if (!terms.emplace_back(raise(path.to(operand), quantiser.refine(parts))))
      return nullptr;
  draft.setLoc(op->getLoc());
  Quantiser rest = quantiser;
  rest.scale = 1;
  return emitQuantisedSums(draft,
                           {cloneOntoIntegers(draft, op, terms)->getResult(0),
                            1 / parts, 2 * maxRescaled},
                           rest);
}

Value QdqRaiser::raiseProduct(Operation *op, const Quantiser &quantiser) {
  std::optional<Bytes> left = Bytes::read(draft, op->getOperand(0)),
                       right = Bytes::read(draft, op->getOperand(1));
  if (!left || !right)
    return giveUp(draft, "a factor of the mul is not dequantised from i8");
  draft.setLoc(op->getLoc());
  Operation *product = cloneOntoIntegers(
      draft, op, {left->widen(draft).tensor, right->widen(draft).tensor});
  return emitQuantisedSums(
      draft,
      {product->getResult(0), left->scale * right->scale, byteSpan * byteSpan},
      quantiser);
}

Value QdqRaiser::raiseFunction(const ByteFunction &function,
                               const Quantiser &quantiser) {
  if (quantiser.isFine() || !quantiser.isUniform())
    return nullptr;
  SmallVector<int64_t> entries;
  for (int64_t i = 0; i < function.results.size(); ++i) {
    double result = function.results.getFloat(i);
    if (std::isnan(quantiser.scale[0] * result + quantiser.offset[0]))
      return giveUp(draft, "the result is not a number for some bytes");
    entries.push_back(quantiser.apply(result));
  }
  return emitByteTable(
      draft, function.source,
      Constant::fromInts(function.results.getType().clone(draft.getI8Type()),
                         entries));
}

/// Whether `raised` is the source itself, or a rescale and a clamp of it, and
/// agrees with `function` on every byte.
static bool computesExactly(Value raised, const ByteFunction &function) {
  int64_t low = INT8_MIN, high = INT8_MAX;
  if (auto clamp = raised.getDefiningOp<tosa::ClampOp>();
      clamp && raised != function.source) {
    low = cast<IntegerAttr>(clamp.getMinVal()).getInt();
    high = cast<IntegerAttr>(clamp.getMaxVal()).getInt();
    raised = clamp.getInput();
  }
  SmallVector<Scaling, 1> chain;
  if (auto rescale = raised.getDefiningOp<tosa::RescaleOp>();
      rescale && raised != function.source)
    if (std::optional<Scaling> scaling = Scaling::get(rescale)) {
      chain.push_back(*scaling);
      raised = rescale.getInput();
    }
  return raised == function.source &&
         llvm::all_of(llvm::seq(function.results.size()), [&](int64_t i) {
           std::optional<int64_t> scaled = applyScalings(chain, INT8_MIN + i);
           return scaled &&
                  std::clamp(*scaled, low, high) == function.results.getInt(i);
         });
}

/// The ops from `cast` up to a rounding, if only clamps and offsets lie
/// between, and then that rounding's input.
static std::pair<SmallVector<Operation *>, Value>
findRoundingBefore(tosa::CastOp cast) {
  SmallVector<Operation *> ops{cast};
  while (ops.size() < maxWalkDepth) {
    Operation *op = getRankedProducer(ops.back()->getOperand(0));
    if (Value input = op ? matchRounding(op) : nullptr)
      return {ops, input};
    if (!isa_and_present<tosa::AddOp, tosa::ClampOp>(op))
      break;
    ops.push_back(op);
  }
  return {};
}

/// Where the floats must stay, the cast can still do the rounding.
static Value leaveRoundingToCast(Draft &draft, tosa::CastOp cast) {
  auto [ops, value] = findRoundingBefore(cast);
  for (Operation *op : llvm::reverse(ops))
    value =
        draft.cloneOnto(op, value, getExtents(op->getResult(0)))->getResult(0);
  return value;
}

/// Whether integers are cast to floats on the way to `value`, and not far off.
static bool followsDequantisation(Value value) {
  llvm::SmallSetVector<Value, 16> found;
  found.insert(value);
  for (size_t next = 0;
       next < found.size() && next < maxWalkDepth * maxWalkDepth; ++next) {
    Operation *op = getRankedProducer(found[next]);
    if (op && isWideningCast(op))
      return true;
    if (op)
      for (Value operand : op->getOperands())
        if (getScalarType(operand).isF32())
          found.insert(operand);
  }
  return false;
}

namespace {

struct QdqToInteger : OptionalOpRewrite<tosa::CastOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::CastOp cast) const override {
    if (!getScalarType(cast.getInput()).isF32() ||
        !getScalarType(cast).isInteger(8) ||
        !(findRoundingBefore(cast).second ||
          followsDequantisation(cast.getInput())))
      return {};
    return {cast};
  }

  LogicalResult build(tosa::CastOp cast, const Candidate &,
                      Draft &draft) const override {
    Value raised =
        QdqRaiser(draft, cast).raise(QdqPath().to(cast.getInput()), {});
    // A function of one byte need not move at all.
    std::optional<ByteFunction> function = ByteFunction::tabulate(cast);
    if (function && !(raised && computesExactly(raised, *function)))
      raised = emitByteTable(draft, function->source, function->results);
    if (!raised)
      raised = leaveRoundingToCast(draft, cast);
    if (!raised)
      return failure();
    draft.clearReasons();
    draft.note(function ? "it was compared on every byte"
                        : "a result may move by one step");
    draft.replace(cast, raised);
    return success();
  }
};

} // namespace

} // namespace tosac::qdq

tosac::RewriteInfo tosac::describeQdqToInteger() {
  return {
      .summary = "Makes integer layers of float ones between dequantising and "
                 "quantising",
      .description = R"(
torch-mlir writes a quantised ONNX or PyTorch model as f32 ops between chains
that dequantise and quantise i8 tensors. Convolutions, matmuls, adds, products,
pools, sums and resizes among them become integer ops and a `rescale`, with
their biases, batch norms and clamps folded in. Each channel's i8 weights are
recovered from its floats. An elementwise function of one i8 tensor is computed
for every byte, and becomes a `table` unless a `rescale` gives just the same.

**Each quantised result may move by one step**, for the same quantised inputs:
the integer layer sums exactly, and rounds ties upwards. Later layers see that
step as they would see noise in their input, so a model's output can move by
more. A profile must therefore name this rewrite, and `"*"` does not turn it
on.

It declines where a channel's weights are not i8 multiples of one scale, where
sums could overflow i32, and where something else uses a layer's floats. Only
i8 activations and f32 are covered. A softmax or a layer norm stays in floats, as
does the quantising of the model's input; there the twelve ops that round a
value give way to the cast that follows them.
)",
      .addPatterns = addPatterns<qdq::QdqToInteger>,
  };
}
