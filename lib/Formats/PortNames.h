#ifndef TOSAC_LIB_FORMATS_PORTNAMES_H
#define TOSAC_LIB_FORMATS_PORTNAMES_H

#include "llvm/ADT/StringRef.h"

namespace tosac {

/// The argument or result attribute that holds the model's name for an input or
/// output, if it has one.
inline constexpr llvm::StringLiteral declaredNameAttrName = "tosac.name";

} // namespace tosac

#endif // TOSAC_LIB_FORMATS_PORTNAMES_H
