// What the rest of a block tells the plan of each layer.

#include "lib/Kernels/Plan/LayerPlan.h"

using namespace mlir;

namespace tosac::kernel {

/// The greatest result of each channel, as an unsigned byte, if it is a rescale
/// of the layer's sums.
static std::vector<uint8_t> findResultLimits(const Layer &layer) {
  const Expr *result = layer.epilogue->program.outputs.front().value;
  std::optional<ClampedScale> rescale = matchClampedScale(result);
  if (!rescale || !result->range.fits(8))
    return {};
  const Expr *scale = rescale->scale, *sum = scale->operands[0];
  std::optional<KnownLayout> layout = findScaleLayout(scale);
  const Form &channels = layer.epilogue->channelForm;
  if (!layout || (layout->size > 1 && layout->form != channels) ||
      sum->form != channels)
    return {};
  std::vector<uint8_t> limits;
  for (auto [channel, range] : llvm::enumerate(sum->channelRanges)) {
    Wide most = applyScale(range.max, scale->operands[1]->knownAt(channel),
                           scale->operands[2]->knownAt(channel), scale->value);
    limits.push_back(
        uint8_t(std::clamp<Wide>(most + rescale->zeroPoint, result->range.min,
                                 result->range.max) -
                INT8_MIN));
  }
  return limits;
}

void surveyLayers(MutableArrayRef<Layer> layers, const TiedTables &tables) {
  int64_t weights = 0;
  DenseMap<const char *, int> users;
  DenseMap<Operation *, const Layer *> byRoot;
  for (const Layer &layer : layers) {
    const Contraction &c = layer.contraction;
    weights += c.weightCount();
    byRoot[layer.root()] = &layer;
    if (c.constant)
      ++users[c.constant->getStoredBytes().data()];
  }
  for (Layer &layer : layers) {
    const Contraction &c = layer.contraction;
    Layer::Surroundings &found = layer.surroundings;
    found.weightsOfBlock = weights;
    found.mayShareWeights =
        c.constant && (users.at(c.constant->getStoredBytes().data()) > 1 ||
                       tables.hasOneOfSize(c.weightCount()));
    const Layer *producer = byRoot.lookup(c.input.getDefiningOp());
    if (producer && c.y.isPointwise() && c.x.isPointwise() &&
        canPassRows(*producer, layer))
      found.inputLimits = findResultLimits(*producer);
  }
}

} // namespace tosac::kernel
