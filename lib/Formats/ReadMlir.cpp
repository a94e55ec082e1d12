// MLIR text and bytecode, and what to say when they hold more than TOSA.

#include "lib/Formats/Readers.h"
#include "lib/Formats/Upgrade/Upgrade.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/VerifyModel.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tosac;

namespace {

struct ReadError {
  Location loc;
  std::string message;
};

} // namespace

static Location getLocAt(const ModelFile &file, size_t offset) {
  StringRef before = file.bytes.take_front(offset);
  return file.getLoc(before.count('\n') + 1, offset - before.rfind('\n'));
}

/// MLIR's parser recurses on every bracket and builds every op, so both are
/// counted before it starts.
static LogicalResult checkTextLimits(const ModelFile &file) {
  StringRef text = file.bytes;
  uint64_t brackets = 0, angles = 0, definitions = 0;
  for (size_t at = 0; at < text.size();
       at = text.find_first_of("\"/()[]{}<>\n", at + 1)) {
    char c = text[at];
    if (c == '"') {
      at = upgrade::findStringEnd(text, at);
    } else if (text.substr(at).starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size()) - 1;
    } else if (c == '\n') {
      definitions += text.substr(at + 1).ltrim(" \t").starts_with("%");
    } else if (c == '(' || c == '[' || c == '{') {
      ++brackets;
    } else if (c == ')' || c == ']' || c == '}') {
      brackets -= brackets > 0;
    } else if (c == '<') {
      angles += !text.substr(at).starts_with("<=");
    } else if (c == '>') {
      angles -= angles > 0 && text[at - 1] != '-';
    }
    if (brackets + angles > maxModelNesting)
      return emitError(getLocAt(file, at))
             << "brackets are nested deeper than the limit of "
             << maxModelNesting << "; flatten the model";
    if (definitions > maxModelOps)
      return emitError(getLocAt(file, at + 1))
             << "the model has more than the limit of " << maxModelOps
             << " operations; split it";
  }
  return success();
}

/// What to do about ops of `dialect`, which we lack.
static StringRef getRemedyFor(StringRef dialect) {
  return llvm::StringSwitch<StringRef>(dialect)
      .Case("tfl", "give the .tflite file itself, or replace those layers")
      .Case("tf", "export the model as a .tflite file, and give that")
      .Cases({"torch", "torch_c"},
             "export the model as TOSA, with torch-mlir's output_type=\"tosa\"")
      .Case("onnx", "convert the ONNX model to TOSA, with torch-mlir or "
                    "onnx-mlir")
      .Cases({"chlo", "mhlo", "stablehlo", "vhlo"},
             "convert the model to TOSA, or export it as a .tflite file")
      .Default("convert them to TOSA; or, for --emit=tosa or linalg, write "
               "them in the generic form and pass them through with "
               "--allow-unregistered-dialect");
}

/// Refuses the ops that a converter left behind, naming each kind once.
static LogicalResult checkOpsAreKnown(ModuleOp module, bool allowUnregistered) {
  llvm::SetVector<StringRef> names;
  Operation *first = nullptr;
  module.walk([&](Operation *op) {
    if (auto flag = op->getAttrOfType<BoolAttr>("input_unsigned");
        flag && isa<tosa::CastOp>(op)) {
      if (flag.getValue() && names.insert("tosa.cast with input_unsigned"))
        first = first ? first : op;
      op->removeAttr("input_unsigned");
    }
    if (op->isRegistered() ||
        (allowUnregistered && op->getName().getDialectNamespace() != "tosa"))
      return;
    names.insert(op->getName().getStringRef());
    first = first ? first : op;
  });
  if (!first)
    return success();

  std::string list = getExcerpt(llvm::join(names, ", "), 400);
  InFlightDiagnostic error = emitError(first->getLoc());
  StringRef dialect = first->getName().getDialectNamespace();
  if (dialect == "tosa")
    return error << "the model has ops that TOSA 1.0 lacks: " << list
                 << "; export it as TOSA 1.0";
  return error << "the model has ops that are not TOSA: " << list << "; "
               << getRemedyFor(dialect);
}

/// Our words for what MLIR's parser says of names that it does not know.
static std::string rewordParseError(std::string message) {
  StringRef rest = message;
  if (rest.consume_front("Dialect `")) {
    StringRef op = rest.split("custom op '").second.split('\'').first;
    return ("the model has ops that are not TOSA, such as " + op + "; " +
            getRemedyFor(rest.split('\'').first))
        .str();
  }
  if (rest.starts_with("unknown ") && rest.ends_with("in dialect `tosa`"))
    return "TOSA 1.0 lacks this: " + message + "; export the model as TOSA 1.0";
  if (rest.consume_front("custom op '") &&
      rest.consume_front(upgrade::stagingDialectName))
    return ("custom op 'tosa" + rest).str();
  return message;
}

/// Locations from a converter hold a layer's name at most, so say which file.
static void addFileToLocations(ModuleOp module, Location fileLoc) {
  module.walk([&](Operation *op) {
    Location loc = op->getLoc();
    if (loc->findInstanceOf<FileLineColLoc>())
      return;
    auto name = loc->findInstanceOf<NameLoc>();
    op->setLoc(name ? NameLoc::get(name.getName(), fileLoc) : fileLoc);
  });
}

/// On failure the module is null, and `error` is the first that was found. Text
/// may hold staged ops.
static OwningOpRef<ModuleOp> parseAndVerify(const ModelFile &file,
                                            std::optional<ReadError> &error,
                                            bool &parsed) {
  ScopedDiagnosticHandler keepFirst(&file.context, [&](Diagnostic &diagnostic) {
    if (!error && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error = {diagnostic.getLocation(),
               getExcerpt(rewordParseError(diagnostic.str()), 700)};
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(file.bytes, file.name,
                                       /*RequiresNullTerminator=*/false),
      SMLoc());

  // Exporters' attributes may belong to dialects that we lack, and unknown ops
  // get a better message than the parser's.
  bool allowUnregistered = file.context.allowsUnregisteredDialects();
  file.context.allowUnregisteredDialects(true);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&file.context, /*verifyAfterParse=*/false));
  parsed = static_cast<bool>(module);
  if (module)
    addFileToLocations(*module, file.getLoc());
  if (module && (failed(upgrade::upgradeStagedOps(*module)) ||
                 failed(checkOpsAreKnown(*module, allowUnregistered)) ||
                 failed(verifyModel(*module, Standard::Exported))))
    module = nullptr;
  file.context.allowUnregisteredDialects(allowUnregistered);
  if (!module && !error)
    error = {file.getLoc(), "the model cannot be read"};
  return module;
}

OwningOpRef<ModuleOp> tosac::readMlirText(const ModelFile &file) {
  if (failed(checkTextLimits(file)))
    return nullptr;
  // Staging takes this version's text too, but needs a copy of the file.
  std::optional<ReadError> error;
  bool parsed = false;
  if (OwningOpRef<ModuleOp> module = parseAndVerify(file, error, parsed))
    return module;
  error.reset();
  upgrade::loadStagingDialect(file.context);
  std::string staged = upgrade::stageText(file.bytes);
  if (OwningOpRef<ModuleOp> module =
          parseAndVerify({file.context, file.name, staged}, error, parsed))
    return module;
  emitError(error->loc) << error->message;
  return nullptr;
}

/// The major version in a producer's name such as "MLIR24.0.0git", or 0.
static unsigned getProducerVersion(StringRef bytecode) {
  unsigned major = 0;
  StringRef rest = bytecode.take_front(64).split("MLIR").second;
  return rest.consumeInteger(10, major) ? 0 : major;
}

OwningOpRef<ModuleOp> tosac::readMlirBytecode(const ModelFile &file) {
  std::optional<ReadError> error;
  bool parsed = false;
  if (OwningOpRef<ModuleOp> module = parseAndVerify(file, error, parsed))
    return module;

  // An op's properties are stored without their names, so only the version that
  // wrote them can tell which is which.
  constexpr unsigned ourVersion = 22, firstWithTosa10 = 21;
  unsigned version = getProducerVersion(file.bytes);
  bool isOtherVersion = version != 0 && version != ourVersion;
  if (isOtherVersion && (!parsed || version < firstWithTosa10))
    file.refuse() << "this bytecode of MLIR " << version << " does not load in "
                  << "MLIR " << ourVersion << " (" << error->message
                  << "); if it is whole, print it as text, which is read from "
                     "any version: run the mlir-opt or tosa-opt of MLIR "
                  << version << " with --mlir-print-op-generic";
  else if (parsed)
    emitError(error->loc) << error->message;
  else
    file.refuse() << "the bytecode does not load (" << error->message
                  << "); export the model again";
  return nullptr;
}
