// The resolved profile as a module attribute, so that a dump reproduces alone.

#include "lib/Dialect/Dialect.h"
#include "lib/Support/Json.h"
#include "lib/Target/Passes.h"
#include "lib/Target/Profile.h"
#include "lib/Target/Profile/Settings.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/BuryPointer.h"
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

/// A profile that was parsed from a record, which its context remembers.
struct AttachedProfile {
  explicit AttachedProfile(Profile profile) : profile(std::move(profile)) {}

  Profile profile;
  std::once_flag isKept;
};

std::shared_ptr<AttachedProfile> findAttachedProfile(Operation *op) {
  Operation *holder = op;
  while (holder->getParentOp() && !holder->hasAttr(ProfileAttr::name))
    holder = holder->getParentOp();
  auto record = getRecord<ProfileAttr>(holder);
  if (!record) {
    emitError(holder->getLoc()) << "the module has no target profile; run "
                                   "--tosac-attach-target=target=NAME first";
    return nullptr;
  }
  auto parse = [&]() -> std::shared_ptr<void> {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::json::OStream out(stream);
    writeAsJson(record.getDocument(), out, 0);
    llvm::Expected<Profile> profile = parseProfile(text, ProfileAttr::name);
    if (!profile) {
      emitError(holder->getLoc(), llvm::toString(profile.takeError()));
      return nullptr;
    }
    return std::make_shared<AttachedProfile>(std::move(*profile));
  };
  return std::static_pointer_cast<AttachedProfile>(
      cast<TosacDialect>(record.getDialect()).remember(record, parse));
}

struct AttachTargetPass : impl::AttachTargetPassBase<AttachTargetPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<TosacDialect>();
  }

  void runOnOperation() override {
    const Profile *own =
        target.empty() ? getTargetProfile(getOperation()) : nullptr;
    if (target.empty() && !own)
      return signalPassFailure();
    llvm::Expected<Profile> profile =
        own ? llvm::Expected<Profile>(*own) : loadProfile(target);
    if (profile)
      profile = applySettings(
          *profile, llvm::to_vector(llvm::map_range(settings, fromPassOption)));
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
  MLIRContext *context = module.getContext();
  context->getOrLoadDialect<TosacDialect>();
  Builder builder(context);
  Json document = llvm::cantFail(Json::parse(profile.json, profile.name));
  setRecord(module, ProfileAttr::get(context, cast<DictionaryAttr>(toAttribute(
                                                  document, builder))));
}

const Profile *getTargetProfile(Operation *op) {
  std::shared_ptr<AttachedProfile> attached = findAttachedProfile(op);
  return attached ? &attached->profile : nullptr;
}

const Profile *getProfile(Operation *op) {
  std::shared_ptr<AttachedProfile> attached = findAttachedProfile(op);
  if (!attached)
    return nullptr;
  std::call_once(attached->isKept, [&] {
    llvm::BuryPointer(std::make_unique<std::shared_ptr<void>>(attached));
  });
  return &attached->profile;
}

} // namespace tosac
