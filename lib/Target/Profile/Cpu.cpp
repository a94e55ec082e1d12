#include "lib/Target/Profile/Cpu.h"

#include "lib/Support/Files.h"
#include "lib/Target/InstructionSet.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;

namespace tosac {

/// Null if LLVM has no back end for the triple. LLVM prints a warning for a CPU
/// or feature that it does not know, so those must have been checked.
static std::unique_ptr<llvm::MCSubtargetInfo>
createSubtarget(const llvm::Triple &triple, StringRef cpu = "",
                ArrayRef<std::string> features = {}) {
  [[maybe_unused]] static const bool initialized =
      (llvm::InitializeAllTargetInfos(), llvm::InitializeAllTargetMCs(), true);
  std::string ignored;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, ignored);
  if (!target)
    return nullptr;
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      target->createMCSubtargetInfo(triple, cpu, llvm::join(features, ",")));
}

static bool hasCpuFeature(const llvm::MCSubtargetInfo &subtarget,
                          StringRef name) {
  for (const llvm::SubtargetFeatureKV &feature :
       subtarget.getAllProcessorFeatures())
    if (name == feature.Key)
      return subtarget.hasFeature(feature.Value);
  return false;
}

bool hasFeature(const CodegenProfile &codegen, StringRef name) {
  return hasCpuFeature(*createSubtarget(llvm::Triple(codegen.triple),
                                        codegen.cpu, codegen.features),
                       name);
}

static SmallVector<StringRef>
getFeatureNames(const llvm::MCSubtargetInfo &family) {
  return llvm::to_vector(
      llvm::map_range(family.getAllProcessorFeatures(),
                      [](const llvm::SubtargetFeatureKV &known) {
                        return StringRef(known.Key);
                      }));
}

/// LLVM aborts on an ABI that does not suit the triple.
static SmallVector<StringRef> getAbiNames(const llvm::Triple &triple) {
  if (triple.isRISCV64())
    return {"lp64", "lp64f", "lp64d"};
  if (triple.isRISCV32())
    return {"ilp32", "ilp32f", "ilp32d", "ilp32e"};
  if (triple.isARM() || triple.isThumb())
    return {"aapcs", "aapcs-linux"};
  return {};
}

/// The feature without which the ABI has nowhere to pass floats, if any.
static StringRef getAbiFeature(const llvm::Triple &triple, StringRef abi) {
  if (triple.isRISCV() && (abi.ends_with("f") || abi.ends_with("d")))
    return abi.take_back();
  return (triple.isARM() || triple.isThumb()) && triple.isHardFloatABI()
             ? "fpregs"
             : "";
}

static void checkAbi(const CodegenProfile &codegen,
                     const llvm::MCSubtargetInfo &cpu, const Json &place,
                     JsonReader &reader) {
  const llvm::Triple &triple = cpu.getTargetTriple();
  if (triple.isRISCV32() && hasCpuFeature(cpu, "e") && !codegen.abi.empty() &&
      codegen.abi != "ilp32e")
    return reader.fail(place, "the feature 'e' leaves too few registers for " +
                                  quote(codegen.abi) +
                                  "; set \"abi\" to 'ilp32e'");
  StringRef needed = getAbiFeature(triple, codegen.abi);
  if (needed.empty() || hasCpuFeature(cpu, needed))
    return;
  if (triple.isRISCV())
    return reader.fail(place, "the ABI " + quote(codegen.abi) +
                                  " needs the feature " + quote(needed) +
                                  "; add it to \"features\", which replaces "
                                  "the inherited list, or set \"abi\" to " +
                                  quote(StringRef(codegen.abi).drop_back()));
  reader.fail(place, "the hard-float ABI of " + quote(codegen.triple) +
                         " needs an FPU, which the CPU " + quote(codegen.cpu) +
                         " lacks; add one to \"features\", or drop the 'hf' "
                         "from the triple");
}

/// A feature can bring in a later Arm architecture than the CPU's,
/// whose instructions LLVM then uses everywhere.
static void checkArmArchitecture(const CodegenProfile &codegen,
                                 const Json &block, JsonReader &reader) {
  llvm::Triple triple(codegen.triple);
  if (!triple.isARM() && !triple.isThumb())
    return;
  std::unique_ptr<llvm::MCSubtargetInfo> own =
      createSubtarget(triple, codegen.cpu);
  auto goesBeyond = [&](const llvm::MCSubtargetInfo &other) {
    return llvm::any_of(
        ArrayRef<StringRef>{"v6", "v6m", "v7", "v8m", "v8m.main", "v8.1m.main"},
        [&](StringRef version) {
          return hasCpuFeature(other, version) && !hasCpuFeature(*own, version);
        });
  };
  for (auto [index, feature] : llvm::enumerate(codegen.features))
    if (goesBeyond(*createSubtarget(triple, codegen.cpu, feature)))
      return reader.fail(block.find("features")->children()[index],
                         "the feature " + quote(feature) +
                             " belongs to a later architecture than the CPU " +
                             quote(codegen.cpu) + " of " +
                             quote(codegen.triple) +
                             "; set \"features\" to a list without it");
}

/// The features of a shipped profile describe its own CPU. Under another name
/// they stay only if that CPU has them. RISC-V's names do not say what it has.
static void checkInheritedFeatures(const CodegenProfile &codegen,
                                   const Json &block, JsonReader &reader) {
  llvm::Triple triple(codegen.triple);
  const Json *features = block.find("features"), *name = block.find("cpu");
  if (!features || !name || codegen.cpu == "generic" || triple.isRISCV())
    return;
  std::optional<std::string> shipped =
      llvm::expectedToOptional(findDataFolder("targets"));
  auto isShipped = [&](const Json &value) {
    return llvm::sys::path::parent_path(value.file()) == shipped;
  };
  if (!isShipped(*features) || isShipped(*name))
    return;
  std::unique_ptr<llvm::MCSubtargetInfo> own =
      createSubtarget(triple, codegen.cpu);
  for (StringRef feature : codegen.features)
    if (feature.consume_front("+") && !hasCpuFeature(*own, feature))
      return reader.fail(*name, "the CPU " + quote(codegen.cpu) +
                                    " lacks the inherited feature " +
                                    quote(feature) +
                                    "; set \"features\" to what it has");
}

/// LLVM breaks vectors up for most CPUs that have none. For the first of these
/// it never finishes, and for the second it aborts.
static void checkVectorsCompile(const llvm::MCSubtargetInfo &cpu,
                                const Json &place, JsonReader &reader) {
  const llvm::Triple &triple = cpu.getTargetTriple();
  if (triple.isX86() && hasCpuFeature(cpu, "soft-float") &&
      hasCpuFeature(cpu, "sse"))
    reader.fail(place, "'+soft-float' cannot go with SSE; add '-sse' too");
  if (triple.isAArch64() && !hasCpuFeature(cpu, "neon"))
    reader.fail(place, "code for AArch64 needs NEON; add '+neon' last");
}

void checkCpu(const CodegenProfile &codegen, const Json &block,
              JsonReader &reader) {
  auto place = [&](StringRef key) -> const Json & {
    return block.find(key) ? *block.find(key) : block;
  };
  llvm::Triple triple(codegen.triple);
  bool isCpu = triple.isX86() || triple.isAArch64() || triple.isARM() ||
               triple.isThumb() || triple.isRISCV() || triple.isWasm() ||
               codegen.triple == getNativeTriple();
  std::unique_ptr<llvm::MCSubtargetInfo> family =
      isCpu && triple.isLittleEndian() ? createSubtarget(triple) : nullptr;
  if (!family)
    return reader.fail(place("triple"),
                       "cannot generate code for " + quote(codegen.triple) +
                           "; name a little-endian x86, Arm, RISC-V or "
                           "WebAssembly triple, such as "
                           "'aarch64-unknown-linux-gnu', or 'native'");

  if (!family->isCPUStringValid(codegen.cpu)) {
    SmallVector<StringRef> cpus;
    for (const llvm::SubtargetSubTypeKV &cpu :
         family->getAllProcessorDescriptions())
      cpus.push_back(cpu.Key);
    return reader.fail(place("cpu"), "LLVM knows no CPU " + quote(codegen.cpu) +
                                         " for " + quote(codegen.triple) +
                                         "; " + suggest(codegen.cpu, cpus));
  }

  SmallVector<StringRef> known = getFeatureNames(*family);
  for (auto [index, feature] : llvm::enumerate(codegen.features))
    if (StringRef name = StringRef(feature).drop_front();
        !llvm::is_contained(known, name))
      return reader.fail(place("features").children()[index],
                         "LLVM knows no feature " + quote(name) + " for " +
                             quote(codegen.triple) + "; " +
                             suggest(name, known));

  if (!codegen.abi.empty())
    reader.choice(block.find("abi"), getAbiNames(triple), "ABI");

  // LLVM aborts on these two when it builds a target machine, and RISC-V
  // already when it builds the description below.
  if (triple.isRISCV() &&
      StringRef(codegen.cpu).contains(triple.isRISCV64() ? "rv32" : "rv64"))
    return reader.fail(place("cpu"), "the CPU " + quote(codegen.cpu) +
                                         " has another word size than " +
                                         quote(codegen.triple) +
                                         "; change one of them");
  std::unique_ptr<llvm::MCSubtargetInfo> cpu =
      createSubtarget(triple, codegen.cpu, codegen.features);
  if ((triple.isX86() || triple.isRISCV()) && triple.isArch64Bit() &&
      !hasCpuFeature(*cpu, "64bit") && codegen.cpu != "generic")
    return reader.fail(place("cpu"), "the CPU " + quote(codegen.cpu) +
                                         " cannot run the 64-bit code of " +
                                         quote(codegen.triple) +
                                         "; change one of them");
  checkVectorsCompile(*cpu, place("features"), reader);
  checkArmArchitecture(codegen, block, reader);
  checkInheritedFeatures(codegen, block, reader);
  checkAbi(codegen, *cpu, place(triple.isRISCV() ? "abi" : "triple"), reader);
  if (llvm::Error error = checkDot(codegen))
    reader.fail(place("dot"), llvm::toString(std::move(error)));
}

static const CodegenProfile &getThisCpu() {
  static const CodegenProfile here = [] {
    CodegenProfile result;
    result.triple = getNativeTriple();
    llvm::Triple triple(result.triple);
    std::unique_ptr<llvm::MCSubtargetInfo> family = createSubtarget(triple);
    if (!family)
      return result;
    if (family->isCPUStringValid(llvm::sys::getHostCPUName()))
      result.cpu = llvm::sys::getHostCPUName();
    // List only what differs from the CPU's name, as under a hypervisor that
    // hides features. Sorting puts every '-' after every '+' that implies it.
    std::unique_ptr<llvm::MCSubtargetInfo> named =
        createSubtarget(triple, result.cpu);
    SmallVector<StringRef> known = getFeatureNames(*family);
    for (const auto &[name, present] : llvm::sys::getHostCPUFeatures())
      if (llvm::is_contained(known, name) &&
          present != hasCpuFeature(*named, name))
        result.features.push_back((present ? "+" : "-") + name.str());
    llvm::sort(result.features);
    return result;
  }();
  return here;
}

std::string getNativeTriple() {
  return llvm::Triple::normalize(llvm::sys::getProcessTriple());
}

void describeThisCpu(Json &block) {
  const CodegenProfile &here = getThisCpu();
  std::vector<Json> features;
  for (const std::string &feature : here.features)
    features.push_back(Json::makeString(feature));
  block.set("triple", Json::makeString(here.triple));
  block.set("cpu", Json::makeString(here.cpu));
  block.set("features", Json::makeArray(std::move(features)));
}

bool canRunHere(const CodegenProfile &codegen) {
  const CodegenProfile &here = getThisCpu();
  llvm::Triple triple(codegen.triple), hereTriple(here.triple);
  if (triple.getArch() != hereTriple.getArch() ||
      triple.getOS() != hereTriple.getOS() ||
      triple.isX32() != hereTriple.isX32())
    return false;
  std::unique_ptr<llvm::MCSubtargetInfo> wanted =
      createSubtarget(triple, codegen.cpu, codegen.features);
  std::unique_ptr<llvm::MCSubtargetInfo> present =
      createSubtarget(hereTriple, here.cpu, here.features);
  if (!wanted || !present)
    return false;
  // LLVM's features also describe tuning. The ones that are instructions are
  // those it looks for in a machine, which on x86 is a complete list.
  llvm::StringMap<bool> detectable = llvm::sys::getHostCPUFeatures();
  return llvm::all_of(getFeatureNames(*wanted), [&](StringRef name) {
    bool matters =
        detectable.contains(name) ||
        (!triple.isX86() && !StringRef(codegen.cpu).starts_with("generic")) ||
        llvm::is_contained(codegen.features, "+" + name.str());
    return !matters || !hasCpuFeature(*wanted, name) ||
           hasCpuFeature(*present, name);
  });
}

} // namespace tosac
