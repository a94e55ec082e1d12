// A vendor's own pass, which config.json runs after the rewrite stage:
//
//   tosa-compile model.mlir --load-pass-plugin=libCountOps.so
//       --config=config.json

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

namespace {

struct CountOpsPass
    : mlir::PassWrapper<CountOpsPass, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CountOpsPass)

  CountOpsPass() = default;
  CountOpsPass(const CountOpsPass &other) : PassWrapper(other) {}

  llvm::StringRef getArgument() const override { return "example-count-ops"; }
  llvm::StringRef getDescription() const override {
    return "Print how many ops have the given name";
  }

  void runOnOperation() override {
    int count = 0;
    getOperation().walk([&](mlir::Operation *op) {
      count += op->getName().getStringRef() == opName;
    });
    llvm::errs() << opName << ": " << count << "\n";
    markAllAnalysesPreserved();
  }

  Option<std::string> opName{*this, "op", llvm::cl::desc("The op to count")};
};

} // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "CountOps", "1",
          [] { mlir::PassRegistration<CountOpsPass>(); }};
}
