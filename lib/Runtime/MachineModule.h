#ifndef TOSAC_LIB_RUNTIME_MACHINEMODULE_H
#define TOSAC_LIB_RUNTIME_MACHINEMODULE_H

#include "lib/Dialect/Interface.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CodeGen.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace tosac {

/// A compiled model as optimised LLVM IR for the CPU of its profile.
class MachineModule {
public:
  static mlir::FailureOr<MachineModule> create(mlir::ModuleOp source);
  MachineModule(MachineModule &&) noexcept;
  ~MachineModule();

  const ModelInterface &getInterface() const { return interface; }
  llvm::Module &getIR() const { return *ir; }
  bool usesOpenMP() const { return ir->getFunction("GOMP_parallel"); }

  /// Runs LLVM's back end, which changes the IR: call it once.
  mlir::FailureOr<llvm::SmallVector<char, 0>>
  generate(llvm::CodeGenFileType kind);

private:
  explicit MachineModule(mlir::Location loc);

  mlir::Location loc;
  ModelInterface interface;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> ir;
};

/// LLVM's middle end, cut down to what each kind of function gains from.
void optimizeModule(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace tosac

#endif // TOSAC_LIB_RUNTIME_MACHINEMODULE_H
