// The three formats, behind printReport and printComparison.

#ifndef TOSAC_LIB_REPORT_PRINTERS_H
#define TOSAC_LIB_REPORT_PRINTERS_H

#include "lib/Report/Report.h"

#include "llvm/Support/raw_ostream.h"

namespace tosac::reporting {

void printText(const Report &report, llvm::raw_ostream &os);
void printText(llvm::ArrayRef<Comparison> rows, llvm::raw_ostream &os);

void printJson(const Report &report, llvm::raw_ostream &os);
void printJson(llvm::ArrayRef<Comparison> rows, llvm::raw_ostream &os);

void printHtml(const Report &report, llvm::raw_ostream &os);
void printHtml(llvm::ArrayRef<Comparison> rows, llvm::raw_ostream &os);

} // namespace tosac::reporting

#endif // TOSAC_LIB_REPORT_PRINTERS_H
