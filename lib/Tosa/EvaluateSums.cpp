// Ops in which each result is a weighted sum of inputs. Integers are exact, and
// floats are summed as doubles and rounded once.

#include "lib/Tosa/Evaluate.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <array>

using namespace mlir;
using namespace tosac;

namespace {

using ElementBits = std::optional<uint64_t>;

/// The two inputs around an output of a resize, along one axis. The output lies
/// `distance / unit` of the way from the first to the second.
struct Surroundings {
  int64_t nearest() const { return inputs[2 * distance >= unit]; }
  int64_t weightOf(int side) const { return side ? distance : unit - distance; }

  std::array<int64_t, 2> inputs;
  int64_t distance, unit;
};

} // namespace

/// A sum that leaves its type is unpredictable.
static ElementBits requireFit(int64_t sum, Type type) {
  return llvm::isIntN(type.getIntOrFloatBitWidth(), sum) ? ElementBits(sum)
                                                         : std::nullopt;
}

static std::optional<Constant> evaluateMatMul(const Evaluation &evaluation) {
  ArrayRef<Constant> in = evaluation.operands;
  int64_t rows = in[0].getShape()[1], depth = in[0].getShape()[2],
          columns = in[1].getShape()[2];
  Type type = evaluation.type.getElementType();
  return evaluation.generate(/*isSplat=*/false, [&](int64_t i) -> ElementBits {
    int64_t left = i / columns * depth,
            right = i / columns / rows * depth * columns + i % columns;
    if (auto real = dyn_cast<FloatType>(type)) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += in[0].getFloat(left + k) * in[1].getFloat(right + k * columns);
      return encodeFloat(real, sum);
    }
    int64_t sum = 0;
    for (int64_t k = 0; k < depth && requireFit(sum, type); ++k)
      sum += (in[0].getInt(left + k) - in[2].getInt(0)) *
             (in[1].getInt(right + k * columns) - in[3].getInt(0));
    return requireFit(sum, type);
  });
}

static Surroundings surround(const Evaluation &evaluation, int64_t axis,
                             int64_t output) {
  ArrayRef<Constant> in = evaluation.operands;
  int64_t unit = in[1].getInt(2 * axis), last = in[0].getShape()[axis + 1] - 1;
  int64_t position = output * in[1].getInt(2 * axis + 1) + in[2].getInt(axis);
  int64_t first = llvm::divideFloorSigned(position, unit);
  return {{std::clamp<int64_t>(first, 0, last),
           std::clamp<int64_t>(first + 1, 0, last)},
          position - first * unit,
          unit};
}

static std::optional<Constant> evaluateResize(const Evaluation &evaluation,
                                              bool isBilinear) {
  const Constant &input = evaluation.operands[0],
                 &scale = evaluation.operands[1];
  // Scales are checked later. Within these bounds no integer overflows.
  auto isUsual = [](int64_t part) { return part > 0 && part <= 1 << 16; };
  auto isNear = [](int64_t offset) { return llvm::isInt<32>(offset); };
  if (input.size() == 0 || !llvm::all_of(scale.getInts(), isUsual) ||
      !llvm::all_of(evaluation.operands[2].getInts(), isNear))
    return std::nullopt;
  ArrayRef<int64_t> from = input.getShape(), to = evaluation.type.getShape();
  Type type = evaluation.type.getElementType();
  return evaluation.generate(/*isSplat=*/false, [&](int64_t i) -> ElementBits {
    int64_t pixel = i / to[3], image = pixel / to[2] / to[1];
    Surroundings y = surround(evaluation, 0, pixel / to[2] % to[1]),
                 x = surround(evaluation, 1, pixel % to[2]);
    auto at = [&](int64_t row, int64_t column) {
      return ((image * from[1] + row) * from[2] + column) * from[3] + i % to[3];
    };
    auto real = dyn_cast<FloatType>(type);
    if (!isBilinear)
      return real ? input.getBits(at(y.nearest(), x.nearest()))
                  : input.getInt(at(y.nearest(), x.nearest()));
    double blend = 0;
    int64_t sum = 0;
    for (int corner = 0; corner < 4; ++corner) {
      int64_t source = at(y.inputs[corner / 2], x.inputs[corner % 2]),
              weight = y.weightOf(corner / 2) * x.weightOf(corner % 2);
      if (real)
        blend += input.getFloat(source) * double(weight);
      else
        sum += input.getInt(source) * weight;
    }
    return real ? encodeFloat(real, blend / double(y.unit * x.unit))
                : requireFit(sum, type);
  });
}

std::optional<Constant> tosac::evaluateSums(const Evaluation &evaluation) {
  if (auto resize = dyn_cast<tosa::ResizeOp>(evaluation.op))
    return evaluateResize(evaluation,
                          resize.getMode() == tosa::ResizeMode::BILINEAR);
  return isa<tosa::MatMulOp>(evaluation.op) ? evaluateMatMul(evaluation)
                                            : std::nullopt;
}
