// Resizing is TOSA's `resize` where that can say where LiteRT samples, and
// otherwise a gather along each axis.

#include "lib/Formats/Tflite/Layer.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace tosac::tflite {
namespace {

/// Output `o` lies at `(o * step + offset) / unit` in the input.
struct Sampling {
  int64_t input, output, unit, step, offset;

  int64_t getPosition(int64_t o) const { return o * step + offset; }
  int64_t getBorder() const {
    return getPosition(output - 1) - (input - 1) * unit;
  }
  int64_t clampIndex(int64_t index) const {
    return std::clamp<int64_t>(index, 0, input - 1);
  }
  int64_t getNearest(int64_t o) const {
    return clampIndex(
        llvm::divideFloorSigned(2 * getPosition(o) + unit, 2 * unit));
  }

  bool fitsTosa() const {
    return input < 16384 && output < 16384 && unit <= 2048 && step > 0 &&
           step < 16 * unit && offset >= -unit && offset < 16 * unit &&
           getBorder() >= -16 * unit && getBorder() < unit;
  }

  Sampling doubled() const {
    return {input, output, 2 * unit, 2 * step, 2 * offset};
  }

  /// In lowest terms. One input is the same wherever it is sampled.
  Sampling simplified() const {
    if (input == 1)
      return {1, output, output, 1, 0};
    int64_t stride = output == 1 ? unit : step;
    int64_t common = std::gcd(std::gcd(unit, stride), offset);
    return {input, output, unit / common, stride / common, offset / common};
  }
};

enum class Grid { Plain, Corners, HalfPixel };

} // namespace

static Sampling getExactSampling(int64_t input, int64_t output, Grid grid) {
  if (grid == Grid::Corners && output > 1)
    return {input, output, output - 1, input - 1, 0};
  return {input, output, 2 * output, 2 * input,
          grid == Grid::HalfPixel ? input - output : 0};
}

/// For signed integers LiteRT rounds the step to 10 bits, so it drifts.
static Sampling getRoundedSampling(int64_t input, int64_t output, Grid grid) {
  int64_t corner = grid == Grid::Corners && output > 1;
  int64_t step =
      (1024 * (input - corner) + (output - corner) / 2) / (output - corner);
  return {input, output, 1024, step,
          grid == Grid::HalfPixel ? step / 2 - 512 : 0};
}

static Extents getResizedExtents(Layer &layer) {
  Extents size = layer.getInts(1, "size");
  require(layer.in().getRank() == 4 && size.size() == 2 && size[0] > 0 &&
              size[1] > 0,
          "needs an input of rank 4, a height and a width");
  Extents shape(layer.in().getShape());
  for (int axis : {1, 2}) {
    require(getFixed(shape[axis]) > 0 && shape[axis] < 1 << 24 &&
                size[axis - 1] < 1 << 24,
            "needs sizes from 1 to 2^24");
    shape[axis] = size[axis - 1];
    layer.b.budget.spendBytes(shape[axis], 32);
  }
  countElements(shape);
  return shape;
}

static Value buildResize(Builder &b, Value x, Sampling rows, Sampling columns,
                         Type type, tosa::ResizeMode mode) {
  Values operands{b.shape({rows.unit, rows.step, columns.unit, columns.step}),
                  b.shape({rows.offset, columns.offset}),
                  b.shape({rows.getBorder(), columns.getBorder()})};
  return b.emit<tosa::ResizeOp>(
      {getExtents(x)[0], rows.output, columns.output, getExtents(x)[3]}, type,
      x, operands[0], operands[1], operands[2], mode);
}

static Value takeListed(Builder &b, Value x, int64_t axis,
                        ArrayRef<int64_t> indices) {
  return b.take(x, axis, b.ints(indices.size(), b.getI32Type(), indices));
}

/// As TOSA's bilinear resize along one axis: integers come out `unit` times too
/// large.
static Value blendAlong(Builder &b, Value x, int64_t axis, Sampling sampling) {
  Extents first, second, weights, shape(4, 1);
  for (int64_t o = 0; o < sampling.output; ++o) {
    int64_t index =
        llvm::divideFloorSigned(sampling.getPosition(o), sampling.unit);
    first.push_back(sampling.clampIndex(index));
    second.push_back(sampling.clampIndex(index + 1));
    weights.push_back(sampling.getPosition(o) - index * sampling.unit);
  }
  shape[axis] = sampling.output;
  Value weight =
      b.cast(b.ints(shape, b.getI32Type(), weights), getScalarType(x));
  bool isFloat = isa<FloatType>(getScalarType(x));
  if (isFloat)
    weight = b.divide(weight, sampling.unit);
  Value rest = b.sub(isFloat ? 1 : sampling.unit, weight);
  Value sum = b.mul(takeListed(b, x, axis, first), rest);
  return b.add(sum, b.mul(takeListed(b, x, axis, second), weight));
}

static Value translateResizeBilinear(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::ResizeBilinearOptions>();
  require(!options.align_corners() || !options.half_pixel(),
          "cannot align both corners and centres");
  Grid grid = options.align_corners() ? Grid::Corners
              : options.half_pixel()  ? Grid::HalfPixel
                                      : Grid::Plain;
  const Tensor &x = layer.in();
  bool isSigned = x.is(fb::TensorType::INT8) || x.is(fb::TensorType::INT16);
  if (!isSigned && !x.isFloat() && !x.is(fb::TensorType::UINT8))
    x.lackType();
  Extents shape = getResizedExtents(layer);
  if (ArrayRef(shape) == x.getShape())
    return x.value;
  auto getSampling = isSigned ? getRoundedSampling : getExactSampling;
  Sampling rows = getSampling(x.getShape()[1], shape[1], grid).simplified();
  Sampling columns = getSampling(x.getShape()[2], shape[2], grid).simplified();

  // Signed halves round away from zero. Double rounding does that, since it
  // moves a sum outward by 1, and no even sum crosses a half by so little.
  bool roundsTwice = x.is(fb::TensorType::INT8);
  if (roundsTwice) {
    rows = rows.doubled();
    columns = columns.doubled();
  }
  if (!rows.fitsTosa() || !columns.fitsTosa()) {
    Value blended = x.isFloat() ? x.value : b.cast(x.value, b.getF32Type());
    blended = blendAlong(b, blendAlong(b, blended, 1, rows), 2, columns);
    return b.cast(blended, x.storage);
  }
  Type type =
      x.isFloat() ? x.storage : b.getIntegerType(x.getBits() == 8 ? 32 : 48);
  Value sums =
      buildResize(b, x.value, rows, columns, type, tosa::ResizeMode::BILINEAR);
  if (x.isFloat())
    return sums;
  Multiplier factor(1.0 / static_cast<double>(rows.unit * columns.unit));
  return rescale(b, sums, factor, x.storage, 0, 0,
                 roundsTwice ? Rounding::Double : Rounding::Single);
}

/// In floats, as LiteRT finds them.
static Extents
getNearestIndices(int64_t input, int64_t output,
                  const fb::ResizeNearestNeighborOptions &options) {
  int64_t corner = options.align_corners() && output > 1;
  float step = (input - corner) / static_cast<float>(output - corner);
  Extents indices;
  for (int64_t o = 0; o < output; ++o) {
    float position = (o + (options.half_pixel() ? 0.5f : 0)) * step;
    position =
        options.align_corners() ? std::round(position) : std::floor(position);
    indices.push_back(std::min(static_cast<int64_t>(position), input - 1));
  }
  return indices;
}

static std::optional<Sampling> findNearestSampling(int64_t input,
                                                   ArrayRef<int64_t> indices) {
  int64_t output = indices.size();
  Sampling downward = getExactSampling(input, output, Grid::Plain);
  downward.offset = -output;
  for (Sampling sampling :
       {getExactSampling(input, output, Grid::HalfPixel), downward,
        getExactSampling(input, output, Grid::Corners)}) {
    sampling = sampling.simplified();
    if (sampling.fitsTosa() && llvm::all_of(llvm::seq(output), [&](int64_t o) {
          return sampling.getNearest(o) == indices[o];
        }))
      return sampling;
  }
  return std::nullopt;
}

static Value translateResizeNearest(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::ResizeNearestNeighborOptions>();
  const Tensor &x = layer.in();
  Extents shape = getResizedExtents(layer);
  Extents rows = getNearestIndices(x.getShape()[1], shape[1], options);
  Extents columns = getNearestIndices(x.getShape()[2], shape[2], options);
  std::optional<Sampling> down = findNearestSampling(x.getShape()[1], rows);
  std::optional<Sampling> across =
      findNearestSampling(x.getShape()[2], columns);
  if (!down || !across)
    return takeListed(b, takeListed(b, x.value, 1, rows), 2, columns);
  return buildResize(b, x.value, *down, *across, x.storage,
                     tosa::ResizeMode::NEAREST_NEIGHBOR);
}

ArrayRef<Operator> getResizeOperators() {
  static const Operator table[] = {
      {Code::RESIZE_BILINEAR, translateResizeBilinear, Open},
      {Code::RESIZE_NEAREST_NEIGHBOR, translateResizeNearest, Open},
  };
  return table;
}

} // namespace tosac::tflite
