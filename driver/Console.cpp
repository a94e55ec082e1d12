#include "driver/Console.h"

#include "lib/Support/Json.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

#include <cstdlib>

using namespace mlir;
using namespace tosac;
using llvm::errs;
using llvm::WithColor;

static constexpr StringLiteral programName = "tosa-compile";

//===----------------------------------------------------------------------===//
// Progress
//===----------------------------------------------------------------------===//

static bool progressIsEnabled = false;
static bool progressIsShown = false;
static char currentActivity[64];

static void eraseProgress() {
  if (std::exchange(progressIsShown, false))
    errs() << "\r\033[K";
}

void tosac::enableProgress() {
  const char *terminal = std::getenv("TERM");
  progressIsEnabled = llvm::sys::Process::StandardErrIsDisplayed() &&
                      terminal && StringRef(terminal) != "dumb";
}

void tosac::disableProgress() { progressIsEnabled = progressIsShown = false; }

void tosac::setActivity(const Twine &activity) {
  std::string text = activity.str().substr(0, sizeof(currentActivity) - 1);
  *llvm::copy(text, currentActivity) = '\0';
  eraseProgress();
  progressIsShown = progressIsEnabled && !text.empty();
  if (progressIsShown)
    errs() << programName << ": " << text << "...";
}

const char *tosac::getActivity() { return currentActivity; }

//===----------------------------------------------------------------------===//
// Messages
//===----------------------------------------------------------------------===//

/// Keeps `text` short, and keeps a file's bytes from steering the terminal.
static std::string makePrintable(StringRef text) {
  constexpr size_t maxLineLength = 1000;
  const auto *begin = text.bytes_begin();
  bool isUtf8 = llvm::isLegalUTF8String(&begin, text.bytes_end());
  std::string result;
  llvm::ListSeparator newline("\n");
  for (StringRef line : llvm::split(text, '\n')) {
    result += StringRef(newline);
    size_t length = std::min(line.size(), maxLineLength);
    while (length > 0 && length < line.size() && (line[length] & 0xc0) == 0x80)
      --length;
    for (char c : line.take_front(length))
      result += llvm::isPrint(c) || (isUtf8 && !llvm::isASCII(c)) ? c
                : c == '\t'                                       ? ' '
                                                                  : '?';
    if (length < line.size())
      result += "...";
  }
  return result;
}

/// Drops the values from each `dense<...>` that has more than a few.
static std::string elideConstants(StringRef text) {
  constexpr size_t maxValuesLength = 32;
  constexpr StringLiteral opening = "dense<";
  std::string result;
  while (text.contains(opening)) {
    auto [before, rest] = text.split(opening);
    StringRef values = rest.take_until([](char c) { return c == '>'; });
    result +=
        (before + opening + (values.size() > maxValuesLength ? "..." : values))
            .str();
    text = rest.drop_front(values.size());
  }
  return result + text.str();
}

static std::string lastError;

std::string tosac::takeLastError() { return std::exchange(lastError, ""); }

static void printMessage(DiagnosticSeverity severity, StringRef place,
                         StringRef message) {
  eraseProgress();
  if (severity == DiagnosticSeverity::Error)
    lastError = makePrintable(message);
  std::string prefix = makePrintable(place);
  raw_ostream &os = severity == DiagnosticSeverity::Error
                        ? WithColor::error(errs(), prefix)
                    : severity == DiagnosticSeverity::Warning
                        ? WithColor::warning(errs(), prefix)
                    : severity == DiagnosticSeverity::Note
                        ? WithColor::note(errs(), prefix)
                        : WithColor::remark(errs(), prefix);
  os << makePrintable(message) << "\n";
}

LogicalResult tosac::refuse(const Twine &message) {
  printMessage(DiagnosticSeverity::Error, programName, message.str());
  return failure();
}

LogicalResult tosac::refuse(llvm::Error error) {
  return refuse(llvm::toString(std::move(error)));
}

void tosac::warn(const Twine &message) {
  printMessage(DiagnosticSeverity::Warning, programName, message.str());
}

/// The message of `diagnostic`, without the values of large constants.
static std::string getShortMessage(const Diagnostic &diagnostic) {
  return makePrintable(elideConstants(diagnostic.str()));
}

//===----------------------------------------------------------------------===//
// MLIR's diagnostics
//===----------------------------------------------------------------------===//

DiagnosticKeeper::DiagnosticKeeper(MLIRContext &context)
    : ScopedDiagnosticHandler(&context) {
  setHandler([this](Diagnostic &diagnostic) {
    constexpr size_t mostWarnings = 4;
    std::string message = getShortMessage(diagnostic);
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && error.empty())
      error = message;
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
        warnings.size() < mostWarnings &&
        !llvm::is_contained(warnings, message))
      warnings.push_back(message);
  });
}

DiagnosticPrinter::DiagnosticPrinter(MLIRContext &context,
                                     llvm::SourceMgr &sources, StringRef path)
    : ScopedDiagnosticHandler(&context), sources(sources), path(path) {
  setHandler([this](Diagnostic &diagnostic) {
    print(diagnostic);
    for (const Diagnostic &note : diagnostic.getNotes())
      print(note);
  });
}

void DiagnosticPrinter::print(const Diagnostic &diagnostic) {
  Location location = diagnostic.getLocation();
  auto position = location->findInstanceOf<FileLineColRange>();
  StringRef mainName =
      sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier();
  bool isInMain = !position || position.getFilename() == mainName;
  bool hasLine = position && position.getStartLine() > 0;

  std::string place = isInMain ? path : position.getFilename().str();
  if (hasLine)
    place += (":" + Twine(position.getStartLine()) + ":" +
              Twine(position.getStartColumn()))
                 .str();
  else if (auto name = location->findInstanceOf<NameLoc>())
    place += ": at " + quote(name.getName().strref());
  printMessage(diagnostic.getSeverity(), place, getShortMessage(diagnostic));
  if (isInMain && hasLine &&
      diagnostic.getSeverity() != DiagnosticSeverity::Note)
    printSourceLine(position.getStartLine(), position.getStartColumn());
}

void DiagnosticPrinter::printSourceLine(unsigned line, unsigned column) {
  constexpr size_t width = 100;
  unsigned file = sources.getMainFileID();
  const char *start =
      sources.FindLocForLineAndColumn(file, line, 1).getPointer();
  if (!start || column == 0)
    return;
  StringRef text(start, sources.getMemoryBuffer(file)->getBufferEnd() - start);
  text = text.take_until([](char c) { return c == '\n'; }).rtrim('\r');
  // Bytecode keeps the positions of the text that it was made from.
  bool isBinary = text.contains('\0');
  bool holdsValues = text.contains("dense<") || text.contains("\"0x");
  size_t caret = column - 1;
  if (isBinary || caret > text.size() ||
      (holdsValues && text.size() > 2 * width))
    return;

  size_t first = caret > width * 3 / 4 ? caret - width / 2 : 0;
  std::string shown =
      (first ? "..." : "") + makePrintable(text.substr(first, width));
  errs() << shown << (first + width < text.size() ? "...\n" : "\n");
  errs().indent(caret - first + (first ? 3 : 0)) << "^\n";
}
