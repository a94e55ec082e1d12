#ifndef TOSAC_LIB_KERNELS_PLAN_LOOPPLAN_H
#define TOSAC_LIB_KERNELS_PLAN_LOOPPLAN_H

#include "lib/Kernels/Expr/Program.h"
#include "lib/Kernels/Isa/Machine.h"

namespace tosac::kernel {

/// How a map or a reduction runs. The lanes lie along the innermost parallel
/// loop, each with its own result. Where that would load lane by lane, they lie
/// along a reduction instead, and are combined at its end.
struct LoopPlan {
  /// After neighbouring loops have been merged.
  Shape extents;
  /// Those of more than one step, outermost first.
  llvm::SmallVector<int> parallelLoops, reductionLoops;
  int vectorLoop = kNoLoop;
  Lanes lanes;
  /// Whether the last step along `vectorLoop` has fewer lanes, instead of
  /// overlapping the one before.
  bool endsShort = false;
  /// What a reduction takes in at each step, if the lanes lie along it.
  const Expr *reducedOperand = nullptr;
  int64_t tasks = 1;
};

/// For all of `program`.
LoopPlan planLoops(const Machine &machine, const Program &program);

/// For a box of `program` in one task, with its outputs stored at these forms.
LoopPlan planLoops(const Machine &machine, const Program &program,
                   llvm::ArrayRef<int64_t> extents,
                   llvm::ArrayRef<Form> outputs);

/// The loads that would go lane by lane if the lanes ran along `loop`.
int64_t countLaneLoads(llvm::ArrayRef<const Expr *> nodes, int loop);

/// Whether `node` is a polynomial, each step of which waits for the last.
bool isLongChain(const Expr *node);

/// The most registers of lanes that a loop over `nodes` should take at once.
int64_t countRegistersOfLanes(const Machine &machine,
                              llvm::ArrayRef<const Expr *> nodes);

/// The multiply-adds that take as long as `points` of `program`.
int64_t estimateWork(const Program &program, int64_t points);

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const LoopPlan &plan);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_PLAN_LOOPPLAN_H
