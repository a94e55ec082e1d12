#include "lib/Output/MachineModule.h"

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

static void describeTarget(llvm::Function &function,
                           const llvm::TargetMachine &machine) {
  function.addFnAttr("target-cpu", machine.getTargetCPU());
  function.addFnAttr("target-features", machine.getTargetFeatureString());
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
  for (llvm::Function &function : ir)
    if (!function.isDeclaration())
      describeTarget(function, machine);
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

llvm::Function *MachineModule::define(llvm::IRBuilder<> &builder,
                                      StringRef name,
                                      llvm::GlobalValue::LinkageTypes linkage,
                                      llvm::Type *result,
                                      ArrayRef<llvm::Type *> parameters) {
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(result, parameters, /*isVarArg=*/false), linkage,
      name, *ir);
  function->setDoesNotThrow();
  describeTarget(*function, *machine);
  builder.SetInsertPoint(llvm::BasicBlock::Create(*context, "", function));
  return function;
}

LogicalResult MachineModule::addPackedFunctions() {
  llvm::Function *init = ir->getFunction(interface.getInitSymbol());
  llvm::Function *run = ir->getFunction(interface.getRunSymbol());
  if (!init || !run)
    return emitError(loc) << "the module has no function '"
                          << (run ? interface.getInitSymbol()
                                  : interface.getRunSymbol())
                          << "'; run the codegen stage on the model again";
  if (run->getName() == packedRunSymbol)
    return emitError(loc) << "the name '" << interface.name
                          << "' is taken by the functions that every library "
                             "has; choose another --name";
  llvm::IRBuilder<> builder(*context);
  llvm::Type *pointer = builder.getPtrTy();
  constexpr auto exported = llvm::GlobalValue::ExternalLinkage;

  llvm::Function *packed =
      define(builder, packedInitSymbol, exported, builder.getVoidTy(), pointer);
  builder.CreateCall(init, {packed->getArg(0)});
  builder.CreateRetVoid();

  packed =
      define(builder, packedRunSymbol, exported, run->getReturnType(), pointer);
  SmallVector<llvm::Value *> buffers;
  for (unsigned index = 0; index < run->arg_size(); ++index)
    buffers.push_back(builder.CreateLoad(
        pointer,
        builder.CreateConstGEP1_32(pointer, packed->getArg(0), index)));
  builder.CreateRet(builder.CreateCall(run, buffers));
  return success();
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
