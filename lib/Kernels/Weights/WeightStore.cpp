#include "lib/Kernels/Weights/WeightStore.h"

#include "lib/Support/Resources.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace tosac::kernel {

/// Equal packings have already compared the filters' number and size.
static bool haveSameWeights(const Filters &a, const Filters &b) {
  return a.zeroPoint == b.zeroPoint && a.groups == b.groups &&
         a.formula == b.formula;
}

ElementsAttr WeightStore::get(const Filters &filters, const Packing &packing) {
  ArrayRef<char> codes = filters.formula.codes.constant.getStoredBytes();
  uint64_t hash = llvm::xxh3_64bits(StringRef(codes.data(), codes.size()));
  for (auto &[key, entry] : llvm::make_range(entries.equal_range(hash)))
    if (entry.packing == packing && haveSameWeights(entry.filters, filters))
      return entry.bytes;

  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(packing.bytes(), /*align=*/8);
  preferHugePages(blob.getMutableData());
  pack(filters, packing, blob.getMutableData().data());
  auto type = RankedTensorType::get(
      packing.bytes(), IntegerType::get(packing.element.getContext(), 8));
  ElementsAttr bytes = DenseResourceElementsAttr::get(
      type, "weights" + llvm::utostr(entries.size()), std::move(blob));
  entries.emplace(hash, Entry{filters, packing, bytes});
  return bytes;
}

} // namespace tosac::kernel
