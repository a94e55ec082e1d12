// The formats, behind printReport and printSweep.

#ifndef TOSAC_LIB_REPORT_PRINTERS_H
#define TOSAC_LIB_REPORT_PRINTERS_H

#include "lib/Report/Sweep.h"

#include "llvm/Support/raw_ostream.h"

namespace tosac::reporting {

void printText(const Report &report, llvm::raw_ostream &os);
void printText(const Sweep &sweep, llvm::raw_ostream &os);

void printJson(const Report &report, llvm::raw_ostream &os);
void printJson(const Sweep &sweep, llvm::raw_ostream &os);

void printHtml(const Report &report, llvm::raw_ostream &os);
void printHtml(const Sweep &sweep, llvm::raw_ostream &os);

void printCsv(const Report &report, llvm::raw_ostream &os);
void printCsv(const Sweep &sweep, llvm::raw_ostream &os);

/// The text of the JSON object for a point that compiled.
std::string getJsonEntry(const Sweep &sweep, const Sweep::Point &point,
                         const Report &report);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_PRINTERS_H
