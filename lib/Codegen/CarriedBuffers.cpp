// Upstream's bufferization lets a loop yield a new allocation in each
// iteration, which a static arena cannot hold. Here each carried memref gets
// one buffer outside its op, and terminators copy into it:
//
//   %r = scf.for iter_args(%a = %init) {      %home = alloc; copy %init, %home
//     %new = alloc; f(%a, %new)          =>   scf.for {
//     yield %new                                %new = alloc; f(%home, %new)
//   }                                           copy %new, %home }

#include "lib/Codegen/Bufferize.h"
#include "lib/Codegen/Buffers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace tosac;

/// For each carried value its buffer, or null if it is not a memref.
using Homes = SmallVector<Value>;

static bool isBufferType(Type type) { return isa<BaseMemRefType>(type); }

static Value allocateLike(OpBuilder &builder, Location loc, Type type) {
  return memref::AllocOp::create(builder, loc,
                                 getDenseBufferType(cast<ShapedType>(type)));
}

static Homes allocateHomes(Operation *op, TypeRange types) {
  OpBuilder builder(op);
  return llvm::map_to_vector(types, [&](Type type) {
    return isBufferType(type) ? allocateLike(builder, op->getLoc(), type)
                              : Value();
  });
}

static void replaceByHomes(Operation *op, ValueRange values,
                           const Homes &homes) {
  OpBuilder builder(op);
  for (auto [value, home] : llvm::zip_equal(values, homes))
    if (home)
      value.replaceAllUsesWith(
          home.getType() == value.getType()
              ? home
              : memref::CastOp::create(builder, op->getLoc(), value.getType(),
                                       home));
}

/// Copies all `values` at once: one that lies in a home is saved first.
static void copyToHomes(Operation *before, ValueRange values,
                        const Homes &homes) {
  OpBuilder builder(before);
  Location loc = before->getLoc();
  SmallVector<std::pair<Value, Value>> copies;
  for (auto [value, home] : llvm::zip_equal(values, homes)) {
    Value source = stripMemRefCasts(value);
    if (!home || source == stripMemRefCasts(home))
      continue;
    if (llvm::any_of(homes, [&](Value other) {
          return other && getRootBuffer(other) == getRootBuffer(source);
        })) {
      Value saved = allocateLike(builder, loc, home.getType());
      memref::CopyOp::create(builder, loc, source, saved);
      source = saved;
    }
    copies.emplace_back(source, home);
  }
  for (auto [source, home] : copies)
    memref::CopyOp::create(builder, loc, source, home);
}

static void eraseBufferOperands(Operation *op) {
  llvm::BitVector erased;
  for (Type type : op->getOperandTypes())
    erased.push_back(isBufferType(type));
  // An op that never has operands has no storage to erase them from.
  if (erased.any())
    op->eraseOperands(erased);
}

/// Rebuilds `op` without the memrefs that it carried, which are unused now.
static void dropCarriedBuffers(Operation *op) {
  eraseBufferOperands(op);
  OperationState state(op->getLoc(), op->getName());
  state.addOperands(op->getOperands());
  state.addAttributes(op->getAttrs());
  SmallVector<Value> kept;
  for (Value result : op->getResults())
    if (!isBufferType(result.getType()))
      kept.push_back(result);
  state.addTypes(ValueRange(kept).getTypes());
  for (Region &region : op->getRegions()) {
    eraseBufferOperands(region.front().getTerminator());
    region.front().eraseArguments([](BlockArgument argument) {
      return isBufferType(argument.getType());
    });
    state.addRegion()->takeBody(region);
  }
  Operation *rebuilt = OpBuilder(op).create(state);
  for (auto [result, replacement] : llvm::zip(kept, rebuilt->getResults()))
    result.replaceAllUsesWith(replacement);
  op->erase();
}

static void pinInFor(scf::ForOp loop) {
  Homes homes = allocateHomes(loop, loop.getResultTypes());
  // A buffer that the loop updates in place is its own home.
  for (auto [home, init, argument, next] :
       llvm::zip(homes, loop.getInitArgs(), loop.getRegionIterArgs(),
                 loop.getYieldedValues()))
    if (home && stripMemRefCasts(next) == argument)
      home = init;
  copyToHomes(loop, loop.getInitArgs(), homes);
  replaceByHomes(loop, loop.getRegionIterArgs(), homes);
  replaceByHomes(loop, loop.getResults(), homes);
  copyToHomes(loop.getBody()->getTerminator(), loop.getYieldedValues(), homes);
}

static void pinInWhile(scf::WhileOp loop) {
  Homes before = allocateHomes(loop, loop.getOperandTypes());
  Homes after = allocateHomes(loop, loop.getResultTypes());
  scf::ConditionOp condition = loop.getConditionOp();
  for (auto [from, to, argument, passed] :
       llvm::zip(before, after, loop.getBeforeArguments(), condition.getArgs()))
    if (stripMemRefCasts(passed) == argument)
      to = from;
  copyToHomes(loop, loop.getInits(), before);
  replaceByHomes(loop, loop.getBeforeArguments(), before);
  replaceByHomes(loop, loop.getAfterArguments(), after);
  replaceByHomes(loop, loop.getResults(), after);
  copyToHomes(condition, condition.getArgs(), after);
  copyToHomes(loop.getYieldOp(), loop.getYieldOp().getResults(), before);
}

static void pinInBranches(Operation *op) {
  Homes homes = allocateHomes(op, op->getResultTypes());
  replaceByHomes(op, op->getResults(), homes);
  for (Region &region : op->getRegions()) {
    Operation *yield = region.front().getTerminator();
    copyToHomes(yield, yield->getOperands(), homes);
  }
}

static Operation *convertSelectToIf(arith::SelectOp select) {
  auto yielding = [](Value value) {
    return [value](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  OpBuilder builder(select);
  auto branch = scf::IfOp::create(
      builder, select.getLoc(), select.getCondition(),
      yielding(select.getTrueValue()), yielding(select.getFalseValue()));
  select->replaceAllUsesWith(branch);
  select.erase();
  return branch;
}

static LogicalResult pinIn(Operation *op) {
  SmallVector<Type> carried(op->getOperandTypes());
  llvm::append_range(carried, op->getResultTypes());
  llvm::erase_if(carried, [](Type type) { return !isBufferType(type); });
  if (carried.empty())
    return success();
  for (Type type : carried)
    if (!cast<ShapedType>(type).hasStaticShape())
      return emitError(op->getLoc())
             << "this control flow carries a tensor whose shape is not static; "
                "machine code needs it to have one shape on every path";
  if (auto select = dyn_cast<arith::SelectOp>(op))
    op = convertSelectToIf(select);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    pinInFor(loop);
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    pinInWhile(loop);
  else
    pinInBranches(op);
  dropCarriedBuffers(op);
  return success();
}

LogicalResult tosac::pinCarriedBuffers(func::FuncOp run) {
  // Inner ops first, so that what an outer one yields has a known root.
  SmallVector<Operation *> ops;
  run.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
            scf::ExecuteRegionOp, arith::SelectOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (failed(pinIn(op)))
      return failure();
  return success();
}
