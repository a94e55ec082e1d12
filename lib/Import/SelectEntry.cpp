#include "lib/Import/Passes.h"
#include "lib/Support/Limits.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace tosac {
#define GEN_PASS_DEF_SELECTENTRYPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static std::string listFunctionNames(ArrayRef<func::FuncOp> functions) {
  constexpr size_t shown = 10;
  SmallVector<std::string> names;
  for (func::FuncOp function : functions.take_front(shown))
    names.push_back(("'" + function.getName().take_front(80) + "'").str());
  return llvm::join(names, ", ") + (functions.size() > shown ? ", ..." : "");
}

static FailureOr<func::FuncOp> chooseEntry(ModuleOp module, StringRef name) {
  auto functions = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return !function.isExternal(); });
  if (functions.empty())
    return emitError(module.getLoc())
           << "the model has no function to compile; put its ops in a "
              "'func.func' at the top level";

  auto findOnly = [&](function_ref<bool(func::FuncOp)> test) {
    auto found = llvm::filter_to_vector(functions, test);
    return found.size() == 1 ? found.front() : nullptr;
  };
  auto findNamed = [&](StringRef wanted) {
    return findOnly([&](func::FuncOp f) { return f.getName() == wanted; });
  };
  if (!name.empty()) {
    if (func::FuncOp named = findNamed(name))
      return named;
    return emitError(module.getLoc())
           << "the model has no function '" << name << "'; give --entry one of "
           << listFunctionNames(functions);
  }

  llvm::StringSet<> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });
  for (func::FuncOp candidate :
       {findOnly([](func::FuncOp f) { return f.isPublic(); }),
        findNamed("main"),
        findOnly([&](func::FuncOp f) { return !called.count(f.getName()); })})
    if (candidate)
      return candidate;
  return emitError(module.getLoc())
         << "the model has several functions; choose one with --entry: "
         << listFunctionNames(functions);
}

namespace {

/// Inlines calls after measuring the result, so that a few functions that call
/// each other twice cannot fill the memory.
class CallInliner {
public:
  explicit CallInliner(ModuleOp module) : symbols(module) {}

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
      if (size.ops > maxModelOps || size.nesting > maxModelNesting)
        return emitError(call.getLoc())
               << "inlining this call passes the limit of " << maxModelOps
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
  DenseMap<Operation *, Size> sizes;
  DenseSet<Operation *> active;
};

struct SelectEntryPass : tosac::impl::SelectEntryPassBase<SelectEntryPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (auto nested = module.getOps<ModuleOp>(); !nested.empty()) {
      emitError((*nested.begin()).getLoc())
          << "the model is a module inside a module; remove the outer one";
      return signalPassFailure();
    }
    FailureOr<func::FuncOp> chosen = chooseEntry(module, entry);
    if (failed(chosen) || failed(CallInliner(module).run(*chosen)))
      return signalPassFailure();
    chosen->setPublic();
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function != *chosen)
        function.erase();
  }
};

} // namespace
