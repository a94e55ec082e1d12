// A .tflite file is read through Arm's converter, which runs as a program.

#include "lib/Formats/Readers.h"
#include "lib/Support/Files.h"
#include "lib/Support/Limits.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace tosac;

constexpr StringLiteral converterName = "tosa-converter-for-tflite";

namespace {

/// A temporary file that is removed with this object, or on an interrupt.
class ScratchFile {
public:
  ScratchFile() = default;
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &operator=(const ScratchFile &) = delete;
  ~ScratchFile() {
    if (path.empty())
      return;
    (void)llvm::sys::fs::remove(path);
    llvm::sys::DontRemoveFileOnSignal(path);
  }

  std::error_code create(StringRef contents) {
    int descriptor = -1;
    if (std::error_code error = llvm::sys::fs::createTemporaryFile(
            "tosa-compile", "tmp", descriptor, path))
      return error;
    llvm::sys::RemoveFileOnSignal(path);
    llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    stream << contents;
    stream.close();
    std::error_code error = stream.error();
    stream.clear_error();
    return error;
  }

  SmallString<128> path;
};

} // namespace

static std::string readLastLine(StringRef path) {
  auto log = readFile(path, maxModelFileBytes);
  if (!log)
    return toString(log.takeError());
  StringRef text = (*log)->getBuffer().rtrim();
  return getExcerpt(text.substr(text.rfind('\n') + 1), 300);
}

OwningOpRef<ModuleOp> tosac::convertTflite(const ModelFile &file) {
  llvm::ErrorOr<std::string> program =
      llvm::sys::findProgramByName(converterName);
  if (!program) {
    file.refuse() << "a .tflite file needs " << converterName
                  << " on PATH; install it with 'pip install " << converterName
                  << "==2026.2.0'";
    return nullptr;
  }

  ScratchFile input, output, log;
  for (std::error_code error :
       {input.create(file.bytes), output.create(""), log.create("")})
    if (error) {
      file.refuse() << "cannot write a temporary file for " << converterName
                    << ": " << error.message()
                    << "; set TMPDIR to a folder with room";
      return nullptr;
    }
  // On standard input, the temporary name cannot reach the model's locations.
  if (llvm::sys::ExecuteAndWait(
          *program, {converterName, "--bytecode", "-o", output.path, "-"},
          std::nullopt, {input.path.str(), StringRef(), log.path.str()}) != 0) {
    file.refuse() << converterName << " failed (" << readLastLine(log.path)
                  << "); check that the file is whole, and run the converter "
                     "on it for more";
    return nullptr;
  }

  auto converted = readFile(output.path, maxModelFileBytes);
  if (!converted) {
    file.refuse() << toString(converted.takeError());
    return nullptr;
  }
  return readMlirBytecode({file.context, file.name, (*converted)->getBuffer()});
}
