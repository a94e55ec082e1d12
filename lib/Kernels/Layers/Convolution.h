#ifndef TOSAC_LIB_KERNELS_LAYERS_CONVOLUTION_H
#define TOSAC_LIB_KERNELS_LAYERS_CONVOLUTION_H

#include "lib/Kernels/Layers/Epilogue.h"
#include "lib/Kernels/Layers/Stager.h"

namespace tosac::kernel {

/// The direct kernel for convolutions and matmuls. It works band by band: it
/// stages the input rows of a band, then runs each panel of weights over them.
class Convolution {
public:
  enum class Schedule {
    Whole,
    /// One output row at a time, for a neighbour's loop to call.
    ByRow,
  };

  Convolution(KernelBuilder &k, Layer &layer, Schedule schedule);

  void emit();
  void emitRow(Index image, Index row) { emitBand(image, row, 1); }

  /// For a pointwise layer by row: where to put a row of its input, with
  /// `inputOffset()` added, for `multiplyRow` to use.
  Pointer stagedRow() const { return staged; }
  int64_t inputOffset() const { return dot.inputOffset; }
  void multiplyRow(Index image, Index row) {
    multiplyBand(image, row, 1, staged, {0, stager.pixelSize()});
  }

private:
  /// The distances between the inputs of neighbouring outputs.
  struct Strides {
    int64_t row, pixel;
    /// Between the inputs of neighbouring taps.
    int64_t tapRow = 0, tapColumn = 0;
  };

  void planRows();
  void planBands();
  void packAtRunTime(Index image);
  Index firstPixelOf(Index row) const;
  Strides stridesOver(int64_t row, int64_t pixel) const;
  void emitBand(Index image, Index firstRow, Index rows);
  void multiplyBand(Index image, Index firstRow, Index rows, Pointer input,
                    Strides strides);

  KernelBuilder &k;
  const Contraction &c;
  Schedule schedule;
  Dot dot;
  Stager stager;
  Epilogue epilogue;
  TileShape tile;
  /// A pointwise layer has no use for rows: its pixels are counted along this
  /// loop, and each tile is a row.
  std::optional<InputLoop> flatLoop;
  /// Whether tiles run on from one row into the next.
  bool wrapsRows = false;
  bool areWeightsFar = false;
  int64_t images, height, width, bands = 1, tasks = 1;
  /// The elements that are contiguous in one sum.
  int64_t runLength;
  /// Set if the input is read where it lies.
  const Expr *direct = nullptr;
  Pointer staged, weights;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_CONVOLUTION_H
