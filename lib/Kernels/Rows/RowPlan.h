// How a group of rows runs. Each band of rows goes through all of the phases
// before the next band starts.

#ifndef TOSAC_LIB_KERNELS_ROWS_ROWPLAN_H
#define TOSAC_LIB_KERNELS_ROWS_ROWPLAN_H

#include "lib/Kernels/Plan/LayerPlan.h"
#include "lib/Kernels/Rows/RowGroup.h"

namespace tosac::kernel {

/// One loop along a row, for all the steps that can share it.
struct RowPass {
  int64_t width = 1, lanes = 1;
  llvm::SmallVector<const RowStep *> steps;
  /// Nodes that it stores for later passes, and that it loads from earlier ones
  /// or from a product.
  llvm::SmallVector<const Expr *> kept, loaded;
  /// Nodes that are the same all along the row.
  llvm::SmallVector<const Expr *> invariants;
};

/// A band of rows times a matrix.
struct RowProduct {
  enum Method {
    /// The matrix is packed once for all the rows that share it.
    Packed,
    /// It is read where it lies, with the lanes along its columns.
    AlongColumns,
    /// The same, with the lanes along its depth. They are added up at the end.
    AlongDepth,
  };

  const RowStep *step;
  Method method;
  /// Only the dot, the tile and the packing are used.
  LayerPlan tiles;
  /// The number of the store that holds the band's rows.
  size_t factors = 0;
};

/// Passes that run on one row after another, then products of the whole band.
struct RowPhase {
  std::vector<RowPass> passes;
  std::vector<RowProduct> products;
};

/// Scratch memory for rows, which serves one value after another.
struct RowStore {
  bool operator==(const RowStore &) const = default;

  int64_t width;
  mlir::Type element;
  /// Whether each row of a band has a place of its own.
  bool holdsBand;
};

struct RowPlan {
  const RowGroup *group;
  std::vector<RowPhase> phases;
  std::vector<RowStore> stores;
  /// For each kept node, and the result of each product.
  llvm::DenseMap<const Expr *, size_t> storeOf{};
  /// The loops of rows, outermost first. Matrices change only along the first
  /// `matrixLoops`, and the last runs in bands.
  llvm::SmallVector<int> loops;
  size_t matrixLoops = 0;
  int64_t bandRows = 1, tasks = 1;
};

RowPlan planRows(const Machine &machine, const RowGroup &group);

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const RowPlan &plan);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ROWS_ROWPLAN_H
