#include "lib/Output/Emit.h"
#include "lib/Output/MachineModule.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace tosac;

namespace {
/// A file that is removed at the end of its scope, or on an interrupt.
struct LinkerFile {
  explicit LinkerFile(StringRef extension)
      : error(llvm::sys::fs::createTemporaryFile("tosa-compile", extension,
                                                 path)) {
    if (!error)
      llvm::sys::RemoveFileOnSignal(path);
  }
  LinkerFile(const LinkerFile &) = delete;
  ~LinkerFile() {
    if (error)
      return;
    llvm::sys::fs::remove(path);
    llvm::sys::DontRemoveFileOnSignal(path);
  }

  SmallString<128> path;
  std::error_code error;
};
} // namespace

static FailureOr<std::string> findLinker(const llvm::Triple &triple,
                                         Location loc) {
  SmallVector<std::string> names;
  if (std::optional<std::string> chosen =
          llvm::sys::Process::GetEnv("TOSAC_CC"))
    names = {*chosen};
  else if (!triple.isOSLinux())
    return emitError(loc) << "cannot link a shared library for '"
                          << triple.str() << "'; use --emit=object";
  else if (triple.getArch() ==
           llvm::Triple(llvm::sys::getProcessTriple()).getArch())
    names = {"cc", "gcc", "clang", "clang-22"};
  else
    names = {
        (triple.getArchName() + "-" + triple.getOSAndEnvironmentName() + "-gcc")
            .str()};
  for (const std::string &name : names)
    if (!name.empty())
      if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
        return *path;
  return emitError(loc) << "cannot find '" << names.front()
                        << "' to link the shared library; install it, name "
                           "another C compiler in TOSAC_CC, or use "
                           "--emit=object";
}

static std::error_code writeObjectFile(StringRef path, ArrayRef<char> bytes) {
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  if (error)
    return error;
  file.write(bytes.data(), bytes.size());
  file.close();
  error = file.error();
  file.clear_error();
  return error;
}

static LogicalResult runLinker(ArrayRef<StringRef> command, StringRef logPath,
                               Location loc) {
  std::string reason;
  if (llvm::sys::ExecuteAndWait(command.front(), command, std::nullopt,
                                {StringRef(), logPath, logPath}, 0, 0,
                                &reason) == 0)
    return success();
  if (auto log = llvm::MemoryBuffer::getFile(logPath))
    reason += (*log)->getBuffer().take_front(2000).rtrim();
  return emitError(loc) << "'" << command.front()
                        << "' could not link the shared library; name another "
                           "C compiler in TOSAC_CC, or use --emit=object: "
                        << reason;
}

static LogicalResult refuseTemporary(Location loc, std::error_code error) {
  return emitError(loc) << "cannot use a temporary file for the linker: "
                        << error.message()
                        << "; set TMPDIR to a writable folder with room";
}

static LogicalResult linkInto(StringRef libraryPath, ModuleOp module) {
  Location loc = module.getLoc();
  FailureOr<MachineModule> machine = MachineModule::create(module);
  if (failed(machine))
    return failure();
  FailureOr<std::string> linker =
      findLinker(machine->getIR().getTargetTriple(), loc);
  if (failed(linker))
    return failure();
  FailureOr<SmallVector<char, 0>> bytes =
      machine->generate(llvm::CodeGenFileType::ObjectFile);
  if (failed(bytes))
    return failure();

  LinkerFile object("o"), log("txt");
  if (object.error || log.error)
    return refuseTemporary(loc, object.error ? object.error : log.error);
  if (std::error_code error = writeObjectFile(object.path, *bytes))
    return refuseTemporary(loc, error);

  SmallVector<StringRef> command{*linker,     "-shared",   "-o",
                                 libraryPath, object.path, "-Wl,--as-needed",
                                 "-lm"};
  // OpenMP's threads outlive a call, so its library must never be unloaded.
  if (machine->usesOpenMP())
    command.append({"-lgomp", "-Wl,-z,nodelete"});
  return runLinker(command, log.path, loc);
}

LogicalResult tosac::emitSharedLibrary(ModuleOp module, raw_ostream &os) {
  LinkerFile library("so");
  if (library.error)
    return refuseTemporary(module.getLoc(), library.error);
  if (failed(linkInto(library.path, module)))
    return failure();
  auto linked = llvm::MemoryBuffer::getFile(library.path);
  if (!linked)
    return refuseTemporary(module.getLoc(), linked.getError());
  os << (*linked)->getBuffer();
  return success();
}
