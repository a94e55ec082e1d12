// The files that one command writes. They appear together or not at all, and
// never in place of something that the command read.

#ifndef TOSAC_DRIVER_OUTPUTFILES_H
#define TOSAC_DRIVER_OUTPUTFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace tosac {

/// A `role`, such as "--report" or "the model", names a file in messages.
class OutputFiles {
public:
  /// Records files that were read, or will be. "-" is standard input.
  void protect(llvm::StringRef role, llvm::ArrayRef<std::string> paths);

  /// Those that are not streams, in order and each once.
  llvm::ArrayRef<std::string> getProtected() const {
    return protectedPaths.getArrayRef();
  }

  /// Says what `path` will hold, so that nothing else can have it.
  void claim(llvm::StringRef role, llvm::StringRef path);

  /// Refuses an output that is also an input, or also another output.
  llvm::Error checkClaims() const;

  /// "-" is standard output. A device or a pipe is written directly. Adding a
  /// path again appends to it.
  void add(llvm::StringRef path, std::string contents);

  /// Has `commit` create this folder if it is missing.
  void addFolder(llvm::StringRef path);

  /// Looks at what an earlier run left, just before it is replaced and while no
  /// other run can change it. It refuses, or lists the files to delete.
  using Inspection = std::function<llvm::Expected<std::vector<std::string>>()>;
  void addInspection(Inspection inspection);

  /// Until this succeeds, earlier files of the same names are untouched, and an
  /// error or an interrupt leaves nothing new.
  llvm::Error commit();

private:
  struct Claim {
    std::string role, path;
  };
  struct File {
    std::string path, contents;
  };

  llvm::Expected<std::vector<std::string>> findStaleFiles() const;

  /// The role of each file that was read, by its identity.
  std::map<std::string, std::string> readRoles;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      protectedPaths;
  std::vector<Claim> claims;
  std::vector<File> files;
  std::vector<std::string> folders;
  std::vector<Inspection> inspections;
};

} // namespace tosac

#endif // TOSAC_DRIVER_OUTPUTFILES_H
