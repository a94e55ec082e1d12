// Ops in which each row of the result depends on one row of each tensor before
// it: a norm, a softmax, or all of attention. They become one kernel, and no
// tensor between them is ever stored whole.
//
// The group's loops are the rows, then the column, then the depth of a matmul.
// A row may change its width from step to step, so the last two have no fixed
// extent.

#ifndef TOSAC_LIB_KERNELS_ROWS_ROWGROUP_H
#define TOSAC_LIB_KERNELS_ROWS_ROWGROUP_H

#include "lib/Kernels/Fusion/Fuser.h"

namespace tosac::kernel {

/// What is done with `value` at each of `width` columns.
struct RowStep {
  enum Use {
    /// It is reduced to `result`, one number for the row.
    Reduce,
    /// The row is multiplied by a matrix, which gives the row `result`.
    Multiply,
    /// It is the group's output.
    Store,
  };

  Use use;
  int64_t width;
  const Expr *value;
  /// A leaf, by which later steps read this one.
  const Expr *result = nullptr;

  /// For `Reduce`: `combined` is a function of the leaves `running` and `next`,
  /// which may be applied in any order, and `identity` changes nothing in it.
  const Expr *running = nullptr, *next = nullptr, *combined = nullptr,
             *identity = nullptr;

  /// For `Multiply`: the matrix at each depth and column. Both factors have had
  /// their zero points taken off.
  const Expr *matrix = nullptr;
  const Contraction *matmul = nullptr;
};

struct RowGroup : Group {
  using Group::Group;

  llvm::ArrayRef<int64_t> rows() const {
    return llvm::ArrayRef(program.extents).drop_back(2);
  }
  int columnLoop() const { return rows().size(); }
  int depthLoop() const { return rows().size() + 1; }
  /// The loops of rows along which no matrix changes.
  llvm::SmallVector<int> findSharingLoops() const;
  /// The rows that are multiplied by the same matrices.
  int64_t countSharingRows() const;
  int64_t macs() const;
  std::string describe() const;

  /// Each after those that it reads.
  std::vector<RowStep> steps;
};

/// Calls `replace` on each group of `block`, last first, and then erases the
/// group's ops.
void replaceRowGroups(mlir::Block &block,
                      llvm::function_ref<void(const RowGroup &)> replace);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ROWS_ROWGROUP_H
