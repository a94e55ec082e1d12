#ifndef TOSAC_LIB_CODEGEN_PASSES_H
#define TOSAC_LIB_CODEGEN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tosac {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lib/Codegen/Passes.h.inc"

/// Registers the dialects and interface models that only code generation needs.
void registerCodegenDialects(mlir::DialectRegistry &registry);

} // namespace tosac

#endif // TOSAC_LIB_CODEGEN_PASSES_H
