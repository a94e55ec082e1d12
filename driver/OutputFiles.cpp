#include "driver/OutputFiles.h"

#include "lib/Support/Files.h"
#include "lib/Support/Signals.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace tosac;
using llvm::ArrayRef;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

//===----------------------------------------------------------------------===//
// Which file is which
//===----------------------------------------------------------------------===//

/// Replacing a symbolic link would leave the file that it names out of date.
static std::filesystem::path followLinks(std::filesystem::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && is_symlink(path, error); ++hops)
    path = path.parent_path() / read_symlink(path, error);
  return path;
}

static std::filesystem::path getCanonicalPath(const std::string &path) {
  std::error_code ignored;
  return weakly_canonical(absolute(followLinks(path), ignored), ignored);
}

/// Equal for every route to one file, whether or not it exists yet. Empty for a
/// device or a pipe, which has nothing to lose. "-" is the file `standard`.
static std::string identifyFile(const std::string &path, int standard) {
  fs::file_status status;
  if (path == "-" ? fs::status(standard, status) : fs::status(path, status))
    return isStream(path) ? "" : getCanonicalPath(path).string();
  if (fs::is_other(status))
    return "";
  return llvm::formatv("{0}:{1}", status.getUniqueID().getDevice(),
                       status.getUniqueID().getFile());
}

static std::string showOutputPath(StringRef path) {
  return path == "-" ? "<stdout>" : path.str();
}

void OutputFiles::protect(StringRef role, ArrayRef<std::string> paths) {
  for (const std::string &path : paths) {
    if (std::string identity = identifyFile(path, STDIN_FILENO);
        !identity.empty())
      readRoles.emplace(identity, role);
    if (!isStream(path))
      protectedPaths.insert(path);
  }
}

void OutputFiles::claim(StringRef role, StringRef path) {
  claims.push_back({role.str(), path.str()});
}

Error OutputFiles::checkClaims() const {
  std::map<std::string, const Claim *> taken;
  for (const Claim &claim : claims) {
    std::string identity = identifyFile(claim.path, STDOUT_FILENO);
    if (identity.empty())
      continue;
    auto refuse = [&](StringRef other) {
      return createStringError(showOutputPath(claim.path) + ": " + claim.role +
                               " would overwrite " + other +
                               "; choose another name");
    };
    if (auto read = readRoles.find(identity); read != readRoles.end())
      return refuse(read->second);
    // Streams are appended to, so one can follow another.
    auto [earlier, isFirst] = taken.emplace(identity, &claim);
    if (!isFirst && !(isStream(claim.path) && isStream(earlier->second->path)))
      return refuse(earlier->second->role);
  }
  return Error::success();
}

void OutputFiles::add(StringRef path, std::string contents) {
  auto hasPath = [&](const auto &entry) { return entry.path == path; };
  if (llvm::none_of(claims, hasPath))
    claim(path == "-" ? "standard output" : "an output", path);
  if (auto earlier = llvm::find_if(files, hasPath); earlier != files.end())
    earlier->contents += contents;
  else
    files.push_back({path.str(), std::move(contents)});
}

void OutputFiles::addFolder(StringRef path) { folders.push_back(path.str()); }

void OutputFiles::addInspection(Inspection inspection) {
  inspections.push_back(std::move(inspection));
}

Expected<std::vector<std::string>> OutputFiles::findStaleFiles() const {
  std::set<std::string> written;
  for (const File &file : files)
    written.insert(identifyFile(file.path, STDOUT_FILENO));
  std::vector<std::string> stale;
  for (const Inspection &inspect : inspections) {
    Expected<std::vector<std::string>> paths = inspect();
    if (!paths)
      return paths;
    for (const std::string &path : *paths) {
      std::string identity = identifyFile(path, STDOUT_FILENO);
      if (auto read = readRoles.find(identity); read != readRoles.end())
        return createStringError(path + ": it is " + read->second +
                                 ", and would be deleted with the rest of an "
                                 "earlier output; choose another name for -o");
      if (!written.contains(identity))
        stale.push_back(path);
    }
  }
  return stale;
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
  return createStringError(showOutputPath(path) + ": cannot write it: " +
                           error.message() + "; " + remedy);
}

static Error writeStream(const std::string &path, StringRef contents) {
  llvm::outs().flush();
  int descriptor = path == "-" ? dup(STDOUT_FILENO)
                               : open(path.c_str(), O_WRONLY | O_APPEND);
  std::error_code error = descriptor < 0 ? llvm::errnoAsErrorCode()
                                         : writeAndClose(descriptor, contents);
  // A reader that stops early, as `head` does, has all that it wants.
  if (!error || error == std::errc::broken_pipe)
    return Error::success();
  return cannotWrite(path, error);
}

namespace {

/// Complete files under temporary names, removed unless they are published.
class StagedFiles {
public:
  ~StagedFiles() {
    for (const Entry &entry : entries)
      (void)fs::remove(entry.temporary);
    for (const auto &[path, descriptor] : locks) {
      (void)fs::remove(path);
      close(descriptor);
    }
    for (const std::string &folder : llvm::reverse(newFolders))
      (void)fs::remove(folder);
  }

  Error createFolder(const std::string &path) {
    std::error_code error =
        fs::create_directory(path, /*IgnoreExisting=*/false);
    if (!error)
      newFolders.push_back(path);
    return fs::is_directory(path) ? Error::success() : cannotWrite(path, error);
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
    llvm::SmallString<32> name;
    fs::createUniquePath(".tosa-compile-%%%%%%%%%%%%", name,
                         /*MakeAbsolute=*/false);
    llvm::SmallString<128> temporary = llvm::sys::path::parent_path(target);
    llvm::sys::path::append(temporary, name);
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

  /// Keeps other runs from publishing in the same folders while this lives.
  /// Every run takes its locks in one order, so none waits for ever.
  void lockFolders() {
    std::set<std::filesystem::path> folders;
    for (const Entry &entry : entries)
      folders.insert(getCanonicalPath(entry.target).parent_path());
    // A file of our own: a build may hold the folder's lock while it runs us.
    for (const std::filesystem::path &folder : folders)
      lock(folder / ".tosa-compile-lock");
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
  /// A file system without locks is still written to.
  void lock(const std::string &path) {
    while (true) {
      int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW, 0666);
      if (descriptor < 0)
        return;
      // The last holder removes the file, so a lock on that one means nothing.
      fs::file_status held, named;
      if (flock(descriptor, LOCK_EX) != 0 ||
          (!fs::status(descriptor, held) && !fs::status(path, named) &&
           fs::equivalent(held, named))) {
        locks.emplace_back(path, descriptor);
        return;
      }
      close(descriptor);
    }
  }

  struct Entry {
    std::string temporary;
    std::string target;
  };
  std::vector<Entry> entries;
  std::vector<std::string> newFolders;
  std::vector<std::pair<std::string, int>> locks;
};

} // namespace

Error OutputFiles::commit() {
  if (Error error = checkClaims())
    return error;
  // Streams go first: they can block for ever, so they must stay interruptible,
  // and when one fails no file has changed yet.
  for (const File &file : files)
    if (isStream(file.path))
      if (Error error = writeStream(file.path, file.contents))
        return error;
  llvm::erase_if(files, [](const File &file) { return isStream(file.path); });

  HeldInterrupts held;
  StagedFiles staged;
  for (const std::string &folder : folders)
    if (Error error = staged.createFolder(folder))
      return error;
  for (const File &file : files)
    if (Error error = staged.stage(file.path, file.contents))
      return error;
  if (files.size() > 1)
    staged.lockFolders();
  Expected<std::vector<std::string>> stale = findStaleFiles();
  if (!stale)
    return stale.takeError();
  if (Error error = staged.publish())
    return error;
  for (const std::string &path : *stale)
    if (auto error = fs::remove(path))
      return cannotWrite(path, error);
  return Error::success();
}
