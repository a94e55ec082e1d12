// The pictures of the HTML page, as inline SVG.

#ifndef TOSAC_LIB_REPORT_FIGURES_H
#define TOSAC_LIB_REPORT_FIGURES_H

#include "lib/Report/Report.h"

#include "llvm/Support/raw_ostream.h"

#include <string>

namespace tosac::reporting {

/// The height of a row of the table that the graph stands beside, in pixels.
constexpr int graphRowHeight = 22;

/// `text` made harmless in an element or a quoted attribute.
std::string escapeHtml(llvm::StringRef text);

/// The CSS class that gives a unit its colour.
std::string getUnitClass(const Report &report, size_t unit);

/// The ops from top to bottom, one a row, with each value in a lane of its own.
void drawGraph(const Report &report, llvm::raw_ostream &os);

/// The bytes alive during each op, against the estimated cycles.
void drawMemory(const Report &report, llvm::raw_ostream &os);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_FIGURES_H
