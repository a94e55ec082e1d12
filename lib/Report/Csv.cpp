// CSV as in RFC 4180, in which a spreadsheet finds no formula and turns no name
// into a number or a date.

#include "lib/Report/Printers.h"
#include "lib/Report/Sections.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace tosac::reporting {
namespace {

class CsvTable {
public:
  void addText(StringRef text) {
    // Quotes alone do not stop a spreadsheet from interpreting a cell.
    static const llvm::Regex interpreted(
        "^([-=+@'#$( 0-9]|\\.[0-9]|(true|false)$|"
        "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ ]?[0-9]+$)",
        llvm::Regex::IgnoreCase);
    std::string printable = makePrintable(text);
    std::string cell = interpreted.match(printable) ? "\"'" : "\"";
    for (char c : printable)
      cell.append(c == '"' ? 2 : 1, c);
    row.push_back(text.empty() ? "" : cell + '"');
  }

  void addCount(double count) { row.push_back(llvm::formatv("{0:f0}", count)); }
  void addPlain(StringRef cell) { row.push_back(cell.str()); }

  void endRow() {
    contents += llvm::join(row, ",") + "\r\n";
    row.clear();
  }

  /// Excel reads UTF-8 only after a byte-order mark, which other readers would
  /// take for a part of the first heading.
  void print(llvm::raw_ostream &os) const {
    os << (llvm::isASCII(contents) ? "" : "\xEF\xBB\xBF") << contents;
  }

private:
  std::vector<std::string> row;
  std::string contents;
};

} // namespace

void printCsv(const Report &report, llvm::raw_ostream &os) {
  CsvTable table;
  table.addPlain("index,op,result,location,unit,macs,estimated_cycles,"
                 "traffic_bytes,live_bytes,reason");
  table.endRow();
  for (auto [index, op, cost] : llvm::enumerate(report.ops, report.cost.ops)) {
    table.addCount(index);
    for (StringRef text :
         {op.name, op.type, op.location, report.units[op.unit].name})
      table.addText(text);
    table.addCount(cost.macs);
    table.addCount(cost.cycles);
    table.addCount(cost.trafficBytes);
    table.addCount(cost.liveBytes);
    table.addText(op.reason);
    table.endRow();
  }
  table.print(os);
}

void printCsv(const Sweep &sweep, llvm::raw_ostream &os) {
  CsvTable table;
  table.addPlain("model,target");
  for (const SweepAxis &axis : sweep.axes)
    table.addText(axis.pointer);
  table.addPlain("estimated_cycles,estimated_seconds,macs,unit_macs,regions,"
                 "traffic_bytes,weight_bytes,peak_bytes,rewrites,warnings,"
                 "refusal");
  table.endRow();

  for (const Sweep::Point &point : sweep.points) {
    table.addText(sweep.models[point.model]);
    table.addText(sweep.targets[point.target]);
    for (const Setting &setting : sweep.getSettings(point)) {
      Json value = readSettingValue(setting.value);
      if (value.kind() == Json::Kind::Number ||
          value.kind() == Json::Kind::Boolean)
        table.addPlain(value.str());
      else
        table.addText(value.isString() ? value.string() : setting.value);
    }

    const PointSummary &summary = point.summary;
    if (summary.refusal.empty()) {
      table.addCount(summary.cycles);
      table.addPlain(summary.seconds > 0
                         ? llvm::formatv("{0:e6}", summary.seconds).str()
                         : "");
      for (int64_t count :
           {summary.macs, summary.unitMacs, summary.regions,
            summary.trafficBytes, summary.weightBytes, summary.peakBytes})
        table.addCount(count);
    } else {
      table.addPlain(",,,,,,,");
    }
    table.addText(summary.fired);
    table.addText(llvm::join(summary.warnings, " "));
    table.addText(llvm::join(llvm::split(summary.refusal, '\n'), " "));
    table.endRow();
  }
  table.print(os);
}

} // namespace tosac::reporting
