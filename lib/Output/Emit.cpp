#include "lib/Output/Emit.h"

#include "lib/Output/MachineModule.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Object/ObjectFile.h"

using namespace mlir;
using namespace tosac;

LogicalResult tosac::emitLLVMIR(ModuleOp module, raw_ostream &os) {
  FailureOr<MachineModule> machine = MachineModule::create(module);
  if (failed(machine))
    return failure();
  machine->getIR().print(os, /*AAW=*/nullptr);
  return success();
}

LogicalResult tosac::emitAssembly(ModuleOp module, raw_ostream &os) {
  FailureOr<MachineModule> machine = MachineModule::create(module);
  if (failed(machine))
    return failure();
  FailureOr<SmallVector<char, 0>> text =
      machine->generate(llvm::CodeGenFileType::AssemblyFile);
  if (succeeded(text))
    os << makeAssemblyPortable(StringRef(text->data(), text->size()), machine->getMachine());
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

FailureOr<Footprint> tosac::emitObject(ModuleOp module, raw_ostream &os) {
  FailureOr<MachineModule> machine = MachineModule::create(module);
  if (failed(machine))
    return failure();
  llvm::Module &ir = machine->getIR();
  FrameSizes frames;
  ir.getContext().setDiagnosticHandler(
      std::make_unique<FrameSizeCollector>(frames));
  for (llvm::Function &function : ir)
    function.addFnAttr("warn-stack-size", "0");
  FailureOr<SmallVector<char, 0>> bytes =
      machine->generate(llvm::CodeGenFileType::ObjectFile);
  if (failed(bytes))
    return failure();
  auto object = llvm::object::ObjectFile::createObjectFile(
      llvm::MemoryBufferRef(StringRef(bytes->data(), bytes->size()), ""));
  if (!object)
    return emitError(module.getLoc()) << "cannot measure the object file: "
                                      << llvm::toString(object.takeError());

  Footprint footprint;
  for (const llvm::object::SectionRef &section : (*object)->sections()) {
    if (section.isText())
      footprint.codeBytes += section.getSize();
    else if (section.isBerkeleyText() || section.isBerkeleyData())
      footprint.constantBytes +=
          llvm::alignTo(section.getSize(), section.getAlignment());
  }
  footprint.arenaBytes = machine->getInterface().arenaBytes;
  if (auto *run = ir.getFunction(machine->getInterface().getRunSymbol()))
    footprint.stackBytes = getDeepestStack(*run, frames);
  os << *bytes;
  return footprint;
}
