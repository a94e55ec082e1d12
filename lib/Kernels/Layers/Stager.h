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
