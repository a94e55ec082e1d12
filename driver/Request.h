// What the command line asks for. docs/command-line.md describes each flag.

#ifndef TOSAC_DRIVER_REQUEST_H
#define TOSAC_DRIVER_REQUEST_H

#include "driver/OutputFiles.h"
#include "lib/Report/Report.h"
#include "lib/Target/Profile/Settings.h"
#include "pipelines/Compile.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace tosac {

enum class ExitStatus { Done = 0, Refused = 1, Mismatch = 2 };

enum class EmitKind {
  Signature,
  Tosa,
  Flatbuffer,
  Linalg,
  LLVM,
  Assembly,
  Header,
  Object,
  Shared,
  Bundle,
};

/// What the driver knows about one value of --emit.
struct EmitInfo {
  EmitKind kind;
  llvm::StringRef name;
  /// The extensions of -o that choose it, separated by spaces.
  llvm::StringRef extensions;
  /// The stage whose result it is made from.
  Stage stage;
  bool isText;
};

llvm::ArrayRef<EmitInfo> getEmitKinds();

/// The kind that the extension of `path` chooses, or null.
const EmitInfo *findEmitKindForPath(llvm::StringRef path);

/// Warns if the extension of `path` promises something other than the `actual`
/// one does. `truth` says what the file will hold, and the remedy.
void warnIfMisnamed(llvm::StringRef path, llvm::StringRef actual,
                    llvm::StringRef truth);

bool isStandardOutput(llvm::StringRef path);

/// An element matches if it is within `absolute + relative * |expected|`.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct RunRequest {
  std::vector<std::string> inputs, outputs, expected;
  Tolerance tolerance;
  unsigned repeat = 0;
  bool guardPages = false;
  /// A library of the profile's C functions.
  std::string driver;
};

/// One --export, with the flags that are its own or came before the first.
struct EntryRequest {
  std::string name, model;
  CompileOptions options;
};

/// A string that is empty was not given.
struct Request {
  enum class Action {
    Compile,
    Compare,
    Help,
    ListConfigs,
    ListTargets,
    PrintDriver,
    PrintPipeline,
    PrintTarget,
    Version,
  };
  Action action = Action::Compile;

  /// Only --compare and --export take several. `model` is the one at hand.
  std::vector<std::string> models;
  std::string model;
  std::string target;
  /// What --set gives: `axes` with --compare, and otherwise `settings`.
  std::vector<Setting> settings;
  std::vector<SweepAxis> axes;
  std::string config;
  CompileOptions options;
  std::vector<EntryRequest> entries;
  /// Whether the machine code must suit this machine, whatever the target.
  bool runnable = false;
  std::vector<std::string> plugins;
  /// Each @FILE of more flags.
  std::vector<std::string> flagFiles;

  /// Null if the output is a dump, or if there is none.
  const EmitInfo *emit = nullptr;
  /// "-" is standard output, here and in `report`.
  std::string output = "-";
  /// Where the report goes, or the table of --compare.
  std::string report;
  ReportFormat reportFormat = ReportFormat::Text;
  /// How many changes to the chip the report tries, if the user says.
  std::optional<unsigned> trials;
  std::string depfile;
  /// The weight file.
  std::string weights;
  std::optional<RunRequest> run;
  std::vector<std::string> compare;
  std::string compileFrom, compileTo;

  bool allowUnregisteredDialects = false;
  bool splitInputFile = false;
  bool verifyDiagnostics = false;
  bool verifyEach = true;
  bool showsProgress = true;

  /// Where the C header goes, if one is written beside the output.
  std::string getHeaderPath() const;
};

/// Tells `files` each path that the command line names. Refuses outputs that
/// would be lost, or would destroy an input.
llvm::Error declarePaths(const Request &request, OutputFiles &files);

} // namespace tosac

#endif // TOSAC_DRIVER_REQUEST_H
