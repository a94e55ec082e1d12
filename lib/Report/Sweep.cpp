#include "lib/Report/Sweep.h"

#include "lib/Report/Printers.h"
#include "lib/Report/Sections.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace tosac {

template <typename Summary, typename Visit>
static void visitSummary(Summary &summary, Visit visit) {
  visit("refusal", summary.refusal);
  visit("warnings", summary.warnings);
  visit("cycles", summary.cycles);
  visit("seconds", summary.seconds);
  visit("macs", summary.macs);
  visit("unitMacs", summary.unitMacs);
  visit("regions", summary.regions);
  visit("trafficBytes", summary.trafficBytes);
  visit("weightBytes", summary.weightBytes);
  visit("peakBytes", summary.peakBytes);
  visit("shares", summary.shares);
  visit("fired", summary.fired);
  visit("idle", summary.idle);
  visit("assumptions", summary.assumptions);
  visit("json", summary.json);
}

std::string PointSummary::encode() const {
  llvm::json::Object object;
  visitSummary(*this, [&](llvm::StringRef key, const auto &value) {
    if constexpr (std::is_same_v<decltype(value), const std::string &>)
      object[key] = reporting::repairUtf8(value);
    else if constexpr (std::is_arithmetic_v<std::decay_t<decltype(value)>>)
      object[key] = value;
    else
      object[key] =
          llvm::json::Array(llvm::map_range(value, reporting::repairUtf8));
  });
  return llvm::formatv("{0}", llvm::json::Value(std::move(object)));
}

std::optional<PointSummary> PointSummary::decode(llvm::StringRef text) {
  std::optional<llvm::json::Value> object =
      llvm::expectedToOptional(llvm::json::parse(text));
  if (!object)
    return std::nullopt;
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper mapper(*object, root);
  PointSummary summary;
  visitSummary(summary, [&](llvm::StringLiteral key, auto &value) {
    mapper.map(key, value);
  });
  return summary;
}

std::vector<Setting> Sweep::getSettings(const Point &point) const {
  std::vector<Setting> settings;
  for (auto [axis, index] : llvm::zip_equal(axes, point.values))
    settings.push_back({axis.pointer, axis.values[index]});
  return settings;
}

bool Sweep::hasOnlyTargets() const {
  return models.size() == 1 && llvm::all_of(axes, [](const SweepAxis &axis) {
           return axis.values.size() == 1;
         });
}

void Sweep::summarize(Point &point, const Report &report,
                      ReportFormat format) const {
  PointSummary &summary = point.summary;
  const Cost &cost = report.cost;
  summary.cycles = cost.cycles;
  summary.seconds = cost.seconds;
  summary.macs = cost.macs;
  for (const Report::Unit &unit : report.units)
    summary.unitMacs += unit.isCpu ? 0 : unit.macs;
  summary.regions = report.regions.size();
  summary.trafficBytes = cost.trafficBytes;
  summary.weightBytes = cost.weightBytes;
  summary.peakBytes = cost.peakBytes;
  summary.shares = reporting::describeShares(report);
  summary.fired = reporting::describeFired(report);
  summary.idle = reporting::describeIdleUnits(report);
  summary.assumptions = cost.assumptions;
  if (format == ReportFormat::Json)
    summary.json = reporting::getJsonEntry(*this, point, report);
}

reporting::Section reporting::tabulate(const Sweep &sweep) {
  bool namesModels = sweep.models.size() > 1;
  Section section;
  if (namesModels)
    section.columns.push_back({"model"});
  section.columns.push_back({"target"});
  for (const SweepAxis &axis : sweep.axes)
    section.columns.push_back({axis.pointer, true});
  section.columns.insert(section.columns.end(), {{"share of the work"},
                                                 {"regions", true},
                                                 {"cycles*", true},
                                                 {"time*", true},
                                                 {"peak memory*", true},
                                                 {"rewrites fired"}});
  section.lines = {
      "* Estimates, from each profile's figures and not measured."};

  for (const Sweep::Point &point : sweep.points) {
    const PointSummary &summary = point.summary;
    Row &row = section.rows.emplace_back();
    if (namesModels)
      row.cells.push_back(sweep.models[point.model]);
    row.cells.push_back(sweep.targets[point.target]);
    for (const Setting &setting : sweep.getSettings(point))
      row.cells.push_back(setting.value);
    if (!summary.refusal.empty()) {
      row.cells.push_back("refused");
      row.cells.resize(section.columns.size());
      for (llvm::StringRef line : llvm::split(summary.refusal, '\n'))
        if (!line.empty())
          row.notes.push_back(line.str());
      continue;
    }
    row.cells.insert(row.cells.end(),
                     {summary.shares, formatCount(summary.regions),
                      formatCount(summary.cycles),
                      summary.seconds > 0 ? formatSeconds(summary.seconds) : "",
                      formatBytes(summary.peakBytes), summary.fired});
    if (!summary.idle.empty())
      row.notes.push_back(summary.idle);
    llvm::append_range(row.notes, summary.warnings);
    for (std::string line :
         llvm::map_range(summary.assumptions, describeAssumption))
      if (!llvm::is_contained(section.lines, line))
        section.lines.push_back(std::move(line));
  }
  return section;
}

} // namespace tosac
