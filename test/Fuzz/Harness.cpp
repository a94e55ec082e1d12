// libFuzzer's entry points for the readers of .tosa, .tflite, .npy, profile and
// config files. `--reader=NAME` chooses one. test/Fuzz/run builds and runs
// this.

#include "lib/Formats/ReadModel.h"
#include "lib/Support/Npy.h"
#include "lib/Target/Profile.h"
#include "pipelines/Compile.h"
#include "pipelines/Registration.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ErrorHandling.h"

#include <optional>

using namespace mlir;
using namespace tosac;

static void check(bool holds, const char *promise) {
  if (!holds)
    llvm::report_fatal_error(promise);
}

/// A refusal must say something, and must not echo the file.
static void checkRefusal(llvm::Error error) {
  std::string message = llvm::toString(std::move(error));
  check(!message.empty() && message.size() < 4000, "a message is short");
}

/// Keeps "extends" and the like inside the fuzzer's own folder.
static bool mayNameOtherFolder(StringRef text) {
  return text.contains("\"/") || text.contains("..") || text.contains("\\/") ||
         text.contains("\\u002");
}

static void fuzzNpy(StringRef bytes) {
  llvm::Expected<NpyArray> array = parseNpy(bytes);
  if (!array)
    return checkRefusal(array.takeError());
  NpyArray again = llvm::cantFail(parseNpy(serializeNpy(*array)));
  check(again.type == array->type && again.shape == array->shape &&
            again.data == array->data,
        "an array survives being written and read");
}

static void fuzzProfile(StringRef text) {
  if (mayNameOtherFolder(text))
    return;
  llvm::Expected<Profile> profile = parseProfile(text, "fuzz.json");
  if (!profile)
    return checkRefusal(profile.takeError());
  llvm::Expected<Profile> again = parseProfile(profile->json, "resolved.json");
  check(again && again->json == profile->json,
        "a resolved profile loads as itself");
}

static void fuzzConfig(StringRef text) {
  if (mayNameOtherFolder(text))
    return;
  llvm::Expected<Config> config = parseConfig(text, "fuzz.json");
  if (!config)
    return checkRefusal(config.takeError());
  std::vector<StringRef> stages;
  for (const ConfigStep &step : config->steps)
    if (step.getStage())
      stages.push_back(step.name);
  check(getStageNames().equals(stages), "a config has each stage, in order");
}

/// A context is slow to make, but never frees a type or an attribute.
static MLIRContext &getRecentContext() {
  static std::optional<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % 256 == 0) {
    DialectRegistry registry;
    registerDialects(registry);
    context.emplace(registry, MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
  }
  return *context;
}

/// Goes on through import, which judges what the reader lets in.
static void fuzzModel(StringRef bytes, StringRef identifier) {
  // Anything else would go to MLIR's parser, or to the other reader.
  if (bytes.substr(4, 4) != identifier)
    return;
  static const Profile profile = llvm::cantFail(loadProfile("generic"));
  static const Config config = llvm::cantFail(loadConfig("default"));

  MLIRContext &context = getRecentContext();
  bool hasError = false;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(bytes, "fuzz.model"), SMLoc());
  OwningOpRef<ModuleOp> module = readModel(sources, context);
  bool isAccepted = module && succeeded(compileModule(*module, profile, config,
                                                      {}, Stage::Import));
  check(isAccepted != hasError, "a model is refused with an error, or taken");
}

static void fuzzTflite(StringRef bytes) { fuzzModel(bytes, "TFL3"); }
static void fuzzTosa(StringRef bytes) { fuzzModel(bytes, "TOSA"); }

using Fuzzer = void (*)(StringRef);
static Fuzzer chosenFuzzer = nullptr;

extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef word : ArrayRef(*argv, *argc))
    if (word.consume_front("--reader="))
      chosenFuzzer = llvm::StringSwitch<Fuzzer>(word)
                         .Case("config", fuzzConfig)
                         .Case("npy", fuzzNpy)
                         .Case("profile", fuzzProfile)
                         .Case("tflite", fuzzTflite)
                         .Case("tosa", fuzzTosa)
                         .Default(nullptr);
  if (!chosenFuzzer)
    llvm::reportFatalUsageError(
        "give --reader=config, npy, profile, tflite or tosa");
  registerPasses();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  chosenFuzzer(StringRef(reinterpret_cast<const char *>(data), size));
  return 0;
}
