#ifndef TOSAC_LIB_KERNELS_LAYERS_EPILOGUE_H
#define TOSAC_LIB_KERNELS_LAYERS_EPILOGUE_H

#include "lib/Kernels/Emit/ExprEmitter.h"
#include "lib/Kernels/Fusion/Fuser.h"
#include "lib/Kernels/Layers/Tile.h"

namespace tosac::kernel {

/// Takes a layer's sums, still in registers, through its fused tail to memory.
class Epilogue {
public:
  /// The kernel's own sums lack `correction`, one integer for each channel.
  Epilogue(KernelBuilder &k, Layer &layer, std::vector<int64_t> correction);

  /// What every sum of `panel` must start from, in registers of `lanes`: the
  /// correction, the bias, and whatever else the tail adds first.
  Values start(const Panel &panel, int64_t lanes);
  /// Whether integer sums may come as f32, if at most `reach` is added to their
  /// start.
  bool takesFloats(int64_t reach) const;
  /// Fetches what the tail will read and write for `pixels` in a row, where
  /// that is too large for the near caches.
  void prefetch(Index firstPixel, const Panel &panel, int64_t pixels);
  /// Finishes the sums of pixels in a row, given as [pixel][register].
  void finish(Index firstPixel, const Panel &panel,
              llvm::ArrayRef<Values> sums);
  /// The same for `pixels` rows of sums in memory, in registers of `type`. Each
  /// first gets `start` added, if that is given. They may be overwritten.
  void finishStored(Index firstPixel, const Panel &panel, Pointer sums,
                    int64_t pixels, mlir::VectorType type,
                    llvm::ArrayRef<mlir::Value> start = {});

private:
  void peelStart(std::vector<int64_t> correction);
  llvm::SmallVector<Index, 6> locate(Index pixel, Index channel);
  const Expr *findActivation() const;
  void activate(const Expr *activation, Pointer sums, int64_t count,
                int64_t lanes);
  ExprEmitter at(Index pixel, Index channel, Lanes lanes);
  /// `sums` are the values of `reached`, or else of `started`.
  void finishPixels(Index firstPixel, const Panel &panel,
                    llvm::ArrayRef<Values> sums, const Expr *reached = nullptr);

  KernelBuilder &k;
  Group &group;
  Program &program;
  Shape extents;
  /// Outermost first.
  llvm::SmallVector<int> pixelLoops, channelLoops;
  /// `started` is the node whose value is the kernel's sum plus `initial`.
  const Expr *initial = nullptr, *started = nullptr;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_EPILOGUE_H
