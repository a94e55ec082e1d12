#include "lib/Placement/Placement.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Placement/Trace.h"
#include "lib/Target/Cost/Groups.h"
#include "lib/Target/Legality/Operators.h"
#include "lib/Tosa/DerivedWeights.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tosac {
namespace {

std::string joinViolations(ArrayRef<FailedLimit> violations,
                           StringRef between) {
  return llvm::join(
      llvm::map_to_vector(violations, std::mem_fn(&FailedLimit::str)), between);
}

void explainCpuOp(PlacedOp &placed, const Profile &profile) {
  placed.unit = profile.fallback.empty() ? "cpu" : profile.fallback;
  if (profile.units.empty()) {
    placed.reason = "the target is a CPU";
    return;
  }
  if (auto kept = marks::keptOnCpu.get(placed.op)) {
    placed.reason = kept.str();
    return;
  }
  placed.violations = evaluate(profile, placed.op).violations;
  placed.reason = placed.violations.empty()
                      ? "the place stage did not move it"
                      : joinViolations(placed.violations, "; ");
}

void explainUnitOp(PlacedOp &placed, StringRef unitName,
                   const Profile &profile) {
  placed.unit = unitName;
  const Unit *unit = profile.findUnit(unitName);
  if (!unit)
    return;
  Verdict verdict = evaluate(profile, *unit, placed.op);
  placed.rule = verdict.rule;
  placed.violations = std::move(verdict.violations);
  placed.reason = placed.rule ? "within the limits of " + placed.rule->pointer
                              : joinViolations(placed.violations, "; ");
}

void recordFusions(Placement &placement,
                   const DenseMap<Operation *, size_t> &indices) {
  auto placedOf = [&](Operation *op) -> PlacedOp & {
    return placement.ops[indices.at(op)];
  };
  auto ruleOf = [&](Operation *op) -> const OpRule & {
    static const OpRule alone;
    const PlacedOp &placed = placedOf(op);
    if (!placed.region)
      return getCpuRule(op);
    // An op that the unit takes only as a part of another has that one's rule.
    bool ownRule = placed.rule && placed.rule->op == getOperatorName(op);
    return ownRule ? *placed.rule : alone;
  };
  // Fusion never leaves a block, and so never leaves a region.
  auto ops = llvm::map_to_vector(placement.ops,
                                 [](PlacedOp &placed) { return placed.op; });
  for (const FusedGroup &group :
       formGroups(ops, ruleOf, [](Operation *, Operation *) { return true; })) {
    for (Operation *op : group.ops) {
      if (op == group.head)
        continue;
      PlacedOp &placed = placedOf(op);
      placed.fusedInto = indices.at(group.head);
      if (placed.region)
        placed.reason = "fused into a " + getOperatorName(group.head).str();
    }
  }
}

} // namespace

Placement getPlacement(ModuleOp module, const Profile &profile) {
  Placement placement{.module = module};
  SymbolTable symbols(module);
  auto add = [&](Operation *op) -> PlacedOp * {
    if (isCompileTimeOp(op) || op->hasTrait<OpTrait::IsTerminator>() ||
        derivesWeights(op))
      return nullptr;
    return &placement.ops.emplace_back(PlacedOp{.op = op});
  };
  auto addRegion = [&](func::FuncOp function, func::CallOp call) {
    auto unit = marks::unit.get(function);
    PlacedRegion region{function, call, unit.str(), placement.ops.size()};
    for (Operation &op : function.getOps()) {
      if (PlacedOp *placed = add(&op)) {
        placed->region = placement.regions.size();
        explainUnitOp(*placed, region.unit, profile);
      }
    }
    region.end = placement.ops.size();
    placement.regions.push_back(std::move(region));
  };
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (marks::unit.get(function))
      continue;
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      auto callee =
          call ? symbols.lookup<func::FuncOp>(call.getCallee()) : nullptr;
      if (callee && !callee.isExternal() && marks::unit.get(callee))
        addRegion(callee, call);
      else if (PlacedOp *placed = add(op))
        explainCpuOp(*placed, profile);
    });
  }

  Trace trace(placement);
  DenseMap<Operation *, size_t> indices;
  for (auto [index, placed] : llvm::enumerate(placement.ops)) {
    for (Value operand : placed.op->getOperands())
      if (auto source = indices.find(trace.getOrigin(operand).getDefiningOp());
          source != indices.end() &&
          !llvm::is_contained(placed.inputs, source->second))
        placed.inputs.push_back(source->second);
    indices[placed.op] = index;
  }
  recordFusions(placement, indices);
  return placement;
}

LogicalResult checkFitsUnits(ModuleOp module) {
  const Profile *profile = getTargetProfile(module);
  if (!profile)
    return failure();
  if (profile->units.empty())
    return success();

  SmallVector<std::pair<Operation *, Verdict>> misfits;
  size_t opCount = 0;
  bool hasOpenShape = false;
  auto judge = [&](Operation *op) {
    ++opCount;
    Verdict verdict = evaluate(*profile, op);
    for (const FailedLimit &violation : verdict.violations)
      hasOpenShape |= violation.property == "open_dims";
    if (!verdict.accepted())
      misfits.emplace_back(op, std::move(verdict));
  };
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk<WalkOrder::PreOrder>(
        [&](Block *block) { llvm::for_each(getWorkingOps(*block), judge); });
  // A result that no op computes must still be copied out by one.
  module.getContext()->getOrLoadDialect<tosa::TosaDialect>();
  Block copies;
  OpBuilder builder(module.getContext());
  builder.setInsertionPointToEnd(&copies);
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    function.walk([&](func::ReturnOp results) {
      for (Value result : results.getOperands())
        if (!result.getDefiningOp() || isCompileTimeOp(result.getDefiningOp()))
          judge(tosa::IdentityOp::create(builder, results.getLoc(),
                                         result.getType(), result));
    });
  if (misfits.empty())
    return success();

  InFlightDiagnostic error = emitError(misfits.front().first->getLoc());
  error << misfits.size() << " of the model's " << opCount << " ops "
        << (misfits.size() == 1 ? "does" : "do") << " not fit '"
        << profile->name << "'; "
        << (hasOpenShape ? "pin the open dimensions with --input-shape"
            : profile->fallback.empty()
                ? "change the model, or give the profile a CPU as its "
                  "\"fallback\""
                : "use --emit=bundle to leave them to the CPU");
  for (const auto &[op, verdict] : misfits)
    error.attachNote(op->getLoc())
        << "'" << op->getName() << "' does not fit\n  "
        << joinViolations(verdict.violations, "\n  ");
  return error;
}

} // namespace tosac
