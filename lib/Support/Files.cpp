#include "lib/Support/Files.h"

#include "lib/Support/Resources.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>
#include <unistd.h>
#include <vector>

using namespace llvm;
using namespace tosac;
namespace fs = llvm::sys::fs;

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static Error cannotRead(StringRef name, const Twine &cause) {
  return createStringError(name + ": cannot read it: " + cause);
}

static Error fileTooLarge(StringRef name, uint64_t maxBytes) {
  return cannotRead(name, "it is larger than the limit of " + Twine(maxBytes) +
                              " bytes for this kind of file; check that it is "
                              "the file that you meant");
}

/// Reads what has no known size, and stops at the limit.
static Expected<std::unique_ptr<MemoryBuffer>>
readStream(fs::file_t file, StringRef name, uint64_t maxBytes) {
  std::vector<std::string> chunks;
  std::string chunk(1 << 16, '\0');
  uint64_t size = 0;
  while (true) {
    Expected<size_t> count =
        fs::readNativeFile(file, {chunk.data(), chunk.size()});
    if (!count)
      return cannotRead(name, toString(count.takeError()));
    if (*count == 0)
      break;
    size += *count;
    if (size > maxBytes)
      return fileTooLarge(name, maxBytes);
    chunks.emplace_back(chunk, 0, *count);
  }
  auto buffer =
      WritableMemoryBuffer::getNewUninitMemBuffer(size, name, Align(64));
  if (!buffer)
    return cannotRead(name, "out of memory");
  char *next = buffer->getBufferStart();
  for (const std::string &part : chunks)
    next = llvm::copy(part, next);
  return buffer;
}

Expected<std::unique_ptr<MemoryBuffer>> tosac::readFile(StringRef path,
                                                        uint64_t maxBytes) {
  if (path == "-")
    return readStream(fs::getStdinHandle(), "<stdin>", maxBytes);

  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return cannotRead(path, toString(file.takeError()) + "; check the path");
  scope_exit closeIt([&] { (void)fs::closeFile(*file); });

  fs::file_status status;
  if (std::error_code error = fs::status(*file, status))
    return cannotRead(path, error.message());
  if (fs::is_directory(status))
    return cannotRead(path, "it is a folder; name a file in it");
  if (!fs::is_regular_file(status))
    return readStream(*file, path, maxBytes);
  if (status.getSize() > maxBytes)
    return fileTooLarge(path, maxBytes);

  // A mapped file that another program truncates would raise SIGBUS.
  auto buffer = WritableMemoryBuffer::getNewUninitMemBuffer(status.getSize(),
                                                            path, Align(64));
  if (!buffer)
    return cannotRead(path, "out of memory");
  preferHugePages(buffer->getBuffer());
  for (MutableArrayRef<char> rest = buffer->getBuffer(); !rest.empty();) {
    Expected<size_t> count = fs::readNativeFile(*file, rest);
    if (!count)
      return cannotRead(path, toString(count.takeError()));
    if (*count == 0)
      return cannotRead(path, "it became shorter while it was read; try again");
    rest = rest.drop_front(*count);
  }
  return buffer;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static std::error_code fillAndClose(int descriptor,
                                    function_ref<void(raw_ostream &)> write) {
  raw_fd_ostream stream(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  write(stream);
  std::error_code error = stream.error();
  stream.clear_error();
  // Network file systems report a full disk only here.
  if (close(descriptor) != 0 && !error)
    error = errnoAsErrorCode();
  return error;
}

std::error_code tosac::writeAndClose(int descriptor, StringRef contents) {
  return fillAndClose(descriptor, [&](raw_ostream &os) { os << contents; });
}

Expected<TemporaryFile>
TemporaryFile::create(StringRef user, StringRef extension, StringRef contents) {
  return create(user, extension, [&](raw_ostream &os) { os << contents; });
}

Expected<TemporaryFile>
TemporaryFile::create(StringRef user, StringRef extension,
                      function_ref<void(raw_ostream &)> write) {
  auto refuse = [&](std::error_code error) {
    return createStringError("cannot use a temporary file for " + user + ": " +
                             error.message() +
                             "; set TMPDIR to a writable folder with room");
  };
  SmallString<128> path;
  int descriptor;
  if (auto error =
          fs::createTemporaryFile("tosa-compile", extension, descriptor, path))
    return refuse(error);
  TemporaryFile file(path);
  sys::RemoveFileOnSignal(path);
  if (auto error = fillAndClose(descriptor, write))
    return refuse(error);
  return file;
}

TemporaryFile::~TemporaryFile() {
  if (path.empty())
    return;
  (void)fs::remove(path);
  sys::DontRemoveFileOnSignal(path);
}

bool tosac::isStream(StringRef path) {
  // These name an open descriptor even when it leads to a regular file.
  if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
      path.starts_with("/dev/fd/"))
    return true;
  fs::file_status status;
  return !fs::status(path, status) && fs::is_other(status);
}

//===----------------------------------------------------------------------===//
// Shipped data
//===----------------------------------------------------------------------===//

Expected<std::string> tosac::findDataFolder(StringRef name) {
  std::vector<std::string> roots;
  if (const char *chosen = std::getenv("TOSA_COMPILE_DATA")) {
    roots = {chosen};
  } else {
    std::string program = fs::getMainExecutable("", nullptr);
    StringRef prefix = sys::path::parent_path(sys::path::parent_path(program));
    roots = {(prefix + "/share/tosa-compile").str(), TOSAC_INSTALLED_DATA};
  }
  for (const std::string &root : roots) {
    std::string folder = (root + "/" + name).str();
    if (fs::is_directory(folder))
      return folder;
  }
  return createStringError(
      Twine(roots.front()) + ": cannot find the shipped '" + name +
      "' folder here; install tosa-compile again, or set TOSA_COMPILE_DATA to "
      "the folder that holds it");
}
