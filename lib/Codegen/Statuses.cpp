#include "lib/Codegen/Statuses.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

#include <map>

using namespace mlir;
using namespace tosac;

static Value createStatus(OpBuilder &builder, Location loc, int64_t status) {
  return LLVM::ConstantOp::create(builder, loc, builder.getI32Type(), status);
}

/// Returns `status` at the builder's position unless `ok` holds.
static void returnUnless(OpBuilder &builder, Location loc, Value ok,
                         Value status) {
  Block *before = builder.getInsertionBlock();
  Block *after = before->splitBlock(builder.getInsertionPoint());
  Block *exit = builder.createBlock(before->getParent());
  exit->moveBefore(after);
  LLVM::ReturnOp::create(builder, loc, status);
  builder.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(builder, loc, ok, after, exit);
}

static void addStatusResult(LLVM::LLVMFuncOp function) {
  OpBuilder builder(function.getContext());
  function.setFunctionType(LLVM::LLVMFunctionType::get(
      builder.getI32Type(), function.getArgumentTypes()));
  function.walk([&](LLVM::ReturnOp op) {
    builder.setInsertionPoint(op);
    op->setOperands(createStatus(builder, op.getLoc(), 0));
  });
}

static void checkCall(LLVM::CallOp call, LLVM::LLVMFuncOp callee) {
  OpBuilder builder(call);
  Location loc = call.getLoc();
  Value status =
      LLVM::CallOp::create(builder, loc, callee, call.getArgOperands())
          .getResult();
  Value ok = LLVM::ICmpOp::create(builder, loc, LLVM::ICmpPredicate::eq, status,
                                  createStatus(builder, loc, 0));
  returnUnless(builder, loc, ok, status);
  call.erase();
}

LogicalResult tosac::returnStatuses(ModuleOp module,
                                    ModelInterface &interface) {
  SymbolTable symbols(module);
  SetVector<LLVM::LLVMFuncOp> fallible;
  fallible.insert(symbols.lookup<LLVM::LLVMFuncOp>(interface.getRunSymbol()));
  llvm::StringMap<SmallVector<Operation *>> users;
  std::map<StringRef, int64_t> statuses;
  SmallVector<Operation *> checks;
  module.walk([&](Operation *op) {
    if (auto check = dyn_cast<cf::AssertOp>(op)) {
      statuses[check.getMsg()] = 0;
      fallible.insert(op->getParentOfType<LLVM::LLVMFuncOp>());
      checks.push_back(op);
    } else if (auto call = dyn_cast<LLVM::CallOp>(op)) {
      users[call.getCallee().value_or("")].push_back(op);
      checks.push_back(op);
    } else if (auto address = dyn_cast<LLVM::AddressOfOp>(op)) {
      users[address.getGlobalName()].push_back(op);
    }
  });

  // In alphabetical order, which no choice of kernels changes.
  for (auto &[message, status] : statuses) {
    interface.failures.push_back(message.str());
    status = interface.failures.size();
  }

  for (size_t next = 0; next < fallible.size(); ++next) {
    LLVM::LLVMFuncOp function = fallible[next];
    if (function.getNumResults() != 0 ||
        llvm::any_of(users[function.getName()],
                     llvm::IsaPred<LLVM::AddressOfOp>))
      return emitError(function.getLoc())
             << "function '" << function.getName()
             << "' can fail, so it must have no result and be called directly";
    for (Operation *call : users[function.getName()])
      fallible.insert(call->getParentOfType<LLVM::LLVMFuncOp>());
    addStatusResult(function);
  }

  // From the last to the first, so that no op is moved by two splits.
  for (Operation *op : llvm::reverse(checks)) {
    if (auto check = dyn_cast<cf::AssertOp>(op)) {
      OpBuilder builder(op);
      returnUnless(
          builder, op->getLoc(), check.getArg(),
          createStatus(builder, op->getLoc(), statuses[check.getMsg()]));
      op->erase();
      continue;
    }
    auto call = cast<LLVM::CallOp>(op);
    auto callee =
        symbols.lookup<LLVM::LLVMFuncOp>(call.getCallee().value_or(""));
    if (callee && fallible.contains(callee))
      checkCall(call, callee);
  }
  return success();
}
