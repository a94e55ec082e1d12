#include "driver/Depfile.h"

#include "lib/Support/Json.h"

#include "llvm/ADT/STLExtras.h"

using namespace tosac;
using llvm::StringRef;

/// Both tools read a backslash before a space, '#' or ':'. Ninja has no
/// spelling for the other characters that mean something to Make, so those get
/// Make's: Ninja then misses the file and builds again, which is safe.
static std::string escapeForMake(StringRef path, bool isTarget) {
  StringRef special = isTarget ? " \t#:;%" : " \t#:;|*";
  // At the start, '~' would be a home folder.
  std::string escaped = path.starts_with("~") ? "./" : "";
  size_t backslashes = 0;
  for (char c : path) {
    // Backslashes are themselves, except in a run before a special character.
    // Make looks for ';' twice, and unescapes it each time.
    if (special.contains(c))
      escaped.append((c == ';' ? 3 : 1) * (backslashes + 1), '\\');
    else if (c == '$')
      escaped += '$';
    escaped += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return escaped;
}

llvm::Expected<std::string>
tosac::formatDepfile(const std::string &target,
                     llvm::ArrayRef<std::string> read) {
  std::vector<std::string> paths = {target};
  llvm::append_range(paths, read);
  for (StringRef path : paths)
    if (path.find_first_of("\r\n") != StringRef::npos || path.ends_with("\\"))
      return llvm::createStringError(
          "--depfile: Make and Ninja cannot spell the name " + quote(path) +
          ", for its line break or its last backslash; rename the file");

  // Make takes '=' in the first prerequisite for an assignment.
  auto plain = llvm::find_if(llvm::drop_begin(paths), [](StringRef path) {
    return !path.contains('=');
  });
  if (plain != paths.end())
    std::iter_swap(paths.begin() + 1, plain);
  std::string text = escapeForMake(target, /*isTarget=*/true) + ":";
  for (StringRef path : llvm::drop_begin(paths))
    text += " \\\n  " + escapeForMake(path, /*isTarget=*/false);
  return text + "\n";
}
