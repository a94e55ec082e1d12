#include "lib/Offload/EmitCalls.h"

#include "lib/Offload/Contract.h"
#include "lib/Offload/Packing.h"
#include "lib/Offload/Routine.h"
#include "lib/Offload/TileLoop.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tosac;

static Routine startRoutine(const PlacedCall &placed, SymbolTable &symbols) {
  return {symbols, placed.group.ops.back()->getNextNode(),
          placed.group.head->getLoc(),
          "layer." + Twine(placed.call.layer.index)};
}

static Value emitDirectCall(const PlacedCall &placed, const Unit &unit,
                            SymbolTable &symbols) {
  const Call &call = placed.call;
  Routine routine = startRoutine(placed, symbols);
  SmallVector<Value> pointers(slotCount, routine.getNull());
  auto set = [&](Slot slot, Value pointer) {
    pointers[static_cast<int>(slot)] = pointer;
  };
  auto setTensor = [&](Slot slot, Value pointer) {
    routine.requireAligned(pointer, unit.driver->alignment);
    set(slot, pointer);
  };
  setTensor(Slot::Input, routine.read(call.input));
  if (call.input2)
    setTensor(Slot::Input2, routine.read(call.input2));
  if (call.weights && !call.packsWeights)
    setTensor(Slot::Weights, routine.read(call.weights));
  setTensor(Slot::Output, routine.write(call.result.getType()));

  if (ConstantsLayout layout(call, unit); layout.bytes) {
    Value constants = routine.readBytes(packCallConstants(
        call, unit, call.layer.output.shape[ChannelAxis], layout.bytes));
    for (auto [slot, offset] : layout.offsets)
      set(slot, routine.advance(constants, offset));
  }
  CallLayer layer = call.layer;
  layer.scratchBytes = call.getScratchBytes(layer.input.getElements(),
                                            layer.output.getElements());
  if (layer.scratchBytes)
    set(Slot::Scratch, routine.reserve(layer.scratchBytes));

  Value array = routine.allocate(routine.getPointerType(), slotCount);
  for (auto [index, pointer] : llvm::enumerate(pointers))
    routine.storeElement(array, index, pointer);
  StringRef function = call.rule->call->function;
  Value status = routine.call(
      function, routine.getI32Type(),
      {routine.loadContext(), routine.readBytes(viewBytes(layer)), array});
  routine.requireSuccess(status, function);
  return routine.finish().front();
}

SmallVector<Value> tosac::emitDirectCalls(ArrayRef<PlacedCall> calls,
                                          const Unit &unit,
                                          SymbolTable &symbols) {
  return llvm::map_to_vector(calls, [&](const PlacedCall &placed) {
    return emitDirectCall(placed, unit, symbols);
  });
}

namespace {

class TileCodeGenerator : public TileMachine {
public:
  /// `constants` and `nextConstants` are tensors, or null.
  TileCodeGenerator(Routine &routine, const TilePlan &plan, Value constants,
                    Value nextConstants);

  void repeat(int64_t count, function_ref<void(Count)> body) override;
  void branch(Count condition, function_ref<void()> body) override;
  void transfer(const TileTransfer &transfer) override;
  void copyTicket(Ticket to, Ticket from) override {
    LLVM::StoreOp::create(routine, loadTicket(from), tickets[to]);
  }
  void wait(Ticket ticket) override {
    routine.requireSuccess(callWait(ticket), pad.wait);
  }
  void run(const TileRun &tile) override;

private:
  Value &getSource(TileSource source) {
    return sources[static_cast<int>(source)];
  }
  Value loadTicket(Ticket ticket) {
    return LLVM::LoadOp::create(routine, word, tickets[ticket]);
  }
  Value callWait(Ticket ticket) {
    return routine.call(pad.wait, word, {context, loadTicket(ticket)});
  }
  void storeWords(Value array, int64_t first, ArrayRef<Count> words) {
    for (auto [index, count] : llvm::enumerate(words))
      routine.storeElement(array, first + index, count.materialize(routine));
  }

  Routine &routine;
  const TilePlan &plan;
  const Scratchpad &pad;
  Type word;
  Value context, layer, block, addresses;
  std::array<Value, 5> sources;
  std::array<Value, 3> tickets;
};

} // namespace

TileCodeGenerator::TileCodeGenerator(Routine &routine, const TilePlan &plan,
                                     Value constants, Value nextConstants)
    : routine(routine), plan(plan), pad(plan.getScratchpad()),
      word(routine.getI32Type()), context(routine.loadContext()) {
  const TileGeometry &geometry = plan.geometry;
  for (auto [index, input] : llvm::enumerate(geometry.inputs))
    if (!plan.buffers.inputs[index].isWhole)
      sources[index] = routine.read(input.value);
  if (constants)
    getSource(TileSource::Constants) = routine.read(constants);
  if (nextConstants)
    getSource(TileSource::NextConstants) = routine.read(nextConstants);
  if (plan.storesOutput())
    getSource(TileSource::Output) =
        routine.write(geometry.call.result.getType());

  // A layer may begin with a wait, so the latest ticket outlives the routine.
  tickets = {routine.advance(routine.getState(), ticketOffset),
             routine.allocate(word, 1), routine.allocate(word, 1)};
  block = routine.allocate(word, 6);
  addresses = routine.allocate(word, slotCount);
  CallLayer whole = geometry.call.layer;
  whole.scratchBytes = plan.buffers.scratch.bytes;
  layer = routine.allocate(word, sizeof whole / 4);
  routine.copy(layer, routine.readBytes(viewBytes(whole)), sizeof whole);
}

void TileCodeGenerator::repeat(int64_t count, function_ref<void(Count)> body) {
  auto loop = scf::ForOp::create(routine, Count(0).materialize(routine),
                                 Count(count).materialize(routine),
                                 Count(1).materialize(routine));
  OpBuilder::InsertionGuard guard(routine);
  routine.setInsertionPointToStart(loop.getBody());
  body({routine, loop.getInductionVar()});
}

void TileCodeGenerator::branch(Count condition, function_ref<void()> body) {
  Value holds = arith::CmpIOp::create(routine, arith::CmpIPredicate::ne,
                                      condition.materialize(routine),
                                      Count(0).materialize(routine));
  auto op = scf::IfOp::create(routine, holds, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(routine);
  routine.setInsertionPointToStart(op.thenBlock());
  body();
}

void TileCodeGenerator::transfer(const TileTransfer &transfer) {
  storeWords(block, 0,
             {transfer.address, transfer.planes, transfer.rows,
              transfer.rowBytes, transfer.planeStride, transfer.rowStride});
  Value main = routine.advance(getSource(transfer.source), transfer.offset);
  Value ticket =
      routine.call(transfer.source == TileSource::Output ? pad.store : pad.load,
                   word, {context, main, block});
  LLVM::StoreOp::create(routine, ticket, tickets[Latest]);
}

void TileCodeGenerator::run(const TileRun &tile) {
  const Call &call = plan.geometry.call;
  auto update = [&](size_t offset, const std::array<int32_t, 4> &whole,
                    const std::array<Count, 4> &part) {
    for (int index = 0; index < 4; ++index)
      if (!part[index].is(whole[index]))
        storeWords(layer, offset / 4 + index, part[index]);
  };
  update(offsetof(CallLayer, input.shape), call.layer.input.shape,
         tile.inputShapes[0]);
  if (call.input2)
    update(offsetof(CallLayer, input2.shape), call.layer.input2.shape,
           tile.inputShapes[1]);
  update(offsetof(CallLayer, output.shape), call.layer.output.shape,
         tile.outputShape);
  update(offsetof(CallLayer, pad), call.layer.pad, tile.pad);
  storeWords(addresses, 0, tile.addresses);

  StringRef function = call.rule->call->function;
  Value status = routine.call(function, word, {context, layer, addresses});
  // No transfer may outlive the run, whose caller then owns the arena again.
  branch({routine, status}, [&] { callWait(Latest); });
  routine.requireSuccess(status, function);
}

SmallVector<Value> tosac::emitTiledCalls(ArrayRef<PlacedCall> calls,
                                         const Unit &unit, SymbolTable &symbols,
                                         bool storesAll) {
  std::vector<TilePlan> plans = planTiles(calls, unit, storesAll);
  SmallVector<Value> constants(plans.size() + 1), results;
  for (auto [placed, plan, tensor] : llvm::zip(calls, plans, constants)) {
    if (plan.buffers.constants.bytes == 0)
      continue;
    auto first = OpBuilder::atBlockBegin(placed.group.head->getBlock());
    tensor =
        createByteConstant(first, placed.group.head->getLoc(),
                           packCallConstants(plan.geometry.call, unit,
                                             plan.choice.tile[ChannelAxis],
                                             plan.buffers.constants.bytes));
  }
  for (auto [index, placed, plan] : llvm::enumerate(calls, plans)) {
    const TilePlan *next = index + 1 < plans.size() ? &plan + 1 : nullptr;
    Routine routine = startRoutine(placed, symbols);
    TileCodeGenerator generator(routine, plan, constants[index],
                                constants[index + 1]);
    runTileLoop(plan, next, generator);
    ValueRange written = routine.finish();
    results.push_back(written.empty() ? Value() : written.front());
  }
  return results;
}
