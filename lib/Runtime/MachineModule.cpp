#include "lib/Runtime/MachineModule.h"

#include "lib/Target/Profile.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace tosac;

static std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const CodegenProfile &cpu) {
  [[maybe_unused]] static const bool initialized = [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    return true;
  }();
  llvm::Triple triple(llvm::Triple::normalize(cpu.triple));
  std::string ignored;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, ignored);
  if (!target)
    return nullptr;

  // The default options fuse a multiply and an add only where the IR asks.
  llvm::TargetOptions options;
  options.MCOptions.ABIName = cpu.abi;
  bool bareMetal = triple.getOS() == llvm::Triple::UnknownOS;
  options.FunctionSections = options.DataSections = bareMetal;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, cpu.cpu, llvm::join(cpu.features, ","), options,
      bareMetal ? llvm::Reloc::Static : llvm::Reloc::PIC_, std::nullopt,
      llvm::CodeGenOptLevel::Default));
}

/// Writes the target into the IR, so that --emit=llvm gives a complete file.
static void describeTarget(llvm::Module &ir, const llvm::TargetMachine &machine,
                           const CodegenProfile &cpu) {
  ir.setTargetTriple(machine.getTargetTriple());
  ir.setDataLayout(machine.createDataLayout());
  if (machine.isPositionIndependent())
    ir.setPICLevel(llvm::PICLevel::BigPIC);
  if (!cpu.abi.empty())
    ir.addModuleFlag(llvm::Module::Error, "target-abi",
                     llvm::MDString::get(ir.getContext(), cpu.abi));
  for (llvm::Function &function : ir) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", cpu.cpu);
    function.addFnAttr("target-features", machine.getTargetFeatureString());
  }
}

MachineModule::MachineModule(Location loc) : loc(loc) {}
MachineModule::MachineModule(MachineModule &&) noexcept = default;
MachineModule::~MachineModule() = default;

FailureOr<MachineModule> MachineModule::create(ModuleOp source) {
  FailureOr<ModelInterface> interface = getModelInterface(source);
  const Profile *profile = getTargetProfile(source);
  if (failed(interface) || !profile)
    return failure();
  MachineModule result(source.getLoc());
  result.interface = std::move(*interface);
  result.machine = createTargetMachine(profile->codegen);
  if (!result.machine)
    return emitError(source.getLoc())
           << "this LLVM has no back end for '" << profile->codegen.triple
           << "'; choose another target, or build with an LLVM that has it";
  result.context = std::make_unique<llvm::LLVMContext>();
  result.ir =
      translateModuleToLLVMIR(source, *result.context, result.interface.name);
  if (!result.ir)
    return failure();
  describeTarget(*result.ir, *result.machine, profile->codegen);
  optimizeModule(*result.ir, *result.machine);
  return result;
}

FailureOr<SmallVector<char, 0>>
MachineModule::generate(llvm::CodeGenFileType kind) {
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream os(bytes);
  {
    // The last bytes of assembly are flushed as the passes are destroyed.
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, os, nullptr, kind))
      return emitError(loc)
             << "LLVM cannot write this kind of file for '"
             << machine->getTargetTriple().str() << "'; use --emit=llvm";
    passes.run(*ir);
  }
  return bytes;
}
