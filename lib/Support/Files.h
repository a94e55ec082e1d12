// Reading files within a limit, and writing them whole or not at all.

#ifndef TOSAC_LIB_SUPPORT_FILES_H
#define TOSAC_LIB_SUPPORT_FILES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tosac {

/// Reads a file, a pipe or, for "-", standard input. The buffer is aligned to
/// 64 bytes and ends in a null. An error begins with the path.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, uint64_t maxBytes);

/// Files that appear together. Until `commit` succeeds, earlier files of the
/// same names are untouched, and an error or an interrupt leaves nothing new.
class OutputFiles {
public:
  /// "-" is standard output. A device or a pipe is written directly. Adding a
  /// path again appends to it.
  void add(llvm::StringRef path, std::string contents);

  /// Has `commit` create this folder if it is missing.
  void addFolder(llvm::StringRef path);

  /// Has `commit` delete a file that the new ones make stale.
  void addStale(llvm::StringRef path);

  llvm::Error commit();

private:
  struct File {
    std::string path;
    std::string contents;
  };
  std::vector<File> files;
  std::vector<std::string> folders;
  std::vector<std::string> stale;
};

/// Writes one file whole or not at all.
llvm::Error writeFile(llvm::StringRef path, std::string contents);

/// Whether `path` is "-", a device or a pipe, so nothing can lie beside it.
bool isStream(llvm::StringRef path);

/// Finds the shipped folder `name` ("targets" or "configs") under
/// $TOSA_COMPILE_DATA if that is set, else under ../share/tosa-compile from the
/// running program, else under the install prefix.
llvm::Expected<std::string> findDataFolder(llvm::StringRef name);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_FILES_H
