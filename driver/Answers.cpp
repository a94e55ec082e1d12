#include "driver/Answers.h"

#include "driver/Compilation.h"
#include "driver/Console.h"
#include "driver/Flags.h"
#include "lib/Offload/DriverHeader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace tosac;

static FailureOr<std::string> listShippedConfigs(OutputFiles &files) {
  FailureOr<std::vector<std::string>> names = orRefuse(getShippedConfigNames());
  if (failed(names))
    return failure();
  std::string text;
  for (const std::string &name : *names) {
    FailureOr<Config> config = orRefuse(loadConfig(name));
    if (failed(config))
      return failure();
    files.protect("a config that was read", config->files);
    text += llvm::formatv("{0,-11} {1}\n", name, config->description);
  }
  return text;
}

static FailureOr<std::string> listNamedTargets(OutputFiles &files) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (llvm::Error error = listTargets(os))
    return refuse(std::move(error));

  constexpr StringLiteral role = "a profile that was read";
  std::string searched =
      llvm::sys::Process::GetEnv("TOSA_COMPILE_TARGET_PATH").value_or("");
  for (StringRef line : llvm::split(StringRef(text).rtrim(), '\n')) {
    StringRef name = line.split(' ').first;
    if (auto profile = llvm::expectedToOptional(loadProfile(name)))
      files.protect(role, profile->files);
    else
      for (StringRef folder : llvm::split(searched, ':'))
        files.protect(role, (folder + "/" + name + ".json").str());
  }
  return text;
}

FailureOr<std::string> tosac::getAnswer(const Request &request,
                                        OutputFiles &files) {
  switch (request.action) {
  case Request::Action::ListConfigs:
    return listShippedConfigs(files);
  case Request::Action::ListTargets:
    return listNamedTargets(files);
  case Request::Action::PrintDriver: {
    FailureOr<Profile> profile = loadRequestedProfile(request, files);
    if (failed(profile))
      return failure();
    return orRefuse(getPlainDriver(*profile));
  }
  case Request::Action::PrintPipeline:
    return getPipelineText(request, files);
  case Request::Action::PrintTarget: {
    FailureOr<Profile> profile = loadRequestedProfile(request, files);
    if (succeeded(profile) && request.runnable)
      profile = getRunnableProfile(*profile, files);
    if (failed(profile))
      return failure();
    return StringRef(profile->json).rtrim().str() + "\n";
  }
  case Request::Action::Version:
    return std::string("tosa-compile " TOSAC_VERSION
                       " (LLVM " LLVM_VERSION_STRING ")\n");
  default:
    return getHelp();
  }
}
