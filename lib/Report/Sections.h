// The words and tables of a report, which text and HTML lay out in their ways.

#ifndef TOSAC_LIB_REPORT_SECTIONS_H
#define TOSAC_LIB_REPORT_SECTIONS_H

#include "lib/Report/Report.h"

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

Section listCostliest(const Report &report);
/// Each rewrite candidate, each region, and each op that a unit did not get.
std::vector<Section> listDecisions(const Report &report);
/// One row for each op, in order.
Section listOps(const Report &report);

Section compare(llvm::ArrayRef<Comparison> rows);

/// "MODEL on TARGET".
std::string getTitle(const Report &report);

/// "12,345".
std::string formatCount(double count);
/// "1.5 KiB".
std::string formatBytes(double bytes);

/// Valid UTF-8 on one line, with control characters spelled out, so that a name
/// from a model cannot steer a terminal.
std::string makePrintable(llvm::StringRef text);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_SECTIONS_H
