#include "lib/Support/Inline.h"

#include "lib/Support/Limits.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tosac;

namespace {

/// Inlines calls after measuring the result, so that a few functions that call
/// each other twice cannot fill the memory.
class CallInliner {
public:
  CallInliner(ModuleOp module, uint64_t maxOps)
      : symbols(module), maxOps(maxOps) {}

  LogicalResult run(func::FuncOp entry) {
    if (failed(measure(entry, 0)))
      return failure();
    SmallVector<func::CallOp> calls;
    entry.walk([&](func::CallOp call) { calls.push_back(call); });
    while (!calls.empty())
      inlineCall(calls.pop_back_val(), calls);
    return success();
  }

private:
  /// With every call inlined. A call counts as one level of nesting.
  struct Size {
    uint64_t ops = 0;
    unsigned nesting = 0;
  };

  func::FuncOp getCallee(func::CallOp call) {
    return symbols.lookup<func::FuncOp>(call.getCallee());
  }

  /// `depth` is the number of calls above, which bounds the recursion.
  FailureOr<Size> measure(func::FuncOp function, unsigned depth) {
    if (auto found = sizes.find(function); found != sizes.end())
      return found->second;
    if (!function.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(function.front().back()))
      return emitError(function.getLoc())
             << "function '" << function.getName()
             << "' needs a body of one block; use 'tosa.custom' for outside "
                "code, and TOSA or 'scf' ops for control flow";
    if (!active.insert(function).second)
      return emitError(function.getLoc())
             << "function '" << function.getName()
             << "' calls itself; write the loop as 'tosa.while_loop'";

    SmallVector<func::CallOp> calls;
    Size size;
    function.walk([&](Operation *op) {
      ++size.ops;
      size.nesting = std::max(size.nesting, getNesting(op));
      if (auto call = dyn_cast<func::CallOp>(op))
        calls.push_back(call);
    });
    for (func::CallOp call : calls) {
      FailureOr<Size> callee = depth < maxModelNesting
                                   ? measure(getCallee(call), depth + 1)
                                   : Size{.nesting = maxModelNesting};
      if (failed(callee))
        return failure();
      size.ops += callee->ops;
      size.nesting = std::max(size.nesting, getNesting(call) + callee->nesting);
      if (size.ops > maxOps || size.nesting > maxModelNesting)
        return emitError(call.getLoc())
               << "inlining this call passes the limit of " << maxOps
               << " operations or " << maxModelNesting
               << " levels of nesting; use a loop instead";
    }
    active.erase(function);
    return sizes[function] = size;
  }

  static unsigned getNesting(Operation *op) {
    unsigned nesting = 0;
    for (; !isa<func::FuncOp>(op); op = op->getParentOp())
      ++nesting;
    return nesting;
  }

  /// Appends the calls that the callee brings with it to `calls`.
  void inlineCall(func::CallOp call, SmallVectorImpl<func::CallOp> &calls) {
    Block &body = getCallee(call).front();
    IRMapping mapping;
    mapping.map(body.getArguments(), call.getOperands());
    OpBuilder builder(call);
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping)->walk([&](func::CallOp nested) {
        calls.push_back(nested);
      });
    for (auto [result, returned] :
         llvm::zip_equal(call.getResults(), body.back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }

  SymbolTable symbols;
  uint64_t maxOps;
  DenseMap<Operation *, Size> sizes;
  DenseSet<Operation *> active;
};

} // namespace

LogicalResult tosac::inlineIntoEntry(func::FuncOp entry, uint64_t maxOps) {
  auto module = entry->getParentOfType<ModuleOp>();
  if (failed(CallInliner(module, maxOps).run(entry)))
    return failure();
  for (auto other : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (other != entry)
      other.erase();
  return success();
}
