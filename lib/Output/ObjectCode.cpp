#include "lib/Output/ObjectCode.h"

#include "lib/Dialect/Interface.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

using namespace mlir;
using namespace tosac;

/// A section's bytes may lie anywhere in the file, even past the table that
/// lists it.
template <typename Elf>
static void placeWeightSection(std::string &object, uint64_t size) {
  auto file = llvm::cantFail(llvm::object::ELFFile<Elf>::create(object));
  for (const typename Elf::Shdr &section : llvm::cantFail(file.sections())) {
    StringRef name = llvm::cantFail(file.getSectionName(section));
    if (name != weightSection && name != farWeightSection)
      continue;
    auto &changed = const_cast<typename Elf::Shdr &>(section);
    changed.sh_offset = object.size();
    changed.sh_size = size;
  }
}

void ObjectCode::write(raw_ostream &os) const {
  std::string object = llvm::toStringRef(withoutWeights).str();
  if (weights.getBytes() > 0) {
    object.resize(llvm::alignTo(object.size(), bufferAlignment));
    if (object[llvm::ELF::EI_CLASS] == llvm::ELF::ELFCLASS64)
      placeWeightSection<llvm::object::ELF64LE>(object, weights.getBytes());
    else
      placeWeightSection<llvm::object::ELF32LE>(object, weights.getBytes());
  }
  os.reserveExtraSpace(object.size() + weights.getBytes());
  os << object;
  weights.write(os);
}
