// The pass of each optional rewrite. They differ only in their patterns.

#include "lib/Dialect/Dialect.h"
#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Rewrite/Steering.h"
#include "lib/Support/UpstreamPolicy.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

/// Applies the patterns as the module's profile says, and records the
/// decisions. `policy`, unless empty, overrides the profile's, which may then
/// be absent.
static LogicalResult runRewrite(ModuleOp module, StringRef policy,
                                const RewriteInfo &info) {
  std::optional<Policy> forced;
  for (Policy known :
       {Policy::Always, Policy::Never, Policy::IfUnsupported, Policy::IfFaster})
    if (policy == toString(known))
      forced = known;
  if (!policy.empty() && !forced)
    return emitError(module.getLoc())
           << "unknown policy '" << policy
           << "'; use always, never, if-unsupported or if-faster";

  const Profile *profile = forced && !module->hasAttr(profileAttrName)
                               ? &getProfileWithoutLimits()
                               : getTargetProfile(module);
  if (!profile)
    return failure();

  Steering steering(*profile, forced);
  RewritePatternSet patterns(module.getContext());
  info.populate(patterns, &steering);
  if (failed(applyPatterns(module, std::move(patterns), &steering)))
    return failure();
  appendDecisions(module, steering.getDecisions());
  return success();
}

namespace {

class RewritePass : public PassWrapper<RewritePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RewritePass)

  RewritePass(const RewriteInfo &info, bool isBeforeSearch) : info(info) {
    beforeSearch = isBeforeSearch;
  }
  RewritePass(const RewritePass &other)
      : PassWrapper(other), info(other.info) {}

  StringRef getName() const override { return argument; }
  StringRef getArgument() const override { return argument; }
  StringRef getDescription() const override { return info.summary; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<func::FuncDialect, tensor::TensorDialect, tosa::TosaDialect,
                    TosacDialect>();
  }

  void runOnOperation() override {
    if (beforeSearch) {
      const Profile *profile = getTargetProfile(getOperation());
      if (!profile)
        return signalPassFailure();
      if (profile->policy(info.name) != Policy::Always)
        return markAllAnalysesPreserved();
    }
    if (failed(runRewrite(getOperation(), policy, info)))
      signalPassFailure();
  }

private:
  const RewriteInfo &info;
  std::string argument = ("tosac-" + info.name).str();
  Option<std::string> policy{
      *this, "policy", llvm::cl::desc("A policy in place of the profile's")};
  Option<bool> beforeSearch{
      *this, "before-search",
      llvm::cl::desc("Leave every policy but always to the search")};
};

} // namespace

std::unique_ptr<Pass> tosac::createRewritePass(const RewriteInfo &info,
                                               bool beforeSearch) {
  return std::make_unique<RewritePass>(info, beforeSearch);
}
