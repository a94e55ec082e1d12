#include "lib/Kernels/Layers/Epilogue.h"

#include "lib/Kernels/Isa/Bytes.h"
#include "lib/Kernels/Plan/LoopPlan.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tosac::kernel {

Epilogue::Epilogue(KernelBuilder &k, Layer &layer,
                   std::vector<int64_t> correction)
    : k(k), group(*layer.epilogue), program(group.program),
      extents(program.extents) {
  peelStart(std::move(correction));
  SmallVector<Form> forms = program.forms();
  forms.append({group.sumForm, group.channelForm});
  SmallVector<int> loops = loopsByStride(group.sumForm, extents);
  coalesceLoops(extents, loops, forms);
  for (int loop : loops)
    if (extents[loop] > 1)
      (group.channelForm.strides[loop] ? channelLoops : pixelLoops)
          .push_back(loop);
}

static SmallVector<const Expr *> findUsers(const Program &program,
                                           const Expr *used) {
  return llvm::filter_to_vector(program.nodes(), [&](const Expr *node) {
    return llvm::is_contained(node->operands, used);
  });
}

bool Epilogue::takesFloats(int64_t reach) const {
  SmallVector<const Expr *> users = findUsers(program, started);
  return users.size() == 1 && users.front()->kind == Kind::FloatScale &&
         Range{initial->range.min - reach, initial->range.max + reach}.fits(25);
}

void Epilogue::peelStart(std::vector<int64_t> correction) {
  ExprGraph &graph = program.graph;
  started = group.sum;
  bool isInteger = started->isInteger();
  initial = isInteger ? graph.known(std::move(correction), group.channelForm)
                      : graph.constant(started->type, 0);

  SmallVector<const Expr *> users = findUsers(program, group.sum);
  if (users.size() != 1 || users.front()->type != started->type)
    return;
  const Expr *user = users.front();
  if (user->kind != Kind::Add &&
      !isa_and_present<arith::AddFOp>(user->prototype))
    return;
  const Expr *term = user->operands[user->operands[0] == group.sum];
  auto isPerChannel = [&](const Form &form) {
    return llvm::all_of(
        llvm::zip_equal(form.strides, group.channelForm.strides),
        [](auto strides) {
          return std::get<0>(strides) == 0 || std::get<1>(strides) != 0;
        });
  };
  bool isBias = term->kind == Kind::Load && term->operands.empty() &&
                isPerChannel(term->form);
  if (term->kind != Kind::Constant && !isBias)
    return;
  started = user;
  initial = isInteger ? graph.binary(Kind::Add, term, initial) : term;
}

SmallVector<Index, 6> Epilogue::locate(Index pixel, Index channel) {
  SmallVector<Index, 6> indices(extents.size());
  for (auto [loops, position] :
       {std::pair(&pixelLoops, pixel), std::pair(&channelLoops, channel)}) {
    for (int loop : llvm::reverse(*loops)) {
      bool isOutermost = loop == loops->front();
      indices[loop] = isOutermost ? position : position % extents[loop];
      position = isOutermost ? 0 : position / extents[loop];
    }
  }
  return indices;
}

ExprEmitter Epilogue::at(Index pixel, Index channel, Lanes lanes) {
  // With one channel the only valid lane is the first, so any loop will do.
  return {k, locate(pixel, channel),
          channelLoops.empty() ? 0 : channelLoops.back(), lanes};
}

void Epilogue::prefetch(Index firstPixel, const Panel &panel, int64_t pixels) {
  // A panel takes a line here and there, which no hardware foresees.
  int64_t points = llvm::product_of(extents);
  if (started->isInteger() || k.machine.savesMemory() ||
      pixelLoops.size() != 1 || channelLoops.size() != 1 ||
      points * bytesOf(started->type) <= k.machine.cpu.l2Bytes / 4)
    return;
  SmallVector<Index, 6> indices = locate(firstPixel, panel.first);
  auto fetch = [&](Value tensor, const Form &form) {
    int64_t stride = form.strides[pixelLoops.front()];
    if (stride == 0 || form.strides[channelLoops.front()] != 1)
      return;
    Pointer first = k.tensor(tensor) + evaluate(form, indices);
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      for (int64_t lane = 0; lane < panel.lanes.valid;
           lane += kCacheLineBytes / bytesOf(first.element))
        k.prefetch(first + (pixel * stride + lane));
  };
  for (const Expr *node : program.nodes())
    if (node->kind == Kind::Load && node->operands.empty() &&
        node->buffer->tensor)
      fetch(node->buffer->tensor, node->form);
  fetch(program.outputs.front().tensor, program.outputs.front().form);
}

/// Calls `body` on runs of a panel's lanes that are powers of two, up to
/// `widest`.
static void forEachRun(const Panel &panel, int64_t widest,
                       function_ref<void(int64_t, Lanes)> body) {
  for (int64_t first = 0; first < panel.lanes.valid;) {
    int64_t count = std::min<int64_t>(
        widest, llvm::bit_floor(uint64_t(panel.lanes.count - first)));
    body(first, {count, std::min(count, panel.lanes.valid - first)});
    first += count;
  }
}

Values Epilogue::start(const Panel &panel, int64_t lanes) {
  Values registers;
  forEachRun(
      panel, std::max(lanes, k.machine.leastLanes()),
      [&](int64_t first, Lanes run) {
        Value vector =
            at(0, panel.first + first, run).emitInLanes(initial, started->type);
        for (int64_t lane = 0; lane < run.count; lane += lanes)
          registers.push_back(k.slice(vector, lane, lanes));
      });
  // Codes of four bits come in pairs of registers, so one may have no channel.
  registers.resize(panel.lanes.count / lanes, registers.back());
  return registers;
}

void Epilogue::finishPixels(Index firstPixel, const Panel &panel,
                            ArrayRef<Values> sums, const Expr *reached) {
  int64_t lanes =
      cast<VectorType>(sums.front().front().getType()).getNumElements();
  // Sixteen lanes narrow to one 128-bit store. A run of channels that is split
  // over two loops is only sure to hold whole registers.
  int64_t widest = std::max<int64_t>(lanes, channelLoops.size() > 1 ||
                                                    k.machine.preferSize ||
                                                    k.machine.lanes() == 1
                                                ? k.machine.leastLanes()
                                                : 16);
  // A panel of one register narrows together with those of its neighbours.
  if (panel.lanes.count == lanes)
    widest = lanes;
  const Program::Output &output = program.outputs.front();
  Pointer destination = k.tensor(output.tensor);
  // The lanes that fill a register once they are narrow.
  int64_t packed = destination.element.isInteger()
                       ? registersToPack(k.machine) * k.machine.lanes() /
                             bytesOf(destination.element)
                       : 0;
  SmallVector<ExprEmitter, 4> waiting;
  auto storeWaiting = [&] {
    // Only halves of equal length can be joined.
    for (MutableArrayRef<ExprEmitter> rest = waiting; !rest.empty();) {
      size_t count = llvm::bit_floor(rest.size());
      ExprEmitter::store(rest.take_front(count), output.value, destination,
                         output.form);
      rest = rest.drop_front(count);
    }
    waiting.clear();
  };
  for (auto [pixel, registers] : llvm::enumerate(sums)) {
    forEachRun(panel, widest, [&](int64_t first, Lanes run) {
      ExprEmitter point =
          at(firstPixel + int64_t(pixel), panel.first + first, run);
      point.bind(reached ? reached : started,
                 k.concatenate(ArrayRef(registers).slice(first / lanes,
                                                         run.count / lanes)));
      if (run.count != widest)
        return point.store(output.value, destination, output.form);
      waiting.push_back(std::move(point));
      if (int64_t(waiting.size() + 1) * widest > packed)
        storeWaiting();
    });
  }
  storeWaiting();
}

void Epilogue::finish(Index firstPixel, const Panel &panel,
                      ArrayRef<Values> sums) {
  // A long tail is not repeated for each pixel, but run in a loop.
  if (sums.size() == 1 ||
      (program.cost() <= k.machine.cpu.tuning.unrolledTail &&
       pixelLoops.size() <= 1 && !findActivation()))
    return finishPixels(firstPixel, panel, sums);
  auto type = cast<VectorType>(sums.front().front().getType());
  int64_t lanes = type.getNumElements(), width = panel.lanes.count;
  Pointer spilled = k.scratch(sums.size() * width, type.getElementType());
  for (auto [pixel, registers] : llvm::enumerate(sums))
    for (auto [column, sum] : llvm::enumerate(registers))
      k.store(spilled + int64_t(pixel * width + column * lanes), sum);
  finishStored(firstPixel, panel, spilled, sums.size(), type);
}

/// A slow function of the sum alone, such as GELU, through which all of it
/// goes.
const Expr *Epilogue::findActivation() const {
  if (!started->type.isF32() || k.machine.preferSize)
    return nullptr;
  llvm::SetVector<const Expr *> pure;
  pure.insert(started);
  auto isPure = [&](const Expr *node) { return pure.contains(node); };
  DenseSet<const Expr *> ends;
  for (const Expr *node : program.nodes()) {
    if (llvm::none_of(node->operands, isPure))
      continue;
    if (node->kind != Kind::Load &&
        llvm::all_of(node->operands, [&](const Expr *operand) {
          return isPure(operand) || operand->kind == Kind::Constant;
        }))
      pure.insert(node);
    else
      ends.insert_range(llvm::make_filter_range(node->operands, isPure));
  }
  const Expr *last = pure.back();
  ends.erase(last);
  return ends.empty() && last->type == started->type &&
                 llvm::any_of(pure, isLongChain)
             ? last
             : nullptr;
}

/// In place, and without regard to pixels, so that more registers can be under
/// way at once than one pixel has.
void Epilogue::activate(const Expr *activation, Pointer sums, int64_t count,
                        int64_t lanes) {
  int64_t registers = countRegistersOfLanes(k.machine, postOrder(activation));
  while (count % (registers * lanes))
    --registers;
  Lanes run{registers * lanes, registers * lanes};
  k.loop(0, count / run.count, [&](Index step) {
    Pointer first = sums + step * run.count;
    ExprEmitter point = at(0, 0, run);
    point.bind(started, k.load(first, run));
    k.store(first, point.emit(activation));
  });
}

void Epilogue::finishStored(Index firstPixel, const Panel &panel, Pointer sums,
                            int64_t pixels, VectorType type,
                            ArrayRef<Value> start) {
  int64_t lanes = type.getNumElements(), width = panel.lanes.count;
  const Expr *activation = start.empty() ? findActivation() : nullptr;
  if (activation)
    activate(activation, sums, pixels * width, lanes);
  k.loop(0, pixels, [&](Index pixel) {
    Values registers;
    Pointer row = sums + pixel * width;
    for (int64_t first = 0; first < width; first += lanes) {
      Value sum = k.load(row + first, type);
      registers.push_back(start.empty() ? sum
                                        : k.add(sum, start[first / lanes]));
    }
    finishPixels(firstPixel + pixel, panel, registers, activation);
  });
}

} // namespace tosac::kernel
