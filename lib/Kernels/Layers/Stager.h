#ifndef TOSAC_LIB_KERNELS_LAYERS_STAGER_H
#define TOSAC_LIB_KERNELS_LAYERS_STAGER_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Fusion/Fuser.h"

namespace tosac::kernel {

/// Copies a layer's input into scratch memory, padded and in the type that the
/// inner loop multiplies, so that the loop holds nothing else. The ops of the
/// layer's prologue run on the way.
class Stager {
public:
  /// `offset` is added to each element.
  Stager(KernelBuilder &k, Layer &layer, mlir::Type element, int64_t offset);

  /// The load that the input is, if a copy would change nothing but padding and
  /// the channels of a pixel lie in a row.
  const Expr *plainLoad() const;
  /// The elements of one staged pixel, and of one staged row.
  int64_t pixelSize() const { return extents[Channel] * extents[Copy]; }
  int64_t rowSize() const { return c.x.reach(c.x.output) * pixelSize(); }
  /// Whether all pixels, over `loops`, can be counted by the column alone.
  std::optional<InputLoop> findFlatLoop(llvm::ArrayRef<int> loops) const;

  /// Stages `pixels` along `loop` from `origin`, without padding.
  void stagePixels(llvm::ArrayRef<Index> origin, InputLoop loop, int64_t pixels,
                   Pointer destination);
  /// Stages a row of the padded image. `fill`, if given, writes its pixels
  /// instead, given the row of the input.
  void stageRow(Index image, Index paddedRow, Pointer destination,
                llvm::function_ref<void(Index, Pointer)> fill = nullptr);
  void fillWithPadding(Pointer destination, int64_t count);

private:
  KernelBuilder &k;
  const Contraction &c;
  Program &program;
  Shape extents;
  mlir::Type element;
  int64_t offset;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_STAGER_H
