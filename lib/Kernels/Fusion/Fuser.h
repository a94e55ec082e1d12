// Decides which ops share a kernel.
//
// A group grows backwards from its root. It takes in a producer when it holds
// all of that producer's users and would compute each element at most once.
// Nothing else relies on that rule: an op that still has a user after its
// group is replaced simply gets a kernel of its own.

#ifndef TOSAC_LIB_KERNELS_FUSION_FUSER_H
#define TOSAC_LIB_KERNELS_FUSION_FUSER_H

#include "lib/Kernels/Expr/Program.h"
#include "lib/Kernels/Fusion/Contraction.h"
#include "lib/Kernels/Fusion/Nest.h"

#include <memory>

namespace tosac::kernel {

/// Ops that become one program.
struct Group {
  explicit Group(mlir::MLIRContext *context) : program(context) {}

  Program program;
  /// The op whose results the program computes, and then the others.
  llvm::SmallVector<mlir::Operation *> ops;
  /// For the tail of a contraction: its sum, the position in its result that
  /// each point reads, and the output channel there.
  const Expr *sum = nullptr;
  Form sumForm, channelForm;
};

/// A contraction with the ops that feed it and those that finish its sums.
struct Layer {
  /// What the rest of its block tells its plan.
  struct Surroundings {
    /// Whether another layer or a gather may want the same packed weights.
    bool mayShareWeights = false;
    /// Of all its layers.
    int64_t weightsOfBlock = 0;
    /// If known, the greatest input of each channel of a pointwise layer, as an
    /// unsigned byte.
    std::vector<uint8_t> inputLimits;
  };

  mlir::Operation *root() const { return epilogue->ops.front(); }

  Contraction contraction;
  /// Computes the input at each point of the loops `InputLoop`.
  std::unique_ptr<Group> prologue;
  std::unique_ptr<Group> epilogue;
  Surroundings surroundings;
};

/// Forms the groups of one block.
class Fuser {
public:
  explicit Fuser(mlir::Block &block);

  /// Gives each contraction its neighbours, which no other group may then take.
  std::vector<Layer> formLayers(std::vector<Contraction> contractions);
  /// The group that ends in `root`, if a kernel can compute it.
  std::unique_ptr<Group> formGroup(mlir::Operation *root);

private:
  class Builder;

  const Nest *nestOf(mlir::Operation *op);
  llvm::SmallVector<mlir::Operation *>
  findTailEnds(mlir::Operation *contraction);
  void reserveTail(mlir::Operation *contraction);
  std::unique_ptr<Group> formEpilogue(const Contraction &contraction);

  llvm::DenseMap<mlir::Operation *, unsigned> positions;
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<std::optional<Nest>>> nests;
  /// For an op in a contraction's tail, that contraction.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> owners;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_FUSER_H
