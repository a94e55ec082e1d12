#include "lib/Target/InstructionSet.h"

#include "lib/Target/Profile/Cpu.h"

#include "llvm/TargetParser/Triple.h"

using namespace mlir;

namespace tosac {

//===----------------------------------------------------------------------===//
// The tables
//===----------------------------------------------------------------------===//

namespace {

using Encoding = DotInstruction::Encoding;
using DotForm = DotInstruction::Form;

constexpr DotInstruction kPortable{.name = "portable", .depth = 2};

constexpr Encoding kPmaddwdEncodings[] = {
    {128, {"sse2"}, "llvm.x86.sse2.pmadd.wd"},
    {256, {"avx2"}, "llvm.x86.avx2.pmadd.wd"},
    {512, {"avx512bw"}, "llvm.x86.avx512.pmaddw.d.512"}};
constexpr DotInstruction kPmaddwd{.name = "pmaddwd",
                                  .family = CpuFamily::X86,
                                  .depth = 2,
                                  .accumulates = false,
                                  .encodings = kPmaddwdEncodings};

constexpr Encoding kPmaddubswEncodings[] = {
    {256, {"avx2"}, "llvm.x86.avx2.pmadd.ub.sw"}};
constexpr DotInstruction kPmaddubsw{.name = "pmaddubsw",
                                    .family = CpuFamily::X86,
                                    .form = DotForm::InWords,
                                    .operandBits = 8,
                                    .depth = 4,
                                    .inputOffset = 128,
                                    .accumulates = false,
                                    .encodings = kPmaddubswEncodings};

constexpr Encoding kVpdpbusdEncodings[] = {
    {128, {"avx512vnni", "avx512vl"}, "llvm.x86.avx512.vpdpbusd.128"},
    {128, {"avxvnni"}, "llvm.x86.avx512.vpdpbusd.128"},
    {256, {"avx512vnni", "avx512vl"}, "llvm.x86.avx512.vpdpbusd.256"},
    {256, {"avxvnni"}, "llvm.x86.avx512.vpdpbusd.256"},
    {512, {"avx512vnni"}, "llvm.x86.avx512.vpdpbusd.512"}};
constexpr DotInstruction kVpdpbusd{.name = "vpdpbusd",
                                   .family = CpuFamily::X86,
                                   .operandBits = 8,
                                   .depth = 4,
                                   .inputOffset = 128,
                                   .encodings = kVpdpbusdEncodings};

constexpr Encoding kSdotEncodings[] = {
    {128, {"dotprod"}, "llvm.aarch64.neon.sdot"}};
constexpr DotInstruction kSdot{.name = "sdot",
                               .family = CpuFamily::AArch64,
                               .operandBits = 8,
                               .depth = 4,
                               .encodings = kSdotEncodings};

constexpr Encoding kVmlavaEncodings[] = {
    {128, {"mve"}, "llvm.arm.mve.vmldava"}};
constexpr DotInstruction kVmlavaBytes{.name = "vmlava",
                                      .family = CpuFamily::Arm,
                                      .form = DotForm::AcrossLanes,
                                      .operandBits = 8,
                                      .encodings = kVmlavaEncodings};
constexpr DotInstruction kVmlavaWords{.name = "vmlava",
                                      .family = CpuFamily::Arm,
                                      .form = DotForm::AcrossLanes,
                                      .encodings = kVmlavaEncodings};

constexpr Encoding kSmladEncodings[] = {{32, {"dsp"}, "llvm.arm.smlad"}};
constexpr DotInstruction kSmlad{.name = "smlad",
                                .family = CpuFamily::Arm,
                                .form = DotForm::PairsInScalars,
                                .depth = 4,
                                .encodings = kSmladEncodings};

constexpr Encoding kSmmlaEncodings[] = {
    {128, {"i8mm", "dotprod"}, "llvm.aarch64.neon.smmla"}};
constexpr DotInstruction kSmmla{.name = "smmla",
                                .family = CpuFamily::AArch64,
                                .form = DotForm::TwoByTwo,
                                .operandBits = 8,
                                .depth = 8,
                                .encodings = kSmmlaEncodings};

/// A wider vector is a group of registers.
constexpr Encoding kVwmaccEncodings[] = {
    {512, {"zve32x", "zvl128b"}}, {256, {"zve32x"}}, {128, {"zve32x"}}};
constexpr DotInstruction kVwmacc{.name = "vwmacc",
                                 .family = CpuFamily::RiscV,
                                 .encodings = kVwmaccEncodings};

constexpr Encoding kTdpbssdEncodings[] = {
    {512, {"amx-int8", "avx512vnni"}, "llvm.x86.tdpbssd"}};
constexpr DotInstruction kTdpbssd{.name = "tdpbssd",
                                  .family = CpuFamily::X86,
                                  .form = DotForm::Tiles,
                                  .operandBits = 8,
                                  .depth = 64,
                                  .encodings = kTdpbssdEncodings};

constexpr Encoding kTdpbf16psEncodings[] = {
    {512, {"amx-bf16"}, "llvm.x86.tdpbf16ps"}};
constexpr DotInstruction kTdpbf16ps{.name = "tdpbf16ps",
                                    .family = CpuFamily::X86,
                                    .form = DotForm::Tiles,
                                    .depth = 32,
                                    .encodings = kTdpbf16psEncodings};

/// For each `DotPrimitive`, its instruction for each of `DotOperands`. The
/// first gives the primitive its name.
constexpr std::array<const DotInstruction *, kKindsOfDotOperands>
    kDotPrimitives[] = {
        {&kPortable, &kPortable, &kPortable, &kPortable},
        {&kPmaddwd, &kPmaddwd, &kPmaddwd, &kPmaddwd, nullptr, &kPmaddubsw},
        {&kVpdpbusd, &kVpdpbusd, &kPmaddwd, &kPmaddwd},
        {&kSdot, &kSdot, &kPortable, &kPortable},
        {&kVmlavaBytes, &kVmlavaBytes, &kVmlavaWords, &kPortable},
        {&kSmlad, &kSmlad, &kSmlad, &kPortable},
        {&kSmmla, &kSdot, &kPortable, &kPortable},
        {&kVwmacc, &kVwmacc, &kVwmacc, &kVwmacc},
        {&kTdpbssd, &kVpdpbusd, &kPmaddwd, &kPmaddwd, &kTdpbf16ps},
};

constexpr struct {
  Ability ability;
  CpuFamily family;
  /// What a CPU of the family must have; after "-", what it must lack.
  StringRef features[2];
} kAbilities[] = {
    {Ability::RowShuffles, CpuFamily::X86, {"avx2"}},
    {Ability::WideRowShuffles, CpuFamily::X86, {"avx512bw"}},
    {Ability::TableLookups, CpuFamily::AArch64, {"neon"}},
    {Ability::EvenLaneProducts, CpuFamily::X86},
    {Ability::SpareAdders, CpuFamily::X86, {"avx2", "-avx512f"}},
    {Ability::HighProducts, CpuFamily::Arm, {"mve"}},
    {Ability::TruncatingStores, CpuFamily::Arm, {"mve"}},
    {Ability::FastFloats, CpuFamily::X86, {"sse2"}},
    {Ability::FastFloats, CpuFamily::AArch64, {"fp-armv8"}},
    {Ability::FastFloats, CpuFamily::Arm, {"neon"}},
    {Ability::FastFloats, CpuFamily::RiscV, {"f"}},
    {Ability::FastFloats, CpuFamily::Other},
    {Ability::FusedFloats, CpuFamily::X86, {"fma"}},
    {Ability::FusedFloats, CpuFamily::AArch64, {"neon"}},
    {Ability::ExcessPrecision, CpuFamily::X86, {"-sse2"}},
    {Ability::HalfConversions, CpuFamily::X86, {"f16c"}},
    {Ability::HalfConversions, CpuFamily::AArch64, {"neon"}},
};

} // namespace

//===----------------------------------------------------------------------===//
// Questions
//===----------------------------------------------------------------------===//

static CpuFamily getFamily(const CodegenProfile &cpu) {
  llvm::Triple triple(cpu.triple);
  if (triple.isX86())
    return CpuFamily::X86;
  if (triple.isAArch64())
    return CpuFamily::AArch64;
  if (triple.isARM() || triple.isThumb())
    return CpuFamily::Arm;
  return triple.isRISCV() ? CpuFamily::RiscV : CpuFamily::Other;
}

/// The first feature that the CPU lacks for `encoding`, if any.
static StringRef findMissingFeature(const CodegenProfile &cpu,
                                    const DotInstruction &dot,
                                    const Encoding &encoding) {
  for (StringRef feature : encoding.features)
    if (!feature.empty() &&
        (getFamily(cpu) != dot.family || !hasFeature(cpu, feature)))
      return feature;
  return {};
}

/// Null unless the CPU has `dot` at its width.
static const Encoding *findEncoding(const CodegenProfile &cpu,
                                    const DotInstruction &dot) {
  for (const Encoding &encoding : dot.encodings)
    if (encoding.vectorBits == cpu.vectorBits &&
        findMissingFeature(cpu, dot, encoding).empty())
      return &encoding;
  return nullptr;
}

InstructionSet::InstructionSet(const CodegenProfile &cpu)
    : dots(kDotPrimitives[int(cpu.dot)]),
      pointerBits(llvm::Triple(cpu.triple).isArch32Bit() ? 32 : 64) {
  // A profile promises only the first dot of its row.
  for (auto [dot, intrinsic] : llvm::zip_equal(dots, intrinsics)) {
    if (!dot || cpu.emulateDot)
      continue;
    if (const Encoding *encoding = findEncoding(cpu, *dot))
      intrinsic = encoding->intrinsic;
    else if (dot->form == DotForm::Tiles)
      dot = nullptr;
  }
  CpuFamily family = getFamily(cpu);
  auto holds = [&](StringRef feature) {
    bool isWanted = !feature.consume_front("-");
    return feature.empty() || hasFeature(cpu, feature) == isWanted;
  };
  for (const auto &[ability, owner, features] : kAbilities)
    if (owner == family && llvm::all_of(features, holds))
      abilities |= 1u << int(ability);
}

SmallVector<StringRef> getDotNames() {
  return llvm::map_to_vector(kDotPrimitives,
                             [](const auto &row) { return row.front()->name; });
}

StringRef toString(DotPrimitive dot) {
  return kDotPrimitives[int(dot)].front()->name;
}

llvm::Error checkDot(const CodegenProfile &cpu) {
  const DotInstruction &dot = *kDotPrimitives[int(cpu.dot)].front();
  if (cpu.emulateDot || dot.encodings.empty())
    return llvm::Error::success();
  if (llvm::Triple triple(cpu.triple);
      dot.form == DotForm::Tiles &&
      (!triple.isOSLinux() || !triple.isArch64Bit() || triple.isX32()))
    return llvm::createStringError(
        quote(dot.name) + " needs 64-bit Linux, which the code asks for its "
                          "registers; set \"dot\" to 'vpdpbusd'");
  if (findEncoding(cpu, dot))
    return llvm::Error::success();
  StringRef missing;
  for (const Encoding &encoding : dot.encodings)
    if (encoding.vectorBits == cpu.vectorBits)
      missing = findMissingFeature(cpu, dot, encoding);
  if (missing.empty())
    return llvm::createStringError(quote(dot.name) + " has no " +
                                   Twine(cpu.vectorBits) +
                                   "-bit form; set \"vector_bits\" to " +
                                   Twine(dot.encodings.front().vectorBits));
  return llvm::createStringError(
      quote(dot.name) + " needs the feature " + quote(missing) +
      ", which the CPU " + quote(cpu.cpu) + " of " + quote(cpu.triple) +
      " lacks; add the feature, choose another \"dot\", or set "
      "\"emulate_dot\"");
}

} // namespace tosac
