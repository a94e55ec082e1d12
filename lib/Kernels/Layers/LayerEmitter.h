#ifndef TOSAC_LIB_KERNELS_LAYERS_LAYEREMITTER_H
#define TOSAC_LIB_KERNELS_LAYERS_LAYEREMITTER_H

#include "lib/Kernels/Layers/Epilogue.h"
#include "lib/Kernels/Layers/Stager.h"
#include "lib/Kernels/Plan/LayerPlan.h"
#include "lib/Kernels/Weights/WeightStore.h"

namespace tosac::kernel {

/// Writes the kernel that `plan` describes.
void emitChain(KernelBuilder &k, const ChainPlan &plan, WeightStore &store);

/// What the methods have in common: staged inputs, packed weights and a tail.
class LayerEmitter {
protected:
  /// The method's own sums lack `correction`, one integer for each channel.
  LayerEmitter(KernelBuilder &k, const LayerPlan &plan, WeightStore &store,
               std::vector<int64_t> correction);

  mlir::Value takeZeroPointOff(mlir::Value weight);
  /// Packs weights that come at run time, channels last, as the store would.
  void packMatrix(Index image);

  KernelBuilder &k;
  const LayerPlan &plan;
  const Contraction &c;
  const Dot &dot;
  const TileShape tile;
  Stager stager;
  Epilogue epilogue;
  Pointer staged, weights;
};

/// A layer that can be a link of a chain. Each asks the one before it for the
/// rows that it needs.
class RowEmitter : public LayerEmitter {
public:
  virtual ~RowEmitter() = default;

  /// `chain` is the layers before this one.
  void follow(llvm::ArrayRef<std::unique_ptr<RowEmitter>> chain);
  /// Emits what must run once, before any row.
  virtual void prepare() {}
  /// The rows of an image come in order, from `firstRow`.
  virtual void emitRow(Index image, Index row, Index firstRow) = 0;

protected:
  using LayerEmitter::LayerEmitter;

  /// Stages the rows under output `row` that the row before did not need.
  /// `place` says where a row of the padded image goes.
  void stageNewRows(Index image, Index row, Index firstRow,
                    llvm::function_ref<Pointer(Index)> place);

  RowEmitter *producer = nullptr;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_LAYEREMITTER_H
