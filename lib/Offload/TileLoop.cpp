//   load the first tile's operands
//   for each tile:
//     start loading the next tile's operands that have two buffers
//     wait for this tile's operands
//     run the tile
//     start loading the next tile's other operands
//     start storing this tile's output
//   wait for everything
//
// Transfers finish in order, so the wait also covers the store of two tiles
// ago, whose buffer this tile writes.

#include "lib/Offload/TileLoop.h"

using namespace mlir;
using namespace tosac;

namespace {

struct TilePosition {
  Count index, outer, inner;
  /// Which tile it is along each axis.
  std::array<Count, 4> at;
};

struct TileBox {
  std::array<Count, 4> extents, padBefore, padAfter;
  /// Of its first element, in bytes.
  Count offset;
};

class TileLoop {
public:
  TileLoop(const TilePlan &plan, const TilePlan *next, TileMachine &machine)
      : plan(plan), geometry(plan.geometry), tile(plan.choice.tile),
        buffers(plan.buffers), order(geometry, plan.choice), next(next),
        machine(machine) {}

  void run();

private:
  void when(Count condition, function_ref<void()> body) {
    if (!condition.isKnown())
      machine.branch(condition, body);
    else if (!condition.is(0))
      body();
  }

  TilePosition locate(Count index) const;
  TileBox getBox(const TiledTensor &tensor, const TilePosition &position) const;
  Count getAddress(const TileBuffer &buffer, Reload reload,
                   const TilePosition &position) const;
  Count getConstantBytes(const TilePlan &of, Count group) const;

  void moveBox(TileSource source, const TiledTensor &tensor, const TileBox &box,
               Count address);
  void loadConstants(const TilePosition &position);
  void loadPiece(TileSource source, const TilePlan &of, Count group,
                 Count address, Count piece);
  void loadChanged(const TilePosition &position, bool doubled);
  void loadAhead(const TilePosition &position);
  void compute(const TilePosition &position);
  void step(Count index);

  const TilePlan &plan;
  const TileGeometry &geometry;
  const TileShape &tile;
  const TileBuffers &buffers;
  TileOrder order;
  const TilePlan *next;
  TileMachine &machine;
};

} // namespace

TilePosition TileLoop::locate(Count index) const {
  TilePosition position{index, order.outer == 1 ? 0 : index / order.inner,
                        index % order.inner};
  Count pixel = plan.choice.channelsOuter ? position.inner : position.outer;
  position.at[ChannelAxis] =
      plan.choice.channelsOuter ? position.outer : position.inner;
  for (int axis : {ColumnAxis, RowAxis, BatchAxis}) {
    position.at[axis] = pixel % order.counts[axis];
    pixel = pixel / order.counts[axis];
  }
  return position;
}

TileBox TileLoop::getBox(const TiledTensor &tensor,
                         const TilePosition &position) const {
  TileBox box;
  for (int axis = 0; axis < 4; ++axis) {
    int64_t extent = tensor.tensor.shape[axis];
    box.offset = box.offset * extent;
    box.extents[axis] = extent;
    if (geometry.spans(tensor, tile, axis))
      continue;
    Count first = position.at[axis] * tile[axis], outputs = tile[axis];
    if (geometry.whole[axis] % tile[axis] != 0)
      outputs = getLesser(outputs, geometry.whole[axis] - first);
    Count begin = first / tensor.divisor[axis] * tensor.stride[axis] -
                  tensor.before[axis];
    Count reach = tensor.getReach(axis, outputs);
    if (tensor.before[axis] != 0)
      box.padBefore[axis] = getGreater(0 - begin, 0);
    if (tensor.getReach(axis, geometry.whole[axis]) - tensor.before[axis] >
        extent)
      box.padAfter[axis] = getGreater(begin + reach - extent, 0);
    box.extents[axis] = reach - box.padBefore[axis] - box.padAfter[axis];
    box.offset = box.offset + begin + box.padBefore[axis];
  }
  box.offset = box.offset * tensor.tensor.getElementBytes();
  return box;
}

Count TileLoop::getAddress(const TileBuffer &buffer, Reload reload,
                           const TilePosition &position) const {
  auto [even, odd] = buffer.addresses;
  if (!buffer.isDoubled)
    return even;
  Count turn = reload == Reload::Always ? position.index : position.outer;
  return even + turn % 2 * (odd - even);
}

/// The last group of channels may have fewer weights.
Count TileLoop::getConstantBytes(const TilePlan &of, Count group) const {
  const Call &call = of.geometry.call;
  int64_t size = of.choice.tile[ChannelAxis],
          total = of.geometry.whole[ChannelAxis], last = (total - 1) / size;
  ConstantsLayout full(call, *geometry.unit, size);
  int64_t missing =
      full.weightBytes -
      ConstantsLayout(call, *geometry.unit, total - last * size).weightBytes;
  return missing == 0 ? full.bytes
                      : full.bytes - isBelow(last - 1, group) * missing;
}

/// Joins the axes that the box spans, since each row costs time.
void TileLoop::moveBox(TileSource source, const TiledTensor &tensor,
                       const TileBox &box, Count address) {
  const auto &shape = tensor.tensor.shape;
  int64_t pixelBytes = shape[ChannelAxis] * tensor.tensor.getElementBytes(),
          lineBytes = shape[ColumnAxis] * pixelBytes;
  Count rows = box.extents[RowAxis], columns = box.extents[ColumnAxis];
  TileTransfer transfer{source, box.offset, address};
  if (!geometry.spans(tensor, tile, ChannelAxis)) {
    transfer.rowBytes =
        box.extents[ChannelAxis] * tensor.tensor.getElementBytes();
    transfer.rowStride = pixelBytes;
    transfer.planeStride = lineBytes;
    bool spansColumns = geometry.spans(tensor, tile, ColumnAxis);
    transfer.planes = spansColumns ? 1 : rows;
    transfer.rows = spansColumns ? rows * columns : columns;
  } else if (!geometry.spans(tensor, tile, ColumnAxis)) {
    transfer.rowBytes = columns * pixelBytes;
    transfer.rowStride = lineBytes;
    transfer.rows = rows;
  } else {
    transfer.rowBytes = rows * lineBytes;
  }
  machine.transfer(transfer);
}

void TileLoop::loadConstants(const TilePosition &position) {
  Count group = position.at[ChannelAxis];
  machine.transfer(
      {.source = TileSource::Constants,
       .offset = group * buffers.constants.bytes,
       .address = getAddress(buffers.constants, order.constants, position),
       .rowBytes = getConstantBytes(plan, group)});
}

/// Constants that are not needed until the outer loop's next turn move a piece
/// beside each tile, so that no tile waits for all of them.
void TileLoop::loadPiece(TileSource source, const TilePlan &of, Count group,
                         Count address, Count piece) {
  int64_t stride = of.buffers.constants.bytes;
  int64_t pieceBytes = geometry.align(llvm::divideCeil(
      stride, countPieces(plan.getScratchpad(), stride, order.inner)));
  Count start =
      getLesser(piece, llvm::divideCeil(stride, pieceBytes)) * pieceBytes;
  Count left = getConstantBytes(of, group) - start;
  when(isBelow(0, left), [&] {
    machine.transfer({.source = source,
                      .offset = group * stride + start,
                      .address = address + start,
                      .rowBytes = getLesser(left, pieceBytes)});
  });
}

/// Loads the operands with two buffers, or those with one, that differ from the
/// tile before.
void TileLoop::loadChanged(const TilePosition &position, bool doubled) {
  auto ifChanged = [&](const TileBuffer &buffer, Reload reload,
                       function_ref<void()> load) {
    if (buffer.bytes == 0 || buffer.isWhole || buffer.isDoubled != doubled ||
        reload == Reload::Never)
      return;
    when(reload == Reload::Always ? 1 : isBelow(position.inner, 1), [&] {
      load();
      if (!doubled)
        machine.copyTicket(TileMachine::ForNext, TileMachine::Latest);
    });
  };
  if (!doubled || order.constants == Reload::Always)
    ifChanged(buffers.constants, order.constants,
              [&] { loadConstants(position); });
  for (size_t index : llvm::seq(geometry.inputs.size())) {
    const TiledTensor &input = geometry.inputs[index];
    ifChanged(buffers.inputs[index], order.inputs[index], [&] {
      moveBox(static_cast<TileSource>(index), input, getBox(input, position),
              getAddress(buffers.inputs[index], order.inputs[index], position));
    });
  }
}

void TileLoop::loadAhead(const TilePosition &position) {
  when(isBelow(position.index, order.getTiles() - 1),
       [&] { loadChanged(locate(position.index + 1), /*doubled=*/true); });
  const TileBuffer &constants = buffers.constants;
  if (constants.bytes && constants.isDoubled &&
      order.constants == Reload::Outer)
    when(isBelow(position.outer, order.outer - 1), [&] {
      TilePosition ahead{.outer = position.outer + 1};
      loadPiece(TileSource::Constants, plan, ahead.outer,
                getAddress(constants, Reload::Outer, ahead), position.inner);
    });
  if (next && next->isPrefetched)
    when(isBelow(order.outer - 2, position.outer), [&] {
      loadPiece(TileSource::NextConstants, *next, 0,
                next->buffers.constants.addresses[0], position.inner);
    });
}

void TileLoop::compute(const TilePosition &position) {
  TileRun run;
  auto setAddress = [&](Slot slot, Count address) {
    run.addresses[static_cast<int>(slot)] = address;
  };
  auto place = [&](const TiledTensor &tensor, const TileBuffer &buffer,
                   Reload reload) {
    TileBox box = getBox(tensor, position);
    setAddress(tensor.slot, getAddress(buffer, reload, position) +
                                (buffer.isWhole ? box.offset : 0));
    return box;
  };
  for (auto [index, input] : llvm::enumerate(geometry.inputs)) {
    TileBox box = place(input, buffers.inputs[index], order.inputs[index]);
    run.inputShapes[index] = box.extents;
    if (index != 0)
      continue;
    for (int axis : {RowAxis, ColumnAxis}) {
      int at = 2 * (axis - RowAxis);
      bool isCut = !geometry.spans(input, tile, axis);
      const auto &pad = geometry.call.layer.pad;
      run.pad[at] = isCut ? box.padBefore[axis] : pad[at];
      run.pad[at + 1] = isCut ? box.padAfter[axis] : pad[at + 1];
    }
  }
  Count constants = getAddress(buffers.constants, order.constants, position);
  ConstantsLayout layout(geometry.call, *geometry.unit, tile[ChannelAxis]);
  for (auto [slot, offset] : layout.offsets)
    setAddress(slot, constants + offset);
  setAddress(Slot::Scratch, buffers.scratch.addresses[0]);
  TileBox output = place(geometry.output, buffers.output, Reload::Always);
  run.outputShape = output.extents;

  machine.run(run);
  when(isBelow(position.index, order.getTiles() - 1),
       [&] { loadChanged(locate(position.index + 1), /*doubled=*/false); });
  if (plan.storesOutput())
    moveBox(TileSource::Output, geometry.output, output,
            run.addresses[static_cast<int>(Slot::Output)]);
}

void TileLoop::step(Count index) {
  TilePosition position = locate(index);
  bool hasFreeOutput = buffers.output.isDoubled || buffers.output.isWhole;
  machine.copyTicket(TileMachine::ForThis, hasFreeOutput ? TileMachine::ForNext
                                                         : TileMachine::Latest);
  loadAhead(position);
  machine.copyTicket(TileMachine::ForNext, TileMachine::Latest);
  machine.wait(TileMachine::ForThis);
  compute(position);
}

void TileLoop::run() {
  TilePosition first = locate(0);
  if (buffers.constants.bytes && !plan.isPrefetched)
    loadConstants(first);
  for (auto [index, input] : llvm::enumerate(geometry.inputs))
    if (!buffers.inputs[index].isWhole)
      moveBox(static_cast<TileSource>(index), input, getBox(input, first),
              buffers.inputs[index].addresses[0]);
  machine.copyTicket(TileMachine::ForNext, TileMachine::Latest);
  if (order.getTiles() == 1)
    step(0);
  else
    machine.repeat(order.getTiles(), [&](Count index) { step(index); });
  machine.wait(TileMachine::Latest);
}

void tosac::runTileLoop(const TilePlan &plan, const TilePlan *next,
                        TileMachine &machine) {
  TileLoop(plan, next, machine).run();
}
