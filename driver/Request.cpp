#include "driver/Request.h"

#include "lib/Support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <filesystem>

using namespace mlir;
using namespace tosac;
using llvm::createStringError;
using llvm::Error;

ArrayRef<EmitInfo> tosac::getEmitKinds() {
  static constexpr EmitInfo kinds[] = {
      {EmitKind::Tosa, "tosa", "", Stage::Rewrite, true},
      {EmitKind::Flatbuffer, "flatbuffer", ".tosa", Stage::Rewrite, false},
      {EmitKind::Linalg, "linalg", ".mlir", Stage::Lower, true},
      {EmitKind::LLVM, "llvm", ".ll", Stage::Codegen, true},
      {EmitKind::Assembly, "asm", ".s .asm", Stage::Codegen, true},
      {EmitKind::Header, "header", ".h", Stage::Codegen, true},
      {EmitKind::Object, "object", ".o .obj", Stage::Codegen, false},
      {EmitKind::Shared, "shared", ".so", Stage::Codegen, false},
      {EmitKind::Bundle, "bundle", "", Stage::Place, false},
  };
  return kinds;
}

std::string Request::getHeaderPath() const {
  if (!emit || isStream(output) ||
      !llvm::is_contained({EmitKind::Object, EmitKind::Shared}, emit->kind))
    return "";
  SmallString<128> path(output);
  llvm::sys::path::replace_extension(path, ".h");
  return std::string(path);
}

namespace {

struct NamedPath {
  StringRef role;
  std::string path;
};

} // namespace

static bool isSameFile(const std::string &first, const std::string &second) {
  if (first.empty() || second.empty() || isStream(first) || isStream(second))
    return false;
  auto normalize = [](const std::string &path) {
    std::error_code ignored;
    return std::filesystem::absolute(path, ignored).lexically_normal();
  };
  return normalize(first) == normalize(second) ||
         llvm::sys::fs::equivalent(first, second);
}

static Error checkStandardOutput(const Request &request) {
  if (!request.emit || request.emit->isText)
    return Error::success();
  std::string flag = ("--emit=" + request.emit->name).str();
  if (request.emit->kind == EmitKind::Bundle && isStream(request.output))
    return createStringError(flag + " writes a folder; name it with -o DIR");
  if (request.output != "-")
    return Error::success();
  if (llvm::sys::Process::StandardOutIsDisplayed())
    return createStringError(flag + " would write binary data to the "
                                    "terminal; name a file with -o FILE");
  if (request.report == "-")
    return createStringError(flag + " and --report would both write to "
                                    "standard output; give one of them a file");
  return Error::success();
}

Error tosac::checkPaths(const Request &request) {
  std::vector<NamedPath> taken = {{"the model", request.model},
                                  {"--target", request.target},
                                  {"--config", request.config}};
  // A shipped target's name is not a path.
  llvm::erase_if(taken, [](const NamedPath &input) {
    return input.role.starts_with("--") &&
           !StringRef(input.path).ends_with_insensitive(".json");
  });
  std::vector<NamedPath> written = {{"-o", request.output},
                                    {"the C header", request.getHeaderPath()},
                                    {"--report", request.report},
                                    {"--depfile", request.depfile}};
  if (request.run) {
    for (const std::string &path : request.run->inputs)
      taken.push_back({"--input", path});
    for (const std::string &path : request.run->expected)
      taken.push_back({"--expect", path});
    for (const std::string &path : request.run->outputs)
      written.push_back({"--output", path});
  }
  for (const NamedPath &output : written) {
    for (const NamedPath &other : taken)
      if (isSameFile(output.path, other.path))
        return createStringError(Twine(output.path) + ": " + output.role +
                                 " would overwrite " + other.role +
                                 "; choose another name");
    taken.push_back(output);
  }
  return checkStandardOutput(request);
}
