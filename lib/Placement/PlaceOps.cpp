// Moves each region into a private function that names its unit.

#include "lib/Dialect/Attributes.h"
#include "lib/Placement/Estimate.h"
#include "lib/Placement/Partition.h"
#include "lib/Placement/Passes.h"
#include "lib/Placement/Placement.h"
#include "lib/Target/Cost/Groups.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tosac {

#define GEN_PASS_DEF_PLACEOPSPASS
#define GEN_PASS_DEF_CHECKPLACEMENTPASS
#include "lib/Placement/Passes.h.inc"

namespace {

/// Replaces the phase's ops by a call before `anchor`.
void outlineRegion(const Phase &phase, Operation *anchor, size_t number,
                   SymbolTable &symbols) {
  Boundary boundary(phase.ops);
  OpBuilder builder(anchor->getContext());
  Location loc = phase.ops.front()->getLoc();
  auto function = func::FuncOp::create(
      loc, "region" + std::to_string(number),
      builder.getFunctionType(ValueRange(boundary.inputs),
                              ValueRange(boundary.outputs)));
  function.setPrivate();
  marks::unit.set(function, builder.getStringAttr(phase.unit->name));
  symbols.insert(function);

  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(boundary.inputs, function.getArguments());
  for (Value constant : boundary.constants)
    builder.clone(*constant.getDefiningOp(), mapping);
  for (Operation *op : phase.ops)
    builder.clone(*op, mapping);
  func::ReturnOp::create(
      builder, phase.ops.back()->getLoc(),
      llvm::map_to_vector(boundary.outputs, [&](Value output) {
        return mapping.lookup(output);
      }));

  builder.setInsertionPoint(anchor);
  auto call = func::CallOp::create(builder, loc, function, boundary.inputs);
  for (auto [output, result] : llvm::zip(boundary.outputs, call.getResults()))
    output.replaceAllUsesWith(result);
  for (Operation *op : llvm::reverse(phase.ops))
    op->erase();
  for (Value constant : boundary.constants)
    if (constant.use_empty())
      constant.getDefiningOp()->erase();
}

void placeBlock(Block &block, const Profile &profile, SymbolTable &symbols,
                size_t &regionCount) {
  Partition partition = partitionBlock(block, profile);
  for (const auto &[op, reason] : partition.keptOnCpu)
    marks::keptOnCpu.set(op, StringAttr::get(op->getContext(), reason));
  if (llvm::none_of(partition.phases,
                    [](const Phase &phase) { return phase.unit; }))
    return;
  // Everything moves to the end in turn, which leaves the constants first.
  Operation *terminator = block.getTerminator();
  for (const Phase &phase : partition.phases) {
    if (phase.unit) {
      outlineRegion(phase, terminator, regionCount++, symbols);
      continue;
    }
    for (Operation *op : phase.ops)
      op->moveBefore(terminator);
  }
}

struct PlaceOpsPass : impl::PlaceOpsPassBase<PlaceOpsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Profile *profile = getTargetProfile(module);
    if (!profile)
      return signalPassFailure();
    bool isPlaced =
        llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
          return marks::unit.get(function) != nullptr;
        });
    if (profile->units.empty() || isPlaced)
      return markAllAnalysesPreserved();
    if (profile->fallback.empty() && failed(checkFitsUnits(module)))
      return signalPassFailure();

    placeOps(module, *profile);
  }
};

struct CheckPlacementPass : impl::CheckPlacementPassBase<CheckPlacementPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();
    if (profile->units.empty())
      return;
    Placement placement = getPlacement(getOperation(), *profile);
    for (const PlacedOp &placed : placement.ops) {
      if (!placed.region || placed.rule)
        continue;
      InFlightDiagnostic error = emitError(placed.op->getLoc());
      error << "'" << placed.op->getName() << "' is in a region of '"
            << placed.unit << "', but the target '" << profile->name
            << "' does not run it there; compile again from before the place "
               "stage";
      for (const FailedLimit &violation : placed.violations)
        error.attachNote() << violation.str();
      return signalPassFailure();
    }
    warnIfShortOfMemory(placement, *profile);
  }
};

} // namespace

void placeOps(ModuleOp module, const Profile &profile) {
  SmallVector<Block *> blocks;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk<WalkOrder::PreOrder>([&](Block *block) {
      if (!block->empty() && block->back().hasTrait<OpTrait::IsTerminator>())
        blocks.push_back(block);
    });
  SymbolTable symbols(module);
  size_t regionCount = 0;
  for (Block *block : blocks)
    placeBlock(*block, profile, symbols, regionCount);
}

} // namespace tosac
