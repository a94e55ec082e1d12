#include "driver/Request.h"

#include "driver/Console.h"
#include "lib/Support/Files.h"
#include "lib/Support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace tosac;
using llvm::createStringError;
using llvm::Error;

ArrayRef<EmitInfo> tosac::getEmitKinds() {
  static constexpr EmitInfo kinds[] = {
      {EmitKind::Signature, "signature", "", Stage::Import, true},
      {EmitKind::Tosa, "tosa", "", Stage::Rewrite, true},
      {EmitKind::Flatbuffer, "flatbuffer", ".tosa", Stage::Rewrite, false},
      {EmitKind::Linalg, "linalg", ".mlir", Stage::Lower, true},
      {EmitKind::LLVM, "llvm", ".ll", Stage::Codegen, true},
      {EmitKind::Assembly, "asm", ".s .asm", Stage::Codegen, true},
      {EmitKind::Header, "header", ".h .hh .hpp .hxx", Stage::Codegen, true},
      {EmitKind::Object, "object", ".o .obj", Stage::Codegen, false},
      {EmitKind::Shared, "shared", ".so", Stage::Codegen, false},
      {EmitKind::Bundle, "bundle", "", Stage::Place, false},
  };
  return kinds;
}

/// `path` without the version that follows ".so" in "libmodel.so.1.2".
static StringRef dropLibraryVersion(StringRef path) {
  StringRef stem = path.rtrim("0123456789.");
  bool isVersioned = stem.ends_with_insensitive(".so") &&
                     path.drop_front(stem.size()).starts_with(".");
  return isVersioned ? stem : path;
}

static std::string getLowerExtension(StringRef path) {
  return llvm::sys::path::extension(dropLibraryVersion(path)).lower();
}

static bool listsExtension(StringRef list, StringRef extension) {
  return !extension.empty() &&
         llvm::is_contained(llvm::split(list, ' '), extension);
}

const EmitInfo *tosac::findEmitKindForPath(StringRef path) {
  for (const EmitInfo &info : getEmitKinds())
    if (listsExtension(info.extensions, getLowerExtension(path)))
      return &info;
  return nullptr;
}

void tosac::warnIfMisnamed(StringRef path, StringRef actual, StringRef truth) {
  constexpr StringLiteral otherFormats =
      ".a .axf .bc .bin .dll .dylib .elf .exe .hex .ko .lib .lo .pyd .srec "
      ".uf2 .wasm .wat "
      ".c .c++ .cc .cpp .cu .cxx .h++ .js .py .rs "
      ".engine .fb .gguf .h5 .keras .mlirbc .onnx .pb .pt .pt2 .pte .pth "
      ".safetensors .tflite .vmfb "
      ".csv .dot .htm .html .jpeg .jpg .json .md .npy .npz .pdf .png .raw .svg "
      ".tsv .wav .xlsx .xml .yaml .yml "
      ".7z .bz2 .gz .tar .tgz .xz .zip .zst";
  std::string extension = getLowerExtension(path);
  if (extension != actual &&
      (findEmitKindForPath(path) || listsExtension(otherFormats, extension)))
    warn(path + ": despite the extension " + quote(extension) + ", " + truth);
}

std::string Request::getHeaderPath() const {
  if (!emit || isStream(output) ||
      !llvm::is_contained({EmitKind::Object, EmitKind::Shared}, emit->kind))
    return "";
  SmallString<128> path(dropLibraryVersion(output));
  llvm::sys::path::replace_extension(path, ".h");
  return std::string(path);
}

bool tosac::isStandardOutput(StringRef path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

/// Text must not run into binary data.
static Error checkStreams(const Request &request) {
  bool emitsBinary = request.emit && !request.emit->isText;
  std::string flag =
      emitsBinary ? ("--emit=" + request.emit->name).str() : "--output";
  if (emitsBinary && request.emit->kind == EmitKind::Bundle &&
      isStream(request.output))
    return createStringError(flag + " writes a folder; name it with -o DIR");
  if (emitsBinary && request.output == "-" &&
      llvm::sys::Process::StandardOutIsDisplayed())
    return createStringError(flag + " would write binary data to the "
                                    "terminal; name a file with -o FILE");
  bool printsBinary = request.run
                          ? llvm::any_of(request.run->outputs, isStandardOutput)
                          : emitsBinary && isStandardOutput(request.output);
  for (const auto &[other, path] : {std::pair("--report", request.report),
                                    std::pair("--depfile", request.depfile)})
    if (printsBinary && isStandardOutput(path))
      return createStringError(flag + " and " + other +
                               " would both write to standard output; give "
                               "one of them a file");
  return Error::success();
}

Error tosac::declarePaths(const Request &request, OutputFiles &files) {
  files.protect("the model", request.models);
  files.protect("a file of flags", request.flagFiles);
  if (request.run && !request.run->driver.empty())
    files.protect("--driver", request.run->driver);
  files.protect("--load-pass-plugin", request.plugins);
  auto claim = [&](StringRef role, StringRef path) {
    if (!path.empty() && path != "-")
      files.claim(role, path);
  };
  // For --print-pipeline, -o only chooses the kind, as in the real command.
  if (request.action != Request::Action::PrintPipeline) {
    claim("-o", request.output);
    claim("the C header", request.getHeaderPath());
    claim("--report", request.report);
    claim("--weights", request.weights);
    claim("--depfile", request.depfile);
  }
  if (request.run) {
    files.protect("--input", request.run->inputs);
    files.protect("--expect", request.run->expected);
    for (const std::string &path : request.run->outputs)
      claim("--output", path);
  }
  if (Error error = files.checkClaims())
    return error;
  return checkStreams(request);
}
