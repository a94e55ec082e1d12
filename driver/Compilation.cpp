#include "driver/Compilation.h"

#include "driver/Console.h"
#include "lib/Support/Json.h"
#include "pipelines/Dump.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace tosac;

static StringRef getTargetName(const Request &request) {
  return request.target.empty() ? StringRef("host") : request.target;
}

FailureOr<Profile> tosac::loadRequestedProfile(const Request &request) {
  return orRefuse(loadProfile(getTargetName(request)));
}

FailureOr<Config> tosac::loadRequestedConfig(const Request &request,
                                             StringRef fallback) {
  FailureOr<Config> config =
      orRefuse(loadConfig(request.config.empty() ? fallback : request.config));
  if (succeeded(config))
    for (const std::string &warning : config->warnings)
      warn(warning);
  return config;
}

/// The index past the step that `flag` names.
static FailureOr<size_t> findEnd(const Config &config, StringRef flag,
                                 StringRef name) {
  llvm::Expected<size_t> index = config.find(name);
  if (!index)
    return refuse(flag + ": " + llvm::toString(index.takeError()));
  return *index + 1;
}

FailureOr<size_t> tosac::getRequestedEnd(const Request &request,
                                         const Config &config) {
  if (!request.compileTo.empty())
    return findEnd(config, "--compile-to", request.compileTo);
  return config.endOf(request.emit ? request.emit->stage : Stage::Place);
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

FailureOr<std::string> tosac::getPipelineText(const Request &request) {
  FailureOr<Profile> profile = loadRequestedProfile(request);
  if (failed(profile))
    return failure();
  FailureOr<Config> config = loadRequestedConfig(request, profile->pipeline);
  if (failed(config))
    return failure();
  FailureOr<size_t> begin = size_t{0};
  if (!request.compileFrom.empty())
    begin = findEnd(*config, "--compile-from", request.compileFrom);
  FailureOr<size_t> end = getRequestedEnd(request, *config);
  if (failed(begin) || failed(end))
    return failure();

  SmallVector<std::string> parts;
  // A dump carries its own profile.
  if (*begin == 0 || !request.target.empty())
    parts.push_back("tosac-attach-target{" +
                    formatPassOption("target", getTargetName(request)) + "}");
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
                                        bool resumes) {
  if (!resumes || !module->hasAttr(profileAttrName))
    return loadRequestedProfile(request);
  const Profile *carried = getProfile(module);
  if (!carried)
    return failure();
  if (request.target.empty())
    return *carried;
  return loadRequestedProfile(request);
}

static FailureOr<Config> chooseConfig(const Request &request,
                                      const Profile &profile,
                                      const std::optional<DumpMark> &mark) {
  if (!mark || !request.config.empty())
    return loadRequestedConfig(request, profile.pipeline);
  FailureOr<std::vector<std::string>> shipped =
      orRefuse(getShippedConfigNames());
  if (failed(shipped))
    return failure();
  FailureOr<Config> config = loadRequestedConfig(
      request, llvm::is_contained(*shipped, mark->config) ? mark->config
                                                          : profile.pipeline);
  if (succeeded(config) && config->name != mark->config)
    return refuse(request.model + ": this dump was made with the config " +
                  quote(mark->config) + "; give its file with --config");
  return config;
}

FailureOr<Compilation> Compilation::start(const Request &request,
                                          ModuleOp module,
                                          TimingScope &timing) {
  FailureOr<std::optional<DumpMark>> found = takeDumpMark(module);
  if (failed(found))
    return failure();
  const std::optional<DumpMark> &mark = *found;
  StringRef lastStage = mark ? mark->stage : request.compileFrom;

  FailureOr<Profile> profile =
      chooseProfile(request, module, !lastStage.empty());
  if (failed(profile))
    return failure();
  FailureOr<Config> config = chooseConfig(request, *profile, mark);
  if (failed(config))
    return failure();

  Compilation compilation(request, module, timing);
  compilation.profile = std::move(*profile);
  compilation.config = std::move(*config);
  if (!lastStage.empty() && failed(compilation.resume(lastStage)))
    return failure();

  if (request.run && !compilation.hasRun(Stage::Codegen)) {
    FailureOr<Profile> runnable = orRefuse(makeRunnable(compilation.profile));
    if (failed(runnable))
      return failure();
    attachProfile(module, *runnable);
  } else {
    attachProfile(module, compilation.profile);
  }
  return compilation;
}

LogicalResult Compilation::resume(StringRef stage) {
  bool isAsked = stage == request.compileFrom;
  FailureOr<size_t> end = findEnd(
      config, isAsked ? "--compile-from" : StringRef(request.model), stage);
  if (failed(end))
    return failure();
  next = *end;

  // A dump knows where it stopped, so naming the stage that comes next is as
  // clear as naming the one that made it.
  bool namesNext = next < config.steps.size() &&
                   config.steps[next].name == request.compileFrom;
  if (!request.compileFrom.empty() && !isAsked && !namesNext)
    return refuse(request.model + ": this dump stopped after " + quote(stage) +
                  ", not " + quote(request.compileFrom) +
                  "; leave out --compile-from to resume there");

  const Profile *carried =
      module->hasAttr(profileAttrName) ? getProfile(module) : nullptr;
  if (carried && carried->name != profile.name && hasRun(Stage::Rewrite))
    return refuse(request.model + ": this dump was compiled for " +
                  quote(carried->name) + ", not " + quote(profile.name) +
                  "; leave out --target, or start from the model");
  if (request.run && hasRun(Stage::Codegen) && !canRunHere(profile.codegen))
    return refuse(request.model + ": this machine cannot run code for " +
                  quote(profile.name) +
                  "; resume from a dump made before 'codegen'");

  auto warnIfLate = [&](bool isGiven, StringRef flag, Stage user) {
    if (isGiven && hasRun(user))
      warn(flag + " has no effect after " +
           quote(getStageNames()[static_cast<size_t>(user)]) +
           "; give it when making the dump");
  };
  warnIfLate(!options.entry.empty(), "--entry", Stage::Import);
  warnIfLate(!options.inputShapes.empty(), "--input-shape", Stage::Import);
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
  bool needsReport = !request.report.empty() || !request.compare.empty();
  while (true) {
    if (needsReport && !report && next == config.endOf(Stage::Place))
      report = collectReport(module, llvm::sys::path::filename(request.model));
    if (next == end)
      return success();
    if (failed(runStep(config.steps[next])))
      return failure();
    ++next;
  }
}
