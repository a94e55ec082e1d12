// One direction of an LSTM, in floats or in LiteRT's integers: 8-bit inputs,
// weights and outputs, with 16-bit gates and cells.

#ifndef TOSAC_LIB_FORMATS_TFLITE_LSTM_H
#define TOSAC_LIB_FORMATS_TFLITE_LSTM_H

#include "lib/Formats/Tflite/Layer.h"

namespace tosac::tflite {

/// The full activation of a recurrent layer, on floats.
mlir::Value activateRecurrent(Builder &b, mlir::Value x,
                              fb::Activation activation);

class Lstm {
public:
  using Value = mlir::Value;

  struct Settings {
    fb::Activation activation;
    float cellClip, projectionClip;
    /// Where the 17 weights and biases, the two states, and the weights of
    /// layer normalisation start among the layer's inputs.
    size_t weights = 1, states = 18, norms = 20;
  };

  Lstm(Layer &layer, Settings settings);

  /// What the input adds to all gates, for all steps at once.
  Value projectInput(const Tensor &x);
  /// From one step of that, updates the output and the cell in `state`.
  void step(Value fromInput, Values &state);

private:
  enum Gate { Input, Forget, Cell, Output };

  const Tensor &get(size_t offset) const {
    return layer.in(settings.weights + offset);
  }
  bool has(size_t offset) const { return layer.has(settings.weights + offset); }
  Tensor getIntermediate(size_t index);
  float getGateScale(Gate gate);
  Tensor stackWeights(size_t offset);
  Value multiplyGates(const Tensor &x, const Tensor &weights, Value bias);
  Value getGate(Value sums, Gate gate, Value cell);
  Value normalize(Value x, Gate gate);
  Value saturate(Value x) { return b.clamp(x, INT16_MIN, INT16_MAX); }
  void stepFloats(Value sums, Values &state);
  void stepIntegers(Value sums, Values &state);

  Layer &layer;
  Builder &b;
  Settings settings;
  bool isInteger, isNormalized;
  /// Without the input gate, which is then 1 less the forget gate.
  llvm::SmallVector<Gate> gates;
  int64_t cells;
  Tensor recurrentWeights;
};

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_LSTM_H
