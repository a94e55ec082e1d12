#include "lib/Formats/Tflite/Lstm.h"

#include "lib/Formats/Tflite/FixedPoint.h"

#include <cmath>

using namespace mlir;

namespace tosac::tflite {

/// Offsets among the weights. Only the cell gate has no peephole.
constexpr size_t lstmInputWeights = 0, lstmRecurrentWeights = 4,
                 lstmPeepholes = 8, lstmBiases = 11, lstmProjection = 15;

Value activateRecurrent(Builder &b, Value x, fb::Activation activation) {
  if (activation == fb::Activation::TANH)
    return b.unary<tosa::TanhOp>(x);
  return activate(b, x, {.storage = getScalarType(x)}, activation);
}

Lstm::Lstm(Layer &layer, Settings settings)
    : layer(layer), b(layer.b), settings(settings),
      isInteger(!layer.in().isFloat()),
      isNormalized(layer.has(settings.norms + Forget)) {
  if (isInteger && !layer.in().is(fb::TensorType::INT8))
    layer.in().lackType();
  if (isInteger && layer.file.read(layer.op.intermediates()).size() != 5)
    lack("with 8-bit gates");
  if (has(lstmInputWeights + Input))
    gates.push_back(Input);
  gates.append({Forget, Cell, Output});
  require(get(Output).getRank() == 2, "needs weights of rank 2");
  cells = get(Output).getShape()[0];
  recurrentWeights = stackWeights(lstmRecurrentWeights);
}

/// These hold no data. They give the scales of the gates and the hidden state.
Tensor Lstm::getIntermediate(size_t index) {
  return layer.file.describe(
      layer.graph,
      layer.file.getTensor(layer.graph, layer.op.intermediates()->Get(index)));
}

float Lstm::getGateScale(Gate gate) {
  return isNormalized ? getIntermediate(gate).getScale() : 0x1p-12f;
}

/// The weights of all gates as one matrix, with a scale for each row.
Tensor Lstm::stackWeights(size_t offset) {
  Tensor stacked = get(offset + Output);
  stacked.scales.clear();
  stacked.axis = 0;
  Values parts;
  for (Gate gate : gates) {
    const Tensor &weights = get(offset + gate);
    require(weights.getRank() == 2 && weights.getShape()[0] == cells,
            "needs a row of weights for each cell");
    parts.push_back(weights.value);
    b.budget.spendBytes(cells, sizeof(Multiplier));
    if (!weights.isFloat())
      stacked.scales.append(cells, weights.getScale());
  }
  return stacked.with(b.concat(parts, 0));
}

Value Lstm::multiplyGates(const Tensor &x, const Tensor &weights, Value bias) {
  Value sums = multiplyByWeights(b, x, weights, bias);
  if (!isInteger)
    return sums;
  require(weights.scales.size() == gates.size() * cells,
          "needs integer weights");
  SmallVector<Multiplier> factors;
  for (auto [i, gate] : llvm::enumerate(gates))
    factors.append(cells, Multiplier(weights.scales[i * cells] * x.getScale() /
                                     getGateScale(gate)));
  return rescale(b, sums, factors, b.getI32Type());
}

Value Lstm::projectInput(const Tensor &x) {
  Values biases;
  for (Gate gate : gates)
    biases.push_back(get(lstmBiases + gate).value);
  Value bias = isNormalized ? Value() : b.concat(biases, 0);
  Value sums = multiplyGates(x, stackWeights(lstmInputWeights), bias);
  return isInteger ? saturate(sums) : sums;
}

/// In floats for both kinds. The integer one keeps ten fractional bits.
Value Lstm::normalize(Value x, Gate gate) {
  auto average = [&](Value v) {
    return b.mul(b.reduce<tosa::ReduceSumOp>(v, -1),
                 1.0 / static_cast<double>(cells));
  };
  const Tensor &weights = layer.in(settings.norms + gate);
  Value bias = get(lstmBiases + gate).value;
  if (isInteger)
    x = b.cast(x, b.getF32Type());
  x = b.sub(x, average(x));
  x = b.mul(x, b.unary<tosa::RsqrtOp>(b.add(average(b.mul(x, x)), 1e-8)));
  if (!isInteger)
    return b.add(b.mul(x, weights.value), bias);
  x = b.cast(b.mul(x, 1024), b.getI32Type());
  x = b.add(b.mul(x, b.cast(weights.value, b.getI32Type())), bias);
  x = FixedPoint(b, 32).divideByPower(x, 10);
  return saturate(
      rescale(b, x, Multiplier(weights.getScale() * 4096), b.getI32Type()));
}

/// A gate before its activation.
Value Lstm::getGate(Value sums, Gate gate, Value cell) {
  Value x = b.sliceAxis(sums, 1, (gate - gates.front()) * cells, cells);
  size_t peephole = lstmPeepholes + std::min<size_t>(gate, 2);
  if (gate != Cell && has(peephole)) {
    const Tensor &weights = get(peephole);
    if (isInteger) {
      Multiplier factor(layer.in(settings.states + 1).getScale() *
                        weights.getScale() / getGateScale(gate));
      Value product = b.mul(cell, b.cast(weights.value, b.getI32Type()));
      x = saturate(b.add(x, rescale(b, product, factor, b.getI32Type())));
    } else {
      x = b.add(x, b.mul(cell, getFloatWeights(b, weights)));
    }
  }
  return isNormalized ? normalize(x, gate) : x;
}

void Lstm::stepFloats(Value sums, Values &state) {
  auto open = [&](Gate gate, Value cell) {
    return b.unary<tosa::SigmoidOp>(getGate(sums, gate, cell));
  };
  auto clip = [&](Value x, float limit) {
    return limit > 0 ? b.clamp(x, -limit, limit) : x;
  };
  Value cell = state[1], forget = open(Forget, cell);
  Value input = gates.front() == Input ? open(Input, cell) : b.sub(1, forget);
  Value update = b.mul(input, activateRecurrent(b, getGate(sums, Cell, cell),
                                                settings.activation));
  cell = clip(b.add(b.mul(forget, cell), update), settings.cellClip);
  Value output = open(Output, cell);
  output = b.mul(output, activateRecurrent(b, cell, settings.activation));
  if (has(lstmProjection)) {
    Value bias =
        has(lstmProjection + 1) ? get(lstmProjection + 1).value : Value();
    output = clip(multiplyByWeights(b, layer.in().with(output),
                                    get(lstmProjection), bias),
                  settings.projectionClip);
  }
  state = {output, cell};
}

void Lstm::stepIntegers(Value sums, Values &state) {
  const Tensor &outputState = layer.in(settings.states);
  float cellScale = layer.in(settings.states + 1).getScale();
  int cellBits = 15 + static_cast<int>(std::lround(std::log2(cellScale)));
  require(cellBits >= 0 && cellBits <= 6,
          "needs a cell scale from 2^-15 to 2^-9");
  FixedPoint math(b, 16);
  sums = saturate(sums);
  auto open = [&](Gate gate, Value cell) {
    return math.logistic(getGate(sums, gate, cell), 3);
  };
  auto clip = [&](Value x, float limit, float scale, float highest) {
    double steps = std::trunc(std::min(limit / scale, highest));
    return steps > 0 ? b.clamp(x, -steps, steps) : x;
  };

  Value cell = b.cast(state[1], b.getI32Type()), forget = open(Forget, cell);
  Value input =
      gates.front() == Input ? open(Input, cell) : b.sub(INT16_MAX, forget);
  Value update = math.divideByPower(
      b.mul(input, math.tanh(getGate(sums, Cell, cell), 3)), 15 + cellBits);
  cell = saturate(b.add(math.divideByPower(b.mul(forget, cell), 15), update));
  cell = clip(cell, settings.cellClip, cellScale, INT16_MAX);

  Tensor hidden = getIntermediate(4);
  // Before a projection LiteRT negates the zero point, which moves the range.
  if (has(lstmProjection))
    hidden.zeroPoints = {std::min<int64_t>(-hidden.getZeroPoint(), INT8_MAX)};
  Value output = open(Output, cell);
  output = narrow(b, b.mul(output, math.tanh(cell, cellBits)),
                  Multiplier(static_cast<float>(0x1p-30 / hidden.getScale())),
                  hidden);
  if (has(lstmProjection)) {
    const Tensor &weights = get(lstmProjection);
    Value bias =
        has(lstmProjection + 1) ? get(lstmProjection + 1).value : Value();
    output = narrow(b, multiplyByWeights(b, hidden.with(output), weights, bias),
                    Multiplier(weights.getScale() * hidden.getScale() /
                               outputState.getScale()),
                    outputState);
    output =
        clip(output, settings.projectionClip, outputState.getScale(), INT8_MAX);
  }
  state = {output, saturateTo(b, cell, b.getI16Type())};
}

void Lstm::step(Value fromInput, Values &state) {
  Tensor previous = layer.in(settings.states).with(state[0]);
  Value sums = b.add(fromInput, multiplyGates(previous, recurrentWeights, {}));
  if (isInteger)
    stepIntegers(sums, state);
  else
    stepFloats(sums, state);
}

} // namespace tosac::tflite
