// Checks on the textual pass pipelines that configs hold.

#ifndef TOSAC_PIPELINES_PASSTEXT_H
#define TOSAC_PIPELINES_PASSTEXT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tosac {

/// Checks that `text` is a pipeline of registered passes, and returns it
/// without any `builtin.module(...)` around it, which would otherwise look for
/// a module inside the model and do nothing.
llvm::Expected<std::string> normalizePassText(llvm::StringRef text);

/// What a user should know before `text`, which has been normalized, runs on
/// TOSA ops.
std::vector<std::string> getTosaPassWarnings(llvm::StringRef text);

} // namespace tosac

#endif // TOSAC_PIPELINES_PASSTEXT_H
