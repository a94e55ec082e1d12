// conv(x, w, b) * scale + shift => conv(x, w * scale, b * scale + shift)
// for any run of adds, subs and muls by one constant per output channel, which
// is how a batch norm arrives. A transpose may stand between them.

#include "lib/Rewrite/Rules/Rules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace tosac;

/// The constant that `op` combines with `value`, if it varies along no axis but
/// `channelAxis`.
static std::optional<Constant> getChannelOperand(Operation *op, Value value,
                                                 size_t channelAxis) {
  if (!isa<tosa::AddOp, tosa::SubOp, tosa::MulOp>(op) ||
      op->getResult(0).getType() != value.getType())
    return std::nullopt;
  std::optional<Constant> operand =
      getConstant(op->getOperand(op->getOperand(0) == value ? 1 : 0));
  if (!operand || (!operand->isSplat() &&
                   operand->size() != operand->getShape()[channelAxis]))
    return std::nullopt;
  return operand;
}

static size_t findAxis(tosa::TransposeOp transpose, size_t inputAxis) {
  ArrayRef<int32_t> permutation = transpose.getPerms();
  return llvm::find(permutation, static_cast<int32_t>(inputAxis)) -
         permutation.begin();
}

static double getChannel(const Constant &values, int64_t channel) {
  return values.getFloat(values.size() == 1 ? 0 : channel);
}

namespace {

/// What the ops after a convolution do to one channel's sum of products.
struct ChannelAffine {
  void append(Operation *op, bool sumComesFirst, double operand) {
    if (isa<tosa::MulOp>(op))
      *this = {scale * operand, shift * operand};
    else if (isa<tosa::AddOp>(op))
      shift += operand;
    else if (sumComesFirst)
      shift -= operand;
    else
      *this = {-scale, operand - shift};
  }

  double scale, shift;
};

} // namespace

static std::vector<ChannelAffine>
composeAffines(const Candidate &chain, const Constant &bias, int64_t channels) {
  std::vector<ChannelAffine> affines;
  for (int64_t channel = 0; channel < channels; ++channel)
    affines.push_back({1, getChannel(bias, channel)});
  size_t axis = getExtents(chain.front()->getResult(0)).size() - 1;
  for (auto [before, op] : llvm::zip(chain, llvm::drop_begin(chain))) {
    if (auto transpose = dyn_cast<tosa::TransposeOp>(op)) {
      axis = findAxis(transpose, axis);
      continue;
    }
    Value value = before->getResult(0);
    Constant operand = *getChannelOperand(op, value, axis);
    for (auto [channel, affine] : llvm::enumerate(affines))
      affine.append(op, op->getOperand(0) == value,
                    getChannel(operand, channel));
  }
  return affines;
}

/// Scales f32 weights, whose output channel changes after each `run` elements.
/// Fails unless every result is finite.
static std::optional<Constant> scaleWeights(const Constant &weight,
                                            ArrayRef<ChannelAffine> affines,
                                            int64_t run) {
  ArrayRef<char> source = weight.getBytes();
  std::vector<char> bytes(source.begin(), source.end());
  char *next = bytes.data(), *end = next + bytes.size();
  for (size_t channel = 0; next != end; ++channel) {
    double scale = affines[channel % affines.size()].scale;
    for (int64_t i = 0; i < run; ++i, next += sizeof(float)) {
      float value;
      std::memcpy(&value, next, sizeof(float));
      value = static_cast<float>(value * scale);
      if (!std::isfinite(value))
        return std::nullopt;
      std::memcpy(next, &value, sizeof(float));
    }
  }
  return Constant::fromBytes(weight.getType(), std::move(bytes));
}

static LogicalResult foldAffines(const Candidate &chain, Draft &draft) {
  Operation *conv = chain.front();
  // Narrower weights would lose accuracy by being rounded again.
  if (Type type = getScalarType(conv->getOperand(1)); !type.isF32())
    return draft.decline("the type of the weights", describeType(type), "f32");
  std::optional<Constant> weight = getConstant(conv->getOperand(1)),
                          bias = getConstant(conv->getOperand(2));
  if (!weight || !bias)
    return draft.decline("the weights and the bias are not both constants");

  // Depthwise weights end in the output channel, and all others begin with it.
  ArrayRef<int64_t> shape = weight->getShape();
  bool depthwise = isa<tosa::DepthwiseConv2DOp>(conv);
  int64_t channels = depthwise ? shape[2] * shape[3] : shape[0];
  std::vector<ChannelAffine> affines = composeAffines(chain, *bias, channels);
  weight = scaleWeights(*weight, affines,
                        depthwise ? 1 : multiplyExtents(shape.drop_front()));
  auto shifts = llvm::map_to_vector(
      affines, [](ChannelAffine affine) { return affine.shift; });
  if (!weight || !llvm::all_of(shifts, [](double shift) {
        return std::isfinite(static_cast<float>(shift));
      }))
    return draft.decline("a folded weight or bias would not be finite");

  Value weights = draft.constant(*weight);
  Value biases = draft.constant(
      Constant::fromFloats(bias->getType().clone({channels}), shifts));
  Operation *folded = draft.clone(*conv);
  folded->setOperands(1, 2, {weights, biases});
  Value result = folded->getResult(0);
  for (Operation *op : chain)
    if (isa<tosa::TransposeOp>(op))
      result = draft.cloneOnto(op, result, getExtents(op->getResult(0)))
                   ->getResult(0);
  draft.replace(chain.back()->getResult(0), result);
  return success();
}

namespace {

template <typename ConvOp>
struct AffineIntoConv : OptionalOpRewrite<ConvOp> {
  using OptionalOpRewrite<ConvOp>::OptionalOpRewrite;

  Candidate match(ConvOp conv) const override {
    if (!isa<FloatType>(getScalarType(conv)))
      return {};
    Candidate chain{conv};
    size_t axis = getExtents(conv).size() - 1;
    while (Operation *user = getOnlyUser(chain.back()->getResult(0))) {
      if (!hasRanks(user))
        break;
      if (auto transpose = dyn_cast<tosa::TransposeOp>(user))
        axis = findAxis(transpose, axis);
      else if (!getChannelOperand(user, chain.back()->getResult(0), axis))
        break;
      chain.push_back(user);
    }
    while (isa<tosa::TransposeOp>(chain.back()))
      chain.pop_back();
    return chain.size() > 1 ? chain : Candidate();
  }

  LogicalResult build(ConvOp, const Candidate &chain,
                      Draft &draft) const override {
    return foldAffines(chain, draft);
  }
};

} // namespace

RewriteInfo tosac::describeAffineIntoConv() {
  return {
      .summary = "Folds a batch norm into the convolution before it",
      .description = R"(
Adds, subs and muls by one constant per output channel fold into the weights
and bias of the `conv2d`, `conv3d`, `depthwise_conv2d` or `transpose_conv2d`
before them. A transpose may stand in between. Results change by rounding.

It declines weights or a bias that are not constants, floats narrower than
f32, and a fold whose result would not be finite.
)",
      .addPatterns = addPatterns<AffineIntoConv<tosa::Conv2DOp>,
                                 AffineIntoConv<tosa::Conv3DOp>,
                                 AffineIntoConv<tosa::DepthwiseConv2DOp>,
                                 AffineIntoConv<tosa::TransposeConv2DOp>>,
  };
}
