#include "driver/EarlierOutputs.h"

#include "lib/Output/Recognize.h"
#include "lib/Support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace tosac;

/// A missing or empty file has nothing to lose.
static bool holdsSomething(const std::string &path) {
  llvm::sys::fs::file_status status;
  return !llvm::sys::fs::status(path, status) &&
         llvm::sys::fs::is_regular_file(status) && status.getSize() > 0;
}

/// Empty if the file cannot be read, and then it is not recognised.
static std::string readEarlierFile(const std::string &path) {
  if (!holdsSomething(path))
    return "";
  auto buffer = llvm::expectedToOptional(readFile(path, uint64_t{64} << 20));
  return buffer ? (*buffer)->getBuffer().str() : "";
}

static llvm::Error refuseForeignFile(const std::string &path,
                                     llvm::StringRef role) {
  return llvm::createStringError(
      path + ": " + role +
      " would replace this file, which tosa-compile did not write as such; "
      "move it away, or choose another name for -o");
}

llvm::Expected<std::vector<std::string>>
tosac::inspectEarlierHeader(const std::string &path) {
  if (holdsSomething(path) && !isGeneratedHeader(readEarlierFile(path)))
    return refuseForeignFile(path, "the C header");
  return std::vector<std::string>();
}

llvm::Expected<std::vector<std::string>>
tosac::inspectEarlierWeights(const std::string &path) {
  if (!holdsSomething(path))
    return std::vector<std::string>();
  auto start =
      llvm::MemoryBuffer::getFileSlice(path, weightFileMagic.size(), 0);
  if (start && (*start)->getBuffer() == weightFileMagic)
    return std::vector<std::string>();
  return llvm::createStringError(
      path + ": --weights would replace this file, which tosa-compile did not "
             "write as such; the flag names an output, so choose another name");
}

llvm::Expected<std::vector<std::string>>
tosac::inspectEarlierBundle(const std::string &folder,
                            llvm::ArrayRef<std::string> names) {
  auto pathOf = [&](llvm::StringRef name) { return folder + "/" + name.str(); };
  std::set<std::string> earlier =
      listBundleFiles(readEarlierFile(pathOf(bundleManifestName)));
  for (const std::string &name : names)
    if (!earlier.erase(name) && holdsSomething(pathOf(name)))
      return refuseForeignFile(pathOf(name), "the bundle");
  auto stale = inspectEarlierHeader(pathOf(bundleHeaderName));
  if (stale)
    llvm::append_range(*stale, llvm::map_range(earlier, pathOf));
  return stale;
}
