// Ops that only move elements, which are copied as bits whatever their type.

#include "lib/Tosa/Evaluate.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tosac;

/// Copies each element from the first operand, at the position that
/// `getSource(axis, index)` gives on each axis. If any is outside the operand,
/// the element is `fill`.
template <typename GetSource>
static std::optional<Constant> copyByAxis(const Evaluation &evaluation,
                                          GetSource getSource,
                                          std::optional<uint64_t> fill = {}) {
  const Constant &input = evaluation.operands[0];
  ArrayRef<int64_t> from = input.getShape(), to = evaluation.type.getShape();
  if (input.isSplat() && (!fill || *fill == input.getBits(0)))
    return input.withType(evaluation.type);
  if (to.empty())
    return input;
  int64_t count = evaluation.type.getNumElements();
  if (count > evaluation.maxElements)
    return std::nullopt;

  // Every row takes the same columns, so those are worked out once.
  SmallVector<int64_t> strides = computeStrides(from), columns;
  size_t last = to.size() - 1, width = getElementBytes(input.getElementType());
  for (int64_t index = 0; count != 0 && index < to[last]; ++index)
    columns.push_back(getSource(last, index));
  std::vector<char> bytes(count * width);
  char *target = bytes.data();
  const char *stored = input.getStoredBytes().data();
  size_t step = input.isSplat() ? 0 : width;
  for (int64_t row = 0; row * to[last] < count; ++row) {
    int64_t offset = 0, rest = row;
    bool isInside = true;
    for (size_t axis = last; axis-- > 0; rest /= to[axis]) {
      int64_t source = getSource(axis, rest % to[axis]);
      isInside &= source >= 0 && source < from[axis];
      offset += source * strides[axis];
    }
    for (int64_t column : columns) {
      bool isKnown = isInside && column >= 0 && column < from[last];
      if (!isKnown && !fill)
        return std::nullopt;
      const char *source = isKnown ? stored + (offset + column) * step
                                   : reinterpret_cast<const char *>(&*fill);
      if (width == 1)
        *target = *source;
      else
        std::memcpy(target, source, width);
      target += width;
    }
  }
  return Constant::fromBytes(evaluation.type, std::move(bytes));
}

static std::optional<Constant> evaluateConcat(const Evaluation &evaluation,
                                              unsigned axis) {
  ShapedType type = evaluation.type;
  if (type.getNumElements() > evaluation.maxElements)
    return std::nullopt;
  int64_t rows = computeProduct(type.getShape().take_front(axis));
  std::vector<char> bytes;
  bytes.reserve(type.getNumElements() * getElementBytes(type.getElementType()));
  for (int64_t row = 0; row < rows; ++row)
    for (const Constant &input : evaluation.operands) {
      size_t length = input.getBytes().size() / rows;
      llvm::append_range(bytes, input.getBytes().slice(row * length, length));
    }
  return Constant::fromBytes(type, std::move(bytes));
}

static std::optional<Constant> evaluateGather(const Evaluation &evaluation) {
  const Constant &values = evaluation.operands[0];
  const Constant &indices = evaluation.operands[1];
  int64_t rows = values.getShape()[1], channels = values.getShape()[2];
  int64_t taken = indices.getShape()[1];
  return evaluation.generate(
      /*isSplat=*/false, [&](int64_t i) -> std::optional<uint64_t> {
        int64_t batch = i / channels / taken;
        int64_t row = indices.getInt(i / channels);
        if (row < 0 || row >= rows)
          return std::nullopt;
        return values.getBits((batch * rows + row) * channels + i % channels);
      });
}

std::optional<Constant> tosac::evaluateLayout(const Evaluation &evaluation) {
  ArrayRef<Constant> in = evaluation.operands;
  ArrayRef<int64_t> shape = in[0].getShape();
  return llvm::TypeSwitch<Operation *, std::optional<Constant>>(evaluation.op)
      .Case<tosa::IdentityOp, tosa::ReshapeOp>(
          [&](auto) { return in[0].withType(evaluation.type); })
      .Case([&](tosa::TransposeOp op) -> std::optional<Constant> {
        if (!in[0].isSplat() && in[0].size() > evaluation.maxElements)
          return std::nullopt;
        return in[0].transpose(op.getPerms());
      })
      .Case([&](tosa::SliceOp) {
        return copyByAxis(evaluation, [&](size_t axis, int64_t index) {
          return index + in[1].getInt(axis);
        });
      })
      .Case([&](tosa::PadOp) {
        auto unpad = [&](size_t axis, int64_t index) {
          return index - in[1].getInt(2 * axis);
        };
        return copyByAxis(evaluation, unpad, in[2].getBits(0));
      })
      .Case([&](tosa::TileOp) {
        return copyByAxis(evaluation, [&](size_t axis, int64_t index) {
          return index % shape[axis];
        });
      })
      .Case([&](tosa::ReverseOp op) {
        size_t reversed = op.getAxis();
        return copyByAxis(evaluation, [&](size_t axis, int64_t index) {
          return axis == reversed ? shape[axis] - 1 - index : index;
        });
      })
      .Case([&](tosa::ConcatOp op) {
        return evaluateConcat(evaluation, op.getAxis());
      })
      .Case([&](tosa::GatherOp) { return evaluateGather(evaluation); })
      .Default([](Operation *) { return std::nullopt; });
}
