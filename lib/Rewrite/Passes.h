#ifndef TOSAC_LIB_REWRITE_PASSES_H
#define TOSAC_LIB_REWRITE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tosac {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lib/Rewrite/Passes.h.inc"

struct RewriteInfo;

/// The pass `tosac-NAME`, which applies one rewrite as the profile says. With
/// `beforeSearch` it applies only the policy `always`.
std::unique_ptr<mlir::Pass> createRewritePass(const RewriteInfo &info,
                                              bool beforeSearch = false);
void registerPassOfEachRewrite();

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_PASSES_H
