#include "lib/Kernels/Rows/RowGroup.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tosac::kernel {

SmallVector<int> RowGroup::findSharingLoops() const {
  SmallVector<int> loops = llvm::to_vector(llvm::seq(columnLoop()));
  for (const RowStep &step : steps)
    if (step.matrix)
      for (const Expr *node : postOrder(step.matrix))
        llvm::erase_if(loops,
                       [&](int loop) { return node->strideAlong(loop) != 0; });
  return loops;
}

int64_t RowGroup::countSharingRows() const {
  int64_t count = 1;
  for (int loop : findSharingLoops())
    count *= rows()[loop];
  return count;
}

int64_t RowGroup::macs() const {
  int64_t total = 0;
  for (const RowStep &step : steps)
    total += step.matmul ? step.matmul->macs() : 0;
  return total;
}

std::string RowGroup::describe() const {
  SmallVector<std::string> products;
  for (const RowStep &step : steps)
    if (step.matmul)
      products.push_back(step.matmul->describe());
  if (!products.empty())
    return "rows of " + llvm::join(products, " + ");
  return llvm::formatv("rows {0}x{1}", llvm::product_of(rows()),
                       steps.back().width);
}

} // namespace tosac::kernel
