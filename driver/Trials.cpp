#include "driver/Trials.h"

#include "driver/Console.h"
#include "driver/Workers.h"
#include "lib/Report/Proposals.h"
#include "lib/Report/Sweep.h"
#include "lib/Support/Json.h"

using namespace mlir;
using namespace tosac;

static ArrayRef<ConfigStep> getTrialSteps(const Config &config) {
  return ArrayRef(config.steps)
      .take_front(config.endOf(Stage::Place))
      .drop_front(config.endOf(Stage::Import));
}

unsigned tosac::getTrialLimit(const Compilation &compilation) {
  const Request &request = compilation.request;
  if (request.report.empty() || request.reportFormat == ReportFormat::Csv ||
      request.action != Request::Action::Compile ||
      compilation.profile.units.empty())
    return 0;
  // A config's own pass may print, or write a file that a trial would replace.
  bool hasOwnPasses = llvm::any_of(
      getTrialSteps(compilation.config),
      [](const ConfigStep &step) { return step.passes.has_value(); });
  return request.trials.value_or(hasOwnPasses ? 0 : 8);
}

static PointSummary compileTrial(const Compilation &compilation,
                                 ModuleOp module, const Profile &profile) {
  DiagnosticKeeper kept(*module.getContext());
  attachProfile(module, profile);
  for (const ConfigStep &step : getTrialSteps(compilation.config)) {
    auto pm = PassManager::on<ModuleOp>(module.getContext());
    pm.enableVerifier(false);
    if (failed(runPassText(module, getPassText(step, compilation.options), pm)))
      return {.refusal = "refused"};
  }
  return {.cycles = collectReport(module, "").cost.cycles};
}

LogicalResult tosac::runTrials(Compilation &compilation, ModuleOp imported) {
  std::vector<Proposal> proposals =
      proposeChanges(imported, compilation.module, compilation.profile,
                     getTrialLimit(compilation));
  Workers workers;
  for (const Proposal &proposal : proposals) {
    setActivity("trying changes to the chip (" +
                Twine(&proposal - proposals.data() + 1) + " of " +
                Twine(proposals.size()) + ")");
    // Some cannot be stated, such as an op for which a driver has no function.
    std::optional<Profile> changed = llvm::expectedToOptional(
        applySettings(compilation.profile, proposal.settings));
    if (!changed)
      continue;
    auto compile = [&] {
      return compileTrial(compilation, imported, *changed).encode();
    };
    auto record = [&compilation, &proposal](StringRef result) {
      std::optional<PointSummary> summary = PointSummary::decode(result);
      if (!summary)
        warn("the report leaves out " + quote(proposal.description) +
             ", whose trial stopped; --trials=0 tries nothing");
      else if (summary->refusal.empty())
        recordTrial(*compilation.report, proposal, summary->cycles);
    };
    if (failed(workers.start(compile, record)))
      return failure();
  }
  workers.finish();
  return success();
}
