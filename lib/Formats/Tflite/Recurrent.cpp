// Operators that keep a state in variable tensors. A sequence is a loop.

#include "lib/Formats/Tflite/Lstm.h"

using namespace mlir;

namespace tosac::tflite {
namespace {

/// How an operator's first input holds its steps.
struct Sequence {
  bool isTimeMajor = true, isBackward = false;
};

} // namespace

/// Runs `step` on each step of `projected`, with the `count` states that start
/// at input `first`. The first state is also the output.
static Value scanSequence(Layer &layer, Value projected, Sequence sequence,
                          size_t first, size_t count,
                          function_ref<void(Value, Values &)> step) {
  Builder &b = layer.b;
  int64_t rank = getExtents(projected).size();
  require(rank == 2 || rank == 3, "needs an input of rank 2 or 3");
  bool transposes = rank == 3 && !sequence.isTimeMajor;
  projected =
      transposes ? b.transpose(projected, {1, 0, 2}) : b.expandTo(projected, 3);
  int64_t steps = getExtents(projected)[0], batch = getExtents(projected)[1];
  Values state;
  for (size_t index = first; index < first + count; ++index) {
    const Tensor &saved = layer.in(index);
    state.push_back(b.reshape(
        saved.value, {batch, countElements(saved.getShape()) / batch}));
  }
  int64_t width = getExtents(state[0])[1];

  state.push_back(b.filled({steps, batch * width}, getScalarType(state[0]), 0));
  state = b.repeat(steps, state, [&](Value round, Values &now) {
    Value outputs = now.pop_back_val();
    Value time = sequence.isBackward ? b.sub(steps - 1, round) : round;
    Value row = steps == 1 ? projected : b.take(projected, 0, time);
    step(b.reshape(row, getExtents(projected).drop_front()), now);
    now.push_back(steps == 1 ? now[0] : b.putRows(outputs, time, now[0]));
  });
  for (size_t i = 0; i < count; ++i)
    layer.setState(first + i, state[i]);
  if (rank == 2)
    return b.reshape(state.back(), {batch, width});
  Value outputs = b.reshape(state.back(), {steps, batch, width});
  return transposes ? b.transpose(outputs, {1, 0, 2}) : outputs;
}

static Value setBothDirections(Layer &layer, Value forward, Value backward,
                               bool merges) {
  if (merges)
    return layer.b.concat({forward, backward}, -1);
  layer.out(1).value = backward;
  return forward;
}

static Value runLstm(Layer &layer, Lstm::Settings settings, Sequence sequence) {
  Lstm lstm(layer, settings);
  return scanSequence(layer, lstm.projectInput(layer.in()), sequence,
                      settings.states, 2,
                      [&](Value x, Values &state) { lstm.step(x, state); });
}

template <typename Options>
static Lstm::Settings getLstmSettings(const Options &options) {
  return {options.activation(), options.cell_clip(), options.projection_clip()};
}

static Value translateLstm(Layer &layer) {
  const auto &options = layer.getOptions<fb::LSTMOptions>();
  if (options.kernel() != 0)
    lack("with the basic kernel");
  return runLstm(layer, getLstmSettings(options), {});
}

static Value translateSequenceLstm(Layer &layer) {
  const auto &options =
      layer.getOptions<fb::UnidirectionalSequenceLSTMOptions>();
  if (options.diagonal())
    lack("with diagonal weights");
  return runLstm(layer, getLstmSettings(options), {options.time_major()});
}

static Value translateBidirectionalLstm(Layer &layer) {
  const auto &options =
      layer.getOptions<fb::BidirectionalSequenceLSTMOptions>();
  if (layer.has(39))
    lack("with an auxiliary input");
  Values outputs;
  for (size_t direction : {0, 1}) {
    Lstm::Settings settings = getLstmSettings(options);
    settings.weights = 1 + 17 * direction;
    settings.states = 35 + 2 * direction;
    settings.norms = layer.inputs.size();
    outputs.push_back(
        runLstm(layer, settings, {options.time_major(), direction == 1}));
  }
  return setBothDirections(layer, outputs[0], outputs[1],
                           options.merge_outputs());
}

/// From input `first` on come the weights, recurrent weights, bias and state.
static Value runRnn(Layer &layer, size_t first, fb::Activation activation,
                    Sequence sequence) {
  Builder &b = layer.b;
  const Tensor &x = layer.in();
  if (!x.isFloat())
    x.lackType();
  Value projected =
      multiplyByWeights(b, x, layer.in(first), layer.in(first + 2).value);
  return scanSequence(
      layer, projected, sequence, first + 3, 1, [&](Value row, Values &state) {
        Value sums =
            multiplyByWeights(b, x.with(state[0]), layer.in(first + 1));
        state[0] = activateRecurrent(b, b.add(row, sums), activation);
      });
}

static Value translateRnn(Layer &layer) {
  return runRnn(layer, 1, layer.getOptions<fb::RNNOptions>().activation(), {});
}

static Value translateSequenceRnn(Layer &layer) {
  const auto &options = layer.getOptions<fb::SequenceRNNOptions>();
  return runRnn(layer, 1, options.activation(), {options.time_major()});
}

static Value translateBidirectionalRnn(Layer &layer) {
  const auto &options = layer.getOptions<fb::BidirectionalSequenceRNNOptions>();
  if (layer.has(9))
    lack("with an auxiliary input");
  Value forward =
      runRnn(layer, 1, options.activation(), {options.time_major()});
  Value backward =
      runRnn(layer, 5, options.activation(), {options.time_major(), true});
  return setBothDirections(layer, forward, backward, options.merge_outputs());
}

/// Each filter keeps its last few features, and weighs them over time. A unit
/// sums `rank` filters.
static Value translateSvdf(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::SVDFOptions>();
  const Tensor &x = layer.in(0), &features = layer.in(1), &times = layer.in(2);
  const Tensor &state = layer.in(4), &out = layer.out();
  require(x.getRank() == 2 && times.getRank() == 2 && options.rank() > 0,
          "needs matrices and a positive rank");
  int64_t batch = x.getShape()[0], filters = times.getShape()[0];
  int64_t memory = times.getShape()[1], units = filters / options.rank();

  Value newest = multiplyByWeights(b, x, features);
  if (!x.isFloat())
    newest = narrow(
        b, newest,
        Multiplier(x.getScale() * features.getScale() / state.getScale()),
        state);
  Value history = b.reshape(state.value, {batch, filters, memory});
  history = b.sliceAxis(history, 2, 1, memory - 1);
  history = b.concat({history, b.reshape(newest, {batch, filters, 1})}, 2);
  layer.setState(4, history);

  if (!x.isFloat())
    history = widen(b, state.with(history));
  Value sums =
      b.mul(history, x.isFloat() ? getFloatWeights(b, times) : widen(b, times));
  sums = b.reshape(sums, {batch, units, options.rank() * memory});
  sums = b.reshape(b.reduce<tosa::ReduceSumOp>(sums, 2), {batch, units});
  if (layer.has(3))
    sums = b.add(sums, layer.in(3).value);
  if (x.isFloat())
    return activateRecurrent(b, sums, options.activation());
  // LiteRT leaves the activation to the range of the result.
  return narrow(
      b, sums, Multiplier(state.getScale() * times.getScale() / out.getScale()),
      out);
}

ArrayRef<Operator> getRecurrentOperators() {
  static const Operator table[] = {
      {Code::BIDIRECTIONAL_SEQUENCE_LSTM, translateBidirectionalLstm},
      {Code::BIDIRECTIONAL_SEQUENCE_RNN, translateBidirectionalRnn},
      {Code::LSTM, translateLstm},
      {Code::RNN, translateRnn},
      {Code::SVDF, translateSvdf},
      {Code::UNIDIRECTIONAL_SEQUENCE_LSTM, translateSequenceLstm},
      {Code::UNIDIRECTIONAL_SEQUENCE_RNN, translateSequenceRnn},
  };
  return table;
}

} // namespace tosac::tflite
