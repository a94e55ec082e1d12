#include "lib/Output/ObjectCode.h"

#include "lib/Dialect/Interface.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace mlir;
using namespace tosac;

/// A section's bytes may lie anywhere in the file, even past the table that
/// lists it.
template <typename Elf>
static void placeWeightSection(std::string &object, uint64_t size,
                               unsigned type) {
  auto file = llvm::cantFail(llvm::object::ELFFile<Elf>::create(object));
  for (const typename Elf::Shdr &section : llvm::cantFail(file.sections())) {
    StringRef name = llvm::cantFail(file.getSectionName(section));
    if (name != weightSection && name != farWeightSection)
      continue;
    auto &changed = const_cast<typename Elf::Shdr &>(section);
    changed.sh_offset = object.size();
    changed.sh_size = size;
    changed.sh_type = type;
  }
}

static std::string describeWeights(const ObjectCode &code, unsigned type) {
  std::string object = llvm::toStringRef(code.withoutWeights).str();
  if (int64_t size = code.weights.getBytes()) {
    object.resize(llvm::alignTo(object.size(), bufferAlignment));
    if (object[llvm::ELF::EI_CLASS] == llvm::ELF::ELFCLASS64)
      placeWeightSection<llvm::object::ELF64LE>(object, size, type);
    else
      placeWeightSection<llvm::object::ELF32LE>(object, size, type);
  }
  return object;
}

void ObjectCode::write(raw_ostream &os) const {
  std::string object = describeWeights(*this, llvm::ELF::SHT_PROGBITS);
  os.reserveExtraSpace(object.size() + weights.getBytes());
  os << object;
  weights.write(os);
}

void ObjectCode::writeWithRoom(raw_ostream &os) const {
  os << describeWeights(*this, llvm::ELF::SHT_NOBITS);
}

llvm::Error ObjectCode::fillRoom(llvm::MemoryBufferRef linked,
                                 raw_ostream &os) const {
  auto library = llvm::object::ObjectFile::createELFObjectFile(linked);
  if (!library)
    return library.takeError();
  for (llvm::object::SymbolRef symbol : (*library)->symbols()) {
    if (llvm::cantFail(symbol.getName()) != weightSymbol)
      continue;
    llvm::object::ELFSectionRef section = *llvm::cantFail(symbol.getSection());
    if (section.getType() != llvm::ELF::SHT_PROGBITS)
      break;
    uint64_t start = section.getOffset() + llvm::cantFail(symbol.getAddress()) -
                     section.getAddress();
    os.reserveExtraSpace(linked.getBufferSize());
    os << linked.getBuffer().take_front(start);
    weights.write(os);
    os << linked.getBuffer().substr(start + weights.getBytes());
    return llvm::Error::success();
  }
  return llvm::createStringError("lld left no room for the weights; name a C "
                                 "compiler in TOSAC_CC, or use --emit=object");
}
