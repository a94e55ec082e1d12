#include "lib/Rewrite/Registry.h"

#include "lib/Rewrite/Passes.h"
#include "lib/Rewrite/Patterns.h"
#include "lib/Rewrite/Rules/Rules.h"

#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/ErrorHandling.h"

#include <deque>

using namespace mlir;
using namespace tosac;

static RewriteInfo withName(RewriteInfo info, StringRef name,
                            RewriteKind kind) {
  info.name = name;
  info.kind = kind;
  return info;
}

/// A deque, since patterns and passes point into it.
static std::deque<RewriteInfo> &getRegistry() {
  static std::deque<RewriteInfo> registry = {
#define TOSAC_REWRITE(Class, name, kind)                                       \
  withName(describe##Class(), name, RewriteKind::kind),
#include "lib/Target/Rewrites.def"
  };
  return registry;
}

static const RewriteInfo *findRewrite(StringRef name) {
  for (const RewriteInfo &info : getRegistry())
    if (info.name == name)
      return &info;
  return nullptr;
}

static void registerPassOf(const RewriteInfo &info) {
  registerPass([&info] { return createRewritePass(info); });
}

void tosac::registerRewrite(const RewriteInfo &info) {
  // A plugin that is named twice registers twice.
  if (const RewriteInfo *known = findRewrite(info.name)) {
    if (known->addPatterns != info.addPatterns)
      llvm::reportFatalUsageError("two rewrites are called '" + info.name +
                                  "'; rename the plugin's");
    return;
  }
  addRewriteName(info.name, info.kind);
  registerPassOf(getRegistry().emplace_back(info));
}

std::vector<const RewriteInfo *> tosac::getRewrites() {
  auto pointers = llvm::make_pointer_range(getRegistry());
  return {pointers.begin(), pointers.end()};
}

void tosac::registerPassOfEachRewrite() {
  llvm::for_each(getRegistry(), registerPassOf);
}

#define TOSAC_REWRITE(Class, name, kind)                                       \
  void tosac::populate##Class##Patterns(RewritePatternSet &patterns,           \
                                        Steering *steering) {                  \
    findRewrite(name)->populate(patterns, steering);                           \
  }
#include "lib/Target/Rewrites.def"
