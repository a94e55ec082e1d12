#include "lib/Report/Printers.h"
#include "lib/Report/Sections.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Unicode.h"

#include <algorithm>

namespace tosac::reporting {

constexpr size_t screenColumns = 100;

static size_t getWidth(llvm::StringRef printable) {
  int width = llvm::sys::unicode::columnWidthUTF8(printable);
  return width < 0 ? printable.size() : width;
}

/// Breaks between words, where the line would pass the edge of the screen.
static void printWrapped(llvm::StringRef text, unsigned indent,
                         llvm::raw_ostream &os) {
  std::string printable = makePrintable(text);
  os.indent(indent);
  size_t column = indent;
  for (llvm::StringRef word : llvm::split(printable, ' ')) {
    if (column != indent && column + 1 + getWidth(word) > screenColumns) {
      column = indent + 2;
      (os << "\n").indent(column);
    } else if (column != indent) {
      os << " ";
      ++column;
    }
    os << word;
    column += getWidth(word);
  }
  os << "\n";
}

static void printTextTable(const Section &section, unsigned indent,
                           llvm::raw_ostream &os) {
  std::vector<std::string> head;
  std::vector<size_t> widths;
  for (const Column &column : section.columns) {
    head.push_back(column.title);
    widths.push_back(getWidth(makePrintable(column.title)));
  }
  for (const Row &row : section.rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row.cells))
      width = std::max(width, getWidth(makePrintable(cell)));

  auto printCells = [&](llvm::ArrayRef<std::string> cells) {
    std::string line;
    for (auto [column, width, cell] :
         llvm::zip_equal(section.columns, widths, cells)) {
      std::string text = makePrintable(cell);
      std::string padding(width - getWidth(text), ' ');
      line += (column.isNumber ? padding + text : text + padding) + "  ";
    }
    os.indent(indent) << llvm::StringRef(line).rtrim(' ') << "\n";
  };
  printCells(head);
  for (const Row &row : section.rows) {
    printCells(row.cells);
    for (const std::string &note : row.notes)
      printWrapped(note, indent + 4, os);
  }
}

static void printTextSection(const Section &section, llvm::raw_ostream &os) {
  if (section.empty())
    return;
  unsigned indent = section.title.empty() ? 0 : 2;
  if (!section.title.empty())
    os << "\n" << section.title << "\n";
  if (!section.rows.empty())
    printTextTable(section, indent, os);
  for (const std::string &line : section.lines)
    printWrapped(line, indent, os);
}

void printText(const Report &report, llvm::raw_ostream &os) {
  os << makePrintable(getTitle(report)) << "\n";
  for (const Section &section : summarize(report))
    printTextSection(section, os);

  os << "\n--- Details ---\n";
  printTextSection(listImprovements(report), os);
  printTextSection(listCostliest(report), os);
  for (const Section &section : listDecisions(report))
    printTextSection(section, os);
  printTextSection(listOps(report), os);
}

void printText(const Sweep &sweep, llvm::raw_ostream &os) {
  printTextSection(tabulate(sweep), os);
}

} // namespace tosac::reporting
