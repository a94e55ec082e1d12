// --compare: each model on each target, with each combination of --set's
// values.

#ifndef TOSAC_DRIVER_COMPARE_H
#define TOSAC_DRIVER_COMPARE_H

#include "driver/Compilation.h"
#include "driver/Workers.h"
#include "lib/Report/Sweep.h"

namespace tosac {

/// A failure of any function here has been printed.
class Comparer {
public:
  Comparer(const Request &request, OutputFiles &files);

  /// Refuses a missing file, and settings that suit no target.
  mlir::LogicalResult loadTargets();

  /// Starts on the points of `request.models[index]`. They do not need `module`
  /// or its context to last.
  mlir::LogicalResult addModel(size_t index, mlir::ModuleOp module,
                               mlir::TimingScope &timing);

  /// Gives each point of that model which is not started yet this refusal.
  void refuseModel(size_t index, llvm::StringRef refusal);

  /// Waits for all points, and adds the table. Fails if no model was imported.
  mlir::LogicalResult addTable();

private:
  llvm::Expected<Profile> getProfile(const Sweep::Point &point) const;
  mlir::LogicalResult startPoint(size_t index, Compilation &compilation,
                                 const Profile &profile);
  void endPoint(size_t index, PointSummary summary);

  const Request &request;
  OutputFiles &files;
  std::vector<Profile> targets;
  Sweep sweep;
  size_t pointsPerModel = 0, started = 0, ended = 0;
  bool hasModel = false;
  /// Last, since it writes to the others until it is destroyed.
  Workers workers;
};

} // namespace tosac

#endif // TOSAC_DRIVER_COMPARE_H
