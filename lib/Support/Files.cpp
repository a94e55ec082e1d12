#include "lib/Support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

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
  auto buffer = MemoryBuffer::getOpenFile(*file, path, status.getSize(),
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true, Align(64));
  if (!buffer)
    return cannotRead(path, buffer.getError().message());
  return std::move(*buffer);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static Error cannotWrite(StringRef path, std::error_code error) {
  StringRef remedy = "choose another place";
  if (error == std::errc::no_such_file_or_directory)
    remedy = "create its folder first";
  else if (error == std::errc::is_a_directory)
    remedy = "name a file";
  else if (error == std::errc::no_space_on_device)
    remedy = "free some space or choose another place";
  else if (error == std::errc::broken_pipe)
    remedy = "the program that reads it stopped early";
  return createStringError((path == "-" ? "<stdout>" : path) +
                           ": cannot write it: " + error.message() + "; " +
                           remedy);
}

static std::error_code writeAndClose(int descriptor, StringRef contents) {
  raw_fd_ostream stream(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  stream << contents;
  std::error_code error = stream.error();
  stream.clear_error();
  // Network file systems report a full disk only here.
  if (close(descriptor) != 0 && !error)
    error = errnoAsErrorCode();
  return error;
}

static std::error_code writeStream(const std::string &path,
                                   StringRef contents) {
  outs().flush();
  int descriptor = path == "-" ? dup(STDOUT_FILENO)
                               : open(path.c_str(), O_WRONLY | O_APPEND);
  return descriptor < 0 ? errnoAsErrorCode()
                        : writeAndClose(descriptor, contents);
}

/// Replacing a symbolic link would leave the file that it names out of date.
static std::string followLinks(std::filesystem::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && is_symlink(path, error); ++hops)
    path = path.parent_path() / read_symlink(path, error);
  return path.string();
}

namespace {

/// Defers the signals that ask a program to stop, while it lives. A signal mask
/// would not do: any other thread could still take the signal.
class HeldInterrupts {
public:
  HeldInterrupts() {
    struct sigaction action = {};
    action.sa_handler = [](int signal) { pending = signal; };
    action.sa_flags = SA_RESTART;
    for (auto [signal, saved] : zip(signals, before))
      sigaction(signal, &action, &saved);
  }

  ~HeldInterrupts() {
    for (auto [signal, saved] : zip(signals, before))
      sigaction(signal, &saved, nullptr);
    if (int signal = pending.exchange(0))
      raise(signal);
  }

private:
  static constexpr int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::atomic<int> pending = 0;
  struct sigaction before[std::size(signals)];
};

/// Complete files under temporary names, removed unless they are published.
class StagedFiles {
public:
  ~StagedFiles() {
    for (const Entry &entry : entries)
      (void)fs::remove(entry.temporary);
    for (const std::string &folder : llvm::reverse(newFolders))
      (void)fs::remove(folder);
  }

  Error createFolder(const std::string &path) {
    if (fs::is_directory(path))
      return Error::success();
    if (auto error = fs::create_directory(path, /*IgnoreExisting=*/false))
      return cannotWrite(path, error);
    newFolders.push_back(path);
    return Error::success();
  }

  Error stage(const std::string &path, StringRef contents) {
    std::string target = followLinks(path);
    fs::file_status earlier;
    bool replaces = !fs::status(target, earlier);
    if (replaces && fs::is_directory(earlier))
      return cannotWrite(path, make_error_code(std::errc::is_a_directory));
    if (replaces && !fs::can_write(target))
      return cannotWrite(path, make_error_code(std::errc::permission_denied));

    // Only the file name is random: the folder's name may hold a '%'.
    SmallString<32> name;
    fs::createUniquePath(".tosa-compile-%%%%%%%%%%%%", name,
                         /*MakeAbsolute=*/false);
    SmallString<128> temporary = sys::path::parent_path(target);
    sys::path::append(temporary, name);
    int descriptor;
    if (auto error =
            fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew))
      return cannotWrite(path, error);
    entries.push_back({std::string(temporary), target});
    if (replaces)
      (void)fs::setPermissions(descriptor, earlier.permissions());
    if (auto error = writeAndClose(descriptor, contents))
      return cannotWrite(path, error);
    return Error::success();
  }

  Error publish() {
    for (const Entry &entry : entries)
      if (auto error = fs::rename(entry.temporary, entry.target))
        return cannotWrite(entry.target, error);
    entries.clear();
    newFolders.clear();
    return Error::success();
  }

private:
  struct Entry {
    std::string temporary;
    std::string target;
  };
  std::vector<Entry> entries;
  std::vector<std::string> newFolders;
};

} // namespace

void OutputFiles::add(StringRef path, std::string contents) {
  auto isSame = [&](const File &file) { return file.path == path; };
  if (auto earlier = find_if(files, isSame); earlier != files.end())
    earlier->contents += contents;
  else
    files.push_back({path.str(), std::move(contents)});
}

void OutputFiles::addFolder(StringRef path) { folders.push_back(path.str()); }

void OutputFiles::addStale(StringRef path) { stale.push_back(path.str()); }

Error OutputFiles::commit() {
  // Streams go first: they can block for ever, so they must stay interruptible,
  // and when one fails no file has changed yet.
  for (const File &file : files)
    if (isStream(file.path))
      if (auto error = writeStream(file.path, file.contents))
        return cannotWrite(file.path, error);

  HeldInterrupts held;
  StagedFiles staged;
  for (const std::string &folder : folders)
    if (Error error = staged.createFolder(folder))
      return error;
  for (const File &file : files)
    if (!isStream(file.path))
      if (Error error = staged.stage(file.path, file.contents))
        return error;
  if (Error error = staged.publish())
    return error;
  for (const std::string &path : stale)
    if (auto error = fs::remove(path))
      return cannotWrite(path, error);
  return Error::success();
}

Error tosac::writeFile(StringRef path, std::string contents) {
  OutputFiles files;
  files.add(path, std::move(contents));
  return files.commit();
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
