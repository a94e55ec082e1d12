// The words and tables of a report, which text and HTML lay out in their ways.

#ifndef TOSAC_LIB_REPORT_SECTIONS_H
#define TOSAC_LIB_REPORT_SECTIONS_H

#include "lib/Report/Sweep.h"

#include <optional>
#include <string>
#include <vector>

namespace tosac::reporting {

struct Column {
  std::string title;
  bool isNumber = false;
};

struct Row {
  std::vector<std::string> cells;
  /// The reasons behind the row, one sentence each.
  std::vector<std::string> notes;
  /// What the row is about, as indices into the report.
  std::optional<size_t> unit, op;
};

struct Section {
  std::string title;
  std::vector<Column> columns;
  std::vector<Row> rows;
  /// Sentences that follow the table.
  std::vector<std::string> lines;

  bool empty() const { return rows.empty() && lines.empty(); }
};

/// Its length does not grow with the model.
std::vector<Section> summarize(const Report &report);

/// Empty if no change to the chip was tried.
Section listImprovements(const Report &report);
Section listCostliest(const Report &report);
/// Each rewrite candidate, each region, and each op that a unit did not get.
std::vector<Section> listDecisions(const Report &report);
/// One row for each op, in order.
Section listOps(const Report &report);

/// One row for each point.
Section tabulate(const Sweep &sweep);

/// By multiply-accumulates, or by ops in a model that has none.
std::string describeShares(const Report &report);
std::string describeFired(const Report &report);
/// Why an accelerator gets nothing; empty if it gets something.
std::string describeIdleUnits(const Report &report);
std::string describeAssumption(llvm::StringRef assumption);

/// "MODEL on TARGET".
std::string getTitle(const Report &report);

/// "12,345".
std::string formatCount(double count);
/// "1.5 KiB".
std::string formatBytes(double bytes);
/// "1.50 ms".
std::string formatSeconds(double seconds);

std::string repairUtf8(llvm::StringRef text);

/// Valid UTF-8 on one line, with control characters spelled out, so that a name
/// from a model cannot steer a terminal.
std::string makePrintable(llvm::StringRef text);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_SECTIONS_H
