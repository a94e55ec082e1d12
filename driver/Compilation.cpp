#include "driver/Compilation.h"

#include "driver/Console.h"
#include "driver/Trials.h"
#include "lib/Offload/Contract.h"
#include "lib/Support/Json.h"
#include "pipelines/Dump.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace tosac;

static StringRef getTargetName(const Request &request) {
  return request.target.empty() ? StringRef("host") : request.target;
}

static FailureOr<Profile> loadProtectedProfile(StringRef name,
                                               OutputFiles &files) {
  FailureOr<Profile> profile = orRefuse(loadProfile(name));
  if (succeeded(profile))
    files.protect("a profile that was read", profile->files);
  return profile;
}

static FailureOr<Profile> applyRequestedSettings(const Request &request,
                                                 const Profile &profile,
                                                 OutputFiles &files) {
  FailureOr<Profile> changed =
      orRefuse(applySettings(profile, request.settings));
  if (succeeded(changed))
    files.protect("a profile that was read", changed->files);
  return changed;
}

FailureOr<Profile> tosac::loadRequestedProfile(const Request &request,
                                               OutputFiles &files) {
  FailureOr<Profile> profile =
      loadProtectedProfile(getTargetName(request), files);
  if (failed(profile))
    return failure();
  return applyRequestedSettings(request, *profile, files);
}

FailureOr<Profile> tosac::getRunnableProfile(const Profile &profile,
                                             OutputFiles &files) {
  // `makeRunnable` then reads host's profile.
  if (!canRunHere(profile.codegen) &&
      failed(loadProtectedProfile("host", files)))
    return failure();
  return orRefuse(makeRunnable(profile));
}

FailureOr<Config> tosac::loadRequestedConfig(const Request &request,
                                             StringRef fallback,
                                             OutputFiles &files) {
  FailureOr<Config> config =
      orRefuse(loadConfig(request.config.empty() ? fallback : request.config));
  if (failed(config))
    return failure();
  files.protect("a config that was read", config->files);
  for (const std::string &warning : config->warnings)
    warn(warning);
  return config;
}

/// `source` is the flag or the file that names the step.
static FailureOr<size_t> findStep(const Config &config, StringRef source,
                                  StringRef name) {
  llvm::Expected<size_t> index = config.find(name);
  if (!index)
    return refuse(source + ": " + llvm::toString(index.takeError()));
  return *index;
}

static FailureOr<size_t> getRequestedBegin(const Request &request,
                                           const Config &config) {
  if (request.compileFrom.empty())
    return size_t{0};
  return findStep(config, "--compile-from", request.compileFrom);
}

FailureOr<size_t> tosac::getRequestedEnd(const Request &request,
                                         const Config &config) {
  if (request.compileTo.empty())
    return config.endOf(request.emit ? request.emit->stage : Stage::Place);
  FailureOr<size_t> last = findStep(config, "--compile-to", request.compileTo);
  if (failed(last))
    return failure();
  return *last + 1;
}

std::string tosac::getClosingPassText(const Request &request,
                                      const Config &config) {
  if (!request.compileTo.empty())
    return "tosac-mark-dump{config=" + config.name +
           " stage=" + request.compileTo + "}";
  bool isMlir = request.emit && (request.emit->kind == EmitKind::Tosa ||
                                 request.emit->kind == EmitKind::Linalg);
  return isMlir ? "tosac-strip-records" : "";
}

FailureOr<std::string> tosac::getPipelineText(const Request &request,
                                              OutputFiles &files) {
  // A dump carries its own profile, which the settings are then for.
  bool keepsProfile = request.target.empty() && !request.compileFrom.empty() &&
                      request.compileFrom != "import";
  FailureOr<Profile> profile =
      loadRequestedProfile(keepsProfile ? Request() : request, files);
  if (failed(profile))
    return failure();
  FailureOr<Config> config =
      loadRequestedConfig(request, profile->pipeline, files);
  if (failed(config))
    return failure();
  FailureOr<size_t> begin = getRequestedBegin(request, *config);
  FailureOr<size_t> end = getRequestedEnd(request, *config);
  if (failed(begin) || failed(end))
    return failure();

  SmallVector<std::string> parts;
  keepsProfile &= *begin != 0;
  std::string options =
      keepsProfile ? "target=\"\""
                   : formatPassOption("target", getTargetName(request));
  if (!request.settings.empty())
    options +=
        " set=" +
        llvm::join(llvm::map_to_vector(request.settings, toPassOption), ",");
  if (!keepsProfile || !request.settings.empty())
    parts.push_back("tosac-attach-target{" + options + "}");
  for (size_t index = *begin; index < *end; ++index)
    parts.push_back(getPassText(config->steps[index], request.options));
  parts.push_back(getClosingPassText(request, *config));
  llvm::erase(parts, "");
  return "builtin.module(" + llvm::join(parts, ",") + ")\n";
}

//===----------------------------------------------------------------------===//
// Starting and resuming
//===----------------------------------------------------------------------===//

static FailureOr<Profile> chooseProfile(const Request &request, ModuleOp module,
                                        bool resumes, OutputFiles &files) {
  if (!resumes || !request.target.empty() || !module->hasAttr(profileAttrName))
    return loadRequestedProfile(request, files);
  if (const Profile *carried = getTargetProfile(module))
    return applyRequestedSettings(request, *carried, files);
  return failure();
}

static FailureOr<Config> chooseConfig(const Request &request,
                                      const Profile &profile,
                                      const std::optional<DumpMark> &mark,
                                      OutputFiles &files) {
  if (!mark || !request.config.empty())
    return loadRequestedConfig(request, profile.pipeline, files);
  FailureOr<std::vector<std::string>> shipped =
      orRefuse(getShippedConfigNames());
  if (failed(shipped))
    return failure();
  FailureOr<Config> config = loadRequestedConfig(
      request,
      llvm::is_contained(*shipped, mark->config) ? mark->config
                                                 : profile.pipeline,
      files);
  if (succeeded(config) && config->name != mark->config)
    return refuse(request.model + ": this dump was made with the config " +
                  quote(mark->config) + "; give its file with --config");
  return config;
}

/// The index of the first step to run.
static FailureOr<size_t> chooseBegin(const Request &request,
                                     const Config &config,
                                     const std::optional<DumpMark> &mark) {
  FailureOr<size_t> asked = getRequestedBegin(request, config);
  if (!mark || failed(asked))
    return asked;
  FailureOr<size_t> last = findStep(config, request.model, mark->stage);
  if (failed(last))
    return failure();

  // A dump knows where it stopped, so naming the stage that made it, as with
  // --compile-to, is as clear as naming the next.
  auto isStage = [&](size_t index) {
    return config.steps[index].getStage().has_value();
  };
  bool agrees =
      *asked == *last ||
      (*asked > *last && llvm::none_of(llvm::seq(*last + 1, *asked), isStage));
  if (!request.compileFrom.empty() && !agrees)
    return refuse(request.model + ": this dump stopped after " +
                  quote(mark->stage) + ", so it cannot start at " +
                  quote(request.compileFrom) +
                  "; leave out --compile-from to resume there");
  return *last + 1;
}

static bool hasThreads(const CodegenProfile &codegen) {
  llvm::Triple triple(llvm::Triple::normalize(codegen.triple));
  return !triple.isOSUnknown() && !triple.isWasm();
}

FailureOr<Compilation> Compilation::start(const Request &request,
                                          ModuleOp module, TimingScope &timing,
                                          OutputFiles &files) {
  FailureOr<std::optional<DumpMark>> found = takeDumpMark(module);
  if (failed(found))
    return failure();
  const std::optional<DumpMark> &mark = *found;
  bool resumes = mark || !request.compileFrom.empty();

  FailureOr<Profile> profile = chooseProfile(request, module, resumes, files);
  if (failed(profile))
    return failure();
  FailureOr<Config> config = chooseConfig(request, *profile, mark, files);
  if (failed(config))
    return failure();
  FailureOr<size_t> begin = chooseBegin(request, *config, mark);
  if (failed(begin))
    return failure();

  Compilation compilation(request, module, timing);
  compilation.profile = std::move(*profile);
  compilation.config = std::move(*config);
  compilation.next = *begin;
  if (resumes && failed(compilation.checkResumption()))
    return failure();

  if (failed(compilation.attach(compilation.profile, files)))
    return failure();
  return compilation;
}

LogicalResult Compilation::attach(const Profile &target, OutputFiles &files) {
  profile = target;
  FailureOr<Profile> attached = target;
  if (request.runnable)
    attached = getRunnableProfile(target, files);
  if (failed(attached))
    return failure();
  if (llvm::Error error = files.checkClaims())
    return refuse(std::move(error));
  attachProfile(module, *attached);

  if (options.threads > 1 && !hasThreads(attached->codegen)) {
    warn("--threads has no effect: " + quote(attached->codegen.triple) +
         " has no system to run OpenMP's threads on, so the code uses one; "
         "remove the flag");
    options.threads = 1;
  }
  return success();
}

LogicalResult Compilation::checkResumption() const {
  const Profile *carried =
      module->hasAttr(profileAttrName) ? getTargetProfile(module) : nullptr;
  if (carried && carried->name != profile.name && hasRun(Stage::Rewrite))
    return refuse(request.model + ": this dump was compiled for " +
                  quote(carried->name) + ", not " + quote(profile.name) +
                  "; leave out --target, or start from the model");
  if (request.runnable && hasRun(Stage::Codegen) &&
      !canRunHere(profile.codegen))
    return refuse(request.model + ": this machine cannot run code for " +
                  quote(profile.name) +
                  "; resume from a dump made before 'codegen'");
  if ((options.offload == "vela" || options.offload == "check") &&
      hasRun(Stage::Lower))
    return refuse(request.model +
                  ": this dump is past 'lower', too late for --vela or "
                  "--driver; resume from an earlier one");
  if (request.runnable && marks::driverAlignment.get(module))
    return refuse(request.model +
                  ": this dump calls its unit's driver, so it cannot run "
                  "alone; resume from a dump made before 'lower'");

  auto warnIfLate = [&](bool isGiven, StringRef flag, Stage user) {
    if (isGiven && hasRun(user))
      warn(flag + " has no effect after " +
           quote(getStageNames()[static_cast<size_t>(user)]) +
           "; give it when making the dump");
  };
  if (!request.settings.empty() && hasRun(Stage::Rewrite))
    warn("--set changes only the stages that this dump has not been through; "
         "give it when making the dump");
  warnIfLate(!options.entry.empty(), "--entry", Stage::Import);
  warnIfLate(!options.inputShapes.empty(), "--input-shape", Stage::Import);
  warnIfLate(!options.cut.empty(), "--cut", Stage::Import);
  warnIfLate(!options.state.empty(), "--state", Stage::Import);
  warnIfLate(!options.name.empty(), "--name", Stage::Codegen);
  warnIfLate(options.threads != 1, "--threads", Stage::Codegen);
  return success();
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

LogicalResult Compilation::runStep(const ConfigStep &step) {
  std::string name = step.name.empty() ? "passes" : step.name;
  setActivity("running " + name + " (" + Twine(next + 1) + " of " +
              Twine(config.steps.size()) + ")");
  auto pm = PassManager::on<ModuleOp>(module.getContext());
  pm.enableVerifier(request.verifyEach);
  TimingScope stepTiming = timing.nest(name);
  pm.enableTiming(stepTiming);
  if (failed(applyPassManagerCLOptions(pm)))
    return failure();
  return runPassText(module, getPassText(step, options), pm);
}

LogicalResult Compilation::runTo(size_t end) {
  if (next > end)
    return refuse(request.model + ": this dump is already past " +
                  quote(config.steps[next - 1].name) +
                  ", too late for what is asked; start from the model or from "
                  "an earlier dump");
  while (true) {
    if (next == config.endOf(Stage::Import) && getTrialLimit(*this) != 0)
      imported = module.clone();
    if (!request.report.empty() && !report &&
        next == config.endOf(Stage::Place)) {
      report = collectReport(module, llvm::sys::path::filename(request.model));
      if (imported && failed(runTrials(*this, *imported)))
        return failure();
      imported = nullptr;
    }
    if (next == end)
      return success();
    if (failed(runStep(config.steps[next])))
      return failure();
    ++next;
  }
}
