// MLIR text and bytecode, and what to say when they come from another version.

#include "lib/Formats/Readers.h"
#include "lib/Support/Limits.h"
#include "lib/Tosa/VerifyModel.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tosac;

namespace {

struct ReadError {
  Location loc;
  std::string message;
};

/// How another version of the dialect writes an op's line.
struct Spelling {
  bool (*matches)(StringRef line);
  const char *explanation;
};

} // namespace

static bool containsAny(StringRef line, ArrayRef<StringRef> marks) {
  return llvm::any_of(marks,
                      [&](StringRef mark) { return line.contains(mark); });
}

static bool isTosa080(StringRef line) {
  if (containsAny(line, {"conv2d", "conv3d", "avg_pool2d"}) &&
      line.contains("stride =") && line.contains("->") &&
      !line.contains("acc_type"))
    return true;
  return containsAny(
      line, {"new_shape =", "quantization_info", "min_int =", "min_fp =",
             "double_round =", "input_zp =", "out_shape =", "start = array",
             "multiples = array", "scale = array", "{shift =", "{value = dense",
             "tosa.int_div", "tosa.div ", "tosa.fully_connected"});
}

static bool isNewerSyntax(StringRef line) {
  return containsAny(line,
                     {" values(", " pad([", " stride([", " perms([", " axis(",
                      " min_val(", " scale32(", " round(", " inverse(",
                      " mode<", " nan_mode<", " acc_type(", " local_bound(",
                      " operator_name(", " input_unsigned("});
}

/// MLIR 22 still reads a quoted mode in the custom syntax.
static bool hasQuotedMode(StringRef line) {
  return line.contains("\"tosa.") && line.contains("mode = \"");
}

constexpr Spelling otherSpellings[] = {
    {isTosa080, "this is TOSA 0.80, which is not read; export the model again "
                "with a converter that writes TOSA 1.0"},
    {isNewerSyntax, "this is the custom syntax of a newer MLIR, as in LLVM 24; "
                    "print it in the generic form, which both versions read: "
                    "tosa-opt --mlir-print-op-generic"},
    {hasQuotedMode, "this is the syntax of MLIR 21, which put modes in quotes; "
                    "print it in the custom syntax, or export the model again"},
};

static Location getLocAt(const ModelFile &file, size_t offset) {
  StringRef before = file.bytes.take_front(offset);
  return file.getLoc(before.count('\n') + 1, offset - before.rfind('\n'));
}

static std::optional<ReadError> findOtherVersion(const ModelFile &file) {
  for (const Spelling &spelling : otherSpellings)
    for (StringRef line : llvm::split(file.bytes, '\n')) {
      StringRef code = line.take_front(1000).split("//").first;
      size_t column = code.find("tosa.");
      if (column != StringRef::npos && spelling.matches(code))
        return ReadError{
            getLocAt(file, line.data() - file.bytes.data() + column),
            spelling.explanation};
    }
  return std::nullopt;
}

/// The offset of the quote that closes the string that opens at `at`.
static size_t findStringEnd(StringRef text, size_t at) {
  at = text.find_first_of("\"\\\n", at + 1);
  while (at != StringRef::npos && text[at] == '\\')
    at = text.find_first_of("\"\\\n", at + 2);
  return at;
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
      at = std::min(findStringEnd(text, at), text.size());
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
  if (names.front().starts_with("tfl.") || names.front().starts_with("tf."))
    return error << "the converter left ops that it could not turn into TOSA: "
                 << list << "; replace those layers, or export them unrolled "
                 << "into simpler ops";
  if (names.front().starts_with("tosa."))
    return error << "the model has ops that TOSA 1.0 lacks: " << list
                 << "; export it as TOSA 1.0";
  return error << "the model has ops of unknown dialects: " << list
               << "; convert them to TOSA, or pass them through with "
                  "--allow-unregistered-dialect";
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

/// On failure the module is null, and `error` is the first that was found.
static OwningOpRef<ModuleOp> parseAndVerify(const ModelFile &file,
                                            std::optional<ReadError> &error,
                                            bool &parsed) {
  ScopedDiagnosticHandler keepFirst(&file.context, [&](Diagnostic &diagnostic) {
    if (!error && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error = {diagnostic.getLocation(), getExcerpt(diagnostic.str(), 700)};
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
  if (module && (failed(checkOpsAreKnown(*module, allowUnregistered)) ||
                 failed(verifyModel(*module, Standard::Exported))))
    module = nullptr;
  file.context.allowUnregisteredDialects(allowUnregistered);
  if (!module && !error)
    error = {file.getLoc(), "the model cannot be read"};
  return module;
}

/// LLVM 24 gives `tosa.cast` a property, and MLIR 22 refuses properties on an
/// op that has none. Without its angle brackets it is a plain attribute.
static std::string unwrapCastProperties(StringRef text) {
  constexpr StringLiteral cast = "\"tosa.cast\"(", open = ") <{input_unsigned";
  std::string edited;
  for (size_t at = text.find(cast); at != StringRef::npos;
       at = text.find(cast, at + 1)) {
    StringRef rest = text.substr(at, 200);
    size_t start = rest.find(')'), end = rest.find("}>");
    if (end == StringRef::npos || !rest.substr(start).starts_with(open))
      continue;
    if (edited.empty())
      edited = text.str();
    edited[at + start + 2] = edited[at + end + 1] = ' ';
  }
  return edited;
}

OwningOpRef<ModuleOp> tosac::readMlirText(const ModelFile &file) {
  if (failed(checkTextLimits(file)))
    return nullptr;
  std::string edited = unwrapCastProperties(file.bytes);
  std::optional<ReadError> error;
  bool parsed = false;
  if (OwningOpRef<ModuleOp> module = parseAndVerify(
          {file.context, file.name, edited.empty() ? file.bytes : edited},
          error, parsed))
    return module;
  ReadError reported = findOtherVersion(file).value_or(*error);
  emitError(reported.loc) << reported.message;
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

  constexpr unsigned ourVersion = 22, firstWithTosa10 = 21;
  unsigned version = getProducerVersion(file.bytes);
  if (version != 0 && version < firstWithTosa10)
    file.refuse() << "this is bytecode of MLIR " << version << ", whose TOSA "
                  << "0.80 is not read; export the model again with a "
                     "converter that writes TOSA 1.0";
  else if (parsed)
    emitError(error->loc) << error->message;
  else if (version > ourVersion)
    file.refuse() << "this bytecode of MLIR " << version << " does not load in "
                  << "MLIR " << ourVersion << " (" << error->message
                  << "); if it is whole, print it in the generic form, which "
                     "both versions read: tosa-opt --mlir-print-op-generic";
  else
    file.refuse() << "the bytecode does not load (" << error->message
                  << "); export the model again";
  return nullptr;
}
