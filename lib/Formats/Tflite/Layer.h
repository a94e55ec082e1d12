// One operator of the file, and the tables that say how each is translated.

#ifndef TOSAC_LIB_FORMATS_TFLITE_LAYER_H
#define TOSAC_LIB_FORMATS_TFLITE_LAYER_H

#include "lib/Formats/Tflite/Quantization.h"

namespace tosac::tflite {

class Translator;

struct Layer {
  Translator &translator;
  File &file;
  Builder &b;
  const fb::Graph &graph;
  const fb::Operator &op;
  /// An optional input that is left out is nothing.
  llvm::SmallVector<std::optional<Tensor>, 0> inputs;
  llvm::SmallVector<Tensor, 0> outputs;
  /// Whether a later operator rounds or compares the result, so that its last
  /// bit can matter.
  bool isRoundedLater = false;

  bool has(size_t index) const {
    return index < inputs.size() && inputs[index];
  }
  /// An input of any type.
  const Tensor &getAnyInput(size_t index) const;
  /// An input that holds real numbers or booleans.
  const Tensor &in(size_t index = 0) const;
  Tensor &out(size_t index = 0);
  /// The values of all inputs.
  Values getValues() const;

  /// Whether a float result must be rounded as LiteRT rounds it. That takes
  /// more ops, which cost nothing where they are folded.
  bool needsLastBit() const;

  /// A constant input, which messages call `what`.
  Extents getInts(size_t index, llvm::StringRef what) const;
  int64_t getInt(size_t index, llvm::StringRef what) const;
  /// An input that gives the result's shape. If that is not constant for an
  /// open batch alone, this is the shape that the file declares. A shape that
  /// depends on the model's data is refused.
  Extents getResultShape(size_t index) const;
  /// Stores the next state in the variable tensor that is input `index`.
  void setState(size_t index, mlir::Value value);

  /// The operator's options, or their defaults.
  template <typename Options>
  const Options &getOptions() const {
    // A list of no fields, and then a table that points to it.
    alignas(4) static constexpr uint8_t empty[] = {4, 0, 4, 0, 4, 0, 0, 0};
    const Options *options = op.options_as<Options>();
    return options ? *options : *reinterpret_cast<const Options *>(empty + 4);
  }
};

using Code = fb::BuiltinOperator;

enum Traits {
  /// Its inputs must have fixed sizes.
  Fixed = 0,
  /// Its code allows for open extents.
  Open = 1,
  /// It only moves elements, so each part of a complex tensor goes alone.
  Moves = 2,
};

struct Operator {
  Code code;
  /// Gives the first output, and sets any others in the layer.
  mlir::Value (*translate)(Layer &);
  unsigned traits = Fixed;
};

llvm::ArrayRef<Operator> getActivationOperators();
llvm::ArrayRef<Operator> getArithmeticOperators();
llvm::ArrayRef<Operator> getControlOperators();
llvm::ArrayRef<Operator> getConversionOperators();
llvm::ArrayRef<Operator> getConvolutionOperators();
llvm::ArrayRef<Operator> getIndexingOperators();
llvm::ArrayRef<Operator> getLayoutOperators();
llvm::ArrayRef<Operator> getNormalizationOperators();
llvm::ArrayRef<Operator> getRecurrentOperators();
llvm::ArrayRef<Operator> getReductionOperators();
llvm::ArrayRef<Operator> getResizeOperators();
llvm::ArrayRef<Operator> getSlicingOperators();

/// `rows` times the transpose of `weights`, plus `bias` unless it is null. The
/// sums are floats, i32 or i48.
mlir::Value multiplyByWeights(Builder &b, const Tensor &rows,
                              const Tensor &weights, mlir::Value bias = {});

} // namespace tosac::tflite

#endif // TOSAC_LIB_FORMATS_TFLITE_LAYER_H
