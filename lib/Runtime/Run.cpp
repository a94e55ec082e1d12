// The code that runs here is the object that --emit=object writes, loaded by
// LLVM's JIT linker.

#include "lib/Runtime/Run.h"

#include "lib/Runtime/MachineModule.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

#include <chrono>
#include <cstring>

using namespace mlir;
using namespace tosac;

static constexpr StringLiteral packedRunSymbol = "tosac.run_packed";

static double readClock() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

namespace {

/// The steps of the call in progress.
struct StepLog {
  std::vector<double> seconds;
  std::vector<int64_t> counts;
  int32_t current = -1;
  double since = 0;
};
thread_local StepLog stepLog;

struct LoadedModel {
  std::unique_ptr<llvm::orc::LLJIT> jit;
  void (*init)(void *arena) = nullptr;
  int (*run)(void *const *arguments) = nullptr;
};

enum class Against { PageBefore, PageAfter };

/// One instance of a model. Each buffer lies between two unmapped pages and
/// touches one of them.
class Instance {
public:
  Instance(const LoadedModel &model, const ModelInterface &interface,
           Location loc)
      : model(model), interface(interface), loc(loc) {}

  LogicalResult initialize(ArrayRef<ArrayRef<char>> inputs, Against side);
  LogicalResult call() const;
  std::vector<std::vector<char>> copyOutputs() const;

private:
  LogicalResult addBuffer(size_t bytes, const char *contents, Against side);

  const LoadedModel &model;
  const ModelInterface &interface;
  Location loc;
  std::vector<llvm::sys::OwningMemoryBlock> mappings;
  std::vector<void *> arguments;
};

} // namespace

static void enterStep(int32_t step) {
  double now = readClock();
  if (stepLog.current >= 0) {
    stepLog.seconds[stepLog.current] += now - stepLog.since;
    ++stepLog.counts[stepLog.current];
  }
  stepLog.current = step;
  stepLog.since = now;
}

/// Adds `int (void **)`, since C++ cannot call with a count of arguments that
/// is known only at run time.
static void addPackedRunFunction(llvm::Function &run) {
  llvm::IRBuilder<> builder(run.getContext());
  llvm::Type *pointer = builder.getPtrTy();
  auto *packed = llvm::Function::Create(
      llvm::FunctionType::get(run.getReturnType(), pointer, /*isVarArg=*/false),
      llvm::Function::ExternalLinkage, packedRunSymbol, run.getParent());
  packed->setDoesNotThrow();
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(run.getContext(), "", packed));
  SmallVector<llvm::Value *> arguments;
  for (unsigned index = 0; index < run.arg_size(); ++index)
    arguments.push_back(builder.CreateLoad(
        pointer,
        builder.CreateConstGEP1_32(pointer, packed->getArg(0), index)));
  builder.CreateRet(builder.CreateCall(&run, arguments));
}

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
    return error << "; use --emit=object, and define what its header declares";
  }
  const llvm::Triple &triple = machine.getIR().getTargetTriple();
  if (triple.getArch() != llvm::Triple(llvm::sys::getProcessTriple()).getArch())
    return emitError(loc) << "this machine cannot run code for '"
                          << triple.str() << "'; compile it with --target=host";
  if (!machine.getIR().getFunction(interface.getRunSymbol()))
    return emitError(loc) << "the module has no function '"
                          << interface.getRunSymbol()
                          << "'; run the codegen stage on the model again";
  std::string reason;
  if (machine.usesOpenMP() && llvm::sys::DynamicLibrary::LoadLibraryPermanently(
                                  "libgomp.so.1", &reason))
    return emitError(loc) << "cannot load OpenMP: " << reason
                          << "; install libgomp, or use --threads=1";
  return success();
}

static llvm::Expected<LoadedModel> loadObject(SmallVector<char, 0> object,
                                              StringRef initSymbol) {
  using namespace llvm::orc;
  auto jit = LLJITBuilder().setPlatformSetUp(setUpInactivePlatform).create();
  if (!jit)
    return jit.takeError();
  LoadedModel model{std::move(*jit)};
  SymbolMap hooks{
      {model.jit->mangleAndIntern(stepHookName),
       ExecutorSymbolDef::fromPtr(enterStep, llvm::JITSymbolFlags::Exported)}};
  if (llvm::Error error =
          model.jit->getMainJITDylib().define(absoluteSymbols(hooks)))
    return error;
  if (llvm::Error error = model.jit->addObjectFile(
          std::make_unique<llvm::SmallVectorMemoryBuffer>(
              std::move(object), /*RequiresNullTerminator=*/false)))
    return error;
  llvm::Expected<ExecutorAddr> init = model.jit->lookup(initSymbol);
  if (!init)
    return init.takeError();
  llvm::Expected<ExecutorAddr> run = model.jit->lookup(packedRunSymbol);
  if (!run)
    return run.takeError();
  model.init = init->toPtr<decltype(model.init)>();
  model.run = run->toPtr<decltype(model.run)>();
  return model;
}

static FailureOr<LoadedModel> loadModel(ModuleOp module) {
  FailureOr<MachineModule> machine = MachineModule::create(module);
  if (failed(machine) || failed(checkRunnable(*machine, module.getLoc())))
    return failure();
  const ModelInterface &interface = machine->getInterface();
  addPackedRunFunction(*machine->getIR().getFunction(interface.getRunSymbol()));
  FailureOr<SmallVector<char, 0>> object =
      machine->generate(llvm::CodeGenFileType::ObjectFile);
  if (failed(object))
    return failure();
  llvm::Expected<LoadedModel> model =
      loadObject(std::move(*object), interface.getInitSymbol());
  if (!model)
    return emitError(module.getLoc())
           << "cannot load the model's code: "
           << llvm::toString(model.takeError())
           << "; use --emit=object, and link it yourself";
  return std::move(*model);
}

/// A buffer with `contents` is read-only. Any other starts as a pattern that
/// differs between the two sides, so that a result which depends on it shows.
LogicalResult Instance::addBuffer(size_t bytes, const char *contents,
                                  Against side) {
  using llvm::sys::Memory;
  size_t page = llvm::sys::Process::getPageSizeEstimate();
  size_t usable = llvm::alignTo(std::max<size_t>(bytes, 1), page);
  std::error_code error;
  mappings.emplace_back(
      Memory::allocateMappedMemory(usable + 2 * page, nullptr, 0, error));
  char *begin = nullptr;
  if (!error) {
    begin = static_cast<char *>(mappings.back().base()) + page;
    error = Memory::protectMappedMemory({begin, usable},
                                        Memory::MF_READ | Memory::MF_WRITE);
  }
  if (!error) {
    char *data = side == Against::PageBefore ? begin : begin + usable - bytes;
    arguments.push_back(data);
    if (contents) {
      std::memcpy(data, contents, bytes);
      error = Memory::protectMappedMemory({begin, usable}, Memory::MF_READ);
    } else {
      std::memset(data, side == Against::PageBefore ? 0x00 : 0xA5, bytes);
    }
  }
  if (error)
    return emitError(loc) << "cannot allocate " << bytes
                          << " bytes to run the model: " << error.message()
                          << "; use smaller inputs";
  return success();
}

LogicalResult Instance::initialize(ArrayRef<ArrayRef<char>> inputs,
                                   Against side) {
  if (failed(addBuffer(interface.arenaBytes, nullptr, side)))
    return failure();
  for (ArrayRef<char> input : inputs)
    if (failed(addBuffer(input.size(), input.data(), side)))
      return failure();
  for (const TensorPort &output : interface.outputs)
    if (failed(addBuffer(output.getBytes(), nullptr, side)))
      return failure();
  model.init(arguments.front());
  return success();
}

LogicalResult Instance::call() const {
  size_t status = model.run(arguments.data());
  if (status == 0)
    return success();
  InFlightDiagnostic error = emitError(loc)
                             << "the model stopped with status " << status;
  if (status <= interface.failures.size())
    error << ": " << interface.failures[status - 1];
  return error << "; check the values of its inputs";
}

std::vector<std::vector<char>> Instance::copyOutputs() const {
  std::vector<std::vector<char>> outputs;
  for (auto [port, pointer] :
       llvm::zip(interface.outputs,
                 ArrayRef(arguments).take_back(interface.outputs.size()))) {
    const char *data = static_cast<const char *>(pointer);
    outputs.emplace_back(data, data + port.getBytes());
  }
  return outputs;
}

double tosac::getMedian(std::vector<double> values) {
  auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

static void resetStepLog(size_t steps) {
  stepLog.seconds.assign(steps, 0);
  stepLog.counts.assign(steps, 0);
  stepLog.current = -1;
}

static LogicalResult timeCalls(const Instance &instance, unsigned repeat,
                               size_t steps, RunResult &result) {
  std::vector<std::vector<double>> samples(steps);
  for (unsigned call = 0; call < repeat; ++call) {
    resetStepLog(steps);
    double start = readClock();
    if (failed(instance.call()))
      return failure();
    result.seconds.push_back(readClock() - start);
    for (auto [all, latest] : llvm::zip(samples, stepLog.seconds))
      all.push_back(latest);
  }
  for (std::vector<double> &all : samples)
    result.stepSeconds.push_back(getMedian(std::move(all)));
  result.stepCounts = stepLog.counts;
  return success();
}

FailureOr<RunResult> tosac::runModel(ModuleOp module,
                                     ArrayRef<ArrayRef<char>> inputs,
                                     const RunOptions &options) {
  Location loc = module.getLoc();
  FailureOr<ModelInterface> interface = getModelInterface(module);
  if (failed(interface))
    return failure();
  if (!llvm::equal(inputs, interface->inputs,
                   [](ArrayRef<char> given, const TensorPort &port) {
                     return static_cast<int64_t>(given.size()) ==
                            port.getBytes();
                   }))
    return emitError(loc) << "the inputs differ from the model's in number or "
                             "size; give one of the right shape for each";
  FailureOr<LoadedModel> model = loadModel(module);
  if (failed(model))
    return failure();

  resetStepLog(interface->steps.size());
  Instance instance(*model, *interface, loc);
  if (failed(instance.initialize(inputs, Against::PageBefore)) ||
      failed(instance.call()))
    return failure();
  RunResult result{instance.copyOutputs()};
  if (options.guardPages) {
    Instance second(*model, *interface, loc);
    if (failed(second.initialize(inputs, Against::PageAfter)) ||
        failed(second.call()))
      return failure();
    if (second.copyOutputs() != result.outputs)
      return emitError(loc) << "the results depend on memory that the model "
                               "never wrote; unless it reads a tensor.empty, "
                               "report this as a fault of the compiler";
  }
  if (options.repeat > 0 && failed(timeCalls(instance, options.repeat,
                                             interface->steps.size(), result)))
    return failure();
  return result;
}
