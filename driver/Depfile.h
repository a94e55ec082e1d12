#ifndef TOSAC_DRIVER_DEPFILE_H
#define TOSAC_DRIVER_DEPFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tosac {

/// A rule for Make and Ninja. Refuses a name that neither can spell.
llvm::Expected<std::string> formatDepfile(const std::string &target,
                                          llvm::ArrayRef<std::string> read);

} // namespace tosac

#endif // TOSAC_DRIVER_DEPFILE_H
