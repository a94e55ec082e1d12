// Reading files within a limit, temporary files, and the shipped data.

#ifndef TOSAC_LIB_SUPPORT_FILES_H
#define TOSAC_LIB_SUPPORT_FILES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace tosac {

/// Reads a file, a pipe or, for "-", standard input. The buffer is aligned to
/// 64 bytes and ends in a null. An error begins with the path.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, uint64_t maxBytes);

/// A file in $TMPDIR for another program to read or write. It is removed at the
/// end of its scope, or on an interrupt.
class TemporaryFile {
public:
  /// An error says "cannot use a temporary file for `user`", and the remedy.
  static llvm::Expected<TemporaryFile> create(llvm::StringRef user,
                                              llvm::StringRef extension,
                                              llvm::StringRef contents = "");
  static llvm::Expected<TemporaryFile>
  create(llvm::StringRef user, llvm::StringRef extension,
         llvm::function_ref<void(llvm::raw_ostream &)> write);
  TemporaryFile(TemporaryFile &&other) noexcept
      : path(std::exchange(other.path, "")) {}
  ~TemporaryFile();

  const std::string &getPath() const { return path; }

private:
  explicit TemporaryFile(llvm::StringRef path) : path(path) {}

  std::string path;
};

/// Writes all of `contents` to an open file, and closes it.
std::error_code writeAndClose(int descriptor, llvm::StringRef contents);

/// Whether `path` is "-", a device or a pipe, so nothing can lie beside it.
bool isStream(llvm::StringRef path);

/// Finds the shipped folder `name` ("targets" or "configs") under
/// $TOSA_COMPILE_DATA if that is set, else under ../share/tosa-compile from the
/// running program, else under the install prefix.
llvm::Expected<std::string> findDataFolder(llvm::StringRef name);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_FILES_H
