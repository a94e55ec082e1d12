// Which layers pass their rows on to the next.

#include "lib/Kernels/Plan/InPlace.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;

namespace tosac::kernel {

bool canPassRows(const Layer &producer, const Layer &consumer) {
  const Contraction &from = producer.contraction, &to = consumer.contraction;
  Value between = producer.root()->getResult(0);
  const Expr *read = consumer.prologue->program.outputs.front().value;
  Shape shape{from.batch, from.y.output, from.x.output, from.outChannels, 1};
  return from.constant && to.constant && between.hasOneUse() &&
         (!to.pad || to.pad->hasOneUse()) && to.input == between &&
         !isa<tensor::InsertSliceOp>(producer.root()) &&
         producer.epilogue->program.outputs.front().form ==
             producer.epilogue->sumForm &&
         to.inputExtents() == shape && read->kind == Kind::Load &&
         read->form == Form::rowMajor(shape);
}

/// Whether passing rows is faster: into a depthwise layer from a dense one, or
/// out of it into a pointwise one.
static bool paysToPassRows(const Machine &machine, const Contraction &from,
                           const Contraction &to) {
  if (from.isDepthwise == to.isDepthwise ||
      (from.isDepthwise && (!to.y.isPointwise() || !to.x.isPointwise())))
    return false;
  // Each row reads all of the dense layer's weights, and ends in a partial
  // tile.
  const Contraction &dense = from.isDepthwise ? to : from;
  return from.x.output >= machine.cpu.tuning.chainedRowPixels &&
         dense.weightCount() * 4 <= machine.cpu.l2Bytes / 2;
}

/// The longest chains in which `extends` holds for each layer.
static std::vector<Chain>
linkLayers(MutableArrayRef<Layer> layers,
           function_ref<bool(const Chain &, const Contraction &)> extends) {
  std::vector<Chain> chains;
  DenseMap<Operation *, size_t> chainsByRoot;
  for (Layer &layer : llvm::reverse(layers)) {
    size_t number = chainsByRoot.lookup_or(
        layer.contraction.input.getDefiningOp(), chains.size());
    if (number == chains.size() ||
        !canPassRows(*chains[number].back(), layer) ||
        !extends(chains[number], layer.contraction)) {
      number = chains.size();
      chains.emplace_back();
    }
    chains[number].push_back(&layer);
    chainsByRoot[layer.root()] = number;
  }
  return chains;
}

namespace {

/// Estimates the arena while a chain runs. Of the tensors that it does not
/// touch, only the results of layers are counted.
class MemoryEstimate {
public:
  MemoryEstimate(const Machine &machine, ArrayRef<Layer> layers);

  int64_t of(ArrayRef<Layer *> chain) const;

private:
  size_t findLastUse(Value tensor) const;

  const Machine &machine;
  Block *block;
  DenseMap<Operation *, size_t> positions;
  /// For each position, the results of layers that are needed after it.
  std::vector<int64_t> aliveAfter;
};

} // namespace

/// Inputs and constants are not in the arena.
static int64_t getArenaBytes(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return isa<BlockArgument>(tensor) || getConstant(tensor)
             ? 0
             : type.getNumElements() *
                   ceilDiv(type.getElementTypeBitWidth(), 8);
}

MemoryEstimate::MemoryEstimate(const Machine &machine, ArrayRef<Layer> layers)
    : machine(machine), block(layers.front().root()->getBlock()) {
  for (auto [position, op] : llvm::enumerate(*block))
    positions[&op] = position;
  aliveAfter.resize(positions.size());
  for (const Layer &layer : layers) {
    Value result = layer.root()->getResult(0);
    aliveAfter[positions.at(layer.root())] += getArenaBytes(result);
    aliveAfter[findLastUse(result)] -= getArenaBytes(result);
  }
  std::partial_sum(aliveAfter.begin(), aliveAfter.end(), aliveAfter.begin());
}

size_t MemoryEstimate::findLastUse(Value tensor) const {
  size_t last = positions.lookup(tensor.getDefiningOp());
  for (Operation *user : tensor.getUsers())
    last =
        std::max(last, positions.lookup(block->findAncestorOpInBlock(*user)));
  return last;
}

int64_t MemoryEstimate::of(ArrayRef<Layer *> chain) const {
  size_t end = positions.at(chain.back()->root());
  int64_t bytes = aliveAfter[end];
  llvm::SmallDenseSet<Value> read;
  auto addReads = [&](const Group &group) {
    for (const Expr *node : group.program.nodes())
      if (Value tensor = node->buffer ? node->buffer->tensor : Value())
        if (read.insert(tensor).second && findLastUse(tensor) <= end)
          bytes += getArenaBytes(tensor);
  };
  addReads(*chain.front()->prologue);
  ChainPlan whole = planChain(machine, Chain(chain));
  if (Value reused = findOverwritable(
          whole, [&](Value tensor) { return findLastUse(tensor) <= end; }))
    bytes -= getArenaBytes(reused);
  for (const LayerPlan &plan : whole.layers) {
    addReads(*plan.layer->epilogue);
    bytes += machine.threads * bytesOf(plan.dot.input) *
             (plan.stagedElements + plan.gatheredElements);
  }
  return bytes;
}

/// Cuts `run` into chains that keep within `machine.workingBytes`, or else
/// within as little as they can. Of the ways to do so, it takes the fastest.
static void cutToFit(const Machine &machine, const MemoryEstimate &estimate,
                     ArrayRef<Layer *> run, std::vector<Chain> &chains) {
  // This bounds a kernel's code, and the time to plan it.
  constexpr size_t kMaxLinks = 12;
  // `needs[end][n]` is for the n + 1 layers before `end`.
  std::vector<SmallVector<int64_t>> needs(run.size() + 1);
  std::vector<int64_t> leastPeak(run.size() + 1, INT64_MAX);
  leastPeak[0] = machine.workingBytes;
  for (size_t end = 1; end <= run.size(); ++end) {
    for (size_t size = 1; size <= std::min(end, kMaxLinks); ++size) {
      needs[end].push_back(estimate.of(run.slice(end - size, size)));
      leastPeak[end] = std::min(
          leastPeak[end], std::max(leastPeak[end - size], needs[end].back()));
    }
  }

  // The least time of the layers before each end, and its last chain's size.
  std::vector<std::pair<int64_t, size_t>> best(run.size() + 1, {INT32_MAX, 0});
  best[0].first = 0;
  for (size_t end = 1; end <= run.size(); ++end) {
    int64_t time = 0;
    for (size_t size = 1; size <= needs[end].size(); ++size) {
      size_t first = end - size;
      if (size > 1)
        time += paysToPassRows(machine, run[first]->contraction,
                               run[first + 1]->contraction)
                    ? -1
                    : 1;
      if (needs[end][size - 1] <= leastPeak.back())
        best[end] = std::min(best[end], {best[first].first + time, size});
    }
  }
  for (size_t end = run.size(); end > 0; end -= best[end].second)
    chains.emplace_back(run.take_front(end).take_back(best[end].second));
}

std::vector<Chain> formChains(const Machine &machine,
                              MutableArrayRef<Layer> layers) {
  if (layers.empty() || !machine.savesMemory())
    return linkLayers(layers, [&](const Chain &chain, const Contraction &to) {
      return (!to.isDepthwise || chain.size() == 1) &&
             paysToPassRows(machine, chain.back()->contraction, to);
    });
  // A layer in the middle keeps rows from one turn to the next, so the one
  // after it must not skip any.
  auto takesEveryRow = [](const Chain &, const Contraction &to) {
    return to.y.stride <= to.y.span();
  };
  MemoryEstimate estimate(machine, layers);
  std::vector<Chain> chains;
  for (const Chain &run : linkLayers(layers, takesEveryRow))
    cutToFit(machine, estimate, run, chains);
  return chains;
}

} // namespace tosac::kernel
