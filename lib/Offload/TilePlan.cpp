// Each layer's tiles are rated alone, by formula. A shortest path through the
// layers then picks one choice for each, since neighbours share the scratchpad.

#include "lib/Offload/TilePlan.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <map>

using namespace mlir;
using namespace tosac;

int64_t TileBuffers::getTotalBytes() const {
  return inputs[0].getTotalBytes() + inputs[1].getTotalBytes() +
         constants.getTotalBytes() + output.getTotalBytes() + scratch.bytes;
}

TileOrder::TileOrder(const TileGeometry &geometry, const TileChoice &choice)
    : counts(geometry.count(choice.tile)) {
  outer = counts[ChannelAxis];
  inner = counts[BatchAxis] * counts[RowAxis] * counts[ColumnAxis];
  if (!choice.channelsOuter)
    std::swap(outer, inner);
  auto getReload = [&](bool byPixel, bool byChannel) {
    if (choice.channelsOuter ? byPixel : byChannel)
      return Reload::Always;
    return byPixel || byChannel ? Reload::Outer : Reload::Never;
  };
  constants = getReload(false, counts[ChannelAxis] > 1);
  for (auto [reload, input] : llvm::zip(inputs, geometry.inputs)) {
    auto moves = [&, &input = input](int axis) {
      return !geometry.spans(input, choice.tile, axis);
    };
    reload = getReload(moves(BatchAxis) || moves(RowAxis) || moves(ColumnAxis),
                       moves(ChannelAxis));
  }
}

/// As lib/Target/Cost/Roofline.cpp counts a whole layer.
double tosac::getEngineCycles(const Call &call, const TileShape &outputs) {
  const Rates &rates = call.rule->rates;
  const CallLayer &layer = call.layer;
  double elements = outputs[BatchAxis];
  for (int axis : {RowAxis, ColumnAxis, ChannelAxis})
    elements *= llvm::alignTo(outputs[axis], rates.block[axis - RowAxis]);
  int64_t taps = int64_t{layer.kernel[0]} * layer.kernel[1];
  if (!call.multiplies())
    return rates.opCycles + elements * taps / rates.elementsPerCycle;
  double products = llvm::alignTo(
      taps * llvm::alignTo(call.getWeightShape(1)[3], rates.inputBlock),
      rates.sumBlock);
  double rate = layer.weightType == CallType::F32 ? rates.floatMacsPerCycle
                                                  : rates.macsPerCycle;
  return rates.opCycles +
         elements * std::max(products / rate, 1 / rates.elementsPerCycle);
}

int64_t tosac::countPieces(const Scratchpad &pad, int64_t bytes,
                           int64_t steps) {
  // Starting a piece should take no more than a quarter as long as moving it.
  double least = std::max(256.0, 4 * (pad.transferCycles + pad.rowCycles) *
                                     pad.weightBytesPerCycle);
  return std::clamp<int64_t>(bytes / least, 1, steps);
}

namespace {

/// What depends on the tile's shape alone. Cycles are for an average tile.
struct TileCosts {
  TileCosts(const TileGeometry &geometry, const TileShape &tile);

  std::array<int64_t, 2> inputBytes = {};
  int64_t constantBytes, outputBytes, scratchBytes;
  std::array<double, 2> inputCycles = {};
  double constantCycles = 0, outputCycles, engineCycles = 0;
};

struct TileOption {
  TileChoice choice;
  /// In the scratchpad, and of that the constants of one tile.
  int64_t bytes = 0, constantBytes = 0;
  /// With its first constants still to load, and how long those take.
  double cycles = 0, constantCycles = 0;
  /// How long transfers are idle while the next layer's constants may move.
  double idleCycles = 0;

  /// Of the best path that ends here.
  double total = INFINITY;
  size_t previous = 0;
  bool isPrefetched = false;
};

} // namespace

static double getAverageBoxCycles(const TileGeometry &geometry,
                                  const TiledTensor &tensor,
                                  const TileShape &tile,
                                  const TileShape &counts) {
  std::array<double, 4> box;
  for (int axis = 0; axis < 4; ++axis) {
    box[axis] = tensor.tensor.shape[axis];
    if (!geometry.spans(tensor, tile, axis))
      box[axis] = std::min(
          box[axis],
          tensor.getReach(axis, double(geometry.whole[axis]) / counts[axis]));
  }
  double rows = !geometry.spans(tensor, tile, ChannelAxis)
                    ? box[RowAxis] * box[ColumnAxis]
                : !geometry.spans(tensor, tile, ColumnAxis) ? box[RowAxis]
                                                            : 1;
  const Scratchpad &pad = *geometry.unit->driver->scratchpad;
  return pad.transferCycles + rows * pad.rowCycles +
         llvm::product_of(box) * tensor.tensor.getElementBytes() /
             pad.tensorBytesPerCycle;
}

TileCosts::TileCosts(const TileGeometry &geometry, const TileShape &tile) {
  const Call &call = geometry.call;
  TileShape counts = geometry.count(tile);
  for (auto [index, input] : llvm::enumerate(geometry.inputs)) {
    inputBytes[index] = geometry.getBytes(input, tile);
    inputCycles[index] = getAverageBoxCycles(geometry, input, tile, counts);
  }
  outputBytes = geometry.getBytes(geometry.output, tile);
  outputCycles = getAverageBoxCycles(geometry, geometry.output, tile, counts);
  scratchBytes = geometry.getScratchBytes(tile);
  constantBytes = geometry.align(
      ConstantsLayout(call, *geometry.unit, tile[ChannelAxis]).bytes);
  const Scratchpad &pad = *geometry.unit->driver->scratchpad;
  if (constantBytes)
    constantCycles = pad.transferCycles + pad.rowCycles +
                     constantBytes / pad.weightBytesPerCycle *
                         geometry.whole[ChannelAxis] /
                         (tile[ChannelAxis] * counts[ChannelAxis]);

  // Each tile is rounded up to blocks of its own.
  const Rates &rates = call.rule->rates;
  TileShape rounded = geometry.whole;
  for (int axis : {RowAxis, ColumnAxis, ChannelAxis}) {
    int64_t block = rates.block[axis - RowAxis], full = counts[axis] - 1;
    rounded[axis] = full * llvm::alignTo(tile[axis], block) +
                    llvm::alignTo(rounded[axis] - full * tile[axis], block);
  }
  engineCycles =
      rates.opCycles + (getEngineCycles(call, rounded) - rates.opCycles) /
                           llvm::product_of(counts);
}

static TileBuffers sizeBuffers(const TilePlan &plan, const TileChoice &choice,
                               const TileOrder &order, const TileCosts &costs) {
  const TileGeometry &geometry = plan.geometry;
  auto whole = [&](const TiledTensor &tensor) {
    return TileBuffer{.bytes = geometry.align(tensor.tensor.getBytes()),
                      .isWhole = true};
  };
  TileBuffers buffers;
  for (auto [index, input] : llvm::enumerate(geometry.inputs))
    buffers.inputs[index] =
        choice.findsInput && plan.chainedInput == index
            ? whole(input)
            : TileBuffer{costs.inputBytes[index],
                         choice.doublesInputs &&
                             order.inputs[index] != Reload::Never};
  buffers.constants = {costs.constantBytes,
                       choice.doublesConstants &&
                           order.constants != Reload::Never};
  buffers.output = choice.keepsOutput ? whole(geometry.output)
                                      : TileBuffer{costs.outputBytes,
                                                   choice.doublesOutput &&
                                                       order.getTiles() > 1};
  buffers.scratch = {costs.scratchBytes};
  return buffers;
}

/// Follows the loop of TileLoop.cpp: each step takes the longer of the engine's
/// work and the transfers beside it, after those that must come first.
static TileOption rateChoice(const TilePlan &plan, const TileChoice &choice,
                             const TileOrder &order, const TileCosts &costs,
                             const TileBuffers &buffers) {
  double tiles = order.getTiles(), first = 0;
  // By `Reload`.
  std::array<double, 3> beside = {}, before = {};
  auto addLoad = [&](const TileBuffer &buffer, Reload reload, double cycles) {
    first += cycles;
    (buffer.isDoubled ? beside : before)[static_cast<int>(reload)] += cycles;
  };
  for (int index : {0, 1})
    if (!buffers.inputs[index].isWhole)
      addLoad(buffers.inputs[index], order.inputs[index],
              costs.inputCycles[index]);
  double spread = 0;
  if (buffers.constants.isDoubled && order.constants == Reload::Outer) {
    const Scratchpad &pad = plan.getScratchpad();
    int64_t pieces = countPieces(pad, costs.constantBytes, order.inner);
    first += costs.constantCycles;
    spread = (costs.constantCycles +
              (pieces - 1) * (pad.transferCycles + pad.rowCycles)) *
             (order.outer - 1) / (tiles - 1);
  } else {
    addLoad(buffers.constants, order.constants, costs.constantCycles);
  }

  constexpr int outer = static_cast<int>(Reload::Outer),
                always = static_cast<int>(Reload::Always);
  double store =
      plan.sharesOutput || !choice.keepsOutput ? costs.outputCycles : 0;
  bool storesBeside = buffers.output.isDoubled || buffers.output.isWhole;
  (storesBeside ? beside : before)[always] += store;
  double engine = costs.engineCycles, moving = beside[always] + spread;
  double lastStore = storesBeside && tiles > 1 ? store : 0;

  TileOption option{choice, buffers.getTotalBytes(), costs.constantBytes};
  option.cycles =
      first + (tiles - 1) * before[always] +
      (tiles - order.outer) * std::max(engine, moving) +
      (order.outer - 1) *
          (before[outer] + std::max(engine, moving + beside[outer])) +
      std::max(engine, lastStore) + store;
  option.constantCycles = costs.constantCycles;
  option.idleCycles =
      (order.inner - 1) * std::max(0.0, engine - beside[always]) +
      std::max(0.0, engine - lastStore);
  return option;
}

namespace {

/// Keeps the fastest of the options that look alike to their neighbours.
class TileShortlist {
public:
  TileShortlist(const TilePlan &plan, bool feedsNext)
      : plan(plan), geometry(plan.geometry), feedsNext(feedsNext),
        capacity(plan.getScratchpad().bytes) {}

  std::vector<TileOption> search();

private:
  /// Returns whether the tile fits in any way.
  bool tryTile(const TileShape &tile);
  bool tryChoice(const TileChoice &choice, const TileOrder &order,
                 const TileCosts &costs);

  const TilePlan &plan;
  const TileGeometry &geometry;
  bool feedsNext;
  int64_t capacity;
  std::map<std::tuple<bool, bool, int64_t, int>, TileOption> kept;
};

} // namespace

bool TileShortlist::tryChoice(const TileChoice &choice, const TileOrder &order,
                              const TileCosts &costs) {
  constexpr int64_t sizeClasses = 24;
  TileBuffers buffers = sizeBuffers(plan, choice, order, costs);
  if (buffers.getTotalBytes() > capacity)
    return false;
  TileOption option = rateChoice(plan, choice, order, costs, buffers);
  auto [entry, isNew] =
      kept.try_emplace({choice.findsInput, choice.keepsOutput,
                        option.bytes * sizeClasses / capacity,
                        llvm::bit_width<uint64_t>(option.constantBytes)},
                       option);
  if (option.cycles < entry->second.cycles)
    entry->second = option;
  return true;
}

bool TileShortlist::tryTile(const TileShape &tile) {
  // Of the inputs, the constants and the output.
  constexpr std::array<bool, 3> doublings[] = {{true, true, true},
                                               {true, false, true},
                                               {false, true, true},
                                               {false, false, false}};
  TileCosts costs(geometry, tile);
  bool mayFind =
      plan.chainedInput &&
      geometry.isContiguous(geometry.inputs[*plan.chainedInput], tile);
  bool mayKeep = feedsNext && geometry.isContiguous(geometry.output, tile);
  bool fits = false;
  for (bool channelsOuter : {true, false}) {
    TileOrder order(geometry, {tile, channelsOuter});
    if (!channelsOuter && (order.outer == 1 || order.inner == 1))
      continue;
    for (auto [inputs, constants, output] : doublings)
      for (int finds = 0; finds <= mayFind; ++finds)
        for (int keeps = 0; keeps <= mayKeep; ++keeps)
          fits |= tryChoice({tile, channelsOuter, inputs, constants, output,
                             finds != 0, keeps != 0},
                            order, costs);
  }
  return fits;
}

std::vector<TileOption> TileShortlist::search() {
  SmallVector<int64_t> rowSizes = geometry.listSizes(RowAxis),
                       columnSizes = geometry.listSizes(ColumnAxis);
  for (int64_t channels : geometry.listSizes(ChannelAxis)) {
    // Cutting columns breaks up transfers, and adds halos on two more sides. It
    // cannot pay while there are many rows, and several of them fit with ease.
    constexpr int64_t severalRows = 4;
    TileCosts band(geometry, {1, severalRows, columnSizes.back(), channels});
    bool rowsSuffice = rowSizes.front() <= severalRows &&
                       rowSizes.back() >= 4 * severalRows &&
                       2 * (band.inputBytes[0] + band.inputBytes[1] +
                            band.outputBytes + band.constantBytes) +
                               band.scratchBytes <=
                           capacity;
    for (int64_t columns :
         ArrayRef(columnSizes).take_back(rowsSuffice ? 1 : columnSizes.size()))
      for (int64_t rows : rowSizes)
        if (!tryTile({1, rows, columns, channels}))
          break;
  }
  std::vector<TileOption> options;
  llvm::append_range(options, llvm::make_second_range(kept));
  return options;
}

/// Sets the best path to each of `options`, from the layer before.
static void extendPaths(ArrayRef<TileOption> earlier,
                        MutableArrayRef<TileOption> options, int64_t capacity) {
  for (TileOption &option : options)
    for (auto [index, before] : llvm::enumerate(earlier)) {
      if (before.choice.keepsOutput != option.choice.findsInput)
        continue;
      bool prefetches = option.constantBytes != 0 &&
                        before.bytes + option.constantBytes <= capacity;
      double total =
          before.total + option.cycles -
          (prefetches ? std::min(before.idleCycles, option.constantCycles) : 0);
      if (total < option.total) {
        option.total = total;
        option.previous = index;
        option.isPrefetched = prefetches;
      }
    }
}

static Value skipReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<tosa::ReshapeOp>())
    value = reshape.getInput1();
  return value;
}

/// Lets `next` read the output of `plan` where it lies, if it reads it at all.
static void chainLayers(TilePlan &plan, TilePlan &next) {
  Value result = plan.geometry.call.result;
  for (auto [index, input] : llvm::enumerate(next.geometry.inputs)) {
    if (skipReshapes(input.value) != skipReshapes(result))
      continue;
    next.chainedInput = index;
    Value value = input.value;
    while (value != result && value.hasOneUse())
      value = value.getDefiningOp()->getOperand(0);
    plan.sharesOutput = !value.hasOneUse();
    return;
  }
}

static void assignAddresses(MutableArrayRef<TilePlan> plans) {
  for (auto [index, plan] : llvm::enumerate(plans)) {
    int64_t granule = plan.geometry.align(1);
    int64_t low = 0, high = plan.getScratchpad().bytes / granule * granule;
    auto take = [&](bool fromTop, int64_t bytes) {
      return fromTop ? high -= bytes : std::exchange(low, low + bytes);
    };
    bool ownEnd = index % 2;
    auto place = [&](TileBuffer &buffer, bool end) {
      buffer.addresses.fill(take(end, buffer.bytes));
      if (buffer.isDoubled)
        buffer.addresses[1] = take(end, buffer.bytes);
    };
    // First what the layer before has left, in the order that it did.
    TileBuffers &buffers = plan.buffers;
    if (plan.choice.findsInput)
      place(buffers.inputs[*plan.chainedInput], ownEnd);
    place(buffers.constants, ownEnd);
    for (TileBuffer &input : buffers.inputs)
      if (!input.isWhole)
        place(input, ownEnd);
    place(buffers.scratch, ownEnd);
    place(buffers.output, buffers.output.isWhole ? !ownEnd : ownEnd);
  }
}

std::vector<TilePlan> tosac::planTiles(ArrayRef<PlacedCall> calls,
                                       const Unit &unit, bool storesAll) {
  std::vector<TilePlan> plans;
  for (const PlacedCall &placed : calls) {
    plans.push_back({TileGeometry(placed.call, unit)});
    if (plans.size() > 1)
      chainLayers(plans[plans.size() - 2], plans.back());
  }

  // The path starts from a layer that leaves no room.
  int64_t capacity = unit.driver->scratchpad->bytes;
  std::vector<std::vector<TileOption>> options = {
      {{.bytes = capacity, .total = 0}}};
  for (auto [index, plan] : llvm::enumerate(plans)) {
    bool feedsNext = index + 1 < plans.size() && plans[index + 1].chainedInput;
    std::vector<TileOption> own = TileShortlist(plan, feedsNext).search();
    assert(!own.empty() && "placement has seen that the smallest tile fits");
    extendPaths(options.back(), own, capacity);
    options.push_back(std::move(own));
  }

  size_t best = llvm::min_element(options.back(),
                                  [](const TileOption &a, const TileOption &b) {
                                    return a.total < b.total;
                                  }) -
                options.back().begin();
  for (size_t index = plans.size(); index-- > 0;) {
    const TileOption &option = options[index + 1][best];
    TilePlan &plan = plans[index];
    plan.choice = option.choice;
    plan.isPrefetched = option.isPrefetched;
    plan.cycles = option.cycles;
    plan.buffers =
        sizeBuffers(plan, plan.choice, TileOrder(plan.geometry, plan.choice),
                    TileCosts(plan.geometry, plan.choice.tile));
    // Only now, so that the plan that is checked is the one that ships.
    plan.sharesOutput |= storesAll;
    best = option.previous;
  }
  assignAddresses(plans);
  return plans;
}
