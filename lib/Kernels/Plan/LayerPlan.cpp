#include "lib/Kernels/Plan/LayerPlan.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

/// Whether most of each step would be wasted on the layer.
static bool isTooSmallFor(const Dot &dot, const Contraction &c) {
  if (!dot.hasForm(DotInstruction::Form::Tiles))
    return c.pixels() < dot.rows;
  // The rows of a tile lie one stride apart, so most stay in a row of pixels.
  bool isFlat = c.y.isPointwise() && c.x.isPointwise();
  return (isFlat ? c.pixels() : c.x.output) < 7 ||
         dot.depth * bytesOf(dot.input) < 24 || c.outChannels < 16;
}

/// Cuts each run into equal steps for tiles. An integer step may reach past the
/// run, and meet weights of 0. A float one must not: an infinity would give
/// NaN.
static Dot fitStepToRun(Dot dot, const Contraction &c) {
  if (!dot.hasForm(DotInstruction::Form::Tiles))
    return dot;
  int64_t run = c.runLength(), unit = dot.operandsInSum();
  if (!c.isFloat)
    dot.depth = roundUp(divideEvenly(run, dot.depth), unit);
  while (c.isFloat && dot.depth && run % dot.depth)
    dot.depth -= unit;
  return dot;
}

static Dot chooseFloatDot(const Machine &machine, const Contraction &c) {
  std::optional<Dot> dot = Dot::forBFloats(machine);
  if (dot && getElementTypeOrSelf(c.input) == dot->input &&
      getElementTypeOrSelf(c.weights) == dot->weight && c.coding &&
      c.coding->code == dot->weight)
    if (Dot fitted = fitStepToRun(*dot, c); !isTooSmallFor(fitted, c))
      return fitted;
  return Dot::forFloats(machine);
}

/// Whether bytes save more steps than it takes to sum each pixel's inputs.
static bool paysToKeepZeroPoint(const Contraction &c, const Dot &quads) {
  constexpr int64_t kStepsToAddLanes = 10;
  int64_t registers = ceilDiv(c.outChannels, quads.lanes),
          loads = c.depth() / c.runLength() *
                  ceilDiv(c.runLength(), quads.lanes * quads.depth);
  return c.constant && c.inputBits == 8 && c.weightZeroPoint &&
         (c.depth() / quads.depth - 1) * registers > loads + kStepsToAddLanes;
}

Dot chooseDenseDot(const Machine &machine, const Contraction &c) {
  if (c.isFloat)
    return chooseFloatDot(machine, c);
  if (c.hasLongSums)
    return Dot::forLongSums(machine);
  if (std::optional<Dot> quads = Dot::forQuads(machine, c.weightZeroPoint);
      quads && !machine.preferSize && paysToKeepZeroPoint(c, *quads))
    return *quads;
  Dot dot = Dot::forIntegers(machine, !c.constant ? DotOperands::RunTimeWords
                                      : c.needsWords() ? DotOperands::Words
                                                       : DotOperands::Bytes);
  dot = fitStepToRun(dot, c);
  if (isTooSmallFor(dot, c))
    dot = Dot::forIntegers(machine, DotOperands::FewBytes);
  // For few pixels, reading the weights takes longer than using them. And a
  // few large layers would make a model several times the size of its file.
  const KernelTuning &tuning = machine.cpu.tuning;
  if (c.constant && (machine.preferSize || dot.storedWeight != dot.weight ||
                     c.pixels() <= tuning.narrowWeightPixels ||
                     c.weightCount() > tuning.wideWeights))
    dot.keepWeightsNarrow(c.weightZeroPoint);
  return dot;
}

Packing choosePacking(const LayerPlan &plan, int64_t unit, int64_t runs,
                      int64_t runLength) {
  return {.panels = {plan.contraction().outChannels, plan.tile.columns, unit},
          .runs = runs,
          .runLength = runLength,
          .depth = plan.dot.hasForm(DotInstruction::Form::Tiles)
                       ? plan.dot.operandsInSum()
                       : plan.dot.depth,
          .runUnit = plan.dot.depth,
          .element = plan.dot.storedWeight,
          .offset = plan.dot.storedOffset,
          .splitsPairs =
              plan.dot.hasForm(DotInstruction::Form::PairsInScalars)};
}

const Expr *findPlainLoad(const LayerPlan &plan) {
  const Program &program = plan.layer->prologue->program;
  const Expr *value = program.outputs.front().value;
  bool isPlain =
      plan.inputOffset == 0 && value->kind == Kind::Load &&
      value->operands.empty() && value->buffer->tensor &&
      getElementTypeOrSelf(value->buffer->tensor) == plan.dot.input &&
      program.extents[Copy] == 1 &&
      (program.extents[Channel] == 1 || value->form.strides[Channel] == 1);
  return isPlain ? value : nullptr;
}

/// A depthwise layer has all its rows before it writes one, and a pointwise
/// layer keeps none. So the rows between such pairs are never alive together.
static void shareStaging(MutableArrayRef<LayerPlan> layers) {
  std::optional<size_t> lender;
  for (size_t number = 1; number < layers.size(); ++number) {
    LayerPlan &layer = layers[number];
    const Contraction &c = layer.contraction();
    if (layers[number - 1].method != Method::Depthwise || c.isDepthwise ||
        !c.y.isPointwise() || !c.x.isPointwise())
      continue;
    if (lender && layers[*lender].dot.input == layer.dot.input &&
        layers[*lender].stagedElements >= layer.stagedElements) {
      layer.lender = lender;
      layer.stagedElements = 0;
    } else {
      lender = number;
    }
  }
}

ChainPlan planChain(const Machine &machine, const Chain &chain) {
  // A depthwise layer reuses little, so each of its products takes longer.
  int64_t work = 0;
  for (const Layer *layer : chain)
    work +=
        layer->contraction.macs() * (layer->contraction.isDepthwise ? 4 : 1);
  ChainPlan plan{.tasks = machine.tasksFor(work)};
  for (Layer *layer : chain) {
    Link link = chain.size() == 1        ? Link::Alone
                : layer == chain.front() ? Link::First
                                         : Link::Fed;
    std::optional<LayerPlan> special;
    if (layer->contraction.isDepthwise)
      special = planDepthwise(machine, *layer, link);
    else if (link == Link::Alone)
      special = planWinograd(machine, *layer, plan.tasks);
    if (!special && link == Link::Alone)
      special = planMatrixVector(machine, *layer, plan.tasks);
    plan.layers.push_back(
        special ? *special : planDirect(machine, *layer, link, plan.tasks));
  }
  shareStaging(plan.layers);
  return plan;
}

raw_ostream &operator<<(raw_ostream &os, const LayerPlan &plan) {
  constexpr StringLiteral kMethods[] = {"direct", "depthwise", "winograd",
                                        "matrix-vector"};
  const Packing &packing = plan.packing;
  os << "method=" << kMethods[int(plan.method)] << " dot=" << plan.dot.name()
     << " sums=" << plan.dot.sum << " tile=" << plan.tile.rows << "x"
     << plan.tile.columns << " tiles="
     << (plan.flatLoop    ? "flat"
         : plan.wrapsRows ? "wrapping"
                          : "in-row")
     << " bands=" << plan.bands << " input=";
  if (plan.direct)
    os << "in-place";
  else if (plan.lender)
    os << "shared";
  else
    os << plan.stagedElements << "x" << plan.dot.input;
  if (plan.gatheredElements)
    os << " gathered=" << plan.gatheredElements << "x" << plan.dot.input;
  if (plan.dot.isCrossed)
    os << " crossed";
  if (plan.sharesInputs)
    os << " sliding";
  os << " weights=" << packing.size() << "x" << packing.element
     << " depth=" << packing.depth;
  if (packing.schedule)
    os << " steps-in-words=" << packing.schedule->group.steps;
  if (packing.winogradSide)
    os << " patch=" << packing.winogradSide;
  if (packing.coding && packing.coding->groups > 1)
    os << " groups=" << packing.coding->groups;
  if (packing.coding)
    os << " widened=" << (plan.widensPanels ? "by-panel" : "in-registers");
  if (plan.method == Method::MatrixVector)
    os << " streams=" << plan.streams;
  if (!plan.contraction().constant)
    os << " packed-at-run-time";
  return os << (plan.areWeightsFar ? " prefetched" : "");
}

} // namespace tosac::kernel
