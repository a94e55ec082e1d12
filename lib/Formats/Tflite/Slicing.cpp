// Operators that take ranges out of a tensor, or add to its edges.

#include "lib/Formats/Tflite/Layer.h"

using namespace mlir;

namespace tosac::tflite {

static Value getElement(Builder &b, Value list, int64_t index) {
  return b.cast(b.sliceAxis(list, 0, index, 1), b.getI32Type());
}

static Value translateSlice(Layer &layer) {
  Builder &b = layer.b;
  Value x = layer.in().value, begin = layer.in(1).value;
  ArrayRef<int64_t> shape = getExtents(x);
  Extents sizes = layer.getInts(2, "size");
  require(sizes.size() == shape.size(), "needs a size for each axis");
  if (!getConstant(begin) && !shape.empty() && !llvm::is_contained(sizes, -1)) {
    for (auto [axis, size] : llvm::enumerate(sizes))
      if (size != shape[axis]) {
        Value start = getElement(b, begin, axis);
        x = b.take(x, axis, b.add(b.iota(size), start));
      }
    return x;
  }
  Extents starts = layer.getInts(1, "start");
  for (auto [size, start, extent] : llvm::zip(sizes, starts, shape))
    if (size == -1)
      size = extent == openExtent ? extent : extent - start;
  return b.slice(x, starts, sizes);
}

namespace {

/// What a strided slice takes along one axis of its input.
struct AxisRange {
  int64_t first, count, stride = 1;
  /// Which element of the starts it is, if that is only known at run time.
  std::optional<int64_t> runTimeIndex;
};

} // namespace

/// As a slice in Python, where nothing stands for a bound that is left out.
static AxisRange getAxisRange(int64_t extent, std::optional<int64_t> begin,
                              std::optional<int64_t> end, int64_t stride) {
  require(stride != 0, "has a stride of 0");
  if (begin.value_or(0) == 0 && !end && stride == 1)
    return {0, extent};
  int64_t low = stride > 0 ? 0 : -1, high = getFixed(extent) + low;
  auto resolve = [&](int64_t index) {
    return std::clamp(index < 0 ? index + extent : index, low, high);
  };
  int64_t first = begin ? resolve(*begin) : stride > 0 ? low : high;
  int64_t stop = end ? resolve(*end) : stride > 0 ? high : low;
  int64_t count =
      std::max<int64_t>(llvm::divideCeilSigned(stop - first, stride), 0);
  return {count == 0 ? 0 : first, count, count > 1 ? stride : 1};
}

/// Splits each strided axis into groups, and keeps the first of each group.
static Value dropBetweenStrides(Builder &b, Value x,
                                ArrayRef<AxisRange> ranges) {
  Extents padding, split, kept, shape, between;
  for (auto [extent, range] : llvm::zip_equal(getExtents(x), ranges)) {
    int64_t stride = std::abs(range.stride);
    padding.append({0, stride == 1 ? 0 : range.count * stride - extent});
    shape.push_back(range.count);
    between.push_back(range.count);
    if (stride == 1)
      continue;
    split.append({countElements(between), stride});
    kept.append({countElements(between), 1});
    between.clear();
  }
  if (split.empty())
    return x;
  x = b.reshape(b.pad(x, padding, 0),
                joinShapes(split, countElements(between)));
  x = b.slice(x, Extents(kept.size() + 1, 0),
              joinShapes(kept, countElements(between)));
  return b.reshape(x, shape);
}

static Value takeRanges(Builder &b, Value x, ArrayRef<AxisRange> ranges,
                        Value begin) {
  Extents starts, sizes;
  for (auto [extent, range] : llvm::zip_equal(getExtents(x), ranges)) {
    // Whole groups, as far as the axis has them.
    int64_t size = range.count;
    if (range.stride != 1)
      size =
          std::min(range.count * std::abs(range.stride),
                   range.stride < 0 ? range.first + 1 : extent - range.first);
    starts.push_back(range.stride < 0 ? range.first + 1 - size : range.first);
    sizes.push_back(size);
  }
  x = b.slice(x, starts, sizes);
  for (auto [axis, range] : llvm::enumerate(ranges))
    if (range.stride < 0)
      x = b.reverse(x, axis);
  x = dropBetweenStrides(b, x, ranges);
  for (auto [axis, range] : llvm::enumerate(ranges)) {
    if (range.runTimeIndex) {
      Value index = getElement(b, begin, *range.runTimeIndex);
      Value fromEnd = b.add(index, getFixed(range.count));
      x = b.take(x, axis, b.select(b.greater(0, index), fromEnd, index));
    }
  }
  return x;
}

static Value translateStridedSlice(Layer &layer) {
  const auto &options = layer.getOptions<fb::StridedSliceOptions>();
  ArrayRef<int64_t> shape = layer.in().getShape();
  Extents strides = layer.getInts(3, "stride");
  int64_t count = strides.size();
  require(count < 32, "has too many strides");
  auto has = [](uint32_t mask, int64_t i) { return (mask >> i & 1) != 0; };
  auto getBound = [&](size_t input, int64_t i) {
    Extents bounds = layer.getInts(input, "range");
    require(std::ssize(bounds) == count, "needs bounds for each stride");
    return bounds[i];
  };

  SmallVector<AxisRange> ranges;
  Extents result;
  auto keepAxes = [&](int64_t left) {
    while (std::ssize(ranges) + left < std::ssize(shape)) {
      ranges.push_back({0, shape[ranges.size()]});
      result.push_back(ranges.back().count);
    }
  };
  for (int64_t i = 0; i < count; ++i) {
    if (has(options.ellipsis_mask(), i)) {
      keepAxes(llvm::count_if(llvm::seq(i + 1, count), [&](int64_t later) {
        return !has(options.new_axis_mask(), later);
      }));
      continue;
    }
    if (has(options.new_axis_mask(), i)) {
      result.push_back(1);
      continue;
    }
    require(ranges.size() < shape.size(), "has more ranges than axes");
    int64_t extent = shape[ranges.size()];
    bool shrinks = has(options.shrink_mask(), i);
    bool hasBegin = !has(options.begin_mask(), i);
    if (shrinks && hasBegin && !getConstant(layer.in(1).value)) {
      ranges.push_back({.first = 0, .count = extent, .runTimeIndex = i});
      continue;
    }
    std::optional<int64_t> begin, end;
    if (hasBegin)
      begin = getBound(1, i);
    if (shrinks) {
      int64_t first = begin.value_or(0);
      ranges.push_back({first < 0 ? first + getFixed(extent) : first, 1});
      continue;
    }
    if (!has(options.end_mask(), i))
      end = getBound(2, i) + (options.end_is_length() ? begin.value_or(0) : 0);
    ranges.push_back(getAxisRange(extent, begin, end, strides[i]));
    result.push_back(ranges.back().count);
  }
  keepAxes(0);
  return layer.b.reshape(
      takeRanges(layer.b, layer.in().value, ranges, layer.in(1).value), result);
}

static Value splitInto(Layer &layer, Value x, int64_t axis,
                       ArrayRef<int64_t> sizes) {
  require(sizes.size() == layer.outputs.size() &&
              llvm::sum_of(sizes) == getExtents(x)[axis],
          "has outputs that do not add up to its input");
  int64_t start = 0;
  for (auto [output, size] : llvm::zip_equal(layer.outputs, sizes)) {
    output.value = layer.b.sliceAxis(x, axis, start, size);
    start += size;
  }
  return {};
}

static Value translateSplit(Layer &layer) {
  const Tensor &x = layer.in(1);
  int64_t axis = resolveAxis(layer.getInt(0, "axis"), x.getRank());
  int64_t count = std::max<int64_t>(layer.outputs.size(), 1);
  return splitInto(layer, x.value, axis,
                   Extents(count, getFixed(x.getShape()[axis]) / count));
}

static Value translateSplitV(Layer &layer) {
  const Tensor &x = layer.in();
  int64_t axis = resolveAxis(layer.getInt(2, "axis"), x.getRank());
  int64_t extent = getFixed(x.getShape()[axis]);
  Extents sizes = layer.getInts(1, "list of sizes");
  if (int64_t *rest = llvm::find(sizes, -1); rest != sizes.end())
    *rest += extent - llvm::sum_of(sizes);
  return splitInto(layer, x.value, axis, sizes);
}

static Value translateUnpack(Layer &layer) {
  const Tensor &x = layer.in();
  int64_t axis =
      resolveAxis(layer.getOptions<fb::UnpackOptions>().axis(), x.getRank());
  getFixed(x.getShape()[axis]);
  splitInto(layer, x.value, axis, Extents(layer.outputs.size(), 1));
  Extents shape(x.getShape());
  shape.erase(shape.begin() + axis);
  for (Tensor &output : layer.outputs)
    output.value = layer.b.reshape(output.value, shape);
  return {};
}

static Value translatePad(Layer &layer) {
  Term fill =
      layer.has(2) ? Term(layer.in(2).value) : layer.out().getZeroPoint();
  return layer.b.pad(layer.in().value, layer.getInts(1, "padding"), fill);
}

static Value translateMirrorPad(Layer &layer) {
  Builder &b = layer.b;
  Value x = layer.in().value;
  Extents padding = layer.getInts(1, "padding");
  require(std::ssize(padding) == 2 * layer.in().getRank(),
          "needs two sizes for each axis");
  int64_t edge = layer.getOptions<fb::MirrorPadOptions>().mode() ==
                 fb::MirrorMode::REFLECT;
  for (int64_t axis = 0; axis < layer.in().getRank(); ++axis) {
    int64_t before = padding[2 * axis], after = padding[2 * axis + 1];
    Values parts;
    if (before != 0)
      parts.push_back(b.reverse(b.sliceAxis(x, axis, edge, before), axis));
    parts.push_back(x);
    if (after != 0) {
      int64_t start = getFixed(getExtents(x)[axis]) - edge - after;
      parts.push_back(b.reverse(b.sliceAxis(x, axis, start, after), axis));
    }
    x = b.concat(parts, axis);
  }
  return x;
}

ArrayRef<Operator> getSlicingOperators() {
  static const Operator table[] = {
      {Code::MIRROR_PAD, translateMirrorPad, Open},
      {Code::PAD, translatePad, Open | Moves},
      {Code::PADV2, translatePad, Open},
      {Code::SLICE, translateSlice, Open | Moves},
      {Code::SPLIT, translateSplit, Open | Moves},
      {Code::SPLIT_V, translateSplitV, Open | Moves},
      {Code::STRIDED_SLICE, translateStridedSlice, Open | Moves},
      {Code::UNPACK, translateUnpack, Open | Moves},
  };
  return table;
}

} // namespace tosac::tflite
