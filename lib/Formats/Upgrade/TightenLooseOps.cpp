// Up to version 19, MLIR took some ops that the specification forbids, and its
// exporters wrote them. Each gets the meaning that it has in their frameworks.

#include "lib/Formats/Upgrade/OpDraft.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace tosac::upgrade {

/// An operand of lower rank gets leading axes of 1, as in NumPy.
static void equaliseRanks(OpDraft &op, size_t count) {
  if (op.operands.size() < count)
    return;
  MutableArrayRef<Value> tensors =
      MutableArrayRef(op.operands).take_front(count);
  size_t rank = 0;
  for (Value tensor : tensors) {
    if (!isa<RankedTensorType>(tensor.getType()))
      return;
    rank = std::max(rank, getExtents(tensor).size());
  }
  for (Value &tensor : tensors) {
    Extents shape(rank - getExtents(tensor).size(), 1);
    llvm::append_range(shape, getExtents(tensor));
    if (shape.size() != getExtents(tensor).size() && canReshapeTo(shape))
      tensor = op.reshape(tensor, shape);
  }
}

/// The shape of a tensor of this rank, or nothing.
static std::optional<Extents> getShapeOfRank(Type type, int64_t rank) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() != rank)
    return std::nullopt;
  return Extents(tensor.getShape());
}

/// Whether there are `count` values, all so small that no product overflows.
static bool areModest(const std::optional<Extents> &values, size_t count,
                      int64_t least) {
  return values && values->size() == count &&
         llvm::all_of(*values, [&](int64_t value) {
           return value >= least && llvm::isInt<32>(value);
         });
}

static std::optional<Extents> getKernelExtents(OpDraft &op, size_t axes) {
  if (op.name.ends_with("pool2d"))
    return op.getInts("kernel");
  std::optional<Extents> weight =
      op.operands.size() < 2
          ? std::nullopt
          : getShapeOfRank(op.operands[1].getType(), axes + 2);
  if (!weight)
    return std::nullopt;
  size_t first = op.name == "depthwise_conv2d" ? 0 : 1;
  return Extents(ArrayRef(*weight).slice(first, axes));
}

/// The last window must end where the padded input does. What no window reads
/// comes off the padding, and then off the input.
static void dropUnreadEdge(OpDraft &op, size_t axes) {
  if (op.operands.empty())
    return;
  std::optional<Extents> input =
      getShapeOfRank(op.operands[0].getType(), axes + 2);
  std::optional<Extents> kernel = getKernelExtents(op, axes),
                         pad = op.getInts("pad"), stride = op.getInts("stride");
  std::optional<Extents> dilation =
      op.getInts("dilation").value_or(Extents(axes, 1));
  if (!input || !areModest(kernel, axes, 1) || !areModest(pad, 2 * axes, 0) ||
      !areModest(stride, axes, 1) || !areModest(dilation, axes, 1))
    return;
  for (size_t i = 0; i < axes; ++i) {
    int64_t &extent = (*input)[i + 1], &after = (*pad)[2 * i + 1];
    if (!llvm::isInt<32>(extent))
      continue;
    int64_t window = ((*kernel)[i] - 1) * (*dilation)[i] + 1;
    int64_t unread = (extent + (*pad)[2 * i] + after - window) % (*stride)[i];
    if (unread <= 0 || unread >= extent + after)
      continue;
    extent -= std::max<int64_t>(unread - after, 0);
    after = std::max<int64_t>(after - unread, 0);
  }
  op.attributes.set("pad", op.builder.getDenseI64ArrayAttr(*pad));
  op.operands[0] =
      op.builder.slice(op.operands[0], Extents(axes + 2, 0), *input);
}

/// The result's shape decided where the output ends. Before TOSA 0.40 a
/// positive leading `out_pad` cropped, so that is left to the verifier.
static void fitTrailingOutPad(OpDraft &op) {
  if (op.operands.empty() || op.resultTypes.size() != 1)
    return;
  std::optional<Extents> input = getShapeOfRank(op.operands[0].getType(), 4),
                         output = getShapeOfRank(op.resultTypes[0], 4),
                         kernel = getKernelExtents(op, 2),
                         pad = op.getInts("out_pad"),
                         stride = op.getInts("stride");
  if (!input || !output || !areModest(kernel, 2, 1) ||
      !areModest(pad, 4, INT32_MIN) || !areModest(stride, 2, 1))
    return;
  for (size_t i = 0; i < 2; ++i) {
    int64_t from = (*input)[i + 1], to = (*output)[i + 1],
            before = (*pad)[2 * i];
    if (llvm::isInt<32>(from) && llvm::isInt<32>(to) && before <= 0)
      (*pad)[2 * i + 1] =
          to - (from - 1) * (*stride)[i] - (*kernel)[i] - before;
  }
  op.attributes.set("out_pad", op.builder.getDenseI64ArrayAttr(*pad));
}

void tightenLooseOp(OpDraft &op) {
  llvm::StringSwitch<void (*)(OpDraft &)>(op.name)
      .Cases({"add", "arithmetic_right_shift", "bitwise_and", "bitwise_or",
              "bitwise_xor", "equal", "greater", "greater_equal", "intdiv",
              "logical_and", "logical_left_shift", "logical_or",
              "logical_right_shift", "logical_xor", "maximum", "minimum", "mul",
              "pow", "sub"},
             [](OpDraft &op) { equaliseRanks(op, 2); })
      .Case("select", [](OpDraft &op) { equaliseRanks(op, 3); })
      .Cases({"avg_pool2d", "conv2d", "depthwise_conv2d", "max_pool2d"},
             [](OpDraft &op) { dropUnreadEdge(op, 2); })
      .Case("conv3d", [](OpDraft &op) { dropUnreadEdge(op, 3); })
      .Case("transpose_conv2d", fitTrailingOutPad)
      .Default([](OpDraft &) {})(op);
}

} // namespace tosac::upgrade
