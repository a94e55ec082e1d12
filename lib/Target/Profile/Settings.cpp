#include "lib/Target/Profile/Settings.h"

#include "lib/Target/Profile/Patch.h"
#include "lib/Target/Profile/ProfileReader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using llvm::Twine;

namespace tosac {

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static std::vector<std::string> splitSettingValues(StringRef text) {
  std::vector<std::string> values(1);
  int depth = 0;
  bool isQuoted = false, isEscaped = false;
  for (char c : text) {
    if (c == ',' && depth <= 0 && !isQuoted) {
      values.emplace_back();
      continue;
    }
    values.back() += c;
    if (!isQuoted)
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    isQuoted ^= c == '"' && !isEscaped;
    isEscaped = c == '\\' && !isEscaped;
  }
  for (std::string &value : values)
    value = StringRef(value).trim().str();
  return values;
}

Json readSettingValue(StringRef text) {
  return llvm::expectedToOptional(Json::parse(text, ""))
      .value_or(Json::makeString(text));
}

Expected<SweepAxis> parseSweepAxis(StringRef text) {
  auto [pointer, values] = text.split('=');
  if (!text.contains('=') || !pointer.starts_with("/"))
    return createStringError(
        quote(text) + " is not POINTER=VALUE; write one such as "
                      "/units/0/macs_per_cycle=512, and see --print-target");
  if (pointer.count('/') > Json::maxDepth)
    return createStringError(quote(pointer) + " is too deep; the limit is " +
                             Twine(Json::maxDepth) + " steps");
  SweepAxis axis{pointer.str(), splitSettingValues(values)};
  for (const std::string &value : axis.values) {
    if (value.empty())
      return createStringError(quote(text) +
                               " has an empty value; give one, or null to "
                               "remove the key");
    if (value.find_first_of("[{\"") != 0)
      continue;
    if (Error error = Json::parse(value, "the value").takeError())
      return createStringError(quote(text) + ": " +
                               llvm::toString(std::move(error)) +
                               "; check that the shell left its double quotes");
  }
  return axis;
}

std::string toPassOption(const Setting &setting) {
  std::string text;
  for (char c : setting.str())
    if (llvm::isAlnum(c) || StringRef("/=-_.+").contains(c))
      text += c;
    else
      text += "%" + llvm::toHex(StringRef(&c, 1));
  return text;
}

Setting fromPassOption(StringRef text) {
  std::string plain, byte;
  for (; !text.empty(); text = text.drop_front()) {
    bool isEscape = text.size() >= 3 && text.front() == '%' &&
                    llvm::tryGetFromHex(text.substr(1, 2), byte);
    plain += isEscape ? byte.front() : text.front();
    text = text.drop_front(isEscape ? 2 : 0);
  }
  auto [pointer, value] = StringRef(plain).split('=');
  return {pointer.str(), value.str()};
}

//===----------------------------------------------------------------------===//
// Editing
//===----------------------------------------------------------------------===//

namespace {

/// Makes one change to a document. No key of a profile holds '/' or '~', so a
/// pointer has no escapes. Its length bounds the recursion.
class SettingEditor {
public:
  SettingEditor(const Setting &setting, StringRef origin)
      : setting(setting), origin(origin) {}

  /// The new form of `old`, which is null if there is nothing yet. `rest` is
  /// the part of the pointer below it. A JSON null means that it goes.
  Expected<Json> edit(const Json *old, StringRef rest) const {
    if (rest.empty())
      return replace(old);
    StringRef step = rest.drop_front().split('/').first;
    StringRef below = rest.drop_front(1 + step.size());
    if (old ? old->isArray() : step == "-")
      return editList(old ? old->children() : llvm::ArrayRef<Json>(), step,
                      below);
    if (!old && llvm::all_of(step, llvm::isDigit))
      return fail(rest, "the profile has no such list; see --print-target");
    if (old && !old->isObject())
      return fail(rest, "this is " + quote(old->str()) +
                            ", with nothing inside; end the pointer here");

    Json object = old ? *old : llvm::cantFail(Json::parse("{}", origin));
    Expected<Json> member = edit(object.find(step), below);
    if (!member)
      return member;
    if (member->kind() == Json::Kind::Null)
      object.erase(step);
    else
      object.set(step, std::move(*member));
    return object;
  }

private:
  /// An error about the value that has `rest` below it.
  Error fail(StringRef rest, const Twine &message) const {
    return createStringError(origin + ": " +
                             StringRef(setting.pointer).drop_back(rest.size()) +
                             ": " + message);
  }

  Expected<Json> replace(const Json *old) const {
    Json value = readSettingValue(setting.value);
    if (value.kind() == Json::Kind::Null && !old)
      return fail("", "there is nothing here to remove; see --print-target");
    return value;
  }

  Expected<Json> editList(llvm::ArrayRef<Json> old, StringRef step,
                          StringRef below) const {
    auto isNamed = [&](const Json &entry) {
      const Json *name = entry.find("name");
      return !step.empty() && (name ? *name : entry).string() == step;
    };
    size_t index = old.size();
    if (step != "-" && step.getAsInteger(10, index))
      index = llvm::find_if(old, isNamed) - old.begin();
    if (step != "-" && index >= old.size())
      return fail(below,
                  "the list has no entry " + quote(step) + " among its " +
                      Twine(old.size()) +
                      "; give a name, an index from 0, or '-' to add one");

    Expected<Json> entry =
        edit(index < old.size() ? &old[index] : nullptr, below);
    if (!entry)
      return entry;
    std::vector<Json> entries = old;
    entries.resize(std::max(old.size(), index + 1));
    if (entry->kind() == Json::Kind::Null)
      entries.erase(entries.begin() + index);
    else
      entries[index] = std::move(*entry);
    return Json::makeArray(std::move(entries));
  }

  const Setting &setting;
  StringRef origin;
};

} // namespace

/// Does what "extends" does for a profile that names another fallback.
static void prepareForFallback(Json &document, StringRef fallback) {
  if (fallback != "error") {
    document.erase("codegen");
    document.erase("cpu_rates");
  } else if (std::optional<Json> codegen = getEffectiveCodegen(document)) {
    document.set("codegen", std::move(*codegen));
  }
}

static StringRef getTopKey(const Setting &setting) {
  return StringRef(setting.pointer).substr(1).split('/').first;
}

Expected<Profile> applySettings(const Profile &profile,
                                llvm::ArrayRef<Setting> settings) {
  if (settings.empty())
    return profile;
  // With no folder in this name, a path in a value starts at the working one.
  std::string origin = profile.name + " with --set";
  Json document = llvm::cantFail(Json::parse(profile.json, origin));
  // The document's own path started at the profile's file.
  if (document.find("pipeline"))
    document.set("pipeline", Json::makeString(profile.pipeline));

  std::vector<Setting> ordered;
  for (bool isForMode : {true, false})
    for (const Setting &setting : settings)
      if (getTopKey(setting).starts_with("mode") == isForMode)
        ordered.push_back(setting);
  for (const Setting &setting : ordered) {
    StringRef pointer = setting.pointer;
    if (!pointer.starts_with("/") || pointer.count('/') > Json::maxDepth ||
        pointer == "/extends" || pointer == "/detect")
      return createStringError(origin + ": a resolved profile has no " +
                               quote(pointer) + "; see --print-target");
    if (Error error = settleMode(document, getTopKey(setting)))
      return error;
    if (pointer == "/fallback")
      prepareForFallback(document, StringRef(setting.value).trim('"'));
    Expected<Json> edited =
        SettingEditor(setting, origin).edit(&document, pointer);
    if (!edited)
      return edited.takeError();
    document = std::move(*edited);
  }

  Expected<Profile> changed = parseProfile(document.str(), origin);
  if (changed)
    changed->files.insert(changed->files.begin(), profile.files.begin(),
                          profile.files.end());
  return changed;
}

} // namespace tosac
