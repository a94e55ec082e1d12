// The register tile: some pixels by one panel of output channels, summed with
// broadcast inputs and packed weights, so that no lanes are ever added up.

#ifndef TOSAC_LIB_KERNELS_LAYERS_TILE_H
#define TOSAC_LIB_KERNELS_LAYERS_TILE_H

#include "lib/Kernels/Layers/Dot.h"

namespace tosac::kernel {

/// A run of channels that is handled at once.
struct Panel {
  Index first;
  /// The lanes of all panels before this one.
  Index packedFirst;
  Lanes lanes;
};

/// Channels cut into panels of `width`. The rest is a narrower panel, a whole
/// number of `unit`s, that overlaps the one before it.
class Panels {
public:
  Panels(int64_t channels, int64_t width, int64_t unit)
      : channels(channels), width(width), unit(unit) {}

  /// Emits `body` in a loop over the full panels, and again for the rest.
  void emit(Emitter &e, llvm::function_ref<void(const Panel &)> body) const;
  llvm::SmallVector<Panel> list() const;
  int64_t packedChannels() const { return roundUp(channels, unit); }

private:
  std::optional<Panel> rest() const;

  int64_t channels, width, unit;
};

/// Some rows of one image.
struct Band {
  Index image, number, firstRow, rows;
};

/// How many bands to cut each of `images` into: `wanted`, or more if `tasks`
/// can then share them evenly, but never more than `most`.
inline int64_t countBands(int64_t wanted, int64_t most, int64_t images,
                          int64_t tasks) {
  return std::min(images % tasks ? roundUp(wanted, tasks) : wanted, most);
}

/// Band number `unit`, when each of `images` has `height` rows in even `bands`.
Band bandOf(Index unit, int64_t images, int64_t bands, int64_t height);

struct TileShape {
  int64_t rows = 1, columns = 1;
};

/// The narrowest panel that `dot` can serve.
inline int64_t panelUnit(const Dot &dot) {
  return std::max<int64_t>(dot.lanes, 4);
}

/// The tile that covers `pixels` by `channels` fastest, and its estimated time
/// for each pixel. It holds no more sums than the profile's tile.
std::pair<TileShape, double> chooseTile(const Machine &machine, const Dot &dot,
                                        int64_t pixels, int64_t channels,
                                        int64_t maxRows);

/// The inputs of one sum: runs of `length` in a row, in nested loops.
struct Reduction {
  struct Loop {
    int64_t count, stride;
  };

  int64_t length = 0;
  /// Outermost first.
  llvm::SmallVector<Loop, 2> loops;
};

/// Lays out `filters`, one for each channel, as
/// [panel][run][step][lane][depth]. Each run of `length` weights is padded with
/// zeros to whole steps.
template <typename Number>
Pointer packWeights(KernelBuilder &k, const Dot &dot, const Panels &panels,
                    llvm::ArrayRef<Number> filters, int64_t filterSize,
                    int64_t length);

/// Weights that are needed soon, to be fetched while a tile runs.
struct Lookahead {
  /// If the weights from `next` on are far away, the part of the next `count`
  /// that tile `number` of `tiles` should fetch.
  static Lookahead share(bool areFar, Pointer next, int64_t count, Index number,
                         int64_t tiles);

  Pointer first;
  int64_t count = 0;
};

/// The sums of a tile, as [row][register], each row starting from `start`.
llvm::SmallVector<Values>
multiplyTile(KernelBuilder &k, const Dot &dot, llvm::ArrayRef<Pointer> rows,
             Pointer weights, const Reduction &reduction,
             llvm::ArrayRef<mlir::Value> start, const Lookahead &lookahead);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_TILE_H
