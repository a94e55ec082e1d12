// Decides which ops of a block form which regions.

#ifndef TOSAC_LIB_PLACEMENT_PARTITION_H
#define TOSAC_LIB_PLACEMENT_PARTITION_H

#include "lib/Target/Profile.h"

#include "mlir/IR/Block.h"

#include <string>
#include <vector>

namespace tosac {

/// Ops that run one after the other in one place.
struct Phase {
  /// Null for the CPU.
  const Unit *unit = nullptr;
  /// In block order.
  llvm::SmallVector<mlir::Operation *> ops;
};

struct Partition {
  /// Every working op of the block, in an order that they can run in.
  std::vector<Phase> phases;
  /// The ops on the CPU that a unit would take, and the reason for each.
  std::vector<std::pair<mlir::Operation *, std::string>> keptOnCpu;
};

/// Makes regions as few and as large as dependencies allow, and leaves out
/// those that do not pay. Changes no IR.
Partition partitionBlock(mlir::Block &block, const Profile &profile);

} // namespace tosac

#endif // TOSAC_LIB_PLACEMENT_PARTITION_H
