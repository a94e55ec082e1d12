#ifndef TOSAC_LIB_KERNELS_LAYERS_PANELREADER_H
#define TOSAC_LIB_KERNELS_LAYERS_PANELREADER_H

#include "lib/Kernels/Layers/Tile.h"

namespace tosac::kernel {

/// Loads one panel of packed weights as the registers that the dot takes. Codes
/// are widened and scaled on the way.
class PanelReader {
public:
  /// The weights of some steps, with their parameters in registers.
  struct Run {
    Pointer first;
    /// For each register: what to take from its codes, and the operand of each
    /// step of the formula. Null stands for nothing to do.
    Values biases;
    llvm::SmallVector<Values, 2> operands;
  };

  /// `weights` is the start of all panels.
  PanelReader(KernelBuilder &k, const LayerPlan &plan, Pointer weights,
              const Panel &panel);

  Run openGroup(Index group);
  /// `step` counts from the start of the group.
  Values read(const Run &run, Index step);
  /// `step` counts from the start of the panel.
  Values read(Index step);
  /// Stores a coded panel as f32, and returns `scratch`.
  Pointer widenInto(Pointer scratch);

  /// A coded panel is addressed in bytes.
  Pointer start;
  /// In elements of `start`: the panel, and one step.
  int64_t size, stepSize;
  int64_t groups = 1, stepsInGroup;

private:
  mlir::Value loadAsFloats(Pointer bytes, mlir::Type type);
  mlir::Value loadCodes(Pointer step, int64_t column);
  double findCodeBias(int64_t column) const;

  KernelBuilder &k;
  const Dot &dot;
  const std::optional<Coding> &coding;
  llvm::ArrayRef<Formula::Step> steps;
  int64_t registers, unitRegisters;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_PANELREADER_H
