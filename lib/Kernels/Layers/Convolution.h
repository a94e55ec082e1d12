#ifndef TOSAC_LIB_KERNELS_LAYERS_CONVOLUTION_H
#define TOSAC_LIB_KERNELS_LAYERS_CONVOLUTION_H

#include "lib/Kernels/Layers/LayerEmitter.h"

namespace tosac::kernel {

/// The direct kernel for convolutions and matmuls. It works band by band: it
/// stages the input rows of a band, then runs each panel of weights over them.
class Convolution : public RowEmitter {
public:
  Convolution(KernelBuilder &k, const LayerPlan &plan, WeightStore &store);

  /// Emits the whole layer.
  void emitBands(int64_t tasks);
  void emitRow(Index image, Index row, Index firstRow) override;

private:
  /// The distances between the inputs of neighbouring outputs.
  struct Strides {
    int64_t row, pixel;
    /// Between the inputs of neighbouring taps.
    int64_t tapRow = 0, tapColumn = 0;
  };

  void packFilters();
  Index firstPixelOf(Index row) const;
  Strides stridesOver(int64_t row, int64_t pixel) const;
  void emitBand(Index image, Index firstRow, Index rows);
  void gatherBand(Index rows, Pointer input, Strides strides);
  void findCorrections(Index rows, Pointer input, Strides strides,
                       const Reduction &reduction);
  void multiplyBand(Index image, Index firstRow, Index rows, Pointer input,
                    Strides strides);

  Pointer gathered, widened;
  /// If the dot needs them, what the sums of each pixel of a band lack.
  Pointer corrections;
  /// If the dot takes tiles: their registers, and where their sums are stored.
  std::optional<TileUnit> unit;
  Pointer tileSums;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_CONVOLUTION_H
