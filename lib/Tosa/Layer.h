// One view of a conv2d, a conv3d, a depthwise_conv2d and a matmul. Change its
// members, and build it again.

#ifndef TOSAC_LIB_TOSA_LAYER_H
#define TOSAC_LIB_TOSA_LAYER_H

#include "lib/Tosa/TosaBuilder.h"

namespace tosac {

/// The input is [batch, spatial axes..., channels]. A matmul's rows are its one
/// spatial axis, with a kernel of 1.
struct Layer {
  enum class Kind { Conv, Depthwise, Matmul };

  /// Nothing for any other op, or for one without ranks.
  static std::optional<Layer> get(mlir::Operation *op);

  Kind kind;
  /// A matmul's `bias` is null.
  mlir::Value input, weight, bias, inputZp, weightZp;
  /// Before and after each spatial axis. A negative amount crops the input.
  Extents pad;
  Extents stride, dilation;
  mlir::Type accType, resultType;
  bool localBound = false;

  bool isMatmul() const { return kind == Kind::Matmul; }
  bool isDepthwise() const { return kind == Kind::Depthwise; }
  bool isConv2d() const { return kind == Kind::Conv && getAxes() == 2; }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(resultType); }

  /// The number of spatial axes, which the methods below count from 0.
  int getAxes() const { return static_cast<int>(stride.size()); }
  int64_t getInput(int axis) const { return getExtents(input)[axis + 1]; }
  int64_t getKernel(int axis) const;
  /// The inputs from a window's first tap to its last.
  int64_t getSpan(int axis) const;
  int64_t getOutput(int axis) const;
  int64_t getTaps() const;

  int64_t getBatch() const { return getExtents(input).front(); }
  int64_t getInputChannels() const { return getExtents(input).back(); }
  int64_t getOutputChannels() const;
  /// The output channels of a depthwise convolution for each input channel.
  int64_t getMultiplier() const { return getExtents(weight).back(); }
  Extents getResultShape() const;

  /// The axes of `weight`. A depthwise convolution has one for both channels.
  int getWeightKernelAxis(int axis) const { return axis + !isDepthwise(); }
  int getWeightInputAxis() const;
  int getWeightOutputAxis() const { return kind == Kind::Conv ? 0 : 2; }

  /// Sets the padding so that the layer gives `count` outputs, starting with
  /// what is now output `first`. They may lie past either end.
  void selectOutputs(int axis, int64_t first, int64_t count);

  /// Only the batch or the rows of a matmul may be open, and whole windows must
  /// fit the padded input.
  mlir::Value build(TosaBuilder &builder) const;
};

/// For each output channel, and each batch of a matmul: the sum of
/// `weight - zero point`, and of its magnitude.
struct WeightSums {
  /// Nothing unless both are integer constants.
  static std::optional<WeightSums> get(const Layer &layer);

  Extents sums, magnitudes;
};

/// No sum of any of an integer layer's products and its bias, for any input,
/// is larger than this in magnitude.
double getSumBound(const Layer &layer);

/// No element of the integer tensor `value` is larger than this in magnitude,
/// by its type or by the few ops that lead to it.
double getMagnitudeBound(mlir::Value value);

} // namespace tosac

#endif // TOSAC_LIB_TOSA_LAYER_H
