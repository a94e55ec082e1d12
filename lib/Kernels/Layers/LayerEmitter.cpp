#include "lib/Kernels/Layers/LayerEmitter.h"

#include "lib/Kernels/Fusion/Nest.h"
#include "lib/Kernels/Layers/Convolution.h"
#include "lib/Kernels/Layers/Depthwise.h"
#include "lib/Kernels/Layers/MatrixVector.h"
#include "lib/Kernels/Layers/Winograd.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

LayerEmitter::LayerEmitter(KernelBuilder &k, const LayerPlan &plan,
                           WeightStore &store, std::vector<int64_t> correction)
    : k(k), plan(plan), c(plan.contraction()), dot(plan.dot), tile(plan.tile),
      stager(k, *plan.layer, dot.input, plan.inputOffset),
      epilogue(k, *plan.layer, std::move(correction)) {
  if (plan.stagedElements)
    staged = k.scratch(plan.stagedElements, dot.input);
  if (!c.constant) {
    weights = k.scratch(plan.packing.size(), plan.packing.element);
    return;
  }
  Filters filters = c.filters();
  filters.zeroPoint -= dot.keptZeroPoint;
  weights = k.shared(store.get(filters, plan.packing), plan.packing.element);
}

Value LayerEmitter::takeZeroPointOff(Value weight) {
  weight = k.convert(weight, dot.weight);
  return c.weightZeroPoint
             ? k.subtract(weight, k.number(weight.getType(), c.weightZeroPoint))
             : weight;
}

void LayerEmitter::packMatrix(Index image) {
  int64_t depth = c.depth(), channels = c.outChannels;
  Pointer matrix =
      k.tensor(skipReshapes(c.weights)) + image * (depth * channels);
  forEachPanel(k, plan.packing.panels, [&](const Panel &panel) {
    auto packStep = [&](Index step, int64_t rows) {
      Values loaded(dot.depth,
                    k.number(k.vectorOf(panel.lanes.count, dot.weight), 0));
      for (int64_t row = 0; row < rows; ++row) {
        loaded[row] = takeZeroPointOff(
            k.load(matrix + ((step * dot.depth + row) * channels + panel.first),
                   panel.lanes));
      }
      Value packed = dot.depth == 1
                         ? loaded[0]
                         : k.make<vector::InterleaveOp>(loaded[0], loaded[1]);
      k.store(weights + (panel.packedFirst * roundUp(depth, dot.depth) +
                         step * (panel.lanes.count * dot.depth)),
              packed);
    };
    if (depth >= dot.depth)
      k.loop(0, depth / dot.depth,
             [&](Index step) { packStep(step, dot.depth); });
    if (depth % dot.depth)
      packStep(depth / dot.depth, depth % dot.depth);
  });
}

void RowEmitter::follow(ArrayRef<std::unique_ptr<RowEmitter>> chain) {
  producer = chain.back().get();
  producer->plan.layer->epilogue->program.addToOutput(plan.inputOffset);
  if (plan.lender)
    staged = chain[*plan.lender]->staged;
}

void RowEmitter::stageNewRows(Index image, Index row, Index firstRow,
                              function_ref<Pointer(Index)> place) {
  auto produce = [&](Index inputRow, Pointer pixels) {
    // The producer's result is placed so that this row of it is `pixels`.
    const Contraction &from = producer->c;
    Index rowStart =
        (image * from.y.output + inputRow) * (from.x.output * from.outChannels);
    k.bind(producer->plan.layer->root()->getResult(0), pixels + (0 - rowStart));
    Index start = firstRow * c.y.stride - c.y.padBefore;
    producer->emitRow(image, inputRow,
                      c.y.padBefore ? larger(start, 0) : start);
  };
  Index top = row * c.y.stride, first = top;
  if (int64_t kept = c.y.span() - c.y.stride; kept > 0)
    first = top + smaller(row - firstRow, 1) * kept;
  k.loop(first, top + c.y.span(), [&](Index paddedRow) {
    stager.stageRow(image, paddedRow, place(paddedRow),
                    producer ? function_ref<void(Index, Pointer)>(produce)
                             : nullptr);
  });
}

void emitChain(KernelBuilder &k, const ChainPlan &plan, WeightStore &store) {
  const LayerPlan &last = plan.layers.back();
  if (last.method == Method::Winograd)
    return emitWinograd(k, last, store, plan.tasks);
  if (last.method == Method::MatrixVector)
    return emitMatrixVector(k, last, store, plan.tasks);
  if (last.method == Method::Direct && plan.layers.size() == 1)
    return Convolution(k, last, store).emitBands(plan.tasks);

  SmallVector<std::unique_ptr<RowEmitter>> links;
  for (const LayerPlan &layer : plan.layers)
    links.push_back(layer.method == Method::Depthwise
                        ? makeDepthwise(k, layer, store)
                        : std::make_unique<Convolution>(k, layer, store));
  for (size_t number = 1; number < links.size(); ++number)
    links[number]->follow(ArrayRef(links).take_front(number));
  for (const std::unique_ptr<RowEmitter> &link : links)
    link->prepare();
  auto [firstRow, endRow] = k.share(last.height, plan.tasks);
  k.loop(0, last.images, [&](Index image) {
    k.loop(firstRow, endRow,
           [&](Index row) { links.back()->emitRow(image, row, firstRow); });
  });
}

} // namespace tosac::kernel
