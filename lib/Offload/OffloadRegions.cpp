#include "lib/Offload/Contract.h"
#include "lib/Offload/DriverCheck.h"
#include "lib/Offload/EmitCalls.h"
#include "lib/Offload/EthosU.h"
#include "lib/Offload/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_OFFLOADREGIONSPASS
#include "lib/Offload/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static void eraseReplacedOps(func::FuncOp region) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(region.front())))
    if (op.use_empty() && !isa<tosa::CustomOp, func::ReturnOp>(op))
      op.erase();
}

static void offloadCalls(ArrayRef<PlacedCall> calls, const Unit &unit,
                         SymbolTable &symbols, bool checks) {
  SmallVector<Value> results =
      unit.driver->scratchpad
          ? emitTiledCalls(calls, unit, symbols, /*storesAll=*/checks)
          : emitDirectCalls(calls, unit, symbols);
  for (auto [placed, result] : llvm::zip_equal(calls, results)) {
    Value own = placed.call.result;
    if (checks)
      own.replaceAllUsesExcept(result, emitLayerCheck(placed, result, symbols));
    else if (result)
      own.replaceAllUsesWith(result);
  }
}

/// The model's functions share one table of symbols with those that it calls.
static LogicalResult checkNamesAreFree(ArrayRef<StringRef> names,
                                       const SymbolTable &symbols) {
  for (StringRef name : names)
    if (Operation *namesake = symbols.lookup(name))
      return emitError(namesake->getLoc())
             << "'" << name
             << "' is the name of both this and a function of the target's "
                "driver; rename one";
  return success();
}

static LogicalResult offloadRegions(ModuleOp module, const Profile &profile,
                                    StringRef mode) {
  auto isEthosU = [](const Unit &unit) { return !getVelaFlags(unit).empty(); };
  bool usesVela = mode == "vela";
  if (usesVela && llvm::none_of(profile.units, isEthosU))
    return emitError(module.getLoc())
           << "--vela needs an Ethos-U, but '" << profile.name
           << "' has no unit for Vela; choose a target such as ethos-u55-128";
  SmallVector<StringRef> functions = getDriverFunctions(profile);
  if (usesVela)
    llvm::append_range(functions, getEthosUFunctions());
  if (mode == "cpu" || functions.empty() || marks::driverAlignment.get(module))
    return success();
  SymbolTable symbols(module);
  if (failed(checkNamesAreFree(functions, symbols)))
    return failure();

  int64_t alignment = 1;
  Placement placement = getPlacement(module, profile);
  for (auto [number, region] : llvm::enumerate(placement.regions)) {
    const Unit *unit = profile.findUnit(region.unit);
    if (!unit || !unit->driver || (isEthosU(*unit) && !usesVela))
      continue;
    if (isEthosU(*unit)) {
      if (failed(offloadToEthosU(region.function, number, *unit, symbols)))
        return failure();
      alignment = std::max(alignment, ethosUAlignment);
    } else {
      offloadCalls(getRegionCalls(placement, region), *unit, symbols,
                   mode == "check");
      // Transfers take any address in main memory.
      if (!unit->driver->scratchpad)
        alignment = std::max(alignment, unit->driver->alignment);
    }
    eraseReplacedOps(region.function);
  }
  marks::driverAlignment.set(
      module, Builder(module.getContext()).getI64IntegerAttr(alignment));
  return success();
}

namespace {
struct OffloadRegions : tosac::impl::OffloadRegionsPassBase<OffloadRegions> {
  using Base::Base;

  void runOnOperation() override {
    if (!llvm::is_contained<StringRef>({"drivers", "vela", "check", "cpu"},
                                       mode.getValue())) {
      emitError(getOperation().getLoc())
          << "unknown mode '" << mode << "'; use drivers, vela, check or cpu";
      return signalPassFailure();
    }
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile || failed(offloadRegions(getOperation(), *profile, mode)))
      signalPassFailure();
  }
};
} // namespace
