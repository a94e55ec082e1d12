// The compiler's command line. It descends from `main`, through the model's
// file and its parts, to one module. Every output is collected on the way and
// written at the end, so that a refusal leaves nothing behind.

#include "driver/Answers.h"
#include "driver/Compare.h"
#include "driver/Compilation.h"
#include "driver/Console.h"
#include "driver/Depfile.h"
#include "driver/EntryPoints.h"
#include "driver/Execute.h"
#include "driver/Flags.h"
#include "driver/Guard.h"
#include "driver/ModelFile.h"
#include "driver/Outputs.h"
#include "pipelines/Registration.h"

#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>

using namespace mlir;
using namespace tosac;

static ExitStatus toStatus(LogicalResult result) {
  return succeeded(result) ? ExitStatus::Done : ExitStatus::Refused;
}

static ExitStatus processModule(const Request &request, ModuleOp module,
                                TimingScope &timing, OutputFiles &files) {
  if (request.action == Request::Action::Compare) {
    Comparer comparer(request, files);
    return toStatus(success(succeeded(comparer.loadTargets()) &&
                            succeeded(comparer.addModel(0, module, timing)) &&
                            succeeded(comparer.addTable())));
  }

  FailureOr<Compilation> compilation =
      Compilation::start(request, module, timing, files);
  if (failed(compilation))
    return ExitStatus::Refused;
  ExitStatus status = ExitStatus::Done;
  if (request.run)
    status = compileAndRun(*compilation, files);
  else if (request.emit || !request.compileTo.empty())
    status = toStatus(addCompiledOutput(*compilation, files));
  if (status == ExitStatus::Refused ||
      (!request.report.empty() && failed(addReport(*compilation, files))))
    return ExitStatus::Refused;
  return status;
}

using ModuleProcessor = function_ref<ExitStatus(ModuleOp, TimingScope &)>;

static ExitStatus processBytes(const Request &request,
                               std::unique_ptr<llvm::MemoryBuffer> bytes,
                               TimingScope &timing, ModuleProcessor processor) {
  ModelSource source(request, std::move(bytes));
  std::unique_ptr<MLIRContext> context = createContext(request);
  auto process = [&] {
    TimingScope reading = timing.nest("read");
    OwningOpRef<ModuleOp> module = source.read(*context);
    reading.stop();
    return module ? processor(*module, timing) : ExitStatus::Refused;
  };
  if (!request.verifyDiagnostics) {
    DiagnosticPrinter printer(*context, source.sources, source.path);
    return process();
  }

  SourceMgrDiagnosticVerifierHandler verifier(source.sources, context.get());
  bool sawError = false;
  ScopedDiagnosticHandler watcher(context.get(), [&](Diagnostic &diagnostic) {
    sawError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
    return failure();
  });
  ExitStatus status = process();
  setActivity("");
  if (failed(verifier.verify()))
    return ExitStatus::Refused;
  // A refusal that no diagnostic explains came from a flag or another file.
  return sawError ? ExitStatus::Done : status;
}

static ExitStatus processModel(const Request &request, OutputFiles &files,
                               ModuleProcessor processor) {
  setActivity("reading the model");
  auto buffer = readModelFile(request, files);
  if (failed(buffer))
    return ExitStatus::Refused;
  DefaultTimingManager timingManager;
  applyDefaultTimingManagerCLOptions(timingManager);
  TimingScope timing = timingManager.getRootScope();

  if (!request.splitInputFile)
    return processBytes(request, std::move(*buffer), timing, processor);

  ExitStatus status = ExitStatus::Done;
  size_t linesBefore = 0;
  for (StringRef part : llvm::split((*buffer)->getBuffer(), "// -----")) {
    // Blank lines keep the line numbers those of the whole file.
    std::string padded = std::string(linesBefore, '\n') + part.str();
    linesBefore += part.count('\n');
    if (processBytes(request, llvm::MemoryBuffer::getMemBuffer(padded), timing,
                     processor) != ExitStatus::Done)
      status = ExitStatus::Refused;
  }
  return status;
}

/// A model that is refused does not cost the others their rows.
static ExitStatus compareModels(const Request &request, OutputFiles &files) {
  Comparer comparer(request, files);
  if (failed(comparer.loadTargets()))
    return ExitStatus::Refused;
  for (size_t index : llvm::seq(request.models.size())) {
    Request single = request;
    single.model = request.models[index];
    processModel(single, files, [&](ModuleOp module, TimingScope &timing) {
      return toStatus(comparer.addModel(index, module, timing));
    });
    comparer.refuseModel(index, takeLastError());
  }
  return toStatus(comparer.addTable());
}

static LogicalResult loadPlugin(const std::string &path) {
  // A plugin would bring a second MLIR, with registries of its own.
  if (!dlsym(RTLD_DEFAULT, "LLVMContextCreate"))
    return refuse(
        "--load-pass-plugin: the wheel's tosa-compile cannot load "
        "plugins, since MLIR is built into it; use one from scripts/build");
  // The dynamic loader would not look for a bare name in the working folder.
  bool isLocal = !StringRef(path).contains('/') && llvm::sys::fs::exists(path);
  llvm::Expected<PassPlugin> plugin =
      PassPlugin::load(isLocal ? "./" + path : path);
  if (!plugin)
    return refuse("--load-pass-plugin: " + llvm::toString(plugin.takeError()) +
                  "; give a shared library built against MLIR " +
                  Twine(LLVM_VERSION_MAJOR) +
                  " that defines mlirGetPassPluginInfo");
  plugin->registerPassRegistryCallbacks();
  return success();
}

static ExitStatus processRequest(const Request &request, OutputFiles &files) {
  for (const std::string &path : request.plugins)
    if (failed(loadPlugin(path)))
      return ExitStatus::Refused;
  if (request.showsProgress)
    enableProgress();
  if (!request.entries.empty())
    return toStatus(compileEntryPoints(request, files));
  if (request.models.size() > 1)
    return compareModels(request, files);
  if (request.action == Request::Action::Compile ||
      request.action == Request::Action::Compare)
    return processModel(request, files,
                        [&](ModuleOp module, TimingScope &timing) {
                          return processModule(request, module, timing, files);
                        });

  FailureOr<std::string> answer = getAnswer(request, files);
  // For --print-pipeline, -o only chooses the kind, as in the real command.
  bool usesOutput = request.action != Request::Action::PrintPipeline;
  if (succeeded(answer))
    files.add(usesOutput ? request.output : "-", std::move(*answer));
  return toStatus(answer);
}

static LogicalResult addDepfile(const Request &request, OutputFiles &files) {
  if (request.depfile.empty() || request.action != Request::Action::Compile)
    return success();
  FailureOr<std::string> rule =
      orRefuse(formatDepfile(request.output, files.getProtected()));
  if (succeeded(rule))
    files.add(request.depfile, std::move(*rule));
  return rule;
}

int main(int argc, char **argv) {
  ExitStatus status = runGuarded([&] {
    // First, so that --mlir-print-ir-after and the like know their names.
    registerPasses();
    FailureOr<Request> request = orRefuse(parseCommandLine(argc, argv));
    if (failed(request))
      return ExitStatus::Refused;
    OutputFiles files;
    if (llvm::Error error = declarePaths(*request, files))
      return toStatus(refuse(std::move(error)));
    ExitStatus status = processRequest(*request, files);
    setActivity("");
    if (status == ExitStatus::Refused || failed(addDepfile(*request, files)))
      return ExitStatus::Refused;
    if (llvm::Error error = files.commit())
      return toStatus(refuse(std::move(error)));
    return status;
  });
  // LLVM would treat a closed pipe as a fatal error. A plugin's pass may have
  // written to either stream.
  llvm::outs().flush();
  if (llvm::outs().error() == std::errc::broken_pipe)
    llvm::outs().clear_error();
  llvm::errs().clear_error();
  return static_cast<int>(status);
}
