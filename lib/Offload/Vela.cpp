#include "lib/Offload/Vela.h"

#include "lib/Support/Files.h"
#include "lib/Support/Json.h"
#include "lib/Support/Limits.h"
#include "lib/Support/Npy.h"
#include "lib/Support/Signals.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace tosac;

static constexpr StringLiteral velaRemedy =
    "install Vela with 'pip install ethos-u-vela==5.2.0'";

namespace {

/// Reads straight through Vela's raw output, and keeps the first problem.
class RawOutput {
public:
  explicit RawOutput(StringRef archive);

  Expected<VelaProgram> read();

private:
  void fail(const Twine &what) {
    if (problem.empty())
      problem = what.str();
  }
  std::string getBytes(StringRef name);
  SmallVector<int64_t> getNumbers(StringRef name);
  int64_t getSize(StringRef name);
  std::vector<VelaTensor> getTensors(const std::string &kind);
  std::string rewrap(StringRef payload);

  StringMap<StringRef> members;
  std::string problem;
};

} // namespace

/// `numpy.savez` writes a zip file whose members are stored as they are, each
/// after a header that has its size: there, or in a zip64 field that follows.
RawOutput::RawOutput(StringRef archive) {
  DataExtractor zip(archive, /*IsLittleEndian=*/true, /*AddressSize=*/4);
  DataExtractor::Cursor at(0);
  while (zip.getBytes(at, 4) == "PK\3\4") {
    zip.skip(at, 4);
    bool isCompressed = zip.getU16(at) != 0;
    zip.skip(at, 12);
    uint64_t size = zip.getU32(at);
    uint16_t nameBytes = zip.getU16(at), extraBytes = zip.getU16(at);
    StringRef name = zip.getBytes(at, nameBytes);
    StringRef extra = zip.getBytes(at, extraBytes);
    if (size == UINT32_MAX && extra.size() >= 12)
      size = support::endian::read64le(extra.data() + 4);
    if (isCompressed)
      break;
    members[sys::path::stem(name)] = zip.getBytes(at, size);
  }
  if (Error error = at.takeError())
    fail(toString(std::move(error)));
}

/// Vela saves a Python `bytes`, which is one string element of type '|S<size>'
/// at the end of the member.
std::string RawOutput::getBytes(StringRef name) {
  StringRef member = members.lookup(name);
  StringRef type = member.take_front(128).split("'|S").second;
  size_t size = 0;
  if (type.consumeInteger(10, size) || size > member.size())
    fail("it has no bytes named " + quote(name));
  return member.take_back(size).str();
}

SmallVector<int64_t> RawOutput::getNumbers(StringRef name) {
  std::optional<NpyArray> array =
      expectedToOptional(parseNpy(members.lookup(name)));
  SmallVector<int64_t> numbers;
  if (!array ||
      (!array->data.empty() && array->type != NpyType{NpyType::Signed, 8})) {
    fail("it has no integers named " + quote(name));
    return numbers;
  }
  for (size_t at = 0; at < array->data.size(); at += 8) {
    numbers.push_back(support::endian::read64le(&array->data[at]));
    if (numbers.back() < 0 || numbers.back() > INT32_MAX)
      fail(quote(name) + " is out of range");
  }
  return numbers;
}

int64_t RawOutput::getSize(StringRef name) {
  SmallVector<int64_t> numbers = getNumbers(name);
  if (numbers.size() != 1)
    fail(quote(name) + " is not one number");
  return numbers.empty() ? 0 : numbers.front();
}

std::vector<VelaTensor> RawOutput::getTensors(const std::string &kind) {
  SmallVector<int64_t> bases = getNumbers(kind + "_region"),
                       offsets = getNumbers(kind + "_offset"),
                       widths = getNumbers(kind + "_elem_size"),
                       shapes = getNumbers(kind + "_shape");
  std::vector<VelaTensor> tensors;
  if (!problem.empty())
    return tensors;
  for (auto [base, offset, width] : zip(bases, offsets, widths)) {
    size_t rank = shapes.size() / bases.size();
    std::optional<uint64_t> bytes = getBytesWithinLimit(
        ArrayRef(shapes).slice(tensors.size() * rank, rank), width);
    if (base >= velaBaseCount || !bytes)
      fail("an " + kind + " is out of range");
    tensors.push_back({static_cast<VelaBase>(base), offset,
                       static_cast<int64_t>(bytes.value_or(0))});
  }
  return tensors;
}

/// Vela gives inputs and outputs bases of their own only in the format COP2,
/// and the core driver reads only COP1. Both are a header before the same
/// commands, and carry the same two words that name the hardware.
std::string RawOutput::rewrap(StringRef payload) {
  DataExtractor cop2(payload, /*IsLittleEndian=*/true, /*AddressSize=*/4);
  DataExtractor::Cursor at(0);
  bool isKnown = cop2.getBytes(at, 4) == "COP2" && cop2.getU16(at) == 1;
  cop2.skip(at, 10);
  // One entry, a command stream, which begins with its metadata.
  isKnown = isKnown && cop2.getU32(at) == 1;
  uint64_t entryBytes = cop2.getU32(at);
  isKnown = isKnown && at.tell() + entryBytes == payload.size();
  uint64_t metadataBytes = cop2.getU32(at);
  StringRef commands = payload.substr(at.tell() + metadataBytes);
  isKnown = isKnown && cop2.getBytes(at, 4) == "VEUM" && cop2.getU16(at) == 1;
  cop2.skip(at, 6);
  uint32_t config = cop2.getU32(at), architecture = cop2.getU32(at);
  uint32_t words = commands.size() / 4;
  if (errorToBool(at.takeError()) || !isKnown || words == 0 ||
      words >= 1 << 24 || commands.size() % 4 != 0)
    fail("its command stream is not in the format COP2 1.0");

  // Each action is a byte of command, then three of parameters. The three that
  // do nothing bring the commands to a multiple of 16 bytes.
  constexpr uint32_t checkConfig = 0x00100001, run = 2, nothing = 5;
  std::string cop1 = "COP1";
  raw_string_ostream os(cop1);
  support::endian::Writer(os, endianness::little)
      .write<uint32_t>({checkConfig, config, architecture, nothing, nothing,
                        nothing, run | (words >> 16) << 8 | words << 16});
  return cop1 + commands.str();
}

Expected<VelaProgram> RawOutput::read() {
  VelaProgram program{
      rewrap(getBytes("cmd_data")), getBytes("weight_data"),
      getSize("scratch_size"),      getSize("scratch_fast_size"),
      getTensors("input"),          getTensors("output")};
  auto checkBase = [&](StringRef name, VelaBase base, bool isUsed) {
    if (isUsed && getSize(name) != static_cast<int>(base))
      fail(quote(name) + " is not the one that the driver expects");
  };
  checkBase("weight_region", VelaBase::Weights, true);
  checkBase("scratch_region", VelaBase::Scratch, program.scratchBytes);
  checkBase("scratch_fast_region", VelaBase::FastScratch,
            program.fastScratchBytes);
  if (!problem.empty())
    return createStringError("cannot read Vela's output: " + problem + "; " +
                             velaRemedy);
  return program;
}

/// Vela reports an error on either stream, and last.
static std::string readVelaComplaint(StringRef path) {
  auto log = expectedToOptional(readFile(path, maxModelFileBytes));
  StringRef text = log ? (*log)->getBuffer().rtrim() : "";
  std::string line = text.substr(text.rfind('\n') + 1).take_front(300).str();
  for (char &c : line)
    c = isPrint(c) ? c : ' ';
  return line.empty() ? "it printed nothing" : line;
}

Expected<VelaProgram> tosac::runVela(StringRef flatbuffer,
                                     ArrayRef<std::string> flags) {
  ErrorOr<std::string> program = sys::findProgramByName("vela");
  if (!program)
    return createStringError("--vela needs the program 'vela' on PATH; " +
                             velaRemedy);
  Expected<TemporaryFile> input =
      TemporaryFile::create("Vela", "tosa", flatbuffer);
  if (!input)
    return input.takeError();
  Expected<TemporaryFile> log = TemporaryFile::create("Vela", "log");
  if (!log)
    return log.takeError();
  // Until the folder is gone.
  HeldInterrupts deferred;
  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("tosa-compile", folder))
    return createStringError(
        "cannot use a temporary folder for Vela: " + error.message() +
        "; set TMPDIR to a writable folder with room");
  scope_exit removeFolder([&] { (void)sys::fs::remove_directories(folder); });

  // Some of Vela's flags write into the current folder, so it runs in ours.
  SmallString<128> vela(*program), model(input->getPath());
  for (SmallString<128> *path : {&vela, &model})
    (void)sys::fs::make_absolute(*path);
  SmallVector<StringRef> arguments = {
      "/bin/sh", "-c", R"(CDPATH= cd -- "$0" && exec "$@")",
      folder,    vela, model};
  append_range(arguments, flags);
  // These come last, where they override the profile's.
  arguments.append({"--output-format=raw", "--separate-io-regions",
                    "--cop-format=COP2", "--output-dir=."});
  StringRef logPath = log->getPath();
  int status = sys::ExecuteAndWait(arguments.front(), arguments, std::nullopt,
                                   {StringRef(), logPath, logPath});
  auto output = expectedToOptional(readFile(
      (folder + "/" + sys::path::stem(input->getPath()) + "_vela.npz").str(),
      maxModelFileBytes));
  if (status != 0 || !output)
    return createStringError(
        "Vela failed (" + readVelaComplaint(logPath) +
        "); check the profile's \"vela\" flags, or use --emit=bundle and run "
        "Vela on the region for more");
  return RawOutput((*output)->getBuffer()).read();
}
