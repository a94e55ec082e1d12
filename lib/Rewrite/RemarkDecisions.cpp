#include "lib/Rewrite/Decisions.h"
#include "lib/Rewrite/Passes.h"

namespace tosac {
#define GEN_PASS_DEF_REMARKDECISIONSPASS
#include "lib/Rewrite/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

namespace {

struct RemarkDecisionsPass
    : tosac::impl::RemarkDecisionsPassBase<RemarkDecisionsPass> {
  void runOnOperation() override {
    for (const Decision &decision : getDecisions(getOperation())) {
      InFlightDiagnostic remark = emitRemark(decision.location);
      remark << decision.rewrite << " " << getOutcomeName(decision.outcome);
      StringRef separator = ": ";
      for (const DecisionReason &reason : decision.reasons) {
        remark << separator << reason.message;
        if (!reason.pointer.empty())
          remark << " (" << reason.pointer << ")";
        separator = "; ";
      }
    }
    getOperation()->removeAttr(decisionsAttrName);
  }
};

} // namespace
