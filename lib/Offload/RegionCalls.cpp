#include "lib/Offload/RegionCalls.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tosac;

std::vector<PlacedCall> tosac::getRegionCalls(const Placement &placement,
                                              const PlacedRegion &region) {
  llvm::MapVector<size_t, FusedGroup> groups;
  for (size_t index : llvm::seq(region.begin, region.end)) {
    const PlacedOp &placed = placement.ops[index];
    groups[placed.fusedInto.value_or(index)].ops.push_back(placed.op);
  }
  std::vector<PlacedCall> calls;
  for (auto &[index, group] : groups) {
    const PlacedOp &head = placement.ops[index];
    group.head = head.op;
    // The only op without a call is a reshape, which is no work.
    if (!head.rule || !head.rule->call)
      continue;
    if (std::optional<Call> call = getCall(group, *head.rule)) {
      call->layer.index = index;
      calls.push_back({group, *call});
    }
  }
  llvm::sort(calls, [](const PlacedCall &a, const PlacedCall &b) {
    return a.group.ops.back()->isBeforeInBlock(b.group.ops.back());
  });
  return calls;
}
