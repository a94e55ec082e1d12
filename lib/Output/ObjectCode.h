#ifndef TOSAC_LIB_OUTPUT_OBJECTCODE_H
#define TOSAC_LIB_OUTPUT_OBJECTCODE_H

#include "lib/Output/WeightImage.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace tosac {

/// The names of the section for an ELF object's weights. x86-64's linkers put
/// the second beyond everything that must lie within 2 GiB of the code.
constexpr llvm::StringLiteral weightSection = ".rodata.weights",
                              farWeightSection = ".lrodata.weights";
constexpr llvm::StringLiteral weightSymbol = "tosac.weights";

/// An object file whose weights join it only as it is written.
struct ObjectCode {
  /// A whole object file. If there are `weights`, it is ELF and has an empty
  /// section for them.
  llvm::SmallVector<char, 0> withoutWeights;
  WeightImage weights;

  void write(llvm::raw_ostream &os) const;
  /// The same with a section that has the size of the weights and no bytes.
  void writeWithRoom(llvm::raw_ostream &os) const;
  /// Writes what a linker made of that, with the weights in their place.
  llvm::Error fillRoom(llvm::MemoryBufferRef linked,
                       llvm::raw_ostream &os) const;
};

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_OBJECTCODE_H
