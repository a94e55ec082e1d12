#include "lib/Report/Sections.h"

#include "lib/Report/Tiles.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <array>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

using llvm::formatv;
using llvm::StringRef;

namespace tosac::reporting {

//===----------------------------------------------------------------------===//
// Words and numbers
//===----------------------------------------------------------------------===//

std::string formatCount(double count) {
  std::string digits = formatv("{0:f0}", count);
  for (int at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3)
    digits.insert(at, ",");
  return digits;
}

std::string formatBytes(double bytes) {
  if (bytes < 1024)
    return formatv("{0:f0} B", bytes);
  for (StringRef unit : {"KiB", "MiB"})
    if ((bytes /= 1024) < 1024)
      return formatv("{0:f1} {1}", bytes, unit);
  return formatv("{0:f1} GiB", bytes / 1024);
}

/// Rounds to neither 0% nor 100% unless it is.
static std::string formatShare(double part, double whole) {
  if (part <= 0 || whole <= 0)
    return "0%";
  double percent = 100 * part / whole;
  if (percent < 1)
    return "<1%";
  if (percent > 99 && part < whole * (1 - 1e-12))
    return ">99%";
  return formatv("{0:f0}%", percent);
}

std::string formatSeconds(double seconds) {
  if (seconds >= 1)
    return formatv("{0:f2} s", seconds);
  if (seconds >= 1e-3)
    return formatv("{0:f2} ms", seconds * 1e3);
  return formatv("{0:f1} us", seconds * 1e6);
}

std::string repairUtf8(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

std::string makePrintable(StringRef text) {
  std::string valid = repairUtf8(text);
  std::string result;
  for (size_t at = 0; at < valid.size(); ++at) {
    auto byte = static_cast<unsigned char>(valid[at]);
    // U+0080 to U+009F are control characters too.
    bool isWideControl =
        byte == 0xC2 && static_cast<unsigned char>(valid[at + 1]) < 0xA0;
    if (isWideControl)
      byte = valid[++at];
    if (isWideControl || byte < 0x20 || byte == 0x7F)
      result += "\\x" + llvm::toHex(byte, /*LowerCase=*/true);
    else
      result += valid[at];
  }
  return result;
}

std::string getTitle(const Report &report) {
  return report.model + " on " + report.target;
}

static std::string withPointer(const DecisionReason &reason) {
  if (StringRef(reason.message).contains(reason.pointer))
    return reason.message;
  return reason.message + " (" + reason.pointer + ")";
}

static std::string describeUnit(const Report::Unit &unit,
                                const Report &report) {
  return unit.name + (unit.isCpu && report.hasAccelerator() ? " (CPU)" : "");
}

static Column number(StringRef title) { return {title.str(), true}; }

namespace {

/// Counts how often each string comes.
class Tally {
public:
  void add(const std::string &key) { ++counts[key]; }

  using Ranking = std::vector<std::pair<std::string, int64_t>>;

  /// The most frequent first, and equals in alphabetical order.
  Ranking ranked() const {
    Ranking all(counts.begin(), counts.end());
    llvm::sort(all, [](auto &a, auto &b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    return all;
  }

private:
  std::map<std::string, int64_t> counts;
};

} // namespace

//===----------------------------------------------------------------------===//
// The summary
//===----------------------------------------------------------------------===//

static Section summarizeRewrites(const Report &report) {
  struct Group {
    StringRef policy;
    std::array<int64_t, 3> outcomes = {};
    Tally reasons;
  };
  llvm::MapVector<StringRef, Group> groups;
  for (const Report::Candidate &candidate : report.candidates) {
    Group &group = groups[candidate.rewrite];
    group.policy = candidate.policy;
    ++group.outcomes[static_cast<size_t>(candidate.outcome)];
    group.reasons.add((getOutcomeName(candidate.outcome) + ": " +
                       candidate.reasons.front().message)
                          .str());
  }

  Section section{"Rewrites",
                  {{"rewrite"},
                   {"policy"},
                   number("fired"),
                   number("kept"),
                   number("declined")}};
  for (const auto &[rewrite, group] : groups) {
    Row &row = section.rows.emplace_back();
    row.cells = {rewrite.str(), group.policy.str()};
    llvm::append_range(row.cells, llvm::map_range(group.outcomes, formatCount));
    auto [reason, count] = group.reasons.ranked().front();
    // The summary must fit a screen.
    if (groups.size() <= 8)
      row.notes = {formatCount(count) + " " + reason};
  }
  if (groups.empty())
    section.lines = {"No op was a candidate for an optional rewrite."};
  return section;
}

static bool missedUnits(const Report::Op &op, const Report &report) {
  return report.hasAccelerator() && report.units[op.unit].isCpu;
}

namespace {

/// The ops of one kind that no unit got, for one reason.
struct Missed {
  std::string what;
  int64_t count = 0;
  double cycles = 0;

  std::string describe() const {
    return formatv("On the CPU, {0} {1}", formatCount(count), what);
  }
};

} // namespace

/// The costliest first.
static std::vector<Missed> rankMissed(const Report &report) {
  std::map<std::string, Missed> kinds;
  for (auto [op, cost] : llvm::zip_equal(report.ops, report.cost.ops)) {
    if (!missedUnits(op, report))
      continue;
    Missed &kind = kinds[op.name + ": " + op.reason];
    ++kind.count;
    kind.cycles += cost.cycles;
  }
  std::vector<Missed> ranked;
  for (const auto &[what, kind] : kinds)
    ranked.push_back({what, kind.count, kind.cycles});
  llvm::sort(ranked, [](const Missed &a, const Missed &b) {
    return std::tie(b.cycles, a.what) < std::tie(a.cycles, b.what);
  });
  return ranked;
}

std::string describeAssumption(StringRef assumption) {
  return formatv("Assumed: {0}.", assumption);
}

static Section summarizePlacement(const Report &report) {
  Section section{"Placement",
                  {{"unit"},
                   number("ops"),
                   number("regions"),
                   number("MACs"),
                   number("share"),
                   number("estimated cycles"),
                   number("share")}};
  for (auto [index, unit] : llvm::enumerate(report.units))
    section.rows.push_back(
        {{describeUnit(unit, report), formatCount(unit.ops),
          unit.isCpu ? "" : formatCount(unit.regions), formatCount(unit.macs),
          formatShare(unit.macs, report.cost.macs), formatCount(unit.cycles),
          formatShare(unit.cycles, report.cost.cycles)},
         {},
         index});

  constexpr size_t shown = 3;
  Missed rest{"more, listed below."};
  for (const Missed &missed : rankMissed(report)) {
    if (section.lines.size() < shown)
      section.lines.push_back(
          formatv("{0}; {1} of the cycles", missed.describe(),
                  formatShare(missed.cycles, report.cost.cycles)));
    else
      rest.count += missed.count;
  }
  if (rest.count != 0)
    section.lines.push_back(rest.describe());
  return section;
}

static Section summarizeCost(const Report &report) {
  const Cost &cost = report.cost;
  Section section{"Estimates, from the profile's figures and not measured"};
  std::string time =
      cost.seconds > 0 ? " (" + formatSeconds(cost.seconds) + ")" : "";
  section.lines.push_back(formatv("{0} cycles{1}, and {2} of memory traffic.",
                                  formatCount(cost.cycles), time,
                                  formatBytes(cost.trafficBytes)));
  section.lines.push_back(
      formatv("{0} of weights, and {1} of tensors at the peak.",
              formatBytes(cost.weightBytes), formatBytes(cost.peakBytes)));
  std::vector<std::string> memories;
  for (const MemoryUse &memory : cost.memories)
    memories.push_back(formatv("{0} holds {1} of {2}", memory.name,
                               formatBytes(memory.usedBytes),
                               formatBytes(memory.capacityBytes)));
  if (!memories.empty())
    section.lines.push_back(llvm::join(memories, "; ") + ".");
  llvm::append_range(section.lines,
                     llvm::map_range(cost.assumptions, describeAssumption));
  return section;
}

static Section summarizeFootprint(const Footprint &size) {
  Section section{"Machine code, without the C library, inputs and outputs"};
  section.lines = {
      formatv("Flash: {0} bytes ({1} of code, {2} of constants).",
              formatCount(size.getFlashBytes()), formatCount(size.codeBytes),
              formatCount(size.constantBytes)),
      formatv("RAM: {0} bytes ({1} of arena, {2} of stack).",
              formatCount(size.getRamBytes()), formatCount(size.arenaBytes),
              formatCount(size.stackBytes))};
  return section;
}

std::vector<Section> summarize(const Report &report) {
  std::vector<Section> sections = {summarizeRewrites(report),
                                   summarizePlacement(report),
                                   summarizeCost(report)};
  if (report.footprint)
    sections.push_back(summarizeFootprint(*report.footprint));
  return sections;
}

//===----------------------------------------------------------------------===//
// The lists
//===----------------------------------------------------------------------===//

/// A row that starts with the op's number, name and type, and ends with its
/// location.
static Row makeOpRow(const Report &report, size_t index,
                     llvm::ArrayRef<std::string> middle) {
  const Report::Op &op = report.ops[index];
  Row row{{std::to_string(index), op.name, op.type}, {}, op.unit, index};
  llvm::append_range(row.cells, middle);
  row.cells.push_back(op.location);
  return row;
}

static Section makeOpSection(StringRef title, llvm::ArrayRef<Column> middle) {
  Section section{title.str(), {number("#"), {"op"}, {"result"}}};
  llvm::append_range(section.columns, middle);
  section.columns.push_back({"location"});
  return section;
}

/// The indices of the ops, the costliest first.
static std::vector<size_t> rankByCycles(const Report &report) {
  const std::vector<OpCost> &costs = report.cost.ops;
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::tie(costs[b].cycles, a) < std::tie(costs[a].cycles, b);
  });
  return order;
}

Section listImprovements(const Report &report) {
  Section section{"What to build next, estimated",
                  {number("saves"), number("cycles left"), {"change"}}};
  double cycles = report.cost.cycles;
  for (const Report::Improvement &improvement : report.improvements) {
    Row &row = section.rows.emplace_back();
    row.cells = {formatShare(cycles - improvement.cycles, cycles),
                 formatCount(improvement.cycles), improvement.description};
    for (const std::string &setting : improvement.settings)
      row.notes.push_back("--set='" + setting + "'");
  }
  if (report.trials != 0)
    section.lines = {formatv(
        "{0} of {1} changes saved 1% or more, each compiled on its own.",
        report.improvements.size(), report.trials)};
  return section;
}

Section listCostliest(const Report &report) {
  const std::vector<OpCost> &costs = report.cost.ops;
  std::vector<size_t> order = rankByCycles(report);
  llvm::erase_if(order, [&](size_t op) { return costs[op].cycles <= 0; });

  Section section = makeOpSection(
      "Costliest layers, estimated",
      {{"unit"}, number("cycles"), number("share"), {"bound by"}});
  for (size_t index : llvm::ArrayRef(order).take_front(10))
    section.rows.push_back(
        makeOpRow(report, index,
                  {report.units[report.ops[index].unit].name,
                   formatCount(costs[index].cycles),
                   formatShare(costs[index].cycles, report.cost.cycles),
                   costs[index].memoryBound ? "memory" : "compute"}));
  return section;
}

static Section listCandidates(const Report &report) {
  Section section{"Rewrite decisions",
                  {{"rewrite"}, {"outcome"}, {"op"}, {"location"}}};
  for (const Report::Candidate &candidate : report.candidates) {
    Row &row = section.rows.emplace_back();
    row.cells = {candidate.rewrite, getOutcomeName(candidate.outcome).str(),
                 candidate.op, candidate.location};
    llvm::append_range(row.notes,
                       llvm::map_range(candidate.reasons, withPointer));
  }
  return section;
}

static Section listRegions(const Report &report) {
  Section section{"Regions, estimated",
                  {number("region"),
                   {"unit"},
                   {"ops"},
                   number("MACs"),
                   number("cycles"),
                   number("traffic"),
                   number("in and out"),
                   number("peak")}};
  for (auto [index, region, cost] :
       llvm::enumerate(report.regions, report.cost.regions))
    section.rows.push_back(
        {{std::to_string(index), report.units[region.unit].name,
          formatv("{0} to {1}", region.begin, region.end - 1),
          formatCount(cost.macs), formatCount(cost.cycles),
          formatBytes(cost.trafficBytes), formatBytes(cost.transferBytes),
          formatBytes(cost.peakBytes)},
         {},
         region.unit});
  return section;
}

static Section listMissed(const Report &report) {
  Section section =
      makeOpSection("Ops on the CPU", {number("estimated cycles")});
  for (size_t index : rankByCycles(report)) {
    const Report::Op &op = report.ops[index];
    if (!missedUnits(op, report))
      continue;
    Row &row = section.rows.emplace_back(
        makeOpRow(report, index, formatCount(report.cost.ops[index].cycles)));
    llvm::append_range(row.notes, llvm::map_range(op.violations, withPointer));
    if (row.notes.empty())
      row.notes = {op.reason};
  }
  return section;
}

std::vector<Section> listDecisions(const Report &report) {
  return {listCandidates(report), listRegions(report), listTiles(report),
          listMissed(report)};
}

Section listOps(const Report &report) {
  Section section = makeOpSection("All ops, estimated", {{"unit"},
                                                         number("MACs"),
                                                         number("cycles"),
                                                         number("traffic"),
                                                         number("alive")});
  for (auto [index, op, cost] : llvm::enumerate(report.ops, report.cost.ops))
    section.rows.push_back(makeOpRow(
        report, index,
        {report.units[op.unit].name, cost.macs ? formatCount(cost.macs) : "",
         op.fusedInto ? "fused" : formatCount(cost.cycles),
         cost.trafficBytes ? formatBytes(cost.trafficBytes) : "",
         formatBytes(cost.liveBytes)}));
  return section;
}

//===----------------------------------------------------------------------===//
// The comparison
//===----------------------------------------------------------------------===//

std::string describeShares(const Report &report) {
  std::vector<std::string> shares;
  for (const Report::Unit &unit : report.units) {
    if (unit.ops == 0)
      continue;
    std::string share = report.cost.macs != 0
                            ? formatShare(unit.macs, report.cost.macs)
                            : formatShare(unit.ops, report.ops.size());
    shares.push_back((unit.isCpu ? "CPU" : unit.name) + " " + share);
  }
  return llvm::join(shares, ", ");
}

std::string describeFired(const Report &report) {
  Tally fired;
  for (const Report::Candidate &candidate : report.candidates)
    if (candidate.outcome == RewriteOutcome::Fired)
      fired.add(candidate.rewrite);
  std::vector<std::string> parts;
  for (const auto &[rewrite, count] : fired.ranked())
    parts.push_back(formatCount(count) + " " + rewrite);
  return parts.empty() ? "none" : llvm::join(parts, ", ");
}

std::string describeIdleUnits(const Report &report) {
  std::vector<Missed> missed = rankMissed(report);
  return report.regions.empty() && !missed.empty() ? missed[0].describe() : "";
}

} // namespace tosac::reporting
