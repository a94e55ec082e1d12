#include "lib/Rewrite/Decisions.h"

#include "mlir/IR/Builders.h"

#include <optional>

using namespace mlir;
using namespace tosac;

StringRef tosac::getOutcomeName(RewriteOutcome outcome) {
  switch (outcome) {
  case RewriteOutcome::Fired:
    return "fired";
  case RewriteOutcome::Kept:
    return "kept";
  case RewriteOutcome::Declined:
    return "declined";
  }
  llvm_unreachable("unknown outcome");
}

static void setText(NamedAttrList &fields, Builder &builder, StringRef key,
                    StringRef text) {
  if (!text.empty())
    fields.set(key, builder.getStringAttr(text));
}

static std::string getText(DictionaryAttr fields, StringRef key) {
  auto text = fields.getAs<StringAttr>(key);
  return text ? text.str() : "";
}

static Attribute encodeDecision(Builder &builder, const Decision &decision) {
  SmallVector<Attribute> reasons;
  for (const DecisionReason &reason : decision.reasons) {
    NamedAttrList fields;
    setText(fields, builder, "message", reason.message);
    setText(fields, builder, "value", reason.value);
    setText(fields, builder, "bound", reason.bound);
    setText(fields, builder, "pointer", reason.pointer);
    reasons.push_back(builder.getDictionaryAttr(fields));
  }
  NamedAttrList fields;
  fields.set("at", LocationAttr(decision.location));
  setText(fields, builder, "rewrite", decision.rewrite);
  // Without its dialect, so that a search for an op finds only real ones.
  auto [dialect, op] = StringRef(decision.op).split('.');
  setText(fields, builder, "dialect", dialect);
  setText(fields, builder, "op", op);
  setText(fields, builder, "policy", decision.policy);
  setText(fields, builder, "outcome", getOutcomeName(decision.outcome));
  fields.set("reasons", builder.getArrayAttr(reasons));
  return builder.getDictionaryAttr(fields);
}

static std::optional<RewriteOutcome> parseOutcome(StringRef name) {
  for (RewriteOutcome outcome :
       {RewriteOutcome::Fired, RewriteOutcome::Kept, RewriteOutcome::Declined})
    if (name == getOutcomeName(outcome))
      return outcome;
  return std::nullopt;
}

static std::optional<Decision> decodeDecision(DictionaryAttr fields) {
  auto location = fields.getAs<LocationAttr>("at");
  auto reasons = fields.getAs<ArrayAttr>("reasons");
  auto outcome = parseOutcome(getText(fields, "outcome"));
  if (!location || !reasons || !outcome)
    return std::nullopt;

  Decision decision{location, getText(fields, "rewrite"),
                    getText(fields, "dialect") + "." + getText(fields, "op"),
                    getText(fields, "policy"), *outcome};
  for (Attribute entry : reasons)
    if (auto reason = dyn_cast<DictionaryAttr>(entry))
      decision.reasons.push_back(
          {getText(reason, "message"), getText(reason, "value"),
           getText(reason, "bound"), getText(reason, "pointer")});
  if (decision.reasons.empty())
    return std::nullopt;
  return decision;
}

void tosac::appendDecisions(ModuleOp module, ArrayRef<Decision> decisions) {
  if (decisions.empty())
    return;
  Builder builder(module);
  SmallVector<Attribute> entries;
  if (auto earlier = module->getAttrOfType<ArrayAttr>(decisionsAttrName))
    llvm::append_range(entries, earlier);
  for (const Decision &decision : decisions)
    entries.push_back(encodeDecision(builder, decision));
  module->setAttr(decisionsAttrName, builder.getArrayAttr(entries));
}

std::vector<Decision> tosac::getDecisions(ModuleOp module) {
  std::vector<Decision> decisions;
  auto entries = module->getAttrOfType<ArrayAttr>(decisionsAttrName);
  if (!entries)
    return decisions;
  for (Attribute entry : entries)
    if (auto fields = dyn_cast<DictionaryAttr>(entry))
      if (std::optional<Decision> decision = decodeDecision(fields))
        decisions.push_back(std::move(*decision));
  return decisions;
}
