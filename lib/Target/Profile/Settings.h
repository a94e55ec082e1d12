// Changes to single values of a resolved profile: what --set gives.

#ifndef TOSAC_LIB_TARGET_PROFILE_SETTINGS_H
#define TOSAC_LIB_TARGET_PROFILE_SETTINGS_H

#include "lib/Support/Json.h"
#include "lib/Target/Profile.h"

namespace tosac {

struct Setting {
  /// A JSON pointer. In a list, a step may also be an entry's name, or "-" for
  /// a new last entry.
  std::string pointer;
  /// JSON, or a string without its quotes. "null" removes what is there.
  std::string value;

  std::string str() const { return pointer + "=" + value; }
};

/// One pointer, and the values to try there.
struct SweepAxis {
  std::string pointer;
  /// Never empty.
  std::vector<std::string> values;
};

/// Reads "POINTER=VALUE,VALUE,...". A comma inside brackets, braces or double
/// quotes belongs to its value.
llvm::Expected<SweepAxis> parseSweepAxis(llvm::StringRef text);

/// What `text` says as JSON, or else `text` as a string.
Json readSettingValue(llvm::StringRef text);

/// Applies `settings` in order, but those for the mode first, and then checks
/// the result as a whole.
llvm::Expected<Profile> applySettings(const Profile &profile,
                                      llvm::ArrayRef<Setting> settings);

/// MLIR cannot escape quotes, braces or commas in a pass option, so these are
/// written as in a URL.
std::string toPassOption(const Setting &setting);
Setting fromPassOption(llvm::StringRef text);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_PROFILE_SETTINGS_H
