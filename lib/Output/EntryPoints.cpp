#include "lib/Output/EntryPoints.h"

#include "lib/Offload/Contract.h"
#include "lib/Support/Constants.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace tosac;

void tosac::updateInterface(ModuleOp module, const ModelInterface &interface) {
  setModelInterface(module, interface);
  if (Operation *function =
          module.lookupSymbol(interface.getArenaBytesSymbol()))
    function->walk([&](LLVM::ReturnOp op) {
      OpBuilder builder(op);
      op->setOperand(0, LLVM::ConstantOp::create(builder, op.getLoc(),
                                                 op.getArg().getType(),
                                                 interface.arenaBytes));
    });
}

LLVM::GlobalOp EntryLinker::findEqual(LLVM::GlobalOp global) {
  std::optional<Constant> own = Constant::get(global.getValueOrNull());
  if (!own || !global.getConstant() || global.getSection())
    return nullptr;
  StringRef bytes = llvm::toStringRef(own->getStoredBytes());
  uint64_t hash = llvm::xxh3_64bits(bytes);
  for (auto [key, other] : llvm::make_range(constants.equal_range(hash)))
    if (other.getType() == global.getType() &&
        other.getAlignment() == global.getAlignment() &&
        llvm::toStringRef(
            Constant::get(other.getValueOrNull())->getStoredBytes()) == bytes)
      return other;
  constants.emplace(hash, global);
  return nullptr;
}

static void renameUses(ModuleOp module,
                       const llvm::StringMap<std::string> &names) {
  module.walk([&](Operation *op) {
    if (auto call = dyn_cast<LLVM::CallOp>(op)) {
      if (auto found = names.find(call.getCallee().value_or(""));
          found != names.end())
        call.setCallee(found->second);
    } else if (auto address = dyn_cast<LLVM::AddressOfOp>(op)) {
      if (auto found = names.find(address.getGlobalName());
          found != names.end())
        address.setGlobalName(found->second);
    }
  });
}

LogicalResult EntryLinker::add(ModuleOp compiled) {
  FailureOr<ModelInterface> entry = getModelInterface(compiled);
  if (failed(entry))
    return failure();
  if (marks::driverAlignment.get(compiled))
    return emitError(compiled.getLoc())
           << "code that calls a driver can have only one entry point; compile "
              "each on its own with another --name, or add --runnable";
  if (library && entry->stateBytes != interface.stateBytes)
    return emitError(compiled.getLoc())
           << "the entry points must have the same variables; remove the "
              "config's passes that change them";
  if (!library) {
    library = ModuleOp::create(compiled.getLoc());
    (*library)->setAttrs(compiled->getAttrs());
  }

  // LLVM merges the kernels that are equal.
  SymbolTable earlier(*library);
  llvm::StringMap<std::string> names;
  for (Operation &op : llvm::make_early_inc_range(compiled)) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (!symbol || symbol.getName() == entry->getRunSymbol())
      continue;
    StringRef name = symbol.getName();
    auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
    auto global = dyn_cast<LLVM::GlobalOp>(op);
    LLVM::GlobalOp equal = global ? findEqual(global) : nullptr;
    std::string &renamed = names[name];
    if (name == entry->getInitSymbol())
      renamed = interface.getInitSymbol();
    else if (name == entry->getArenaBytesSymbol())
      renamed = interface.getArenaBytesSymbol();
    else if (function && function.isExternal())
      renamed = name;
    else if (equal)
      renamed = equal.getSymName();
    else
      renamed = entry->name + "." + name.str();
    if (equal || earlier.lookup(renamed))
      op.erase();
    else
      symbol.setName(renamed);
  }
  renameUses(compiled, names);
  library->getBody()->getOperations().splice(
      library->getBody()->end(), compiled.getBody()->getOperations());

  interface.stateBytes = entry->stateBytes;
  interface.arenaBytes = std::max(interface.arenaBytes, entry->arenaBytes);
  interface.entries.push_back(std::move(*entry));
  updateInterface(*library, interface);
  return success();
}
