#ifndef TOSAC_LIB_OFFLOAD_PASSES_H
#define TOSAC_LIB_OFFLOAD_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tosac {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lib/Offload/Passes.h.inc"

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_PASSES_H
