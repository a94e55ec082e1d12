// Changes to a chip that might make a model faster. They are guesses, which
// only compiling again can confirm.

#ifndef TOSAC_LIB_REPORT_PROPOSALS_H
#define TOSAC_LIB_REPORT_PROPOSALS_H

#include "lib/Report/Report.h"
#include "lib/Target/Profile/Settings.h"

namespace tosac {

struct Proposal {
  /// Such as "add matmul to conv-engine".
  std::string description;
  std::vector<Setting> settings;
};

/// At most `limit` of them, the most promising first. `imported` is the model
/// before its rewrites, and `placed` is what became of it.
std::vector<Proposal> proposeChanges(mlir::ModuleOp imported,
                                     mlir::ModuleOp placed,
                                     const Profile &profile, size_t limit);

/// Adds to `report.improvements` what a proposal came to, if it saves enough.
void recordTrial(Report &report, const Proposal &proposal, double cycles);

} // namespace tosac

#endif // TOSAC_LIB_REPORT_PROPOSALS_H
