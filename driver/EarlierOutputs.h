// A header and a bundle's parts get names that nobody typed, and --weights can
// be taken for an input. Each may replace only what tosa-compile itself wrote
// there. These are `Inspection`s of OutputFiles.h.

#ifndef TOSAC_DRIVER_EARLIEROUTPUTS_H
#define TOSAC_DRIVER_EARLIEROUTPUTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tosac {

llvm::Expected<std::vector<std::string>>
inspectEarlierHeader(const std::string &path);

llvm::Expected<std::vector<std::string>>
inspectEarlierWeights(const std::string &path);

/// `names` are the new bundle's. Lists the regions that only the earlier had.
llvm::Expected<std::vector<std::string>>
inspectEarlierBundle(const std::string &folder,
                     llvm::ArrayRef<std::string> names);

} // namespace tosac

#endif // TOSAC_DRIVER_EARLIEROUTPUTS_H
