// A dump is a module between two stages, which says where it stopped.

#ifndef TOSAC_PIPELINES_DUMP_H
#define TOSAC_PIPELINES_DUMP_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

#include <optional>
#include <string>

namespace tosac {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pipelines/Passes.h.inc"

struct DumpMark {
  std::string config;
  /// The last stage that ran.
  std::string stage;
};

/// Takes the mark that `tosac-mark-dump` left off `module`, if there is one. A
/// newer or damaged mark is an error.
mlir::FailureOr<std::optional<DumpMark>> takeDumpMark(mlir::ModuleOp module);

} // namespace tosac

#endif // TOSAC_PIPELINES_DUMP_H
