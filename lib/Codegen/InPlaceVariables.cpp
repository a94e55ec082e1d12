// Reading a variable copies it to a new buffer, and writing it copies a buffer
// back. Such a buffer can be the variable itself, unless some op needs a value
// of the one that a write to the other has replaced:
//
//   %new = alloc; copy %variable, %new
//   update(%new)                          =>   update(%variable)
//   copy %new, %variable

#include "lib/Codegen/Bufferize.h"
#include "lib/Codegen/Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>

using namespace mlir;
using namespace tosac;

namespace {

/// What one op of a block, with those inside it, does to a buffer.
struct BufferAccess {
  /// Also if it writes only a part, and so keeps the rest.
  bool needsValue = false;
  bool writes = false;
};

struct InBlockOrder {
  bool operator()(Operation *a, Operation *b) const {
    return a->isBeforeInBlock(b);
  }
};

/// For each op, its accesses of the allocation and of the variable.
using AccessPairs =
    std::map<Operation *, std::array<BufferAccess, 2>, InBlockOrder>;

} // namespace

Value tosac::stripWholeViews(Value buffer) {
  while (isa_and_nonnull<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

/// The allocation or the address of which `buffer` is the whole, or null.
static Value getWholeRoot(Value buffer) {
  return stripWholeViews(buffer).getDefiningOp<ViewLikeOpInterface>()
             ? Value()
             : getRootBuffer(buffer);
}

static BufferAccess getAccess(OpOperand &use) {
  if (auto copy = dyn_cast<memref::CopyOp>(use.getOwner())) {
    bool isTarget = &use == &copy.getTargetMutable();
    return {!isTarget || !getWholeRoot(use.get()), isTarget};
  }
  auto effects = dyn_cast<MemoryEffectOpInterface>(use.getOwner());
  return {true, !effects ||
                    effects.getEffectOnValue<MemoryEffects::Write>(use.get())};
}

static void collectAccesses(Value root, Block *block, int side,
                            AccessPairs &accesses) {
  SmallVector<Value> aliases{root};
  while (!aliases.empty()) {
    Value alias = aliases.pop_back_val();
    for (OpOperand &use : alias.getUses()) {
      Operation *user = use.getOwner();
      // The first variable's address is also the arena's, which has more uses.
      if (alias == root && !isa<MemRefType>(root.getType()) &&
          !isa<UnrealizedConversionCastOp>(user))
        continue;
      if (isa<ViewLikeOpInterface, UnrealizedConversionCastOp>(user)) {
        aliases.push_back(user->getResult(0));
        continue;
      }
      Operation *op = block->findAncestorOpInBlock(*user);
      if (!op)
        continue;
      BufferAccess access = getAccess(use), &total = accesses[op][side];
      total.needsValue |= access.needsValue || op != user;
      total.writes |= access.writes;
    }
  }
}

static bool copiesBetween(Operation *op, Value a, Value b) {
  auto copy = dyn_cast<memref::CopyOp>(op);
  return copy && llvm::is_contained({a, b}, getWholeRoot(copy.getSource())) &&
         llvm::is_contained({a, b}, getWholeRoot(copy.getTarget()));
}

/// Follows whose value the bytes would hold if the two buffers were one.
static bool canShareBytes(Value allocation, Value variable,
                          const AccessPairs &accesses) {
  // Any bytes will do for an allocation that has not been written yet.
  bool holds[2] = {true, true}, isWritten = false;
  for (const auto &[op, pair] : accesses) {
    bool isCopy = copiesBetween(op, allocation, variable);
    for (int side : {0, 1}) {
      const BufferAccess &other = pair[1 - side];
      if ((pair[side].needsValue && !holds[side]) ||
          (pair[side].writes && !isCopy && (other.needsValue || other.writes)))
        return false;
    }
    isWritten |= pair[0].writes;
    if (isCopy && pair[0].writes != pair[0].needsValue) {
      holds[0] = holds[1] = true;
    } else if (pair[0].writes || pair[1].writes) {
      holds[0] = pair[0].writes || !isWritten;
      holds[1] = pair[1].writes;
    }
  }
  return holds[1];
}

static void tryToMerge(memref::AllocOp allocation, Value variable) {
  AccessPairs accesses;
  collectAccesses(allocation, allocation->getBlock(), 0, accesses);
  collectAccesses(variable, allocation->getBlock(), 1, accesses);
  if (!canShareBytes(allocation, variable, accesses))
    return;
  for (Operation *op : llvm::make_first_range(accesses))
    if (copiesBetween(op, allocation, variable))
      op->erase();
  OpBuilder builder(allocation);
  allocation.replaceAllUsesWith(viewPointer(builder, allocation.getLoc(),
                                            variable, allocation.getType()));
  allocation.erase();
}

void tosac::keepVariablesInPlace(func::FuncOp run, ArrayRef<Value> variables) {
  DenseSet<Value> isVariable(variables.begin(), variables.end());
  llvm::MapVector<memref::AllocOp, Value> candidates;
  run.walk([&](memref::CopyOp copy) {
    Value buffer = getWholeRoot(copy.getSource());
    Value variable = getWholeRoot(copy.getTarget());
    if (!buffer || !variable)
      return;
    if (isVariable.contains(buffer))
      std::swap(buffer, variable);
    auto allocation = buffer.getDefiningOp<memref::AllocOp>();
    if (allocation && allocation.getType().hasStaticShape() &&
        isVariable.contains(variable))
      candidates.try_emplace(allocation, variable);
  });
  for (auto [allocation, variable] : candidates)
    tryToMerge(allocation, variable);
}
