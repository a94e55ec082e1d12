#include "lib/Target/Driver/Tile.h"

#include <numeric>

using namespace mlir;
using namespace tosac;

/// 32-bit operands are aligned whatever the unit asks for.
static int64_t alignForUnit(int64_t bytes, const Unit &unit) {
  return llvm::alignTo(bytes, std::max<int64_t>(unit.driver->alignment, 4));
}

ConstantsLayout::ConstantsLayout(const Call &call, const Unit &unit,
                                 int64_t channels) {
  auto add = [&](Slot slot, int64_t size) {
    offsets.emplace_back(slot, alignForUnit(bytes, unit));
    bytes = offsets.back().second + size;
  };
  if (call.multiplies())
    add(Slot::Bias, 4 * channels);
  if (call.layer.rescales) {
    add(Slot::Multipliers, 4 * channels);
    add(Slot::Shifts, channels);
  }
  if (!call.packsWeights)
    return;
  weightBytes = 256;
  if (call.multiplies()) {
    TileShape shape = call.getWeightShape(channels);
    for (LayoutStep step : call.rule->call->layout)
      if (step.block)
        shape[step.axis] = llvm::alignTo(shape[step.axis], step.block);
    // In doubles, since blocks may pad any axis a thousandfold.
    weightBytes = std::min(
        0x1p48, llvm::product_of(shape, 1.0) *
                    CallTensor{call.layer.weightType}.getElementBytes());
  }
  add(Slot::Weights, weightBytes);
}

/// Of the properties "input" and "output", by `CallAxis`.
static constexpr StringRef axisSuffixes[] = {"", "_h", "_w", "_channels"};

static bool limitAllows(const Limit &limit, int64_t value) {
  return value >= limit.min.value_or(value) &&
         value % limit.multipleOf.value_or(1) == 0 &&
         (limit.oneOf.empty() || llvm::is_contained(limit.oneOf, value));
}

static auto getAllLimits(const Call &call, const Unit &unit) {
  return llvm::concat<const Limit>(call.rule->limits, unit.limits);
}

/// Whether a tile along the axis could break the limit's tie to another
/// property. A smaller value stays below whatever the whole was below.
static bool breaksRelation(const Limit &limit, CallAxis axis, bool isPadded) {
  auto changes = [&](StringRef property) {
    if (property == "pad")
      return isPadded;
    return property == "extent" || property == "elements" ||
           ((property.consume_front("input") ||
             property.consume_front("output")) &&
            property == axisSuffixes[axis]);
  };
  return changes(limit.equals) || changes(limit.below) ||
         (!limit.equals.empty() && changes(limit.property));
}

/// A batch of pointwise convolutions is one with more rows, so that a tile can
/// hold several.
void TileGeometry::foldBatch() {
  CallLayer &layer = call.layer;
  bool isPointwise =
      layer.op == CallOp::Conv && layer.kernel == std::array{1, 1} &&
      layer.input.shape[RowAxis] == layer.output.shape[RowAxis] &&
      layer.stride[0] == 1 && layer.pad == std::array{0, 0, 0, 0};
  auto boundsRows = [](const Limit &limit) {
    return limit.property == "input_h" || limit.property == "output_h" ||
           limit.property == "extent";
  };
  if (!isPointwise || llvm::any_of(getAllLimits(call, *unit), boundsRows) ||
      !mayCut(RowAxis))
    return;
  for (CallTensor *tensor : {&layer.input, &layer.output})
    tensor->shape[RowAxis] *= std::exchange(tensor->shape[BatchAxis], 1);
}

TileGeometry::TileGeometry(const Call &original, const Unit &unit)
    : call(original), unit(&unit) {
  const CallLayer &layer = call.layer;
  foldBatch();
  llvm::copy(layer.output.shape, whole.begin());
  output = {Slot::Output, call.result, layer.output};
  inputs.push_back({Slot::Input, call.input, layer.input});
  TiledTensor &input = inputs.front();
  for (int axis : {0, 1}) {
    input.stride[RowAxis + axis] = layer.stride[axis];
    input.span[RowAxis + axis] =
        int64_t{layer.kernel[axis] - 1} * layer.dilation[axis] + 1;
    input.before[RowAxis + axis] = layer.pad[2 * axis];
  }
  if (layer.op == CallOp::Depthwise)
    input.divisor[ChannelAxis] =
        whole[ChannelAxis] / layer.input.shape[ChannelAxis];
  else if (call.multiplies())
    input.follows[ChannelAxis] = false;

  if (call.input2) {
    inputs.push_back({Slot::Input2, call.input2, layer.input2});
    for (TiledTensor &operand : inputs)
      for (int axis = 0; axis < 4; ++axis)
        operand.follows[axis] = operand.tensor.shape[axis] == whole[axis];
  } else if (call.weights && !call.packsWeights) {
    CallTensor matrices{layer.weightType, layer.output.shape};
    matrices.shape[ColumnAxis] = layer.input.shape[ChannelAxis];
    inputs.push_back(
        {Slot::Weights, call.weights, matrices, {true, false, false, true}});
  }
}

SmallVector<const Limit *> TileGeometry::getLimitsOn(CallAxis axis) const {
  SmallVector<const Limit *> limits;
  for (const Limit &limit : getAllLimits(call, *unit)) {
    StringRef name = limit.property;
    bool isOfTensor = name.consume_front("output") ||
                      (name.consume_front("input") &&
                       (axis != ChannelAxis || inputs.front().follows[axis]));
    if (isOfTensor && name == axisSuffixes[axis] &&
        (limit.min || limit.multipleOf || !limit.oneOf.empty()))
      limits.push_back(&limit);
  }
  return limits;
}

/// Whether tiles along the axis meet the limits that are not on one extent.
bool TileGeometry::mayCut(CallAxis axis) const {
  const CallLayer &layer = call.layer;
  int64_t pad = 0;
  if (axis != ChannelAxis) {
    int spatial = axis - RowAxis;
    pad = std::max(layer.pad[2 * spatial], layer.pad[2 * spatial + 1]);
    // Some tile would read nothing but padding.
    if (pad > int64_t{layer.kernel[spatial] - 1} * layer.dilation[spatial])
      return false;
  }
  return llvm::all_of(getAllLimits(call, *unit), [&](const Limit &limit) {
    if (breaksRelation(limit, axis, pad != 0))
      return false;
    if (limit.property == "extent" || limit.property == "elements")
      return !limit.min && !limit.multipleOf && limit.oneOf.empty();
    // A tile has any part of the padding on each side.
    return limit.property != "pad" ||
           llvm::all_of(llvm::seq(pad),
                        [&](int64_t part) { return limitAllows(limit, part); });
  });
}

SmallVector<int64_t> TileGeometry::listSizes(CallAxis axis) const {
  if (axis == BatchAxis)
    return {1};
  int64_t extent = whole[axis];
  SmallVector<int64_t> sizes = {extent};
  if (!mayCut(axis))
    return sizes;

  const TiledTensor &input = inputs.front();
  SmallVector<const Limit *> limits = getLimitsOn(axis);
  int64_t step = input.divisor[axis];
  for (const Limit *limit : limits)
    step = std::min(
        extent,
        std::lcm(step, std::min(extent, limit->multipleOf.value_or(1))));
  auto allows = [&](int64_t size) {
    return llvm::all_of(limits, [&](const Limit *limit) {
      if (StringRef(limit->property).starts_with("output"))
        return limitAllows(*limit, size);
      // Padding would make the boxes differ.
      bool isPadded = input.before[axis] != 0 ||
                      input.getReach(axis, extent) > input.tensor.shape[axis];
      return !isPadded && limitAllows(*limit, input.getReach(axis, size));
    });
  };
  auto offer = [&](int64_t size) {
    if (size < extent && allows(size) &&
        (extent % size == 0 || allows(extent % size)))
      sizes.push_back(size);
  };
  // For each number of tiles, the evenest cut, and the same in whole blocks.
  int64_t block = std::lcm(step, call.rule->rates.block[axis - RowAxis]);
  for (int64_t tiles = 2; tiles < extent;
       tiles += std::max<int64_t>(1, tiles / 5))
    for (int64_t multiple : {step, block})
      offer(llvm::alignTo(llvm::divideCeil(extent, tiles), multiple));
  // Where not even one block fits, each further element counts.
  for (int64_t size = step; size <= std::min(block, 32 * step); size += step)
    offer(size);
  llvm::sort(sizes);
  sizes.erase(llvm::unique(sizes), sizes.end());
  return sizes;
}

TileShape TileGeometry::count(const TileShape &tile) const {
  TileShape counts;
  for (int axis = 0; axis < 4; ++axis)
    counts[axis] = (whole[axis] + tile[axis] - 1) / tile[axis];
  return counts;
}

TileShape TileGeometry::getBox(const TiledTensor &tensor,
                               const TileShape &tile) const {
  TileShape box;
  for (int axis = 0; axis < 4; ++axis) {
    box[axis] = tensor.tensor.shape[axis];
    if (!spans(tensor, tile, axis))
      box[axis] = std::min(box[axis], tensor.getReach(axis, tile[axis]));
  }
  return box;
}

bool TileGeometry::isContiguous(const TiledTensor &tensor,
                                const TileShape &tile) const {
  TileShape box = getBox(tensor, tile);
  int64_t step = tensor.tensor.getElementBytes();
  bool isCutInside = false;
  for (int axis = ChannelAxis; axis >= BatchAxis; --axis) {
    if (isCutInside && box[axis] > 1)
      return false;
    if (!spans(tensor, tile, axis)) {
      int64_t start =
          std::gcd(tile[axis] / tensor.divisor[axis] * tensor.stride[axis],
                   tensor.before[axis]);
      if (start * step % unit->driver->alignment != 0)
        return false;
      isCutInside = true;
    }
    step *= tensor.tensor.shape[axis];
  }
  return true;
}

int64_t TileGeometry::align(int64_t bytes) const {
  return alignForUnit(bytes, *unit);
}

int64_t TileGeometry::getBytes(const TiledTensor &tensor,
                               const TileShape &tile) const {
  return align(llvm::product_of(getBox(tensor, tile)) *
               tensor.tensor.getElementBytes());
}

int64_t TileGeometry::getScratchBytes(const TileShape &tile) const {
  return align(call.getScratchBytes(
      llvm::product_of(getBox(inputs.front(), tile)), llvm::product_of(tile)));
}

int64_t TileGeometry::getLeastBytes() const {
  TileShape tile;
  for (CallAxis axis : {BatchAxis, RowAxis, ColumnAxis, ChannelAxis})
    tile[axis] = listSizes(axis).front();
  int64_t bytes = getBytes(output, tile) + getScratchBytes(tile) +
                  align(ConstantsLayout(call, *unit, tile[ChannelAxis]).bytes);
  for (const TiledTensor &input : inputs)
    bytes += getBytes(input, tile);
  return bytes;
}
