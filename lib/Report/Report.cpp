#include "lib/Report/Report.h"

#include "lib/Report/Printers.h"

#include "llvm/Support/Path.h"

namespace tosac {

llvm::Expected<ReportFormat> getReportFormat(llvm::StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (extension.empty() || extension == ".txt")
    return ReportFormat::Text;
  if (extension == ".json")
    return ReportFormat::Json;
  if (extension == ".html" || extension == ".htm")
    return ReportFormat::Html;
  if (extension == ".csv")
    return ReportFormat::Csv;
  return llvm::createStringError(path + ": no report has the extension '" +
                                 extension +
                                 "'; name the file .txt, .json, .csv or .html");
}

template <typename Subject>
static void printAs(const Subject &subject, ReportFormat format,
                    llvm::raw_ostream &os) {
  switch (format) {
  case ReportFormat::Text:
    return reporting::printText(subject, os);
  case ReportFormat::Json:
    return reporting::printJson(subject, os);
  case ReportFormat::Html:
    return reporting::printHtml(subject, os);
  case ReportFormat::Csv:
    return reporting::printCsv(subject, os);
  }
}

void printReport(const Report &report, ReportFormat format,
                 llvm::raw_ostream &os) {
  printAs(report, format, os);
}

void printComparison(llvm::ArrayRef<Comparison> rows, ReportFormat format,
                     llvm::raw_ostream &os) {
  Sweep sweep{.models = {""}};
  for (auto [index, row] : llvm::enumerate(rows)) {
    sweep.targets.push_back(row.target);
    Sweep::Point &point = sweep.points.emplace_back();
    point.target = index;
    if (!row.report) {
      point.summary.refusal = row.refusal.empty() ? "refused" : row.refusal;
      continue;
    }
    sweep.models[0] = row.report->model;
    sweep.summarize(point, *row.report, format);
  }
  printSweep(sweep, format, os);
}

void printSweep(const Sweep &sweep, ReportFormat format,
                llvm::raw_ostream &os) {
  printAs(sweep, format, os);
}

} // namespace tosac
