// A tool with its own pipeline: our import and lower stages, and between them
// one of our rewrites, applied everywhere whatever the profile says.

#include "lib/Formats/ReadModel.h"
#include "lib/Rewrite/Patterns.h"
#include "lib/Support/UpstreamPolicy.h"
#include "lib/Target/Profile.h"
#include "pipelines/Registration.h"
#include "pipelines/Stages.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

static mlir::LogicalResult lowerWithMatmuls(mlir::ModuleOp module) {
  mlir::MLIRContext *context = module.getContext();
  mlir::PassManager import(context), lower(context);
  tosac::buildImportStage(import, tosac::ImportOptions());
  tosac::buildLowerStage(lower);

  mlir::RewritePatternSet patterns(context);
  tosac::populateConv1x1ToMatmulPatterns(patterns);

  // Unlike MLIR's greedy driver, applyPatterns runs no TOSA fold. Some of those
  // give wrong values.
  return mlir::success(
      mlir::succeeded(import.run(module)) &&
      mlir::succeeded(tosac::applyPatterns(module, std::move(patterns))) &&
      mlir::succeeded(lower.run(module)));
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: own-tool MODEL\n";
    return 1;
  }
  llvm::ExitOnError check("error: ");
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      check(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(argv[1]))), {});

  mlir::DialectRegistry registry;
  tosac::registerDialects(registry);
  mlir::MLIRContext context(registry);
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);

  mlir::OwningOpRef<mlir::ModuleOp> module = tosac::readModel(sources, context);
  if (!module)
    return 1;
  tosac::attachProfile(*module, check(tosac::loadProfile("generic")));
  if (mlir::failed(lowerWithMatmuls(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
