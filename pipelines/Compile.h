// Runs a config on a module. A program that embeds the compiler needs only:
//
//   registerPasses();
//   MLIRContext context(registry);  // after registerDialects(registry)
//   auto module = readModel(sources, context);
//   compileModule(*module, *loadProfile("host"), *loadConfig("default"));
//   emitObject(*module, os);

#ifndef TOSAC_PIPELINES_COMPILE_H
#define TOSAC_PIPELINES_COMPILE_H

#include "lib/Target/Profile.h"
#include "pipelines/Config.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tosac {

/// What belongs to one model, rather than to a target or a config.
struct CompileOptions {
  /// The function to compile; empty leaves the choice to the import stage.
  std::string entry;
  /// In argument order. `ShapedType::kDynamic` leaves a size open.
  std::vector<std::vector<int64_t>> inputShapes;
  /// The prefix of the C functions; empty for "model".
  std::string name;
  unsigned threads = 1;
  /// Whether the code times each kernel.
  bool profile = false;
  /// Whether each kernel's plan is printed to standard error.
  bool printKernels = false;
  /// The names of the tensors that become the outputs; empty keeps the model's.
  std::vector<std::string> cut;
  /// Who runs the regions. Empty calls the drivers that the profile names;
  /// "vela" adds Ethos-U regions; "cpu" leaves all of them to the CPU; "check"
  /// computes each layer both ways.
  std::string offload;
  /// The outputs and inputs that become variables, each as `OUTPUTS=INPUTS`.
  std::vector<std::string> state;
};

/// Runs `config` for `profile`, from a model as it was read to the end of
/// `last`. A failure has been reported as a diagnostic.
mlir::LogicalResult compileModule(mlir::ModuleOp module, const Profile &profile,
                                  const Config &config,
                                  const CompileOptions &options = {},
                                  Stage last = Stage::Codegen);

/// The textual pipeline of one step, on a module. It may be empty.
std::string getPassText(const ConfigStep &step, const CompileOptions &options);

/// Adds a textual pipeline to `pm`, and runs that on `module`.
mlir::LogicalResult runPassText(mlir::ModuleOp module, llvm::StringRef text,
                                mlir::PassManager &pm);

/// "key=value", quoted where a textual pipeline needs it.
std::string formatPassOption(llvm::StringRef key, llvm::StringRef value);

} // namespace tosac

#endif // TOSAC_PIPELINES_COMPILE_H
