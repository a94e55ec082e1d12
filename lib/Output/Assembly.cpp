// Every change here is one of spelling, which both assemblers read: the machine
// code stays the same.

#include "lib/Output/MachineModule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/Regex.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

/// LLVM names no architecture for AArch64, so an assembler would assume 8.0.
static std::string getAArch64Directive(const llvm::MCSubtargetInfo &cpu) {
  // GNU's ties each extension to a version. The directive only widens what is
  // accepted, so one late version serves every CPU.
  std::string directive = "\t.arch\tarmv8.5-a";
  // Those that arithmetic and copies can use. An assembler refuses a name that
  // is newer than itself, so the others stay out.
  for (StringRef feature : {"aes", "bf16", "cssc", "dotprod", "fp16fml",
                            "fullfp16", "i8mm", "mops", "sha3", "sve", "sve2"})
    if (cpu.checkFeatures(("+" + feature).str()))
      directive += "+" + (feature == "fullfp16" ? "fp16" : feature.str());
  return directive + "\n";
}

/// Drops the names that were given later to parts of the A and C extensions.
static std::string respellRiscvLine(StringRef line) {
  std::string text = line.str();
  if (!line.starts_with("\t.attribute"))
    return text;
  for (auto [whole, parts] : {std::pair("_a2", "_(zaamo|zalrsc)1p0"),
                              std::pair("_c2", "_zc[adf]1p0")})
    for (llvm::Regex part(parts); line.contains(whole) && part.match(text);)
      text = part.sub("", text);
  return text;
}

/// GNU's assembler 2.40 knows Armv8.1-M but none of its CPUs, and wants a sign
/// on two multiplies for which it makes no difference.
static std::string respellHeliumLine(StringRef line) {
  if (line.starts_with("\t.cpu"))
    return "\t.arch\tarmv8.1-m.main";
  for (StringRef name : {"\tvmla.", "\tvmlas.", "\tvmlat.", "\tvmlae.",
                         "\tvmlast.", "\tvmlase."})
    if (line.starts_with(name) && line.drop_front(name.size()).starts_with("i"))
      return (name + "s" + line.drop_front(name.size() + 1)).str();
  return line.str();
}

std::string tosac::makeAssemblyPortable(StringRef text,
                                        const llvm::TargetMachine &machine) {
  const llvm::Triple &triple = machine.getTargetTriple();
  const llvm::MCSubtargetInfo &cpu = *machine.getMCSubtargetInfo();
  if (triple.isAArch64())
    return getAArch64Directive(cpu) + text.str();
  bool isHelium = triple.isThumb() && cpu.checkFeatures("+mve");
  if (!isHelium && !triple.isRISCV())
    return text.str();
  std::string result;
  for (StringRef line : llvm::split(text.rtrim('\n'), '\n'))
    result +=
        (isHelium ? respellHeliumLine(line) : respellRiscvLine(line)) + "\n";
  return result;
}
