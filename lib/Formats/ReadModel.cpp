#include "lib/Formats/ReadModel.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

OwningOpRef<ModuleOp> tosac::readModel(llvm::SourceMgr &sources,
                                       MLIRContext &context) {
  return parseSourceFile<ModuleOp>(sources, ParserConfig(&context));
}
