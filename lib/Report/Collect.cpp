#include "lib/Report/Report.h"

#include "lib/Output/Description.h"
#include "lib/Placement/Estimate.h"
#include "lib/Target/Profile.h"

#include "mlir/IR/Location.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tosac {

/// "NAME (FILE:LINE:COLUMN)", or whichever of the two the model gives.
static std::string describeLocation(Location location) {
  std::string place;
  if (auto file = location->findInstanceOf<FileLineColLoc>()) {
    place = file.getFilename().str();
    if (file.getLine() != 0)
      place += llvm::formatv(":{0}:{1}", file.getLine(), file.getColumn());
  }
  auto name = location->findInstanceOf<NameLoc>();
  if (!name)
    return place.empty() ? "unknown" : place;
  return name.getName().str() + (place.empty() ? "" : " (" + place + ")");
}

static std::string describeResults(Operation *op) {
  std::vector<std::string> types;
  for (Type type : op->getResultTypes()) {
    std::string text;
    llvm::raw_string_ostream(text) << type;
    StringRef inner = text;
    if (inner.consume_front("tensor<"))
      inner.consume_back(">");
    types.push_back(inner.str());
  }
  return llvm::join(types, ", ");
}

static void collectPlacement(const Placement &placement, const Profile &profile,
                             Report &report) {
  for (const Unit &unit : profile.units)
    report.units.push_back({unit.name});
  if (!profile.fallback.empty())
    report.units.push_back({profile.fallback, /*isCpu=*/true});
  // A model that was placed by hand may name a unit that the profile lacks.
  auto findUnit = [&](const std::string &name, bool isCpu) -> size_t {
    for (auto [index, unit] : llvm::enumerate(report.units))
      if (unit.name == name && unit.isCpu == isCpu)
        return index;
    report.units.push_back({name, isCpu});
    return report.units.size() - 1;
  };

  for (auto [placed, cost] : llvm::zip_equal(placement.ops, report.cost.ops)) {
    Report::Op &op = report.ops.emplace_back();
    op.name = placed.op->getName().getStringRef().str();
    op.location = describeLocation(placed.op->getLoc());
    op.type = describeResults(placed.op);
    op.unit = findUnit(placed.unit, /*isCpu=*/!placed.region);
    op.region = placed.region;
    op.fusedInto = placed.fusedInto;
    op.inputs = placed.inputs;
    op.reason = placed.reason;
    for (const FailedLimit &limit : placed.violations)
      op.violations.push_back(
          {limit.str(), limit.value, limit.bound, limit.pointer});

    Report::Unit &unit = report.units[op.unit];
    unit.ops += 1;
    unit.macs += cost.macs;
    // A region's cycles hold those of its ops.
    unit.cycles += placed.region ? 0 : cost.cycles;
  }

  for (auto [placed, cost] :
       llvm::zip_equal(placement.regions, report.cost.regions)) {
    size_t index = findUnit(placed.unit, /*isCpu=*/false);
    report.regions.push_back({index, placed.begin, placed.end});
    report.units[index].regions += 1;
    report.units[index].cycles += cost.cycles;
  }
}

Report collectReport(ModuleOp module, StringRef modelName) {
  Report report;
  report.model = modelName.str();
  for (Decision &decision : getDecisions(module))
    report.candidates.push_back(
        {describeLocation(decision.location), decision.op, decision.rewrite,
         decision.policy, decision.outcome, std::move(decision.reasons)});
  if (func::FuncOp entry = getEntryFunction(module)) {
    llvm::json::Object signature = describeSignature(getSignature(entry));
    report.inputs = *signature.getArray("inputs");
    report.outputs = *signature.getArray("outputs");
  }

  const Profile *profile = getTargetProfile(module);
  if (!profile)
    return report;
  report.target = profile->name;
  report.description = profile->description;
  Placement placement = getPlacement(module, *profile);
  report.cost = estimateCost(placement, *profile);
  report.tiledLayers = simulateTiles(placement, *profile, report.cost);
  collectPlacement(placement, *profile, report);
  return report;
}

} // namespace tosac
