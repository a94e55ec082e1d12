// Tools read this format: within one version, keys are only ever added.

#include "lib/Report/Printers.h"

#include "lib/Report/Tiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>

namespace tosac::reporting {
namespace {

constexpr int jsonVersion = 1;

/// Writes keys in the order given, which an `llvm::json::Object` would not.
class JsonPrinter {
public:
  explicit JsonPrinter(llvm::raw_ostream &os) : json(os, /*IndentSize=*/2) {}

  void print(const Report &report) {
    json.object([&] {
      json.attribute("schema", jsonVersion);
      text("model", report.model);
      text("target", report.target);
      printBody(report, /*listsOps=*/true);
      list("build_next", report.improvements,
           [&](const Report::Improvement &item) {
             printImprovement(report, item);
           });
    });
  }

  void print(const Sweep &sweep) {
    json.object([&] {
      json.attribute("schema", jsonVersion);
      json.attributeArray("targets", [&] {
        for (const Sweep::Point &point : sweep.points)
          if (point.summary.refusal.empty())
            json.rawValue(
                llvm::join(llvm::split(point.summary.json, '\n'), "\n    "));
          else
            print(sweep, point, nullptr);
      });
    });
  }

  /// `report` is null if the point was refused.
  void print(const Sweep &sweep, const Sweep::Point &point,
             const Report *report) {
    json.object([&] {
      text("model", sweep.models[point.model]);
      text("target", sweep.targets[point.target]);
      json.attributeObject("set", [&] {
        for (const Setting &setting : sweep.getSettings(point)) {
          json.attributeBegin(repairUtf8(setting.pointer));
          json.rawValue(readSettingValue(setting.value).str());
          json.attributeEnd();
        }
      });
      if (!report)
        return text("refusal", point.summary.refusal);
      texts("warnings", point.summary.warnings);
      printBody(*report, sweep.hasOnlyTargets());
    });
  }

private:
  void text(llvm::StringRef key, llvm::StringRef value) {
    json.attribute(key, repairUtf8(value));
  }

  void texts(llvm::StringRef key, llvm::ArrayRef<std::string> values) {
    json.attribute(key, llvm::json::Array(llvm::map_range(values, repairUtf8)));
  }

  void textIfAny(llvm::StringRef key, llvm::StringRef value) {
    if (!value.empty())
      text(key, value);
  }

  void cycles(double value) { json.attribute("cycles", std::round(value)); }

  /// An array with one object for each item.
  template <typename Range, typename PrintItem>
  void list(llvm::StringRef key, Range &&items, PrintItem printItem) {
    json.attributeArray(key, [&] {
      for (const auto &item : items)
        json.object([&] { printItem(item); });
    });
  }

  void printReasons(llvm::StringRef key,
                    llvm::ArrayRef<DecisionReason> reasons) {
    list(key, reasons, [&](const DecisionReason &reason) {
      text("message", reason.message);
      textIfAny("value", reason.value);
      textIfAny("bound", reason.bound);
      textIfAny("pointer", reason.pointer);
    });
  }

  void printCandidate(const Report::Candidate &candidate) {
    text("location", candidate.location);
    text("op", candidate.op);
    text("rewrite", candidate.rewrite);
    text("policy", candidate.policy);
    text("outcome", getOutcomeName(candidate.outcome));
    json.attribute("fired", candidate.outcome == RewriteOutcome::Fired);
    printReasons("reasons", candidate.reasons);
  }

  void printUnit(const Report::Unit &unit) {
    text("name", unit.name);
    json.attribute("cpu", unit.isCpu);
    json.attribute("ops", unit.ops);
    json.attribute("regions", unit.regions);
    json.attribute("macs", unit.macs);
    json.attributeObject("estimate", [&] { cycles(unit.cycles); });
  }

  void printRegion(const Report &report, size_t index) {
    const Report::Region &region = report.regions[index];
    const RegionCost &cost = report.cost.regions[index];
    text("unit", report.units[region.unit].name);
    json.attribute("first_op", region.begin);
    json.attribute("ops", region.end - region.begin);
    json.attribute("macs", cost.macs);
    json.attributeObject("estimate", [&] {
      cycles(cost.cycles);
      json.attribute("traffic_bytes", cost.trafficBytes);
      json.attribute("transfer_bytes", cost.transferBytes);
      json.attribute("peak_bytes", cost.peakBytes);
    });
  }

  void printOp(const Report &report, size_t index) {
    const Report::Op &op = report.ops[index];
    const OpCost &cost = report.cost.ops[index];
    text("op", op.name);
    text("location", op.location);
    text("type", op.type);
    json.attribute("inputs", op.inputs);
    text("unit", report.units[op.unit].name);
    json.attribute("region", op.region);
    json.attribute("fused_into", op.fusedInto);
    text("reason", op.reason);
    printReasons("failed_limits", op.violations);
    json.attribute("macs", cost.macs);
    json.attributeObject("estimate", [&] {
      cycles(cost.cycles);
      json.attribute("traffic_bytes", cost.trafficBytes);
      json.attribute("live_bytes", cost.liveBytes);
      json.attribute("memory_bound", cost.memoryBound);
    });
  }

  void printEstimate(const Cost &cost) {
    cycles(cost.cycles);
    if (cost.seconds > 0)
      json.attribute("seconds", cost.seconds);
    json.attribute("traffic_bytes", cost.trafficBytes);
    json.attribute("weight_bytes", cost.weightBytes);
    json.attribute("peak_bytes", cost.peakBytes);
    list("memories", cost.memories, [&](const MemoryUse &memory) {
      text("name", memory.name);
      json.attribute("used_bytes", memory.usedBytes);
      json.attribute("capacity_bytes", memory.capacityBytes);
    });
    texts("assumptions", cost.assumptions);
  }

  void printFootprint(const Footprint &size) {
    json.attribute("flash_bytes", size.getFlashBytes());
    json.attribute("ram_bytes", size.getRamBytes());
    json.attribute("code_bytes", size.codeBytes);
    json.attribute("constant_bytes", size.constantBytes);
    json.attribute("arena_bytes", size.arenaBytes);
    json.attribute("stack_bytes", size.stackBytes);
  }

  void printImprovement(const Report &report,
                        const Report::Improvement &improvement) {
    text("change", improvement.description);
    texts("set", improvement.settings);
    json.attributeObject("estimate", [&] {
      cycles(improvement.cycles);
      json.attribute("saved_cycles", std::round(report.cost.cycles) -
                                         std::round(improvement.cycles));
    });
  }

  /// Without `listsOps`, its length does not grow with the model.
  void printBody(const Report &report, bool listsOps) {
    json.attribute("macs", report.cost.macs);
    json.attributeObject("estimate", [&] { printEstimate(report.cost); });
    if (report.footprint)
      json.attributeObject("footprint",
                           [&] { printFootprint(*report.footprint); });
    json.attribute("inputs", llvm::json::Array(report.inputs));
    json.attribute("outputs", llvm::json::Array(report.outputs));
    if (listsOps)
      list("rewrites", report.candidates,
           [&](const Report::Candidate &item) { printCandidate(item); });
    list("units", report.units,
         [&](const Report::Unit &item) { printUnit(item); });
    if (!listsOps)
      return;
    list("regions", llvm::seq(report.regions.size()),
         [&](size_t index) { printRegion(report, index); });
    list("ops", llvm::seq(report.ops.size()),
         [&](size_t index) { printOp(report, index); });
    if (!report.tiledLayers.empty())
      list("tiles", report.tiledLayers,
           [&](const TiledLayer &item) { printTiledLayer(item, json); });
  }

  llvm::json::OStream json;
};

} // namespace

void printJson(const Report &report, llvm::raw_ostream &os) {
  JsonPrinter(os).print(report);
  os << "\n";
}

void printJson(const Sweep &sweep, llvm::raw_ostream &os) {
  JsonPrinter(os).print(sweep);
  os << "\n";
}

std::string getJsonEntry(const Sweep &sweep, const Sweep::Point &point,
                         const Report &report) {
  std::string text;
  llvm::raw_string_ostream os(text);
  JsonPrinter(os).print(sweep, point, &report);
  return text;
}

} // namespace tosac::reporting
