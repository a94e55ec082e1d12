#include "lib/Output/WeightImage.h"

#include "lib/Codegen/Buffers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace tosac;

WeightImage::WeightImage(ModuleOp module,
                         function_ref<bool(LLVM::LLVMFuncOp)> canReach) {
  llvm::StringMap<SmallVector<LLVM::AddressOfOp>> uses;
  module.walk(
      [&](LLVM::AddressOfOp op) { uses[op.getGlobalName()].push_back(op); });
  auto isReachable = [&](LLVM::AddressOfOp use) {
    auto function = use->getParentOfType<LLVM::LLVMFuncOp>();
    return function && canReach(function);
  };
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    // Bufferization stores just the large constants as resources.
    auto resource =
        dyn_cast_or_null<DenseResourceElementsAttr>(global.getValueOrNull());
    SmallVector<LLVM::AddressOfOp> &own = uses[global.getSymName()];
    if (!resource || !resource.getElementType().isInteger(8) ||
        std::ssize(resource.getData()) != resource.getNumElements() ||
        !global.getConstant() || global.getSection() ||
        global.getLinkage() != LLVM::Linkage::Private ||
        global.getAlignment().value_or(1) > bufferAlignment || own.empty() ||
        !llvm::all_of(own, isReachable))
      continue;
    pieces.push_back({bytes, resource.getData(), global, std::move(own)});
    bytes += llvm::alignTo(resource.getData().size(), bufferAlignment);
  }
}

void WeightImage::redirectUses(
    function_ref<Value(OpBuilder &, LLVM::LLVMFuncOp)> getStart) {
  DenseMap<Operation *, Value> starts;
  for (Piece &piece : pieces) {
    for (LLVM::AddressOfOp use : std::exchange(piece.uses, {})) {
      auto function = use->getParentOfType<LLVM::LLVMFuncOp>();
      auto builder = OpBuilder::atBlockBegin(&function.front());
      Value &start = starts[function];
      if (!start)
        start = getStart(builder, function);
      builder.setInsertionPoint(use);
      use.replaceAllUsesWith(
          advancePointer(builder, use.getLoc(), start, piece.offset));
      use.erase();
    }
    std::exchange(piece.global, nullptr).erase();
  }
}

uint64_t WeightImage::computeHash() const {
  std::vector<uint64_t> parts;
  for (const Piece &piece : pieces) {
    parts.push_back(piece.offset);
    parts.push_back(llvm::xxh3_64bits(llvm::toStringRef(piece.contents)));
  }
  return llvm::xxh3_64bits(ArrayRef(
      reinterpret_cast<const uint8_t *>(parts.data()), 8 * parts.size()));
}

void WeightImage::write(raw_ostream &os) const {
  for (const Piece &piece : pieces) {
    os << llvm::toStringRef(piece.contents);
    os.write_zeros(llvm::offsetToAlignment(piece.contents.size(),
                                           llvm::Align(bufferAlignment)));
  }
}
