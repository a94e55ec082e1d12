#include "pipelines/Dump.h"

#include "lib/Dialect/Dialect.h"

#include "mlir/IR/Builders.h"

namespace tosac {
#define GEN_PASS_DEF_MARKDUMPPASS
#define GEN_PASS_DEF_STRIPRECORDSPASS
#include "pipelines/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// A plain dictionary, so that any release can read the version.
static constexpr StringLiteral dumpAttrName = "tosac.dump";
static constexpr int64_t newestDumpVersion = 2;

namespace {

struct MarkDump : tosac::impl::MarkDumpPassBase<MarkDump> {
  using Base::Base;

  void runOnOperation() override {
    Builder builder(&getContext());
    getOperation()->setAttr(
        dumpAttrName,
        builder.getDictionaryAttr(
            {{"version", builder.getI64IntegerAttr(newestDumpVersion)},
             {"config", builder.getStringAttr(config)},
             {"stage", builder.getStringAttr(stage)}}));
  }
};

struct StripRecords : tosac::impl::StripRecordsPassBase<StripRecords> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (NamedAttribute attribute : module->getAttrDictionary())
      if (attribute.getName().strref().starts_with("tosac."))
        module->removeAttr(attribute.getName());
  }
};

} // namespace

FailureOr<std::optional<DumpMark>> tosac::takeDumpMark(ModuleOp module) {
  migrateRecords(module);
  Attribute attribute = module->removeAttr(dumpAttrName);
  if (!attribute)
    return std::optional<DumpMark>();

  auto mark = dyn_cast<DictionaryAttr>(attribute);
  auto version = mark ? mark.getAs<IntegerAttr>("version") : IntegerAttr();
  if (version && version.getValue().sgt(newestDumpVersion))
    return emitError(module.getLoc())
           << "this dump has version " << version.getValue().getLimitedValue()
           << ", but this tosa-compile reads up to version "
           << newestDumpVersion
           << "; use a newer one, or compile the model again";
  if (!version || !mark.getAs<StringAttr>("config") ||
      !mark.getAs<StringAttr>("stage"))
    return emitError(module.getLoc())
           << "the attribute '" << dumpAttrName
           << "' lacks its version, config or stage; make the dump again with "
              "--compile-to";
  return std::optional(DumpMark{mark.getAs<StringAttr>("config").str(),
                                mark.getAs<StringAttr>("stage").str()});
}
