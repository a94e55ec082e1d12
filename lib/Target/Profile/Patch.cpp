#include "lib/Target/Profile/Patch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace tosac;
using llvm::StringRef;

static bool isRemoval(const Json &value) {
  return value.kind() == Json::Kind::Null;
}

static StringRef getEntryName(const Json &entry) {
  const Json *name = entry.find("name");
  return (name ? *name : entry).string();
}

/// One rule in place of a list of rules is an object too, and replaces them.
static bool changesEntries(const Json &list, const Json &patch) {
  auto isIndex = [](const Json &change) {
    return !change.key().empty() && llvm::all_of(change.key(), llvm::isDigit);
  };
  auto isNamed = [](const Json &entry) { return !getEntryName(entry).empty(); };
  return list.isArray() && patch.isObject() && !patch.children().empty() &&
         (llvm::all_of(patch.children(), isIndex) ||
          llvm::all_of(list.children(), isNamed));
}

static llvm::Error patchEntries(Json &list, const Json &patch) {
  std::vector<Json> entries = list.children();
  size_t inherited = entries.size();
  for (const Json &change : patch.children()) {
    size_t index = llvm::find_if(entries,
                                 [&](const Json &entry) {
                                   return getEntryName(entry) == change.key();
                                 }) -
                   entries.begin();
    bool byIndex =
        index == entries.size() && llvm::to_integer(change.key(), index, 10);
    if (index > entries.size() || (index >= inherited && isRemoval(change)))
      return change.error("the inherited list has no entry " +
                          quote(change.key()) + "; see its " +
                          llvm::Twine(inherited) + " with --print-target");
    bool isText = change.kind() == Json::Kind::Boolean;
    if (isText && (byIndex || !change.boolean()))
      return change.error(
          "write true to add a string to the list, or null to remove it");
    if (index == entries.size()) {
      entries.push_back(isText ? Json::makeString(change.key()) : change);
      if (!byIndex && change.isObject() && !change.find("name"))
        entries.back().set("name", Json::makeString(change.key()));
    } else if (!isText) {
      if (llvm::Error error = applyPatch(entries[index], change))
        return error;
    }
  }
  // Only now, so that each index means the inherited entry.
  llvm::erase_if(entries, isRemoval);
  list.merge(Json::makeArray(std::move(entries), &patch));
  return llvm::Error::success();
}

llvm::Error tosac::applyPatch(Json &base, const Json &patch) {
  if (changesEntries(base, patch))
    return patchEntries(base, patch);
  Json rest = patch;
  if (base.isObject() && patch.isObject())
    for (const Json &change : patch.children()) {
      Json *member = base.find(change.key());
      // A mode is a patch itself, so its nulls stay.
      if (!member || change.key() == "modes")
        continue;
      if (isRemoval(change))
        base.erase(change.key());
      else if (llvm::Error error = applyPatch(*member, change))
        return error;
      rest.erase(change.key());
    }
  base.merge(std::move(rest));
  return llvm::Error::success();
}

llvm::Error tosac::settleMode(Json &document, StringRef key) {
  const Json *modes = document.find("modes"), *mode = document.find("mode");
  const Json *changes = modes && mode ? modes->find(mode->string()) : nullptr;
  if (!changes || !changes->find(key))
    return llvm::Error::success();
  Json patch = *changes;
  document.erase("mode");
  document.erase("modes");
  return applyPatch(document, patch);
}
