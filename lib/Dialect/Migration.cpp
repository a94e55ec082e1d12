// Dumps of version 1 hold each record as dictionaries and arrays.

#include "lib/Dialect/Dialect.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace tosac;

namespace {

/// Reads the fields of a dictionary, and notes whether any was amiss.
class OldFields {
public:
  OldFields(Attribute attribute, bool &damaged)
      : fields(dyn_cast<DictionaryAttr>(attribute)), damaged(damaged) {}

  template <typename AttrT>
  AttrT require(StringRef key) {
    AttrT value = fields ? fields.getAs<AttrT>(key) : AttrT();
    damaged |= !value;
    return value;
  }

  /// Empty text was left out.
  StringRef text(StringRef key) {
    auto value = fields ? fields.getAs<StringAttr>(key) : StringAttr();
    return value ? value.getValue() : "";
  }

  int64_t number(StringRef key) {
    auto value = require<IntegerAttr>(key);
    return value ? value.getValue().getLimitedValue(INT64_MAX) : 0;
  }

  ArrayRef<Attribute> array(StringRef key) {
    auto value = require<ArrayAttr>(key);
    return value ? value.getValue() : ArrayRef<Attribute>();
  }

  auto list(StringRef key, auto convert) {
    return llvm::map_to_vector(array(key), [&](Attribute element) {
      return convert(OldFields(element, damaged));
    });
  }

private:
  DictionaryAttr fields;
  bool &damaged;
};

/// Null where the verifier would refuse it. The caller names the whole record.
template <typename AttrT>
AttrT getIfValid(MLIRContext *context, auto... parameters) {
  auto silent = [] { return InFlightDiagnostic(); };
  return AttrT::getChecked(silent, context, parameters...);
}

/// Version 1 passed over the entries that were edited out of shape.
DecisionsAttr migrateDecisions(ArrayAttr old) {
  MLIRContext *context = old.getContext();
  SmallVector<DecisionAttr> entries;
  for (Attribute entry : old) {
    bool damaged = false;
    OldFields fields(entry, damaged);
    auto reasons = fields.list("reasons", [&](OldFields reason) {
      return ReasonAttr::get(context, reason.text("message"),
                             reason.text("value"), reason.text("bound"),
                             reason.text("pointer"));
    });
    auto at = fields.require<LocationAttr>("at");
    if (damaged)
      continue;
    if (auto decision = getIfValid<DecisionAttr>(
            context, at, fields.text("rewrite"), fields.text("dialect"),
            fields.text("op"), fields.text("policy"), fields.text("outcome"),
            ArrayRef(reasons)))
      entries.push_back(decision);
  }
  return DecisionsAttr::get(context, entries);
}

InterfaceAttr migrateInterface(DictionaryAttr old) {
  MLIRContext *context = old.getContext();
  bool damaged = false;
  OldFields fields(old, damaged);
  auto toPort = [&](OldFields port) {
    auto type = port.require<TypeAttr>("type");
    auto result = getIfValid<PortAttr>(
        context, port.text("name"),
        dyn_cast_or_null<RankedTensorType>(type ? type.getValue() : Type()),
        Type(), std::optional<int64_t>());
    damaged |= !result;
    return result;
  };
  auto inputs = fields.list("inputs", toPort);
  auto outputs = fields.list("outputs", toPort);
  auto functions = fields.list("custom_functions", [&](OldFields function) {
    return CustomFunctionAttr::get(
        context, function.text("symbol"), function.text("domain"),
        function.text("operator"), function.list("inputs", toPort),
        function.list("outputs", toPort));
  });
  auto steps = fields.list("steps", [&](OldFields step) {
    return StepAttr::get(context, step.text("description"), step.number("macs"),
                         step.number("float") != 0, /*bytes=*/0, /*layer=*/"");
  });
  SmallVector<StringAttr> failures;
  for (Attribute failure : fields.array("failures")) {
    failures.push_back(dyn_cast<StringAttr>(failure));
    damaged |= !failures.back();
  }
  int64_t arenaBytes = fields.number("arena_bytes");
  bool callsRegions = fields.number("calls_regions") != 0;
  if (damaged)
    return {};
  return getIfValid<InterfaceAttr>(
      context, fields.text("name"), ArrayRef(inputs), ArrayRef(outputs),
      arenaBytes, ArrayRef(failures), ArrayRef(functions), callsRegions,
      ArrayRef(steps), /*stateBytes=*/int64_t{0}, /*weightBytes=*/int64_t{0},
      /*entries=*/ArrayRef<Attribute>());
}

} // namespace

Attribute tosac::migrateRecord(Operation *holder, StringRef name,
                               Attribute old) {
  holder->getContext()->getOrLoadDialect<TosacDialect>();
  auto fields = dyn_cast<DictionaryAttr>(old);
  if (name == ProfileAttr::name && fields)
    return ProfileAttr::get(old.getContext(), fields);
  if (name == InterfaceAttr::name && fields)
    return migrateInterface(fields);
  if (name == DecisionsAttr::name && isa<ArrayAttr>(old))
    return migrateDecisions(cast<ArrayAttr>(old));
  return {};
}

void tosac::migrateRecords(ModuleOp module) {
  for (NamedAttribute attribute : module->getAttrDictionary())
    if (attribute.getName().strref().starts_with("tosac."))
      if (Attribute record =
              migrateRecord(module, attribute.getName(), attribute.getValue()))
        module->setAttr(attribute.getName(), record);
}
