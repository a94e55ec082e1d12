#include "lib/Support/Resources.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <set>
#include <sys/mman.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using namespace mlir;

void tosac::releaseUnusedResources(ArrayRef<ModuleOp> modules) {
  // By address, since a resource may only view the bytes of another.
  std::set<const char *> needed;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr resource) {
    needed.insert(resource.getData().data());
  });
  for (ModuleOp module : modules)
    module.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });

  DialectResourceBlobManager &manager =
      DenseResourceElementsHandle::getManagerInterface(
          ModuleOp(modules.front()).getContext())
          .getBlobManager();
  SmallVector<StringRef> unused;
  manager.getBlobMap([&](const auto &entries) {
    for (const auto &entry : entries) {
      const AsmResourceBlob *blob = entry.second.getBlob();
      if (!blob)
        continue;
      auto next = needed.lower_bound(blob->getData().begin());
      if (next == needed.end() || *next >= blob->getData().end())
        unused.push_back(entry.first());
    }
  });
  for (StringRef name : unused)
    manager.update(name, AsmResourceBlob());
#ifdef __GLIBC__
  // The holes are too small for what is allocated next.
  malloc_trim(0);
#endif
}

void tosac::preferHugePages([[maybe_unused]] MutableArrayRef<char> bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t hugePage = 2 << 20;
  void *first = bytes.data();
  if (size_t size = bytes.size(); std::align(hugePage, hugePage, first, size))
    madvise(first, size / hugePage * hugePage, MADV_HUGEPAGE);
#endif
}
