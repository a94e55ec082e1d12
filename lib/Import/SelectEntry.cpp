#include "lib/Import/Passes.h"
#include "lib/Support/Inline.h"
#include "lib/Support/Limits.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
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
    if (failed(chosen) || failed(inlineIntoEntry(*chosen, maxModelOps)))
      return signalPassFailure();
    chosen->setPublic();
  }
};

} // namespace
