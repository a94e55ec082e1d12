#ifndef TOSAC_LIB_OUTPUT_MACHINEMODULE_H
#define TOSAC_LIB_OUTPUT_MACHINEMODULE_H

#include "lib/Dialect/Interface.h"
#include "lib/Output/ObjectCode.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CodeGen.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace tosac {

/// `void (void *arena)` and `int (void *const *buffers)`, for callers that know
/// neither the model's name nor its number of tensors until they run.
constexpr llvm::StringLiteral packedInitSymbol = "tosa_compile_init";
constexpr llvm::StringLiteral packedRunSymbol = "tosa_compile_run";
/// In the place of the first, for code with a weight file. An entry point has
/// the second with '_' and its name.
constexpr llvm::StringLiteral packedWeightInitSymbol =
    "tosa_compile_init_with_weights";

/// A compiled model as optimised LLVM IR for the CPU of its profile.
class MachineModule {
public:
  /// Only for text does the IR hold all the weights. The JIT runs no
  /// constructors.
  enum class Use { Text, Object, Jit };
  static mlir::FailureOr<MachineModule> create(mlir::ModuleOp source, Use use);
  MachineModule(MachineModule &&) noexcept;
  ~MachineModule();

  const ModelInterface &getInterface() const { return interface; }
  const llvm::TargetMachine &getMachine() const { return *machine; }
  llvm::Module &getIR() const { return *ir; }
  bool usesOpenMP() const { return ir->getFunction("GOMP_parallel"); }

  /// Adds a function for this CPU, or takes the declaration of that name, and
  /// moves `builder` into its empty body.
  llvm::Function *define(llvm::IRBuilder<> &builder, llvm::StringRef name,
                         llvm::GlobalValue::LinkageTypes linkage,
                         llvm::Type *result,
                         llvm::ArrayRef<llvm::Type *> parameters = {});

  /// Defines the functions of the packed symbols above.
  mlir::LogicalResult addPackedFunctions();

  /// These run LLVM's back end, which changes the IR: call one of them, once.
  mlir::FailureOr<llvm::SmallVector<char, 0>> generateAssembly() {
    return generate(llvm::CodeGenFileType::AssemblyFile);
  }
  mlir::FailureOr<ObjectCode> generateObject();

private:
  explicit MachineModule(mlir::Location loc);
  void translate(mlir::ModuleOp source, bool appendsWeights);
  void addWeightSection();
  void addForkHandler();
  mlir::FailureOr<llvm::SmallVector<char, 0>>
  generate(llvm::CodeGenFileType kind);

  mlir::Location loc;
  ModelInterface interface;
  /// Those that the IR only declares.
  WeightImage weights;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> ir;
};

/// LLVM's middle end, cut down to what each kind of function gains from.
void optimizeModule(llvm::Module &module, llvm::TargetMachine &machine);

/// Respells LLVM's assembly where GNU's assembler, or LLVM's own, would refuse
/// it.
std::string makeAssemblyPortable(llvm::StringRef text,
                                 const llvm::TargetMachine &machine);

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_MACHINEMODULE_H
