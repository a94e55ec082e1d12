// The code that runs here is the object that --emit=object writes, without its
// constructor, loaded by LLVM's JIT linker.

#include "lib/Jit/CompiledModel.h"

#include "lib/Offload/DriverCheck.h"
#include "lib/Output/MachineModule.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace tosac;

static LogicalResult checkRunnable(const MachineModule &machine, Location loc) {
  const ModelInterface &interface = machine.getInterface();
  if (!interface.customFunctions.empty()) {
    InFlightDiagnostic error = emitError(loc)
                               << "cannot run the model without ";
    llvm::interleaveComma(interface.customFunctions, error,
                          [&](const CustomFunction &function) {
                            error << "the C function '" << function.symbol
                                  << "' for the custom operator '"
                                  << function.operatorName << "'";
                          });
    return error << "; use --emit=object, and define what its header declares, "
                    "or stop before it with --cut="
                 << interface.customFunctions.front().operatorName;
  }
  const llvm::Triple &triple = machine.getIR().getTargetTriple();
  if (triple.getArch() != llvm::Triple(llvm::sys::getProcessTriple()).getArch())
    return emitError(loc) << "this machine cannot run code for '"
                          << triple.str() << "'; compile it with --target=host";
  std::string reason;
  if (machine.usesOpenMP() && llvm::sys::DynamicLibrary::LoadLibraryPermanently(
                                  "libgomp.so.1", &reason))
    return emitError(loc) << "cannot load OpenMP: " << reason
                          << "; install libgomp, or use --threads=1";
  return success();
}

static void tellObserver(CompiledModel::StepObserver *observer, int32_t step) {
  if (*observer)
    (*observer)(step);
}

/// Gives the hook a body that leads to this model's own observer.
static void defineStepHook(llvm::Function &hook,
                           CompiledModel::StepObserver *observer) {
  llvm::IRBuilder<> builder(
      llvm::BasicBlock::Create(hook.getContext(), "", &hook));
  auto addressOf = [&](auto *pointer) {
    return builder.CreateIntToPtr(
        builder.getInt64(reinterpret_cast<uintptr_t>(pointer)),
        builder.getPtrTy());
  };
  builder.CreateCall(
      llvm::FunctionType::get(builder.getVoidTy(),
                              {builder.getPtrTy(), builder.getInt32Ty()},
                              /*isVarArg=*/false),
      addressOf(tellObserver), {addressOf(observer), hook.getArg(0)});
  builder.CreateRetVoid();
}

CompiledModel::CompiledModel() = default;
CompiledModel::CompiledModel(CompiledModel &&) noexcept = default;
CompiledModel::~CompiledModel() = default;

llvm::Error CompiledModel::link(SmallVector<char, 0> object) {
  using namespace llvm::orc;
  if (llvm::Error error = LLJITBuilder()
                              .setPlatformSetUp(setUpInactivePlatform)
                              .create()
                              .moveInto(jit))
    return error;
  if (llvm::Error error =
          jit->addObjectFile(std::make_unique<llvm::SmallVectorMemoryBuffer>(
              std::move(object), /*RequiresNullTerminator=*/false)))
    return error;
  llvm::Expected<ExecutorAddr> init = jit->lookup(packedInitSymbol);
  if (!init)
    return init.takeError();
  llvm::Expected<ExecutorAddr> run = jit->lookup(packedRunSymbol);
  if (!run)
    return run.takeError();
  initFunction = init->toPtr<decltype(initFunction)>();
  runFunction = run->toPtr<decltype(runFunction)>();
  return llvm::Error::success();
}

FailureOr<CompiledModel> CompiledModel::load(ModuleOp module,
                                             StepObserver observer) {
  FailureOr<MachineModule> machine =
      MachineModule::create(module, MachineModule::Use::Jit);
  if (failed(machine) || failed(checkRunnable(*machine, module.getLoc())) ||
      failed(machine->addPackedFunctions()))
    return failure();
  CompiledModel model;
  model.interface = machine->getInterface();
  model.observer = std::make_unique<StepObserver>(std::move(observer));
  llvm::Function *hook = machine->getIR().getFunction(stepHookName);
  if (hook && hook->isDeclaration())
    defineStepHook(*hook, model.observer.get());
  connectLayerChecks(machine->getIR());

  FailureOr<ObjectCode> code = machine->generateObject();
  if (failed(code))
    return failure();
  SmallVector<char, 0> object;
  llvm::raw_svector_ostream os(object);
  code->write(os);
  if (llvm::Error error = model.link(std::move(object)))
    return emitError(module.getLoc())
           << "cannot load the model's code: "
           << llvm::toString(std::move(error))
           << "; use --emit=object, and link it yourself";
  return model;
}
