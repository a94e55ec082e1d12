#ifndef TOSAC_LIB_KERNELS_LAYERS_SCHEDULEDPANEL_H
#define TOSAC_LIB_KERNELS_LAYERS_SCHEDULEDPANEL_H

#include "lib/Kernels/Layers/Tile.h"

namespace tosac::kernel {

/// Multiplies tiles by one panel of weights that have a QuadSchedule.
class ScheduledPanel {
public:
  /// `schedule` is the start of all panels.
  ScheduledPanel(KernelBuilder &k, const LayerPlan &plan, Pointer schedule,
                 const Panel &panel);

  /// The sums of a tile, as [row][register], each row starting from `start`.
  /// It is tile `number` of `tiles`, which between them fetch the next panel.
  llvm::SmallVector<Values> multiply(llvm::ArrayRef<Pointer> rows, Values start,
                                     Index number, int64_t tiles);

private:
  Values sumGroup(llvm::ArrayRef<Pointer> rows, Index group);

  KernelBuilder &k;
  const LayerPlan &plan;
  const Dot &dot;
  /// The bytes of a register, and the registers of the panel.
  const int64_t size, registers;
  const QuadGroup shape;
  /// In bytes.
  const int64_t groupSize;
  Index groups;
  Pointer inputs, weights;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_SCHEDULEDPANEL_H
