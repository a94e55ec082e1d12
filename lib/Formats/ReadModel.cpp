#include "lib/Formats/ReadModel.h"

#include "lib/Formats/Readers.h"
#include "lib/Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tosac;

std::string tosac::getExcerpt(StringRef text, size_t maxLength) {
  std::string excerpt = text.take_front(maxLength).str();
  for (char &c : excerpt)
    if (llvm::isASCII(c) && !llvm::isPrint(c))
      c = '?';
  return text.size() > maxLength ? excerpt + "..." : excerpt;
}

/// What a file that we cannot read seems to be and what to do about it, or "".
static StringRef describeForeignFile(StringRef bytes) {
  // A protocol buffer whose first field is a small version number.
  if (bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < 32)
    return "looks like an ONNX model, which only the wheel's tosa-compile "
           "reads; "
           "install the wheel, and run: pip install 'tosa-compile[onnx]'";
  if (bytes.starts_with("PK\x03\x04"))
    return "is a zip archive, as PyTorch and Keras save; export the model to a "
           ".tflite file, or for a .pt2 file install the wheel, and run: pip "
           "install 'tosa-compile[torch]'";
  if (bytes.substr(4).starts_with("ET1"))
    return "is an ExecuTorch program; give the .tosa file that its Arm back "
           "end dumps instead";
  if (bytes.starts_with("\x93NUMPY"))
    return "is a .npy array, not a model; give arrays with --input";
  if (bytes.starts_with("\x1f\x8b"))
    return "is compressed with gzip; unpack it first";
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return "is UTF-16 text; save it as UTF-8";
  if (bytes.starts_with("version https://git-lfs"))
    return "is a Git LFS pointer; fetch the model with 'git lfs pull'";
  if (bytes.take_front(256).contains('\0'))
    return "is not MLIR text or bytecode, a .tosa file or a .tflite file; "
           "check that it is the model, and whole";
  if (bytes.ltrim().starts_with("{") && !bytes.ltrim().starts_with("{-#"))
    return "is JSON; give a profile with --target, and turn a JSON graph into "
           "a .tosa file with 'flatc --binary'";
  if (bytes.ltrim().empty())
    return "is empty; export the model again";
  return "";
}

OwningOpRef<ModuleOp> tosac::readModel(llvm::SourceMgr &sources,
                                       MLIRContext &context) {
  const llvm::MemoryBuffer *buffer =
      sources.getMemoryBuffer(sources.getMainFileID());
  ModelFile file{context, buffer->getBufferIdentifier(), buffer->getBuffer()};
  if (file.bytes.size() > maxModelFileBytes) {
    file.refuse() << "the file is larger than the limit of "
                  << (maxModelFileBytes >> 30) << " GiB; split the model";
    return nullptr;
  }

  // A flatbuffer has a binary offset and then its identifier. Text can spell
  // the identifier too, as in "//  TOSA".
  StringRef identifier =
      file.bytes.take_front(64).contains('\0') ? file.bytes.substr(4, 4) : "";
  if (identifier == "TOSA")
    return readFlatbuffer(file);
  if (identifier == "TFL3")
    return readTflite(file);
  if (file.bytes.starts_with("ML\xefR"))
    return readMlirBytecode(file);

  file.bytes.consume_front("\xef\xbb\xbf");
  if (StringRef what = describeForeignFile(file.bytes); !what.empty()) {
    file.refuse() << "the file " << what;
    return nullptr;
  }
  return readMlirText(file);
}
