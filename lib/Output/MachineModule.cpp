#include "lib/Output/MachineModule.h"

#include "lib/Target/Profile.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace tosac;

/// Fewer bytes of weights are not worth keeping from LLVM.
static constexpr int64_t minAppendedBytes = 1 << 20;

static std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const CodegenProfile &cpu) {
  [[maybe_unused]] static const bool initialized = [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmParsers();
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
  options.UseInitArray = true;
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
  // A system's profilers and crash handlers walk the stack by these tables. In
  // firmware they would cost flash, and on Arm pull in an unwinder.
  const llvm::Triple &triple = machine.getTargetTriple();
  if (!triple.isOSUnknown() && !triple.isWasm())
    function.setUWTableKind(llvm::UWTableKind::Default);
}

/// The default model serves, except where its addresses do not reach.
static std::optional<llvm::CodeModel::Model>
chooseCodeModel(const llvm::Module &ir, const llvm::TargetMachine &machine) {
  // RV64's reaches only the lowest and highest 2 GiB, and RAM often starts just
  // past them.
  const llvm::Triple &triple = machine.getTargetTriple();
  if (triple.isRISCV64() && !machine.isPositionIndependent())
    return llvm::CodeModel::Medium;
  // x86-64's has 2 GiB for the whole program, of which we take at most half.
  uint64_t dataBytes = 0;
  for (const llvm::GlobalVariable &global : ir.globals())
    dataBytes += ir.getDataLayout().getTypeAllocSize(global.getValueType());
  if (triple.isX86_64() && dataBytes > uint64_t{1} << 30)
    return llvm::CodeModel::Medium;
  return std::nullopt;
}

/// Writes the target into the IR, so that --emit=llvm gives a complete file.
static void describeTarget(llvm::Module &ir, llvm::TargetMachine &machine,
                           const CodegenProfile &cpu) {
  ir.setTargetTriple(machine.getTargetTriple());
  ir.setDataLayout(machine.createDataLayout());
  if (machine.isPositionIndependent())
    ir.setPICLevel(llvm::PICLevel::BigPIC);
  if (std::optional<llvm::CodeModel::Model> model =
          chooseCodeModel(ir, machine)) {
    ir.setCodeModel(*model);
    machine.setCodeModel(*model);
  }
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

void MachineModule::translate(ModuleOp source, bool appendsWeights) {
  auto isAny = [](LLVM::LLVMFuncOp) { return true; };
  OwningOpRef<ModuleOp> copy;
  if (appendsWeights &&
      WeightImage(source, isAny).getBytes() >= minAppendedBytes) {
    copy = source.clone();
    weights = WeightImage(*copy, isAny);
    auto builder = OpBuilder::atBlockEnd(copy->getBody());
    auto image = LLVM::GlobalOp::create(
        builder, loc,
        LLVM::LLVMArrayType::get(builder.getI8Type(), weights.getBytes()),
        /*isConstant=*/true, LLVM::Linkage::External, weightSymbol, Attribute(),
        bufferAlignment, /*addrSpace=*/0, /*dsoLocal=*/true);
    weights.redirectUses([&](OpBuilder &inside, LLVM::LLVMFuncOp) {
      return LLVM::AddressOfOp::create(inside, loc, image);
    });
  }
  context = std::make_unique<llvm::LLVMContext>();
  ir = translateModuleToLLVMIR(copy ? *copy : source, *context, interface.name);
}

/// Only assembly can define a symbol, local to the object, without its bytes.
void MachineModule::addWeightSection() {
  llvm::GlobalVariable *image = ir->getNamedGlobal(weightSymbol);
  image->setVisibility(llvm::GlobalValue::HiddenVisibility);
  bool isFar = ir->getTargetTriple().isX86_64() &&
               ir->getCodeModel() == llvm::CodeModel::Medium;
  if (isFar)
    image->setCodeModel(llvm::CodeModel::Large);
  // With a byte of its own, the linked section lies in the file even if the
  // object has only room for the weights.
  StringRef section = isFar ? farWeightSection : weightSection;
  ir->appendModuleInlineAsm(
      llvm::formatv(".pushsection {0},\"{2}\"\n.byte 0\n.popsection\n"
                    ".pushsection {1},\"{2}\"\n.balign {3}\n{4}:\n.popsection",
                    section.rsplit('.').first, section, isFar ? "al" : "a",
                    bufferAlignment, weightSymbol)
          .str());
}

FailureOr<MachineModule> MachineModule::create(ModuleOp source, Use use) {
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
  const llvm::Triple &triple = result.machine->getTargetTriple();
  result.translate(source, use != Use::Text && triple.isOSBinFormatELF());
  if (!result.ir)
    return failure();
  describeTarget(*result.ir, *result.machine, profile->codegen);
  if (result.weights.getBytes() > 0)
    result.addWeightSection();
  optimizeModule(*result.ir, *result.machine);
  bool canFork =
      !triple.isOSUnknown() && !triple.isOSWindows() && !triple.isWasm();
  if (use != Use::Jit && canFork && result.usesOpenMP())
    result.addForkHandler();
  return result;
}

llvm::Function *MachineModule::define(llvm::IRBuilder<> &builder,
                                      StringRef name,
                                      llvm::GlobalValue::LinkageTypes linkage,
                                      llvm::Type *result,
                                      ArrayRef<llvm::Type *> parameters) {
  auto *type = llvm::FunctionType::get(result, parameters, /*isVarArg=*/false);
  auto *function =
      cast<llvm::Function>(ir->getOrInsertFunction(name, type).getCallee());
  function->setLinkage(linkage);
  function->setDoesNotThrow();
  describeTarget(*function, *machine);
  builder.SetInsertPoint(llvm::BasicBlock::Create(*context, "", function));
  return function;
}

/// A child has none of its parent's threads, and libgomp would wait for them
/// for ever. So they are dismissed before a fork, and the next call starts new
/// ones.
void MachineModule::addForkHandler() {
  constexpr int ompPauseSoft = 1;
  constexpr auto local = llvm::GlobalValue::InternalLinkage;
  llvm::IRBuilder<> builder(*context);
  llvm::Type *i32 = builder.getInt32Ty();
  llvm::PointerType *pointer = builder.getPtrTy();
  llvm::Value *null = llvm::ConstantPointerNull::get(pointer);

  llvm::Function *handler =
      define(builder, "threads.dismiss", local, builder.getVoidTy());
  builder.CreateCall(
      ir->getOrInsertFunction("omp_pause_resource_all", i32, i32),
      builder.getInt32(ompPauseSoft));
  builder.CreateRetVoid();

  llvm::Function *constructor =
      define(builder, "threads.watch", local, builder.getVoidTy());
  builder.CreateCall(
      ir->getOrInsertFunction("pthread_atfork", i32, pointer, pointer, pointer),
      {handler, null, null});
  builder.CreateRetVoid();
  llvm::appendToGlobalCtors(*ir, constructor, /*Priority=*/65535);
}

LogicalResult MachineModule::addPackedFunctions() {
  auto find = [&](StringRef name) {
    llvm::Function *function = ir->getFunction(name);
    if (!function)
      emitError(loc) << "the module has no function '" << name
                     << "'; run the codegen stage on the model again";
    return function;
  };
  if (interface.getInitSymbol() == packedInitSymbol)
    return emitError(loc) << "the name '" << interface.name
                          << "' is taken by the functions that every library "
                             "has; choose another --name";
  llvm::IRBuilder<> builder(*context);
  llvm::Type *pointer = builder.getPtrTy();
  constexpr auto exported = llvm::GlobalValue::ExternalLinkage;

  for (const ModelInterface &entry : interface.getRunnable()) {
    llvm::Function *run = find(entry.getRunSymbol());
    if (!run)
      return failure();
    llvm::Function *packed =
        define(builder,
               packedRunSymbol.str() + entry.name.substr(interface.name.size()),
               exported, run->getReturnType(), pointer);
    SmallVector<llvm::Value *> buffers;
    for (unsigned index = 0; index < run->arg_size(); ++index)
      buffers.push_back(builder.CreateLoad(
          pointer,
          builder.CreateConstGEP1_32(pointer, packed->getArg(0), index)));
    builder.CreateRet(builder.CreateCall(run, buffers));
  }

  llvm::Function *init = find(interface.getInitSymbol());
  if (!init)
    return failure();
  llvm::Function *packed = define(
      builder,
      interface.weightBytes ? packedWeightInitSymbol : packedInitSymbol,
      exported, init->getReturnType(), init->getFunctionType()->params());
  llvm::Value *status =
      builder.CreateCall(init, llvm::to_vector_of<llvm::Value *>(
                                   llvm::make_pointer_range(packed->args())));
  if (status->getType()->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(status);
  return success();
}

FailureOr<ObjectCode> MachineModule::generateObject() {
  FailureOr<SmallVector<char, 0>> bytes =
      generate(llvm::CodeGenFileType::ObjectFile);
  if (failed(bytes))
    return failure();
  return ObjectCode{std::move(*bytes), weights};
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
