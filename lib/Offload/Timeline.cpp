#include "lib/Offload/Timeline.h"

#include "lib/Offload/TileLoop.h"

using namespace mlir;
using namespace tosac;

namespace {

/// An engine that the CPU waits for, and one queue of transfers beside it.
class TileSimulator : public TileMachine {
public:
  TileSimulator(const TilePlan &plan, TiledLayer &layer)
      : plan(plan), layer(layer), now(layer.cycles) {}

  /// Past the first tiles of a very long loop, time goes on as it began.
  void repeat(int64_t count, function_ref<void(Count)> body) override {
    constexpr int64_t mostSteps = 1 << 20;
    for (int64_t index = 0; index < std::min(count, mostSteps); ++index)
      body(index);
    double factor = std::max(1.0, double(count) / mostSteps);
    now *= factor;
    layer.engineCycles *= factor;
    layer.transferCycles *= factor;
    layer.movedBytes *= factor;
  }

  void branch(Count, function_ref<void()>) override {
    llvm_unreachable("in a simulation every count is known");
  }

  void transfer(const TileTransfer &transfer) override {
    const Scratchpad &pad = plan.getScratchpad();
    bool isConstant = transfer.source == TileSource::Constants ||
                      transfer.source == TileSource::NextConstants;
    int64_t rows = transfer.planes.get() * transfer.rows.get(),
            bytes = rows * transfer.rowBytes.get();
    double cycles = pad.transferCycles + rows * pad.rowCycles +
                    std::ceil(bytes / (isConstant ? pad.weightBytesPerCycle
                                                  : pad.tensorBytesPerCycle));
    double begin = std::max(now, doneAt[Latest]);
    doneAt[Latest] = begin + cycles;
    layer.transferCycles += cycles;
    layer.movedBytes += bytes;
    record(transfer.source == TileSource::Output ? TiledLayer::Span::Store
                                                 : TiledLayer::Span::Load,
           begin, doneAt[Latest]);
  }

  void copyTicket(Ticket to, Ticket from) override {
    doneAt[to] = doneAt[from];
  }
  void wait(Ticket ticket) override { now = std::max(now, doneAt[ticket]); }

  void run(const TileRun &tile) override {
    TileShape outputs;
    llvm::transform(tile.outputShape, outputs.begin(),
                    std::mem_fn(&Count::get));
    double cycles = getEngineCycles(plan.geometry.call, outputs);
    record(TiledLayer::Span::Engine, now, now + cycles);
    now += cycles;
    layer.engineCycles += cycles;
  }

private:
  void record(TiledLayer::Span::Lane lane, double begin, double end) {
    constexpr int resolution = 64;
    std::optional<size_t> &last = lastSpans[lane];
    if (last && (begin <= layer.spans[*last].end ||
                 end - layer.spans[*last].begin < plan.cycles / resolution)) {
      // The span keeps the busy time, and the gap moves to its end.
      layer.spans[*last].end += end - begin;
      return;
    }
    last = layer.spans.size();
    layer.spans.push_back({lane, begin, end});
  }

  const TilePlan &plan;
  TiledLayer &layer;
  double &now;
  std::array<double, 3> doneAt = {};
  std::array<std::optional<size_t>, 3> lastSpans;
};

} // namespace

static TiledLayer simulateLayer(const TilePlan &plan, const TilePlan *next) {
  const TileChoice &choice = plan.choice;
  const TileBuffers &buffers = plan.buffers;
  TiledLayer layer{.op = static_cast<size_t>(plan.geometry.call.layer.index),
                   .tile = {choice.tile[RowAxis], choice.tile[ColumnAxis],
                            choice.tile[ChannelAxis]},
                   .tiles = llvm::product_of(plan.geometry.count(choice.tile)),
                   .usedBytes = buffers.getTotalBytes(),
                   .channelsOuter = choice.channelsOuter,
                   .isDoubleBuffered = buffers.inputs[0].isDoubled ||
                                       buffers.inputs[1].isDoubled ||
                                       buffers.constants.isDoubled ||
                                       buffers.output.isDoubled,
                   .findsInput = choice.findsInput,
                   .keepsOutput = choice.keepsOutput,
                   .isPrefetched = plan.isPrefetched};
  if (next && next->isPrefetched)
    layer.usedBytes += next->buffers.constants.bytes;
  TileSimulator simulator(plan, layer);
  runTileLoop(plan, next, simulator);
  return layer;
}

std::vector<TiledLayer> tosac::simulateTiles(const Placement &placement,
                                             const Profile &profile,
                                             Cost &cost) {
  std::vector<TiledLayer> layers;
  std::map<size_t, int64_t> peaks;
  double earlierCycles = cost.cycles;
  for (auto [region, regionCost] :
       llvm::zip_equal(placement.regions, cost.regions)) {
    const Unit *unit = profile.findUnit(region.unit);
    if (!unit || !unit->driver || !unit->driver->scratchpad)
      continue;
    cost.cycles -= std::exchange(regionCost.cycles, unit->launchCycles);
    cost.trafficBytes -= std::exchange(regionCost.trafficBytes, 0);
    int64_t &peak = peaks[unit->driver->scratchpad->memory];
    std::vector<TilePlan> plans =
        planTiles(getRegionCalls(placement, region), *unit);
    for (const TilePlan &plan : plans) {
      const TiledLayer &layer = layers.emplace_back(
          simulateLayer(plan, &plan == &plans.back() ? nullptr : &plan + 1));
      OpCost &op = cost.ops[layer.op];
      regionCost.cycles += op.cycles = layer.cycles;
      regionCost.trafficBytes += op.trafficBytes = layer.movedBytes;
      op.memoryBound = layer.transferCycles > layer.engineCycles;
      peak = std::max(peak, layer.usedBytes);
    }
    cost.cycles += regionCost.cycles;
    cost.trafficBytes += regionCost.trafficBytes;
  }
  if (earlierCycles > 0)
    cost.seconds *= cost.cycles / earlierCycles;
  // A scratchpad holds tiles, and the tensors themselves are in another memory.
  for (auto [memory, peak] : peaks) {
    int64_t tensors = std::exchange(cost.memories[memory].usedBytes, peak);
    for (auto [index, other] : llvm::enumerate(profile.memories))
      if (index != memory && other.holdsTensorsOf(nullptr))
        cost.memories[index].usedBytes += std::exchange(tensors, 0);
  }
  return layers;
}
