// The converter is run as `COMMAND MODEL RESULT LIST [SHAPE...]`. It writes
// MLIR to RESULT, and to LIST each other file that it read, followed by a null.
// If it refuses, its status is 1 and its last line says why.

#include "driver/ModelFile.h"

#include "driver/Console.h"
#include "lib/Formats/ReadModel.h"
#include "lib/Support/Files.h"
#include "lib/Support/Limits.h"
#include "lib/Support/Npy.h"
#include "pipelines/Registration.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace mlir;
using namespace tosac;

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

/// ONNX is a protocol buffer whose first field is its version, and .pt2 a zip.
static bool needsConverter(StringRef bytes) {
  return (bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 0 &&
          bytes[1] < 32) ||
         bytes.starts_with("PK\x03\x04");
}

/// torch-mlir needs the shapes that our own import would pin later.
static FailureOr<std::vector<std::string>>
getShapeArguments(const Request &request) {
  std::vector<std::vector<int64_t>> shapes = request.options.inputShapes;
  if (request.run && request.options.state.empty() &&
      llvm::none_of(request.run->inputs, isStream)) {
    shapes.clear();
    for (const std::string &path : request.run->inputs) {
      FailureOr<NpyArray> array = orRefuse(readNpy(path));
      if (failed(array))
        return failure();
      shapes.push_back(array->shape);
    }
  }
  auto formatSize = [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  };
  std::vector<std::string> arguments;
  for (const std::vector<int64_t> &shape : shapes)
    arguments.push_back(llvm::join(llvm::map_range(shape, formatSize), "x"));
  return arguments;
}

static FailureOr<Buffer> convertModel(const Request &request, StringRef bytes,
                                      ArrayRef<const char *> converter,
                                      OutputFiles &files) {
  FailureOr<std::vector<std::string>> shapes = getShapeArguments(request);
  if (failed(shapes))
    return failure();
  bool isPiped = isStream(request.model) || request.model == "/dev/stdin";
  std::vector<TemporaryFile> scratch;
  for (StringRef contents :
       {isPiped ? bytes : "", StringRef(), StringRef(), StringRef()}) {
    FailureOr<TemporaryFile> file =
        orRefuse(TemporaryFile::create("the converter", "tmp", contents));
    if (failed(file))
      return failure();
    scratch.push_back(std::move(*file));
  }
  StringRef model = isPiped ? scratch[0].getPath() : request.model;
  StringRef result = scratch[1].getPath(), list = scratch[2].getPath(),
            log = scratch[3].getPath();

  auto command = llvm::to_vector_of<StringRef>(converter);
  command.append({model, result, list});
  llvm::append_range(command, *shapes);
  setActivity("converting the model with torch-mlir");
  std::string cause;
  int status = llvm::sys::ExecuteAndWait(command.front(), command, std::nullopt,
                                         {StringRef(), log, log}, 0, 0, &cause);
  FailureOr<Buffer> text =
      orRefuse(readFile(status ? log : list, maxModelFileBytes));
  if (failed(text))
    return failure();
  StringRef said = (*text)->getBuffer();
  if (status == 1)
    return refuse(request.model + ": " +
                  said.rtrim().substr(said.rtrim().rfind('\n') + 1));
  if (status != 0)
    return refuse(
        request.model + ": torch-mlir stopped (" +
        (cause.empty() ? "status " + std::to_string(status) : cause) +
        "); check that the file is whole, or export the model to .tflite");
  for (StringRef path : llvm::split(said, '\0'))
    if (!path.empty())
      files.protect("the model's data", path.str());
  return orRefuse(readFile(result, maxModelFileBytes));
}

FailureOr<Buffer> tosac::readModelFile(const Request &request,
                                       OutputFiles &files) {
  FailureOr<Buffer> buffer =
      orRefuse(readFile(request.model, maxModelFileBytes));
  if (failed(buffer) || !needsConverter((*buffer)->getBuffer()))
    return buffer;
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> converter;
  llvm::cl::TokenizeGNUCommandLine(
      llvm::sys::Process::GetEnv("TOSA_COMPILE_CONVERTER").value_or(""), saver,
      converter);
  // Without one, the reader says what the file is.
  if (converter.empty())
    return buffer;
  return convertModel(request, (*buffer)->getBuffer(), converter, files);
}

ModelSource::ModelSource(const Request &request, Buffer bytes)
    : path(request.model == "-" ? "<stdin>" : request.model),
      bytes(std::move(bytes)) {
  show(this->bytes->getBuffer());
}

void ModelSource::show(StringRef text) {
  // Locations reach reports, dumps and code. They hold the file's name alone,
  // so that those are the same from any folder.
  sources = llvm::SourceMgr();
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, llvm::sys::path::filename(path)),
      SMLoc());
}

OwningOpRef<ModuleOp> ModelSource::read(MLIRContext &context) {
  setActivity("reading the model");
  OwningOpRef<ModuleOp> module = readModel(sources, context);
  if (bytes->getBuffer().take_front(64).contains('\0')) {
    show("");
    bytes.reset();
  }
  return module;
}

std::unique_ptr<MLIRContext> tosac::createContext(const Request &request) {
  DialectRegistry registry;
  registerDialects(registry);
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->allowUnregisteredDialects(request.allowUnregisteredDialects);
  context->printOpOnDiagnostic(false);
  return context;
}
