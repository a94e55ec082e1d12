// Strict reading of the JSON files that people write: profiles and configs.

#ifndef TOSAC_LIB_SUPPORT_JSON_H
#define TOSAC_LIB_SUPPORT_JSON_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tosac {

/// A JSON value that remembers its file and its JSON pointer there, so that an
/// error found after several files were merged still names the right place.
class Json {
public:
  enum class Kind { Null, Boolean, Number, String, Array, Object };

  static constexpr size_t maxBytes = 1 << 20;
  static constexpr size_t maxDepth = 32;

  /// Takes comments, CRLF and a byte-order mark (UTF-8 or UTF-16). Refuses
  /// duplicate keys, and text past the limits above.
  static llvm::Expected<Json> parse(llvm::StringRef text, llvm::StringRef file);
  static llvm::Expected<Json> readFile(llvm::StringRef path);

  /// Values that come from no file.
  static Json makeString(llvm::StringRef text);
  /// An error about it names the place of `origin`, if there is one.
  static Json makeArray(std::vector<Json> elements,
                        const Json *origin = nullptr);

  Kind kind() const { return valueKind; }
  bool isString() const { return valueKind == Kind::String; }
  bool isArray() const { return valueKind == Kind::Array; }
  bool isObject() const { return valueKind == Kind::Object; }
  bool boolean() const { return numberValue != 0; }
  double number() const { return numberValue; }
  llvm::StringRef string() const { return stringValue; }
  /// The value of a whole number that a double holds exactly; 5e8 is one.
  std::optional<int64_t> integer() const;

  /// An array's elements or an object's members, in the file's order.
  llvm::ArrayRef<Json> children() const { return childValues; }
  /// The name of this member of an object.
  llvm::StringRef key() const { return memberKey; }
  const Json *find(llvm::StringRef key) const;
  Json *find(llvm::StringRef key);

  void set(llvm::StringRef key, Json value);
  void erase(llvm::StringRef key);
  /// Objects merge member by member; anything else is replaced.
  void merge(Json overlay);

  llvm::StringRef file() const;
  llvm::StringRef pointer() const { return pointerInFile; }
  /// "FILE: /POINTER: MESSAGE".
  llvm::Error error(const llvm::Twine &message) const;

  /// Indented text that `parse` reads back. Short values stay on one line.
  std::string str() const;

private:
  friend class JsonTreeBuilder;

  Kind valueKind = Kind::Null;
  double numberValue = 0;
  std::string stringValue;
  std::vector<Json> childValues;
  std::string memberKey;
  std::shared_ptr<const std::string> fileName;
  std::string pointerInFile;
};

/// Reads typed values and keeps the first error, so that a loader reads
/// straight through and checks once, at the end. A null pointer is an absent
/// member: it, and any wrong value, yields the default.
class JsonReader {
public:
  /// Whether `value` is an object with no key outside `known`. `what` is the
  /// word for its keys in messages.
  bool object(const Json *value, llvm::ArrayRef<llvm::StringRef> known,
              llvm::StringRef what = "key");
  /// The member `key`, whose absence is an error.
  const Json *require(const Json &object, llvm::StringRef key);
  /// Checks the member "schema": the version of the file's format.
  void version(const Json &object, int64_t newest);

  llvm::ArrayRef<Json> array(const Json *value);
  std::string string(const Json *value, llvm::StringRef fallback = "");
  std::vector<std::string> strings(const Json *value);
  bool boolean(const Json *value, bool fallback = false);
  int64_t integer(const Json *value, int64_t min, int64_t max,
                  int64_t fallback = 0);
  double number(const Json *value, double min, double max, double fallback = 0);
  /// An array of `size` numbers from 1 to `max`. `meaning` names them.
  llvm::SmallVector<int64_t> tuple(const Json *value, size_t size, int64_t max,
                                   llvm::StringRef meaning);
  /// The index of a string in `choices`. `what` names them in messages.
  size_t choice(const Json *value, llvm::ArrayRef<llvm::StringRef> choices,
                llvm::StringRef what, size_t fallback = 0);

  void fail(const Json &value, const llvm::Twine &message);
  bool failed() const { return firstError.has_value(); }
  llvm::Error takeError();

private:
  bool expect(const Json *value, Json::Kind kind);

  std::optional<std::string> firstError;
};

/// The remedy for an unknown word: "did you mean 'x'?" if one of `known` is
/// close, else "expected one of: a, b, c".
std::string suggest(llvm::StringRef word,
                    llvm::ArrayRef<llvm::StringRef> known);

/// `text` in single quotes, cut short and with control characters escaped.
std::string quote(llvm::StringRef text);

} // namespace tosac

#endif // TOSAC_LIB_SUPPORT_JSON_H
