// Runs any of our passes and stages on MLIR text, for tests and for replaying
// what `tosa-compile --print-pipeline` prints.

#include "lib/Rewrite/Registry.h"
#include "pipelines/Registration.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/JSON.h"

/// What the manual and the profile schema are generated from.
static void describeRewrites() {
  llvm::json::Array rewrites;
  for (const tosac::RewriteInfo *info : tosac::getRewrites())
    rewrites.push_back(
        llvm::json::Object{{"name", info->name},
                           {"step", info->isChained()},
                           {"summary", info->summary},
                           {"description", info->description.trim()}});
  llvm::outs() << llvm::json::Value(std::move(rewrites)) << "\n";
}

int main(int argc, char **argv) {
  if (argc == 2 && llvm::StringRef(argv[1]) == "--describe-rewrites") {
    describeRewrites();
    return 0;
  }
  mlir::DialectRegistry registry;
  tosac::registerDialects(registry);
  tosac::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "tosa-compile pass runner\n", registry));
}
