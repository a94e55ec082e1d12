// The resolved profile as a module attribute, so that a dump reproduces alone.

#include "lib/Support/Json.h"
#include "lib/Target/Passes.h"
#include "lib/Target/Profile.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/JSON.h"

#include <mutex>

using namespace mlir;

namespace tosac {

#define GEN_PASS_DEF_ATTACHTARGETPASS
#include "lib/Target/Passes.h.inc"

namespace {

Attribute toAttribute(const Json &value, Builder &builder) {
  switch (value.kind()) {
  case Json::Kind::Null:
    return builder.getUnitAttr();
  case Json::Kind::Boolean:
    return builder.getBoolAttr(value.boolean());
  case Json::Kind::Number:
    if (std::optional<int64_t> whole = value.integer())
      return builder.getI64IntegerAttr(*whole);
    return builder.getF64FloatAttr(value.number());
  case Json::Kind::String:
    return builder.getStringAttr(value.string());
  case Json::Kind::Array: {
    SmallVector<Attribute> elements;
    for (const Json &element : value.children())
      elements.push_back(toAttribute(element, builder));
    return builder.getArrayAttr(elements);
  }
  case Json::Kind::Object:
    break;
  }
  NamedAttrList members;
  for (const Json &member : value.children())
    members.append(member.key(), toAttribute(member, builder));
  return builder.getDictionaryAttr(members);
}

std::string toValidUtf8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

/// Writes null for what JSON cannot hold, which the loader then refuses.
void writeAsJson(Attribute attribute, llvm::json::OStream &out, size_t depth) {
  if (depth > Json::maxDepth)
    return out.value(nullptr);
  llvm::TypeSwitch<Attribute>(attribute)
      .Case([&](BoolAttr flag) { out.value(flag.getValue()); })
      .Case([&](IntegerAttr number) {
        out.value(number.getValue().trySExtValue());
      })
      .Case([&](FloatAttr number) { out.value(number.getValueAsDouble()); })
      .Case([&](StringAttr text) { out.value(toValidUtf8(text)); })
      .Case([&](ArrayAttr elements) {
        out.array([&] {
          for (Attribute element : elements)
            writeAsJson(element, out, depth + 1);
        });
      })
      .Case([&](DictionaryAttr members) {
        out.object([&] {
          for (NamedAttribute member : members) {
            out.attributeBegin(toValidUtf8(member.getName()));
            writeAsJson(member.getValue(), out, depth + 1);
            out.attributeEnd();
          }
        });
      })
      .Default([&](Attribute) { out.value(nullptr); });
}

struct AttachTargetPass : impl::AttachTargetPassBase<AttachTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::Expected<Profile> profile = loadProfile(target);
    if (profile && runnable)
      profile = makeRunnable(*profile);
    if (!profile) {
      emitError(getOperation().getLoc(), llvm::toString(profile.takeError()));
      return signalPassFailure();
    }
    attachProfile(getOperation(), *profile);
  }
};

} // namespace

void attachProfile(ModuleOp module, const Profile &profile) {
  Builder builder(module);
  Json document = llvm::cantFail(Json::parse(profile.json, profile.name));
  module->setAttr(profileAttrName, toAttribute(document, builder));
}

const Profile *getProfile(Operation *op) {
  Operation *holder = op;
  while (holder->getParentOp() && !holder->hasAttr(profileAttrName))
    holder = holder->getParentOp();
  Attribute attribute = holder->getAttr(profileAttrName);
  if (!attribute) {
    emitError(holder->getLoc()) << "the module has no target profile; run "
                                   "--tosac-attach-target=target=NAME first";
    return nullptr;
  }

  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream out(stream);
  writeAsJson(attribute, out, 0);

  static std::mutex mutex;
  static llvm::StringMap<Profile> parsed;
  std::lock_guard lock(mutex);
  if (auto found = parsed.find(text); found != parsed.end())
    return &found->second;
  llvm::Expected<Profile> profile = parseProfile(text, profileAttrName);
  if (!profile) {
    emitError(holder->getLoc(), llvm::toString(profile.takeError()));
    return nullptr;
  }
  return &parsed.try_emplace(text, std::move(*profile)).first->second;
}

} // namespace tosac
