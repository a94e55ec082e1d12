// The names that a profile may give a policy.

#ifndef TOSAC_LIB_TARGET_REWRITENAMES_H
#define TOSAC_LIB_TARGET_REWRITENAMES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace tosac {

enum class RewriteKind {
  /// Integer results stay the same for every input.
  Exact,
  /// It assumes something about the inputs, or can move a quantised value. So
  /// "*" never turns it on.
  ByNameOnly,
};

/// The keys of "rewrites", apart from "*".
llvm::ArrayRef<llvm::StringRef> getRewriteNames();

/// Nothing for a name that is not one of them.
std::optional<RewriteKind> getRewriteKind(llvm::StringRef name);

/// The part of `registerRewrite` (lib/Rewrite/Registry.h) that profiles need.
void addRewriteName(llvm::StringRef name, RewriteKind kind);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_REWRITENAMES_H
