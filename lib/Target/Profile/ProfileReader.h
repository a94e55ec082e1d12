// From a profile's JSON to its structs, with every value checked.

#ifndef TOSAC_LIB_TARGET_PROFILE_PROFILEREADER_H
#define TOSAC_LIB_TARGET_PROFILE_PROFILEREADER_H

#include "lib/Support/Json.h"
#include "lib/Target/Profile.h"

namespace tosac {

/// Checks one file's version and top-level keys, before it is merged.
llvm::Error checkProfileOutline(const Json &document);

/// Reads a profile that needs no other file: it has no "extends" or "detect",
/// and its "fallback" is an object, "error" or absent.
llvm::Expected<Profile> readResolvedProfile(const Json &document);

/// The profile's "codegen" over its fallback's.
std::optional<Json> getEffectiveCodegen(const Json &document);

/// Whether `name` is a path and not the name of a shipped file.
bool looksLikePath(llvm::StringRef name);

/// The path in `value`, which is relative to the file that holds it.
std::string resolvePath(const Json &value);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_PROFILE_PROFILEREADER_H
