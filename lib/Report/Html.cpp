// One page with no script, which loads nothing. Its content security policy
// says so too, in case a name from a model ever got past `escapeHtml`.

#include "lib/Report/Figures.h"
#include "lib/Report/Plots.h"
#include "lib/Report/Printers.h"
#include "lib/Report/Sections.h"
#include "lib/Report/Tiles.h"

#include "llvm/ADT/STLExtras.h"

namespace tosac::reporting {

// The colours are Okabe and Ito's, which the colour-blind can tell apart.
constexpr llvm::StringLiteral pageStyle = R"css(
:root { color-scheme: light dark; --faint: #8883; --unit: transparent; }
.cpu { --unit: #e69f00; } .u0 { --unit: #0072b2; } .u1 { --unit: #009e73; }
.u2 { --unit: #cc79a7; } .u3 { --unit: #56b4e9; } .u4 { --unit: #d55e00; }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1240px; margin: 0 auto; padding: 12px 24px 48px; }
h1 { font-size: 22px; margin-bottom: 4px; overflow-wrap: anywhere; }
h2 { font-size: 16px; margin: 26px 0 6px; }
p { margin: 4px 0; overflow-wrap: anywhere; }
.legend span { display: inline-block; margin-right: 16px; }
.scroll { overflow: auto; max-height: 75vh; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 10px; text-align: left; vertical-align: top; white-space: nowrap; }
th { position: sticky; top: 0; background: Canvas; }
tr { box-shadow: inset 0 -1px var(--faint); scroll-margin: 30vh; }
tr:target { background: #f0e44266; }
.number { text-align: right; }
.why { white-space: normal; min-width: 24em; overflow-wrap: anywhere; }
td:first-child, .legend span { box-shadow: inset 5px 0 var(--unit); padding-left: 12px; }
.graph { display: flex; align-items: flex-start; gap: 6px; }
.graph svg { flex: none; }
.graph th, .graph td { padding-block: 0; line-height: var(--row); }
circle, rect { fill: var(--unit); }
.edge { fill: none; stroke: var(--unit); stroke-width: 1.5; }
.memory { width: 100%; font-size: 12px; fill: currentColor; }
.memory rect { stroke: Canvas; stroke-width: .3; }
.memory rect:hover { opacity: .6; }
.grid { stroke: var(--faint); }
.limit { stroke: currentColor; stroke-dasharray: 5 4; }
.s0 { --unit: #0072b2; } .s1 { --unit: #e69f00; } .s2 { --unit: #009e73; } .s3 { --unit: #cc79a7; }
.s4 { --unit: #56b4e9; } .s5 { --unit: #d55e00; } .s6 { --unit: #888; } .s7 { --unit: CanvasText; }
.plots { display: flex; flex-wrap: wrap; gap: 8px 16px; font-size: 12px; fill: currentColor; }
.plots .name { font-weight: bold; }
)css";

namespace {

class Page {
public:
  /// Without a report, rows have no colours and no links.
  Page(llvm::StringRef title, const Report *report, llvm::raw_ostream &os)
      : report(report), os(os) {
    os << "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
       << "<meta http-equiv='Content-Security-Policy' content=\"default-src "
          "'none'; style-src 'unsafe-inline'\">\n"
       << "<meta name='viewport' content='width=device-width'>\n"
       << "<title>" << escapeHtml(title) << "</title>\n"
       << "<style>" << pageStyle << ":root { --row: " << graphRowHeight
       << "px; }\n</style>\n"
       << "<h1>" << escapeHtml(title) << "</h1>\n";
  }

  void addLine(llvm::StringRef text) {
    os << "<p>" << escapeHtml(text) << "</p>\n";
  }

  void addSection(const Section &section) {
    if (section.empty())
      return;
    if (!section.title.empty())
      os << "<h2>" << escapeHtml(section.title) << "</h2>\n";
    if (!section.rows.empty()) {
      os << "<div class='scroll'>";
      addTable(section, /*definesOps=*/false);
      os << "</div>\n";
    }
    for (const std::string &line : section.lines)
      addLine(line);
  }

  void addMemory() {
    os << "<h2 id='memory'>Memory over time, estimated</h2>\n";
    addLegend("Each bar is an op, as wide as its cycles and as high as the "
              "tensors alive. Click one to find it in the graph.");
    drawMemory(*report, os);
  }

  void addTimeline() {
    os << "<h2 id='timeline'>Engine and transfers, estimated</h2>\n";
    addLine("A gap in the engine's lane is a wait for a transfer. Click a "
            "layer to find it in the graph.");
    drawTimeline(*report, os);
  }

  void addGraph() {
    os << "<h2 id='graph'>Graph, with estimates</h2>\n";
    addLegend("Ops run from top to bottom. A small dot is fused into an op "
              "above it.");
    os << "<div class='scroll graph'>\n";
    drawGraph(*report, os);
    addTable(listOps(*report), /*definesOps=*/true);
    os << "</div>\n";
  }

private:
  void addLegend(llvm::StringRef explanation) {
    os << "<p class='legend'>";
    for (auto [index, unit] : llvm::enumerate(report->units))
      os << "<span class='" << getUnitClass(*report, index) << "'>"
         << escapeHtml(unit.name) << "</span>";
    os << explanation << "</p>\n";
  }

  /// A row about an op links to the row that defines it.
  void addTable(const Section &section, bool definesOps) {
    bool hasNotes = llvm::any_of(
        section.rows, [](const Row &row) { return !row.notes.empty(); });
    os << "<table>\n<tr>";
    for (const Column &column : section.columns)
      os << (column.isNumber ? "<th class='number'>" : "<th>")
         << escapeHtml(column.title);
    os << (hasNotes ? "<th>why\n" : "\n");

    for (const Row &row : section.rows) {
      os << "<tr";
      if (row.unit)
        os << " class='" << getUnitClass(*report, *row.unit) << "'";
      if (row.op && definesOps)
        os << " id='op" << *row.op << "' title='"
           << escapeHtml(report->ops[*row.op].reason) << "'";
      os << ">";
      addCells(section, row);
      if (hasNotes) {
        os << "<td class='why'>";
        llvm::interleave(llvm::map_range(row.notes, escapeHtml), os, "<br>");
      }
      os << "\n";
    }
    os << "</table>";
  }

  void addCells(const Section &section, const Row &row) {
    for (auto [index, column, cell] :
         llvm::enumerate(section.columns, row.cells)) {
      os << (column.isNumber ? "<td class='number'>" : "<td>");
      if (index == 0 && row.op)
        os << "<a href='#op" << *row.op << "'>" << escapeHtml(cell) << "</a>";
      else
        os << escapeHtml(cell);
    }
  }

  const Report *report;
  llvm::raw_ostream &os;
};

} // namespace

void printHtml(const Report &report, llvm::raw_ostream &os) {
  Page page(getTitle(report), &report, os);
  page.addLine(report.description);
  for (const Section &section : summarize(report))
    page.addSection(section);
  page.addSection(listImprovements(report));
  page.addSection(listCostliest(report));
  if (!report.ops.empty()) {
    page.addMemory();
    if (!report.tiledLayers.empty())
      page.addTimeline();
    page.addGraph();
  }
  for (const Section &section : listDecisions(report))
    page.addSection(section);
}

void printHtml(const Sweep &sweep, llvm::raw_ostream &os) {
  Page page("Targets compared", nullptr, os);
  Section table = tabulate(sweep);
  for (auto [index, axis] : llvm::enumerate(sweep.axes)) {
    if (axis.values.size() == 1)
      continue;
    os << "<h2>Estimated cycles against " << escapeHtml(axis.pointer)
       << "</h2>\n";
    drawPlots(sweep, index, os);
    table.title = "All points";
  }
  page.addSection(table);
}

} // namespace tosac::reporting
