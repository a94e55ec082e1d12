#include "lib/Rewrite/Decisions.h"

#include "lib/Dialect/Dialect.h"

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

static DecisionAttr encodeDecision(MLIRContext *context,
                                   const Decision &decision) {
  SmallVector<ReasonAttr> reasons;
  for (const DecisionReason &reason : decision.reasons)
    reasons.push_back(ReasonAttr::get(context, reason.message, reason.value,
                                      reason.bound, reason.pointer));
  auto [dialect, op] = StringRef(decision.op).split('.');
  return DecisionAttr::get(context, decision.location, decision.rewrite,
                           dialect, op, decision.policy,
                           getOutcomeName(decision.outcome), reasons);
}

static Decision decodeDecision(DecisionAttr record) {
  Decision decision{record.getAt(), record.getRewrite().str(),
                    (record.getOpDialect() + "." + record.getOp()).str(),
                    record.getPolicy().str(), RewriteOutcome::Fired};
  for (RewriteOutcome outcome :
       {RewriteOutcome::Kept, RewriteOutcome::Declined})
    if (record.getOutcome() == getOutcomeName(outcome))
      decision.outcome = outcome;
  for (ReasonAttr reason : record.getReasons())
    decision.reasons.push_back(
        {reason.getMessage().str(), reason.getValue().str(),
         reason.getBound().str(), reason.getPointer().str()});
  return decision;
}

void tosac::appendDecisions(ModuleOp module, ArrayRef<Decision> decisions) {
  if (decisions.empty())
    return;
  MLIRContext *context = module.getContext();
  context->getOrLoadDialect<TosacDialect>();
  SmallVector<DecisionAttr> entries;
  if (auto earlier = getRecord<DecisionsAttr>(module))
    llvm::append_range(entries, earlier.getEntries());
  for (const Decision &decision : decisions)
    if (!decision.reasons.empty())
      entries.push_back(encodeDecision(context, decision));
  setRecord(module, DecisionsAttr::get(context, entries));
}

std::vector<Decision> tosac::getDecisions(ModuleOp module) {
  std::vector<Decision> decisions;
  if (auto record = getRecord<DecisionsAttr>(module))
    for (DecisionAttr entry : record.getEntries())
      decisions.push_back(decodeDecision(entry));
  return decisions;
}
