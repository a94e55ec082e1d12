#include "lib/Report/Figures.h"

#include "lib/Report/Sections.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <vector>

using llvm::formatv;

namespace tosac::reporting {

std::string escapeHtml(llvm::StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  llvm::printHTMLEscaped(makePrintable(text), os);
  return result;
}

std::string getUnitClass(const Report &report, size_t unit) {
  constexpr size_t colours = 5;
  return report.units[unit].isCpu ? "cpu"
                                  : formatv("u{0}", unit % colours).str();
}

/// Gives each op the leftmost lane that is free from its row to that of its
/// last user. Past `maxLanes`, values share the last lane.
static std::vector<size_t> assignLanes(llvm::ArrayRef<Report::Op> ops) {
  constexpr size_t maxLanes = 24;
  auto lastUse = llvm::to_vector(llvm::seq(ops.size()));
  for (auto [index, op] : llvm::enumerate(ops))
    for (size_t input : op.inputs)
      lastUse[input] = std::max(lastUse[input], index);

  std::vector<size_t> lanes, busyUntil(maxLanes, 0);
  for (size_t index : llvm::seq(ops.size())) {
    auto isFree = [&](size_t lane) { return busyUntil[lane] <= index; };
    size_t lane = 0;
    while (lane + 1 < maxLanes && !isFree(lane))
      ++lane;
    // A chain stays in its lane, so that it reads as one line.
    for (size_t input : ops[index].inputs)
      if (ops[index].inputs.size() == 1 && input < index &&
          isFree(lanes[input]))
        lane = lanes[input];
    busyUntil[lane] = std::max(busyUntil[lane], lastUse[index]);
    lanes.push_back(lane);
  }
  return lanes;
}

void drawGraph(const Report &report, llvm::raw_ostream &os) {
  constexpr int laneWidth = 16, half = graphRowHeight / 2;
  std::vector<size_t> lanes = assignLanes(report.ops);
  auto x = [&](size_t op) { return lanes[op] * laneWidth + laneWidth / 2; };
  // The table's head takes the first row.
  auto y = [](size_t op) { return (op + 1) * graphRowHeight + half; };

  os << formatv("<svg width='{0}' height='{1}' role='img' aria-label='The flow "
                "of values between the ops'>\n",
                (*llvm::max_element(lanes) + 1) * laneWidth,
                (report.ops.size() + 1) * graphRowHeight);
  for (auto [index, op] : llvm::enumerate(report.ops))
    for (size_t input : op.inputs)
      os << formatv("<path class='edge {0}' d='M{1} {2}V{3}C{1} {4} {5} {4} "
                    "{5} {6}'/>\n",
                    getUnitClass(report, report.ops[input].unit), x(input),
                    y(input), y(index) - graphRowHeight, y(index) - half,
                    x(index), y(index));
  for (auto [index, op] : llvm::enumerate(report.ops))
    os << formatv("<circle class='{0}' cx='{1}' cy='{2}' r='{3}'/>\n",
                  getUnitClass(report, op.unit), x(index), y(index),
                  op.fusedInto ? 3 : 6);
  os << "</svg>\n";
}

void drawMemory(const Report &report, llvm::raw_ostream &os) {
  constexpr double left = 80, top = 10, width = 1000, height = 200;
  const Cost &cost = report.cost;
  double peak = std::max<double>(cost.peakBytes, 1), total = 0;
  for (const OpCost &op : cost.ops)
    total += op.cycles;
  auto y = [&](double bytes) { return top + height * (1 - bytes / peak); };

  os << formatv("<svg class='memory' viewBox='0 0 {0} {1}' role='img' "
                "aria-label='Memory over time'>\n",
                left + width + 10, top + height + 26);
  for (double bytes : {0.0, peak / 2, peak})
    os << formatv("<path class='grid' d='M{0} {1}h{2}'/><text x='{3}' y='{4}' "
                  "text-anchor='end'>{5}</text>\n",
                  left, y(bytes), width, left - 8, y(bytes) + 4,
                  formatBytes(bytes));

  double elapsed = 0;
  for (auto [index, op, use] : llvm::enumerate(report.ops, cost.ops)) {
    if (use.cycles <= 0 && index != cost.peakOp)
      continue;
    double scale = total > 0 ? width / total : 0;
    os << formatv("<a href='#op{0}'><rect class='{1}' x='{2}' y='{3}' "
                  "width='{4}' height='{5}'><title>{0} {6}: {7} alive, {8} "
                  "cycles</title></rect></a>\n",
                  index, getUnitClass(report, op.unit), left + elapsed * scale,
                  y(use.liveBytes), std::max(use.cycles * scale, 1.0),
                  y(0) - y(use.liveBytes), escapeHtml(op.name),
                  formatBytes(use.liveBytes), formatCount(use.cycles));
    elapsed += use.cycles;
  }

  for (const MemoryUse &memory : cost.memories)
    if (memory.capacityBytes < cost.peakBytes)
      os << formatv("<path class='limit' d='M{0} {1}h{2}'/><text x='{3}' "
                    "y='{4}' text-anchor='end'>{5}, {6}</text>\n",
                    left, y(memory.capacityBytes), width, left + width,
                    y(memory.capacityBytes) - 5, escapeHtml(memory.name),
                    formatBytes(memory.capacityBytes));
  os << formatv("<text x='{0}' y='{1}'>0</text><text x='{2}' y='{1}' "
                "text-anchor='end'>{3} cycles in ops</text>\n</svg>\n",
                left, y(0) + 18, left + width, formatCount(total));
}

} // namespace tosac::reporting
