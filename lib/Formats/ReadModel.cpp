#include "lib/Formats/ReadModel.h"
#include "lib/Specification/VerifyModel.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

OwningOpRef<ModuleOp> tosac::readModel(llvm::SourceMgr &sources,
                                       MLIRContext &context) {
  auto module = parseSourceFile<ModuleOp>(sources, ParserConfig(&context, false));
  if (!module || failed(verifyModel(*module, Standard::Exported)))
    return nullptr;
  return module;
}
