// How a profile changes the one that it extends, and a mode its profile.

#ifndef TOSAC_LIB_TARGET_PROFILE_PATCH_H
#define TOSAC_LIB_TARGET_PROFILE_PATCH_H

#include "lib/Support/Json.h"

namespace tosac {

/// Objects merge key by key, and null removes a key. An object in place of a
/// list changes single entries, which it names by index, by their "name", or in
/// a list of strings by their text. Anything else replaces what was there.
llvm::Error applyPatch(Json &base, const Json &patch);

/// The reader applies the chosen mode last, where it would undo a later change
/// under `key`. So a mode that changes `key` becomes a part of `document`
/// first.
llvm::Error settleMode(Json &document, llvm::StringRef key);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_PROFILE_PATCH_H
