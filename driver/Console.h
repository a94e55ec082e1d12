// Everything that goes to standard error: messages, and progress.

#ifndef TOSAC_DRIVER_CONSOLE_H
#define TOSAC_DRIVER_CONSOLE_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

#include <string>
#include <vector>

namespace tosac {

/// Prints an error, and returns failure.
mlir::LogicalResult refuse(const llvm::Twine &message);
mlir::LogicalResult refuse(llvm::Error error);
void warn(const llvm::Twine &message);

/// The value, or failure once the error is printed.
template <typename T>
mlir::FailureOr<T> orRefuse(llvm::Expected<T> value) {
  if (!value)
    return refuse(value.takeError());
  return std::move(*value);
}

/// Has `setActivity` show progress, if standard error is a terminal.
void enableProgress();
/// Leaves the line as it is, to the process that this one is a copy of.
void disableProgress();

/// Says what the program is doing, such as "reading the model". Empty erases
/// the line that shows progress.
void setActivity(const llvm::Twine &activity);

/// Safe to call from a signal handler.
const char *getActivity();

/// Prints MLIR's diagnostics while it lives. Unlike MLIR's own handler, it
/// keeps each one short: a model's line can hold megabytes of weights.
class DiagnosticPrinter : public mlir::ScopedDiagnosticHandler {
public:
  /// `path` is shown in place of the name of the main buffer of `sources`.
  DiagnosticPrinter(mlir::MLIRContext &context, llvm::SourceMgr &sources,
                    llvm::StringRef path);

private:
  void print(const mlir::Diagnostic &diagnostic);
  void printSourceLine(unsigned line, unsigned column);

  llvm::SourceMgr &sources;
  std::string path;
};

/// Keeps MLIR's diagnostics from being printed while it lives.
class DiagnosticKeeper : public mlir::ScopedDiagnosticHandler {
public:
  explicit DiagnosticKeeper(mlir::MLIRContext &context);

  /// The first.
  std::string error;
  /// The first few, each once.
  std::vector<std::string> warnings;
};

/// The last error that was printed since the previous call, without its place.
std::string takeLastError();

} // namespace tosac

#endif // TOSAC_DRIVER_CONSOLE_H
