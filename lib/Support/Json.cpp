#include "lib/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <fstream>

using namespace llvm;

namespace tosac {

/// Receives nlohmann/json's events. Its own tree would drop duplicate keys.
class JsonTreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
public:
  JsonTreeBuilder(StringRef text, StringRef file)
      : text(text), file(std::make_shared<const std::string>(file)) {}

  Expected<Json> build() {
    if (!nlohmann::json::sax_parse(text.begin(), text.end(), this,
                                   nlohmann::json::input_format_t::json,
                                   /*strict=*/true, /*ignore_comments=*/true))
      return createStringError(problem);
    return std::move(root);
  }

  bool null() override { return addNumber(Json::Kind::Null, 0); }
  bool boolean(bool value) override {
    return addNumber(Json::Kind::Boolean, value);
  }
  bool number_integer(number_integer_t value) override {
    return addNumber(Json::Kind::Number, value);
  }
  bool number_unsigned(number_unsigned_t value) override {
    return addNumber(Json::Kind::Number, value);
  }
  bool number_float(number_float_t value, const string_t &) override {
    return addNumber(Json::Kind::Number, value);
  }
  bool string(string_t &value) override {
    add(Json::Kind::String).stringValue = value;
    return true;
  }
  bool binary(binary_t &) override { return false; }
  bool start_object(size_t) override { return open(Json::Kind::Object); }
  bool start_array(size_t) override { return open(Json::Kind::Array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t &name) override {
    // Every value stores its pointer, so long keys would multiply in memory.
    constexpr size_t maxKeyBytes = 128;
    if (name.size() > maxKeyBytes)
      return stop(*parents.back().value, "the key " + quote(name) +
                                             " is too long; the limit is " +
                                             Twine(maxKeyBytes) + " bytes");
    if (!parents.back().keys.insert(name).second)
      return stop(*parents.back().value,
                  "duplicate key " + quote(name) + "; keep only one");
    nextKey = name;
    return true;
  }

  bool parse_error(size_t position, const std::string &,
                   const nlohmann::json::exception &error) override {
    StringRef before = text.take_front(position ? position - 1 : 0);
    size_t column = before.size() - (before.rfind('\n') + 1) + 1;
    // The library's message repeats the place and quotes input of any length.
    StringRef cause = error.what();
    cause = cause.split(cause.contains(" - ") ? " - " : "] ").second;
    cause = cause.split("; last read").first.take_front(120);
    bool trailingComma = before.rtrim().ends_with(",") &&
                         before.size() < text.size() &&
                         StringRef("]}").contains(text[before.size()]);
    problem = formatv("{0}:{1}:{2}: not valid JSON: {3}{4}", *file,
                      before.count('\n') + 1, column, cause,
                      trailingComma ? "; remove the comma before it" : "");
    return false;
  }

private:
  struct Parent {
    Json *value;
    llvm::StringSet<> keys;
  };

  Json &add(Json::Kind kind) {
    Json *value = &root;
    if (!parents.empty()) {
      Json &parent = *parents.back().value;
      std::string step = std::to_string(parent.childValues.size());
      value = &parent.childValues.emplace_back();
      if (parent.isObject()) {
        value->memberKey = nextKey;
        step = nlohmann::detail::escape(nextKey);
      }
      value->pointerInFile = parent.pointerInFile + "/" + step;
    }
    value->valueKind = kind;
    value->fileName = file;
    return *value;
  }

  bool addNumber(Json::Kind kind, double number) {
    add(kind).numberValue = number;
    return true;
  }

  bool open(Json::Kind kind) {
    parents.push_back({&add(kind), {}});
    return parents.size() <= Json::maxDepth ||
           stop(root, "values are nested too deeply; the limit is " +
                          Twine(Json::maxDepth) + " levels");
  }

  bool close() {
    parents.pop_back();
    return true;
  }

  bool stop(const Json &value, const Twine &message) {
    problem = toString(value.error(message));
    return false;
  }

  StringRef text;
  std::shared_ptr<const std::string> file;
  Json root;
  std::vector<Parent> parents;
  std::string nextKey;
  std::string problem;
};

Expected<Json> Json::parse(StringRef text, StringRef file) {
  if (text.size() > maxBytes)
    return createStringError(file + ": the file is too large; the limit is " +
                             Twine(maxBytes >> 20) + " MiB of JSON");
  std::string utf8;
  ArrayRef<char> bytes(text.data(), text.size());
  if (hasUTF16ByteOrderMark(bytes)) {
    // The copy aligns the code units.
    std::vector<UTF16> units(bytes.size() / 2);
    copy(bytes.take_front(units.size() * 2),
         reinterpret_cast<char *>(units.data()));
    if (bytes.size() % 2 != 0 || !convertUTF16ToUTF8String(units, utf8))
      return createStringError(file + ": not valid UTF-16; save it as UTF-8");
    text = utf8;
  }
  // The parser would take a NUL byte for the end of the file.
  if (text.contains('\0'))
    return createStringError(file + ": not JSON text, since it holds a NUL "
                                    "byte; save it as UTF-8");
  return JsonTreeBuilder(text, file).build();
}

Expected<Json> Json::readFile(StringRef path) {
  if (sys::fs::is_directory(path))
    return createStringError(path + ": this is a folder; name a JSON file");
  std::ifstream stream(path.str(), std::ios::binary);
  if (!stream)
    return createStringError(
        path + ": cannot read the file: " + errnoAsErrorCode().message());
  // A bounded read also ends on a pipe or a device that never does.
  std::string text;
  char block[4096];
  while (stream && text.size() <= maxBytes) {
    stream.read(block, sizeof(block));
    text.append(block, stream.gcount());
  }
  return parse(text, path);
}

Json Json::makeString(StringRef text) {
  Json value;
  value.valueKind = Kind::String;
  value.stringValue = text;
  return value;
}

Json Json::makeArray(std::vector<Json> elements, const Json *origin) {
  Json value;
  if (origin) {
    value.fileName = origin->fileName;
    value.pointerInFile = origin->pointerInFile;
  }
  value.valueKind = Kind::Array;
  value.childValues = std::move(elements);
  return value;
}

std::optional<int64_t> Json::integer() const {
  if (valueKind != Kind::Number || std::trunc(numberValue) != numberValue ||
      std::abs(numberValue) > 0x1p53)
    return std::nullopt;
  return static_cast<int64_t>(numberValue);
}

const Json *Json::find(StringRef key) const {
  if (isObject())
    for (const Json &member : childValues)
      if (member.memberKey == key)
        return &member;
  return nullptr;
}

Json *Json::find(StringRef key) {
  return const_cast<Json *>(std::as_const(*this).find(key));
}

void Json::set(StringRef key, Json value) {
  assert(isObject() && "only an object has members");
  value.memberKey = key;
  if (Json *member = find(value.memberKey))
    *member = std::move(value);
  else
    childValues.push_back(std::move(value));
}

void Json::erase(StringRef key) {
  if (const Json *member = find(key))
    childValues.erase(childValues.begin() + (member - childValues.data()));
}

void Json::merge(Json overlay) {
  if (!isObject() || !overlay.isObject()) {
    overlay.memberKey = memberKey;
    *this = std::move(overlay);
    return;
  }
  fileName = overlay.fileName;
  pointerInFile = overlay.pointerInFile;
  StringMap<size_t> indices;
  for (auto [index, member] : enumerate(childValues))
    indices[member.memberKey] = index;
  for (Json &member : overlay.childValues) {
    auto known = indices.find(member.memberKey);
    if (known != indices.end())
      childValues[known->second].merge(std::move(member));
    else
      childValues.push_back(std::move(member));
  }
}

StringRef Json::file() const { return fileName ? *fileName : StringRef(); }

static std::string escapeControls(StringRef text) {
  std::string escaped;
  for (char c : text) {
    if (isASCII(c) && !isPrint(c))
      escaped += "\\x" + utohexstr(c, /*LowerCase=*/true, /*Width=*/2);
    else
      escaped += c;
  }
  return escaped;
}

Error Json::error(const Twine &message) const {
  std::string place = file().str();
  if (!pointerInFile.empty())
    place += ": " + escapeControls(pointerInFile);
  return createStringError(place + ": " + message);
}

static std::string toJsonString(StringRef text) {
  return formatv("{0}", json::Value(json::isUTF8(text) ? text.str()
                                                       : json::fixUTF8(text)));
}

static std::string toJsonText(const Json &value, size_t indent) {
  switch (value.kind()) {
  case Json::Kind::Null:
    return "null";
  case Json::Kind::Boolean:
    return value.boolean() ? "true" : "false";
  case Json::Kind::Number:
    if (std::optional<int64_t> whole = value.integer())
      return std::to_string(*whole);
    return nlohmann::json(value.number()).dump();
  case Json::Kind::String:
    return toJsonString(value.string());
  case Json::Kind::Array:
  case Json::Kind::Object:
    break;
  }
  std::vector<std::string> parts;
  for (const Json &child : value.children())
    parts.push_back((value.isObject() ? toJsonString(child.key()) + ": " : "") +
                    toJsonText(child, indent + 2));
  const char *open = value.isObject() ? "{" : "[";
  const char *close = value.isObject() ? "}" : "]";
  constexpr size_t lineWidth = 92;
  std::string line = join(parts, ", ");
  if (indent + value.key().size() + line.size() <= lineWidth &&
      !StringRef(line).contains('\n'))
    return open + line + close;
  std::string newLine = "\n" + std::string(indent, ' ');
  return open + newLine + "  " + join(parts, "," + newLine + "  ") + newLine +
         close;
}

std::string Json::str() const { return toJsonText(*this, 0); }

static StringRef describeJsonKind(Json::Kind kind) {
  static constexpr StringRef names[] = {
      "null", "true or false", "a number", "a string", "an array", "an object"};
  return names[static_cast<int>(kind)];
}

bool JsonReader::expect(const Json *value, Json::Kind kind) {
  if (!value)
    return false;
  if (value->kind() == kind)
    return true;
  std::string found = value->isString() ? "the string " + quote(value->string())
                      : value->isArray() || value->isObject()
                          ? describeJsonKind(value->kind()).str()
                          : value->str();
  fail(*value, "expected " + describeJsonKind(kind) + ", found " + found);
  return false;
}

bool JsonReader::object(const Json *value, ArrayRef<StringRef> known,
                        StringRef what) {
  if (!expect(value, Json::Kind::Object))
    return false;
  for (const Json &member : value->children()) {
    if (is_contained(known, member.key()))
      continue;
    fail(member, "unknown " + what + " " + quote(member.key()) + "; " +
                     suggest(member.key(), known));
    return false;
  }
  return true;
}

const Json *JsonReader::require(const Json &object, StringRef key) {
  if (!expect(&object, Json::Kind::Object))
    return nullptr;
  const Json *member = object.find(key);
  if (!member)
    fail(object, "the key " + quote(key) + " is missing; add it");
  return member;
}

void JsonReader::version(const Json &object, int64_t newest) {
  if (!expect(&object, Json::Kind::Object))
    return;
  const Json *schema = object.find("schema");
  if (!schema)
    return fail(object, "the key 'schema' is missing; add \"schema\": " +
                            Twine(newest));
  if (schema->integer().value_or(0) > newest)
    return fail(*schema, "schema " + schema->str() +
                             " is newer than this tosa-compile, which reads "
                             "up to schema " +
                             Twine(newest) + "; upgrade tosa-compile");
  integer(schema, 1, newest);
}

ArrayRef<Json> JsonReader::array(const Json *value) {
  if (!expect(value, Json::Kind::Array))
    return {};
  return value->children();
}

std::string JsonReader::string(const Json *value, StringRef fallback) {
  return (expect(value, Json::Kind::String) ? value->string() : fallback).str();
}

std::vector<std::string> JsonReader::strings(const Json *value) {
  std::vector<std::string> result;
  for (const Json &element : array(value))
    result.push_back(string(&element));
  return result;
}

bool JsonReader::boolean(const Json *value, bool fallback) {
  return expect(value, Json::Kind::Boolean) ? value->boolean() : fallback;
}

int64_t JsonReader::integer(const Json *value, int64_t min, int64_t max,
                            int64_t fallback) {
  if (!expect(value, Json::Kind::Number))
    return fallback;
  std::optional<int64_t> whole = value->integer();
  if (whole && *whole >= min && *whole <= max)
    return *whole;
  fail(*value, "expected a whole number from " + Twine(min) + " to " +
                   Twine(max) + ", found " + value->str());
  return fallback;
}

double JsonReader::number(const Json *value, double min, double max,
                          double fallback) {
  if (!expect(value, Json::Kind::Number))
    return fallback;
  if (value->number() >= min && value->number() <= max)
    return value->number();
  fail(*value, "expected a number from " + nlohmann::json(min).dump() + " to " +
                   nlohmann::json(max).dump() + ", found " + value->str());
  return fallback;
}

SmallVector<int64_t> JsonReader::tuple(const Json *value, size_t size,
                                       int64_t max, StringRef meaning) {
  SmallVector<int64_t> numbers;
  for (const Json &element : array(value))
    numbers.push_back(integer(&element, 1, max, 1));
  if (numbers.size() != size)
    fail(*value, "expected " + Twine(size) + " numbers: " + meaning);
  numbers.resize(size, 1);
  return numbers;
}

size_t JsonReader::choice(const Json *value, ArrayRef<StringRef> choices,
                          StringRef what, size_t fallback) {
  if (!expect(value, Json::Kind::String))
    return fallback;
  const StringRef *found = find(choices, value->string());
  if (found != choices.end())
    return found - choices.begin();
  if (!failed())
    fail(*value, "unknown " + what + " " + quote(value->string()) + "; " +
                     suggest(value->string(), choices));
  return fallback;
}

void JsonReader::fail(const Json &value, const Twine &message) {
  if (!firstError)
    firstError = toString(value.error(message));
}

Error JsonReader::takeError() {
  if (!firstError)
    return Error::success();
  return createStringError(*std::exchange(firstError, std::nullopt));
}

std::string suggest(StringRef word, ArrayRef<StringRef> known) {
  constexpr size_t longestWord = 64, mostListed = 100;
  word = word.take_front(longestWord);
  unsigned best = std::max<size_t>(2, word.size() / 3) + 1;
  std::optional<StringRef> closest;
  for (StringRef candidate : known) {
    unsigned distance = word.edit_distance_insensitive(candidate);
    // 'tosa.add' and 'avx2' are as good as misspellings of 'add' and
    // 'x86-64-avx2'.
    if (std::min(word.size(), candidate.size()) >= 3 &&
        (word.contains(candidate) || candidate.contains(word)))
      distance = std::min(distance, 2u);
    bool tieWithLonger = closest && distance == best &&
                         word.edit_distance_insensitive(candidate) <
                             word.edit_distance_insensitive(*closest);
    if (distance < best || tieWithLonger) {
      best = distance;
      closest = candidate;
    }
  }
  if (closest)
    return "did you mean " + quote(*closest) + "?";
  if (known.empty())
    return "none is allowed here";
  return "expected one of: " + join(known.take_front(mostListed), ", ") +
         (known.size() > mostListed ? ", ..." : "");
}

std::string quote(StringRef text) {
  constexpr size_t longest = 200;
  return "'" + escapeControls(text.take_front(longest)) +
         (text.size() > longest ? "...'" : "'");
}

} // namespace tosac
