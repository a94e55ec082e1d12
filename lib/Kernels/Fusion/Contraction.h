#ifndef TOSAC_LIB_KERNELS_FUSION_CONTRACTION_H
#define TOSAC_LIB_KERNELS_FUSION_CONTRACTION_H

#include "lib/Kernels/Expr/Expr.h"
#include "lib/Kernels/Weights/Coding.h"

#include <string>

namespace tosac::kernel {

/// One spatial axis of a convolution.
struct Window {
  int64_t input = 1, output = 1, kernel = 1, stride = 1, dilation = 1,
          padBefore = 0;

  /// The inputs under one placement of the kernel.
  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// The inputs, padding included, under `outputs` placements in a row.
  int64_t reach(int64_t outputs) const {
    return (outputs - 1) * stride + span();
  }
  int64_t padAfter() const { return reach(output) - padBefore - input; }
  bool isPadded() const { return padBefore > 0 || padAfter() > 0; }
  bool isPointwise() const { return kernel == 1 && stride == 1 && !isPadded(); }
};

/// The loops over which a contraction reads its input. `Copy` repeats each
/// channel for a depthwise multiplier.
enum InputLoop { Batch, Row, Column, Channel, Copy };

/// A convolution, depthwise convolution or matmul of i8, i16 or floats, with
/// its padding. A matmul is a 1x1 convolution of one row.
struct Contraction {
  /// Fails for any other op, and for one that is better left to plain loops.
  static std::optional<Contraction> match(mlir::Operation *op);
  /// Kernels sum in 32 bits. That also serves a wider result, and words as
  /// inputs, if the weights prove that no sum can leave them.
  bool sumsFitKernel() const;
  /// Sets `input` and `weights`. Call it after replacing their producers.
  void readOperands();

  int64_t pixels() const { return batch * y.output * x.output; }
  /// Whether inputs or weights, less their zero point, take more than a byte.
  bool needsWords() const { return inputBits > 8 || weightZeroPoint != 0; }
  int64_t taps() const { return y.kernel * x.kernel; }
  /// The products in one sum.
  int64_t depth() const { return taps() * (isDepthwise ? 1 : inChannels); }
  int64_t weightCount() const { return outChannels * depth(); }
  int64_t macs() const { return pixels() * weightCount(); }
  Shape inputExtents() const {
    return {batch, y.input, x.input, inChannels,
            isDepthwise ? outChannels / inChannels : 1};
  }
  /// The elements of one pixel, and of one padded row, as they are staged.
  int64_t pixelSize() const { return isDepthwise ? outChannels : inChannels; }
  int64_t rowSize() const { return x.reach(x.output) * pixelSize(); }
  /// The inputs of one sum that lie in a row, unless the layer is depthwise.
  int64_t runLength() const {
    return inChannels * (x.dilation == 1 ? x.kernel : 1);
  }
  /// Needs a `constant`.
  Filters filters() const {
    return floats ? *floats
                  : Filters::dense(*constant, outChannels, isChannelLast,
                                   weightZeroPoint);
  }
  std::string describe() const;

  /// The greatest magnitude of a sum of known integer weights times raw inputs,
  /// or else of bytes that both have their zero point taken off.
  int64_t largestSum() const;
  /// For each channel, what turns a sum over inputs that had `offset` added
  /// into the sum over inputs less their zero point.
  std::vector<int64_t> zeroPointCorrection(int64_t offset) const;

  mlir::Operation *op = nullptr, *pad = nullptr;
  bool isDepthwise = false, isFloat = false;
  /// Whether the error of each float sum must be small beside its own inputs.
  bool localBound = false;
  /// Whether the kernel sums in 64 bits, since no weights bound the sums.
  bool hasLongSums = false;
  unsigned inputBits = 8;
  int64_t batch = 1, inChannels = 1, outChannels = 1;
  Window y, x;
  mlir::Value input, weights;
  Form inputForm;
  /// For floats, only 0 is matched.
  int64_t padValue = 0;
  int64_t inputZeroPoint = 0, weightZeroPoint = 0;
  /// Absent if the weights come at run time, differ by batch or are words.
  /// For floats it may be only their codes, in any order: read `filters()`.
  std::optional<Constant> constant;
  /// Known float weights, and the narrower form in which they can be stored.
  std::optional<Filters> floats;
  std::optional<Coding> coding;
  /// Whether `weights` has the output channel as its last axis, not its first.
  bool isChannelLast = false;
  /// For each output channel, if the weights are known integers.
  std::vector<Filters::Sums> weightSums;
  /// For each output channel, the integers that its sum can be.
  std::vector<Range> sumRanges;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_CONTRACTION_H
