#ifndef TOSAC_LIB_OUTPUT_OBJECTCODE_H
#define TOSAC_LIB_OUTPUT_OBJECTCODE_H

#include "lib/Output/WeightImage.h"

namespace tosac {

/// The names of the section for an ELF object's weights. x86-64's linkers put
/// the second beyond everything that must lie within 2 GiB of the code.
constexpr llvm::StringLiteral weightSection = ".rodata.weights",
                              farWeightSection = ".lrodata.weights";

/// An object file whose weights join it only as it is written.
struct ObjectCode {
  /// A whole object file. If there are `weights`, it is ELF and has an empty
  /// section for them.
  llvm::SmallVector<char, 0> withoutWeights;
  WeightImage weights;

  void write(llvm::raw_ostream &os) const;
};

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_OBJECTCODE_H
