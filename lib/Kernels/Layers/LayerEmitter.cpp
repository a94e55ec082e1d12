#include "lib/Kernels/Layers/LayerEmitter.h"

#include "lib/Kernels/Layers/Convolution.h"
#include "lib/Kernels/Layers/Depthwise.h"
#include "lib/Kernels/Layers/Winograd.h"

using namespace mlir;

namespace tosac::kernel {

LayerEmitter::LayerEmitter(KernelBuilder &k, const LayerPlan &plan,
                           WeightStore &store, std::vector<int64_t> correction)
    : k(k), plan(plan), c(plan.contraction()), dot(plan.dot), tile(plan.tile),
      stager(k, *plan.layer, dot.input, plan.inputOffset),
      epilogue(k, *plan.layer, std::move(correction)) {
  if (plan.stagedElements)
    staged = k.scratch(plan.stagedElements, dot.input);
  weights = c.constant ? k.shared(store.get(c.filters(), plan.packing),
                                  plan.packing.element)
                       : k.scratch(plan.packing.size(), plan.packing.element);
}

void RowEmitter::takeRowsFrom(RowEmitter &layer) {
  producer = &layer;
  layer.plan.layer->epilogue->program.addToOutput(plan.inputOffset);
}

void RowEmitter::stageRow(Index image, Index paddedRow, Index firstRow,
                          Pointer destination) {
  if (!producer)
    return stager.stageRow(image, paddedRow, destination);
  stager.stageRow(
      image, paddedRow, destination, [&](Index row, Pointer pixels) {
        // The producer's result is placed so that this row of it is `pixels`.
        const Contraction &from = producer->c;
        Index rowStart =
            (image * from.y.output + row) * (from.x.output * from.outChannels);
        k.bind(producer->plan.layer->root()->getResult(0),
               pixels + (0 - rowStart));
        Index top = firstRow * c.y.stride - c.y.padBefore;
        producer->emitRow(image, row, c.y.padBefore ? larger(top, 0) : top);
      });
}

void emitChain(KernelBuilder &k, const ChainPlan &plan, WeightStore &store) {
  const LayerPlan &last = plan.layers.back();
  if (last.method == Method::Winograd)
    return emitWinograd(k, last, store, plan.tasks);
  if (last.method == Method::Direct && plan.layers.size() == 1)
    return Convolution(k, last, store).emitBands(plan.tasks);

  SmallVector<std::unique_ptr<RowEmitter>> links;
  for (const LayerPlan &layer : plan.layers)
    links.push_back(layer.method == Method::Depthwise
                        ? makeDepthwise(k, layer, store)
                        : std::make_unique<Convolution>(k, layer, store));
  for (auto [producer, consumer] : llvm::zip(links, llvm::drop_begin(links)))
    consumer->takeRowsFrom(*producer);
  for (const std::unique_ptr<RowEmitter> &link : links)
    link->prepare();
  auto [firstRow, endRow] = k.share(last.height, plan.tasks);
  k.loop(0, last.images, [&](Index image) {
    k.loop(firstRow, endRow,
           [&](Index row) { links.back()->emitRow(image, row, firstRow); });
  });
}

} // namespace tosac::kernel
