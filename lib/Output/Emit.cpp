#include "lib/Output/Emit.h"

#include "lib/Offload/Contract.h"
#include "lib/Output/MachineModule.h"
#include "lib/Placement/Estimate.h"
#include "lib/Target/Cost/Roofline.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

LogicalResult tosac::emitLLVMIR(ModuleOp module, raw_ostream &os) {
  FailureOr<MachineModule> machine =
      MachineModule::create(module, MachineModule::Use::Text);
  if (failed(machine))
    return failure();
  machine->getIR().print(os, /*AAW=*/nullptr);
  return success();
}

LogicalResult tosac::emitAssembly(ModuleOp module, raw_ostream &os) {
  FailureOr<MachineModule> machine =
      MachineModule::create(module, MachineModule::Use::Text);
  if (failed(machine))
    return failure();
  FailureOr<SmallVector<char, 0>> text = machine->generateAssembly();
  if (succeeded(text))
    os << makeAssemblyPortable(StringRef(text->data(), text->size()),
                               machine->getMachine());
  return text;
}

using FrameSizes = DenseMap<const llvm::Function *, int64_t>;

namespace {
/// LLVM tells the size of a frame only in its warning about a large one.
struct FrameSizeCollector : llvm::DiagnosticHandler {
  explicit FrameSizeCollector(FrameSizes &sizes) : sizes(sizes) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    const auto *frame = dyn_cast<llvm::DiagnosticInfoStackSize>(&info);
    if (frame)
      sizes[&frame->getFunction()] = frame->getStackSize();
    return frame;
  }

  FrameSizes &sizes;
};
} // namespace

/// The deepest chain of frames from `root`, counting every function that one
/// names as called. Generated code has no recursion.
static int64_t getDeepestStack(const llvm::Function &root,
                               const FrameSizes &frames) {
  // x86 pushes the return address outside the frame.
  int64_t perCall = root.getParent()->getTargetTriple().isX86() ? 8 : 0;
  int64_t deepest = 0;
  SmallVector<std::pair<const llvm::Function *, int64_t>> pending{{&root, 0}};
  while (!pending.empty()) {
    auto [function, depth] = pending.pop_back_val();
    depth += frames.lookup(function) + perCall;
    deepest = std::max(deepest, depth);
    for (const llvm::Instruction &instruction : llvm::instructions(function))
      for (const llvm::Value *operand : instruction.operand_values())
        if (const auto *callee = dyn_cast<llvm::Function>(operand))
          if (!callee->isDeclaration())
            pending.emplace_back(callee, depth);
  }
  return deepest;
}

/// A CPU's code has a known size, so only here is a model refused for memory.
/// The inputs and outputs are the caller's to place, and draw only a warning.
/// So does code that calls a driver, whose memories are often only examples.
static LogicalResult checkFitsMemories(ModuleOp module,
                                       const ModelInterface &interface,
                                       const Footprint &size) {
  const Profile *profile = getTargetProfile(module);
  bool callsDriver = marks::driverAlignment.get(module) != nullptr;
  if (!profile || (!profile->units.empty() && !callsDriver))
    return success(profile);
  int64_t ports = 0;
  for (const ModelInterface &entry : interface.getRunnable()) {
    int64_t own = 0;
    for (const TensorPort &port :
         llvm::concat<const TensorPort>(entry.inputs, entry.outputs))
      own += port.arenaOffset ? 0 : port.getBytes();
    ports = std::max(ports, own);
  }
  for (int64_t extra : {int64_t{0}, ports}) {
    std::vector<MemoryUse> uses = fillMemories(*profile, size.getFlashBytes(),
                                               size.getRamBytes() + extra);
    const MemoryUse *full = findOverfull(uses);
    if (!full)
      continue;
    bool warns = extra != 0 || callsDriver;
    (warns ? emitWarning(module.getLoc()) : emitError(module.getLoc()))
        << llvm::formatv(
               "the model does not fit the memories of '{0}'{1}: '{2}' is {3} "
               "bytes short, with {4} of arena and stack and {5} of code and "
               "constants; use --config=size or smaller inputs, or add to "
               "\"memories\"",
               profile->name, extra ? " beside its inputs and outputs" : "",
               full->name, full->usedBytes - full->capacityBytes,
               size.getRamBytes(), size.getFlashBytes());
    return success(warns);
  }
  if (const Memory *home = getWeightMemory(*profile);
      home && home->readOnly && size.getFlashBytes() > home->bytes)
    emitWarning(module.getLoc()) << llvm::formatv(
        "'{0}' of '{1}' is {2} bytes short for the code and constants, so the "
        "firmware must load the rest into another memory",
        home->name, profile->name, size.getFlashBytes() - home->bytes);
  return success();
}

FailureOr<Footprint> tosac::emitObject(ModuleOp module, raw_ostream &os) {
  FailureOr<MachineModule> machine =
      MachineModule::create(module, MachineModule::Use::Object);
  if (failed(machine))
    return failure();
  llvm::Module &ir = machine->getIR();
  FrameSizes frames;
  ir.getContext().setDiagnosticHandler(
      std::make_unique<FrameSizeCollector>(frames));
  for (llvm::Function &function : ir)
    function.addFnAttr("warn-stack-size", "0");
  FailureOr<ObjectCode> code = machine->generateObject();
  if (failed(code))
    return failure();
  auto object = llvm::object::ObjectFile::createObjectFile(
      llvm::MemoryBufferRef(llvm::toStringRef(code->withoutWeights), ""));
  if (!object)
    return emitError(module.getLoc()) << "cannot measure the object file: "
                                      << llvm::toString(object.takeError());

  Footprint footprint{.constantBytes = code->weights.getBytes() +
                                       machine->getInterface().weightBytes};
  for (const llvm::object::SectionRef &section : (*object)->sections()) {
    if (section.isText())
      footprint.codeBytes += section.getSize();
    else if (section.isBerkeleyText() || section.isBerkeleyData())
      footprint.constantBytes +=
          llvm::alignTo(section.getSize(), section.getAlignment());
  }
  footprint.arenaBytes = machine->getInterface().arenaBytes;
  for (const ModelInterface &entry : machine->getInterface().getRunnable())
    if (auto *run = ir.getFunction(entry.getRunSymbol()))
      footprint.stackBytes =
          std::max(footprint.stackBytes, getDeepestStack(*run, frames));
  if (failed(checkFitsMemories(module, machine->getInterface(), footprint)))
    return failure();
  code->write(os);
  return footprint;
}
