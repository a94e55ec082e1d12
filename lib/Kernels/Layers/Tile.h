// The register tile: some pixels by one panel of output channels, summed with
// broadcast inputs and packed weights, so that no lanes are ever added up.

#ifndef TOSAC_LIB_KERNELS_LAYERS_TILE_H
#define TOSAC_LIB_KERNELS_LAYERS_TILE_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Isa/TileUnit.h"
#include "lib/Kernels/Plan/LayerPlan.h"

namespace tosac::kernel {

/// A run of channels that is handled at once.
struct Panel {
  Index first;
  /// The lanes of all panels before this one.
  Index packedFirst;
  Lanes lanes;
};

/// Emits `body` in a loop over the whole panels, and again for the rest.
void forEachPanel(VectorBuilder &e, const Panels &panels,
                  llvm::function_ref<void(const Panel &)> body);

/// Calls `body` on the row and register of each sum. If each operand is loaded
/// at its first use, only the shorter side then stays in registers.
void forEachInTile(int64_t rows, int64_t registers,
                   llvm::function_ref<void(int64_t, int64_t)> body);

/// `sums` as [row][register].
llvm::SmallVector<Values> splitIntoRows(llvm::ArrayRef<mlir::Value> sums,
                                        int64_t rows);

/// Some rows of one image.
struct Band {
  Index image, number, firstRow, rows;
};

/// Band number `unit`, when each of `images` has `height` rows in even `bands`.
Band bandOf(Index unit, int64_t images, int64_t bands, int64_t height);

/// The inputs of one sum: runs of `length` in a row, in nested loops.
struct Reduction {
  struct Loop {
    int64_t count, stride;
  };

  int64_t length = 0;
  /// Outermost first.
  llvm::SmallVector<Loop, 2> loops;
};

/// Weights that are needed soon, to be fetched while a tile runs.
struct Lookahead {
  /// If the weights from `next` on are far away, the part of the next `count`
  /// that tile `number` of `tiles` should fetch.
  static Lookahead share(bool areFar, Pointer next, int64_t count, Index number,
                         int64_t tiles);

  Pointer first;
  int64_t count = 0;
};

/// Adds the dot's `steps()` to `sums`, which are [row][register]. Their inputs
/// lie `offset` into `rows`. `loaded`, if given, stands for `weights`.
void multiplyStep(KernelBuilder &k, const Dot &dot,
                  llvm::ArrayRef<Pointer> rows, Index offset, Pointer weights,
                  int64_t alignment, Values &sums,
                  llvm::ArrayRef<mlir::Value> loaded = {});

/// The sums of a tile, as [row][register]. They begin as `start`, whose last
/// row also serves those after it.
/// `readStep`, if given, has the registers of each step in place of `weights`.
llvm::SmallVector<Values>
multiplyTile(KernelBuilder &k, const LayerPlan &plan,
             llvm::ArrayRef<Pointer> rows, Pointer weights,
             const Reduction &reduction, llvm::ArrayRef<Values> start,
             const Lookahead &lookahead,
             llvm::function_ref<Values(Index)> readStep = nullptr);

/// What each sum of one pixel lacks, if the dot `needsPixelCorrection`. It
/// reads whole registers of each run.
mlir::Value findPixelCorrection(KernelBuilder &k, const Dot &dot,
                                Pointer inputs, const Reduction &reduction);

/// Stores the sums of a tile, from 0, as [row][channel]. Its rows of inputs lie
/// `stride` apart.
void multiplyInTileUnit(KernelBuilder &k, TileUnit &unit, const LayerPlan &plan,
                        Pointer inputs, int64_t stride, Pointer weights,
                        int64_t channels, const Reduction &reduction,
                        Pointer sums);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_TILE_H
