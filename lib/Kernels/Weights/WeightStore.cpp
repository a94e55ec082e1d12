#include "lib/Kernels/Weights/WeightStore.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace tosac::kernel {

static StringRef getContent(const Filters &filters) {
  ArrayRef<char> bytes = filters.constant.getStoredBytes();
  return {bytes.data(), bytes.size()};
}

/// Equal packings have already compared the filters' number and size.
static bool haveSameWeights(const Filters &a, const Filters &b) {
  return a.isChannelLast == b.isChannelLast && a.zeroPoint == b.zeroPoint &&
         a.constant.getElementType() == b.constant.getElementType() &&
         getContent(a) == getContent(b);
}

ElementsAttr WeightStore::get(const Filters &filters, const Packing &packing) {
  uint64_t hash = llvm::xxh3_64bits(getContent(filters));
  for (auto &[key, entry] : llvm::make_range(entries.equal_range(hash)))
    if (entry.packing == packing && haveSameWeights(entry.filters, filters))
      return entry.bytes;

  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(packing.bytes(), /*align=*/8);
  pack(filters, packing, blob.getMutableData().data());
  auto type = RankedTensorType::get(
      packing.bytes(), IntegerType::get(packing.element.getContext(), 8));
  ElementsAttr bytes = DenseResourceElementsAttr::get(
      type, "weights" + llvm::utostr(entries.size()), std::move(blob));
  entries.emplace(hash, Entry{filters, packing, bytes});
  return bytes;
}

} // namespace tosac::kernel
