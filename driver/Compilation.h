// One module on its way through the steps of a config.

#ifndef TOSAC_DRIVER_COMPILATION_H
#define TOSAC_DRIVER_COMPILATION_H

#include "driver/Request.h"
#include "lib/Report/Report.h"

#include "mlir/Support/Timing.h"

#include <optional>
#include <string>

namespace tosac {

/// A failure of any function here has been printed. Those that take `files`
/// protect there what they read.
class Compilation {
public:
  /// Settles the profile, the config and the first step, from the flags and
  /// from what a dump says about itself.
  static mlir::FailureOr<Compilation> start(const Request &request,
                                            mlir::ModuleOp module,
                                            mlir::TimingScope &timing,
                                            OutputFiles &files);

  /// Makes `target` the profile of the steps that have not run yet.
  mlir::LogicalResult attach(const Profile &target, OutputFiles &files);

  /// Runs the steps that have not run yet, up to the index `end`.
  mlir::LogicalResult runTo(size_t end);
  mlir::LogicalResult runThrough(Stage stage) {
    return runTo(config.endOf(stage));
  }
  mlir::LogicalResult runImport() {
    return hasRun(Stage::Import) ? mlir::success() : runThrough(Stage::Import);
  }
  bool hasRun(Stage stage) const { return next > config.indexOf(stage); }

  const Request &request;
  mlir::ModuleOp module;
  Profile profile;
  Config config;
  CompileOptions options;
  /// Set as the place stage ends, if the request needs it.
  std::optional<Report> report;

private:
  Compilation(const Request &request, mlir::ModuleOp module,
              mlir::TimingScope &timing)
      : request(request), module(module), options(request.options),
        timing(timing) {}

  /// Refuses, or warns of, flags that come too late for the steps that have
  /// run.
  mlir::LogicalResult checkResumption() const;
  mlir::LogicalResult runStep(const ConfigStep &step);

  mlir::TimingScope &timing;
  size_t next = 0;
  /// The model before its rewrites, until the report's trials have used it.
  mlir::OwningOpRef<mlir::ModuleOp> imported;
};

/// The profile of --target and --set.
mlir::FailureOr<Profile> loadRequestedProfile(const Request &request,
                                              OutputFiles &files);

/// What --runnable makes of a profile.
mlir::FailureOr<Profile> getRunnableProfile(const Profile &profile,
                                            OutputFiles &files);

/// The config of --config, else `fallback`. Prints its warnings.
mlir::FailureOr<Config> loadRequestedConfig(const Request &request,
                                            llvm::StringRef fallback,
                                            OutputFiles &files);

/// The index past the last step that --emit or --compile-to needs.
mlir::FailureOr<size_t> getRequestedEnd(const Request &request,
                                        const Config &config);

/// The pass that turns the module into a dump or into IR for other tools.
std::string getClosingPassText(const Request &request, const Config &config);

/// The text of --print-pipeline.
mlir::FailureOr<std::string> getPipelineText(const Request &request,
                                             OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_COMPILATION_H
