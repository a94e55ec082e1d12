#ifndef TOSAC_LIB_KERNELS_WEIGHTS_TIEDTABLES_H
#define TOSAC_LIB_KERNELS_WEIGHTS_TIEDTABLES_H

#include "lib/Kernels/Weights/WeightStore.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace tosac::kernel {

/// The large constants that a block gathers from. One whose rows are also a
/// layer's filters, as a tied embedding's are, need be stored only as packed.
class TiedTables {
public:
  explicit TiedTables(mlir::Block &block);

  bool hasOneOfSize(int64_t elements) const;
  /// Has each gather of the codes of `filters` find them in `store`.
  void redirect(const Filters &filters, const Packing &packing,
                WeightStore &store);

private:
  mlir::Block &block;
  llvm::SmallVector<std::pair<mlir::tensor::ExtractOp, Constant>> reads;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_TIEDTABLES_H
