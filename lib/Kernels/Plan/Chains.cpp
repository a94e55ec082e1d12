// Which layers pass their rows on to the next.

#include "lib/Kernels/Plan/LayerPlan.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tosac::kernel {

/// Whether `consumer` alone reads `producer`'s result, pixel for pixel.
static bool canPassRows(const Layer &producer, const Layer &consumer) {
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

/// A depthwise layer takes a dense one before it, and a pointwise one after.
static bool paysToExtend(const Machine &machine, const Chain &chain,
                         const Contraction &to) {
  const Contraction &from = chain.back()->contraction;
  if (from.isDepthwise == to.isDepthwise ||
      (to.isDepthwise ? chain.size() > 1
                      : !to.y.isPointwise() || !to.x.isPointwise()))
    return false;
  // Each row reads all of the dense layer's weights, and ends in a partial
  // tile.
  const Contraction &dense = from.isDepthwise ? to : from;
  return machine.preferSize ||
         (from.x.output >= machine.cpu.tuning.chainedRowPixels &&
          dense.outChannels * dense.depth() * 4 <= machine.cpu.l2Bytes / 2);
}

std::vector<Chain> formChains(const Machine &machine,
                              MutableArrayRef<Layer> layers) {
  std::vector<Chain> chains;
  DenseMap<Operation *, size_t> chainsByRoot;
  for (Layer &layer : llvm::reverse(layers)) {
    size_t number = chainsByRoot.lookup_or(
        layer.contraction.input.getDefiningOp(), chains.size());
    if (number == chains.size() ||
        !canPassRows(*chains[number].back(), layer) ||
        !paysToExtend(machine, chains[number], layer.contraction)) {
      number = chains.size();
      chains.emplace_back();
    }
    chains[number].push_back(&layer);
    chainsByRoot[layer.root()] = number;
  }
  return chains;
}

} // namespace tosac::kernel
