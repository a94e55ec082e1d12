#include "lib/Rewrite/Steering.h"

using namespace mlir;
using namespace tosac;

Policy Steering::getPolicy(StringRef rewrite) const {
  return forced ? *forced : profile.policy(rewrite);
}

void Steering::record(Operation *root, Decision decision) {
  if (made.contains(root) && decision.outcome != RewriteOutcome::Fired)
    return;
  auto &known = entries[root];
  for (size_t index : known)
    if (decisions[index].rewrite == decision.rewrite) {
      // A rewrite that leaves its root in place is asked about it again.
      if (decisions[index].outcome != RewriteOutcome::Fired)
        decisions[index] = std::move(decision);
      return;
    }
  known.push_back(decisions.size());
  decisions.push_back(std::move(decision));
}

void Steering::notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) {
  made.insert(op);
}

void Steering::notifyOperationErased(Operation *op) {
  entries.erase(op);
  made.erase(op);
}
