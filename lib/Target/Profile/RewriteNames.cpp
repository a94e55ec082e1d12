#include "lib/Target/RewriteNames.h"

#include "llvm/ADT/STLExtras.h"

#include <vector>

using namespace tosac;
using llvm::StringRef;

namespace {

struct KnownRewrites {
  std::vector<StringRef> names = {
#define TOSAC_REWRITE(Class, name, kind) name,
#include "lib/Target/Rewrites.def"
  };
  std::vector<RewriteKind> kinds = {
#define TOSAC_REWRITE(Class, name, kind) RewriteKind::kind,
#include "lib/Target/Rewrites.def"
  };
};

} // namespace

static KnownRewrites &getKnownRewrites() {
  static KnownRewrites known;
  return known;
}

llvm::ArrayRef<StringRef> tosac::getRewriteNames() {
  return getKnownRewrites().names;
}

std::optional<RewriteKind> tosac::getRewriteKind(StringRef name) {
  const KnownRewrites &known = getKnownRewrites();
  for (auto [knownName, kind] : llvm::zip_equal(known.names, known.kinds))
    if (knownName == name)
      return kind;
  return std::nullopt;
}

void tosac::addRewriteName(StringRef name, RewriteKind kind) {
  getKnownRewrites().names.push_back(name);
  getKnownRewrites().kinds.push_back(kind);
}
