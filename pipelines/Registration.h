#ifndef TOSAC_PIPELINES_REGISTRATION_H
#define TOSAC_PIPELINES_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace tosac {

/// Registers the dialects and interfaces that the stages use.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers every pass, and each stage as the pipeline `tosac-<stage>`.
void registerPasses();

} // namespace tosac

#endif // TOSAC_PIPELINES_REGISTRATION_H
