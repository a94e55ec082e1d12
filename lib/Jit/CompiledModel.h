#ifndef TOSAC_LIB_JIT_COMPILEDMODEL_H
#define TOSAC_LIB_JIT_COMPILEDMODEL_H

#include "lib/Dialect/Interface.h"

#include <functional>
#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace tosac {

/// A model's machine code, loaded into this process. It holds no state of the
/// model's: any number of threads may call it at once, each on its own arena.
class CompiledModel {
public:
  /// Called as each `TimedStep` begins, and with -1 as it ends.
  using StepObserver = std::function<void(int32_t step)>;

  /// Loads a module that the codegen stage has compiled for this machine. The
  /// module may then go, but the interface's types belong to its context. A
  /// failure has been reported as a diagnostic.
  static mlir::FailureOr<CompiledModel> load(mlir::ModuleOp module,
                                             StepObserver observer = nullptr);
  CompiledModel(CompiledModel &&) noexcept;
  ~CompiledModel();

  const ModelInterface &getInterface() const { return interface; }

  /// Sets the model's variables in an arena.
  void initialize(void *arena) const { initFunction(arena); }

  /// `buffers` are the arena, the inputs and the outputs. Returns 0, or a
  /// status that `ModelInterface::failures` explains.
  int run(llvm::ArrayRef<void *> buffers) const {
    assert(buffers.size() ==
           1 + interface.inputs.size() + interface.outputs.size());
    return runFunction(buffers.data());
  }

private:
  CompiledModel();
  llvm::Error link(llvm::SmallVector<char, 0> object);

  ModelInterface interface;
  /// The code holds its address.
  std::unique_ptr<StepObserver> observer;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  void (*initFunction)(void *arena) = nullptr;
  int (*runFunction)(void *const *buffers) = nullptr;
};

} // namespace tosac

#endif // TOSAC_LIB_JIT_COMPILEDMODEL_H
