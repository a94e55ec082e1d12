#ifndef TOSAC_LIB_KERNELS_ISA_MACHINE_H
#define TOSAC_LIB_KERNELS_ISA_MACHINE_H

#include "lib/Target/InstructionSet.h"

#include "mlir/IR/MLIRContext.h"

#include <algorithm>

namespace tosac::kernel {

/// What kernels are written for.
struct Machine {
  /// The 32-bit lanes of a vector register.
  int64_t lanes() const { return cpu.vectorBits / 32; }
  /// The fewest lanes that are worth a vector instruction, if there are any.
  int64_t leastLanes() const { return lanes() == 1 ? 1 : 4; }
  bool savesMemory() const { return preferSize || workingBytes; }
  /// How many tasks `work`, in multiply-adds, is worth.
  int64_t tasksFor(int64_t work) const {
    return std::clamp<int64_t>(work / cpu.tuning.taskMacs, 1, threads);
  }

  mlir::MLIRContext *context;
  const CodegenProfile &cpu;
  bool preferSize = false;
  int64_t threads = 1;
  /// If not 0, the memory that a kernel and the tensors alive with it should
  /// keep within.
  int64_t workingBytes = 0;
  InstructionSet isa{cpu};
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ISA_MACHINE_H
