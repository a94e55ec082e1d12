#include "driver/Linker.h"

#include "lib/Support/Files.h"

#include "lld/Common/Driver.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Object/ELFObjectFile.h"

LLD_HAS_DRIVER(elf)

using namespace mlir;
using namespace tosac;
using llvm::Error;
using llvm::Expected;
using llvm::object::ELFObjectFileBase;

/// LLVM calls the C compiler's support library for arithmetic that the CPU
/// lacks. Its names are reserved ones.
static bool callsSupportLibrary(const ELFObjectFileBase &object) {
  return llvm::any_of(object.symbols(), [](llvm::object::SymbolRef symbol) {
    StringRef name = llvm::cantFail(symbol.getName());
    return (llvm::cantFail(symbol.getFlags()) &
            llvm::object::SymbolRef::SF_Undefined) &&
           name.starts_with("__") && name != "__register_atfork" &&
           name != "__cxa_finalize";
  });
}

static Expected<SmallVector<StringRef>>
getNeededLibraries(const LinkJob &job, const ELFObjectFileBase &object) {
  bool needsSupport = callsSupportLibrary(object);
  if (job.triple.isAndroid()) {
    if (needsSupport || job.usesOpenMP)
      return llvm::createStringError(
          "this code needs a library that only Android's NDK has; name its C "
          "compiler in TOSAC_CC, or use --emit=object");
    return SmallVector<StringRef>{"libm.so", "libc.so"};
  }
  SmallVector<StringRef> names;
  if (job.usesOpenMP)
    names.push_back("libgomp.so.1");
  if (needsSupport)
    names.push_back("libgcc_s.so.1");
  if (job.triple.isMusl())
    names.push_back("libc.so");
  else
    names.append({"libm.so.6", "libc.so.6"});
  return names;
}

/// An empty library is enough for the linker to record that `name` is needed.
static Expected<TemporaryFile> createStub(StringRef name,
                                          const ELFObjectFileBase &object) {
  using namespace llvm::ifs;
  IFSStub stub;
  stub.SoName = name;
  stub.Target.Arch = object.getEMachine();
  stub.Target.Endianness = IFSEndiannessType::Little;
  stub.Target.BitWidth =
      object.is64Bit() ? IFSBitWidthType::IFS64 : IFSBitWidthType::IFS32;
  Expected<TemporaryFile> file = TemporaryFile::create("the linker", "so");
  if (file)
    if (Error error = writeBinaryStub(file->getPath(), stub))
      return error;
  return file;
}

Error tosac::linkWithLld(const LinkJob &job) {
  auto binary = llvm::object::ObjectFile::createObjectFile(job.object);
  if (!binary)
    return binary.takeError();
  const auto &object = *cast<ELFObjectFileBase>(binary->getBinary());
  Expected<SmallVector<StringRef>> needed = getNeededLibraries(job, object);
  if (!needed)
    return needed.takeError();

  std::vector<std::string> words{"ld.lld",      "-shared", "--eh-frame-hdr",
                                 "--threads=1", "-o",      job.library,
                                 job.object};
  for (StringRef flag : job.getElfFlags())
    words.push_back(flag.str());
  // Only then does the room for the weights stay a hole in the file.
  if (job.lacksWeights)
    words.emplace_back("--mmap-output-file");
  std::vector<TemporaryFile> stubs;
  for (StringRef name : *needed) {
    Expected<TemporaryFile> stub = createStub(name, object);
    if (!stub)
      return stub.takeError();
    words.push_back(stub->getPath());
    stubs.push_back(std::move(*stub));
  }

  std::string log;
  llvm::raw_string_ostream logStream(log);
  auto arguments = llvm::map_to_vector(
      words, [](const std::string &word) { return word.c_str(); });
  if (lld::lldMain(arguments, logStream, logStream,
                   {{lld::Gnu, &lld::elf::link}})
          .retCode == 0)
    return Error::success();
  return llvm::createStringError(
      "cannot link the shared library; check that TMPDIR has room, name a C "
      "compiler in TOSAC_CC, or use --emit=object: " +
      StringRef(log).take_front(2000).rtrim());
}
