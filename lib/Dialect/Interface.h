// What a compiled model looks like from outside. The passes of the codegen
// stage record it on the module, so a dump of that stage is complete.

#ifndef TOSAC_LIB_DIALECT_INTERFACE_H
#define TOSAC_LIB_DIALECT_INTERFACE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tosac {

/// The alignment of the arena, of each buffer in it and of each constant.
constexpr int64_t bufferAlignment = 64;

/// The bytes that one element takes in memory. An integer is sign-extended to
/// a power of two, so i4 takes 1 and i48 takes 8; i1 is a byte, 0 or 1.
int64_t getStorageBytes(mlir::Type elementType);

/// A dense, row-major tensor that crosses the C interface.
struct TensorPort {
  /// The model's name for it: any bytes, or none.
  std::string name;
  /// Static. The element is a float, or an integer that is unsigned where the
  /// model's was unsigned or quantised to an unsigned type.
  mlir::RankedTensorType type;
  /// The element type that the model declared, if that was a quantised one.
  mlir::Type quantised;
  /// Where the arena has room for the tensor, if it was planned with that.
  std::optional<int64_t> arenaOffset;

  int64_t getBytes() const {
    return type.getNumElements() * getStorageBytes(type.getElementType());
  }
};

/// A C function that the user provides for a `tosa.custom` operator.
struct CustomFunction {
  std::string symbol, domain, operatorName;
  std::vector<TensorPort> inputs, outputs;
};

/// A kernel or loop nest that is timed on its own.
struct TimedStep {
  std::string description;
  /// Multiply-accumulates in one execution, or 0.
  int64_t macs = 0;
  /// Whether those are on floats.
  bool isFloat = false;
  /// The bytes of tensors and weights that one execution reads and writes.
  int64_t bytes = 0;
  /// Its name in the model, or else its place in the source. May be empty.
  std::string layer;
};

struct ModelInterface {
  /// The prefix of the C functions.
  std::string name;
  std::vector<TensorPort> inputs, outputs;
  int64_t arenaBytes = 0;
  /// What each status of the run function means; the first is status 1.
  std::vector<std::string> failures;
  std::vector<CustomFunction> customFunctions;
  /// Whether the code calls `<name>_run_region`, as a bundle's does.
  bool callsRegions = false;
  /// Empty unless the model was compiled for profiling.
  std::vector<TimedStep> steps;
  /// The variables are this many bytes at the start of the arena, laid out the
  /// same whatever the inputs' shapes.
  int64_t stateBytes = 0;
  /// The size of the weight file that the init function takes, or 0.
  int64_t weightBytes = 0;
  /// If there are any, they have the run functions and all that goes with
  /// those. Each is named after this one, with '_' and a name of its own.
  std::vector<ModelInterface> entries;

  /// The interfaces that have a run function.
  llvm::ArrayRef<ModelInterface> getRunnable() const {
    return entries.empty() ? llvm::ArrayRef(*this) : llvm::ArrayRef(entries);
  }
  std::string getRunSymbol() const { return name + "_run"; }
  std::string getInitSymbol() const { return name + "_init"; }
  std::string getArenaBytesSymbol() const { return name + "_arena_bytes"; }
  std::string getRunRegionSymbol() const { return name + "_run_region"; }
};

/// Reads the interface of a module that the codegen stage has compiled.
mlir::FailureOr<ModelInterface> getModelInterface(mlir::ModuleOp module);

/// Replaces the module's record of its interface.
void setModelInterface(mlir::ModuleOp module, const ModelInterface &interface);

/// Code compiled for profiling calls `void (int32_t step)` by this name as each
/// step begins, and with -1 as it ends.
constexpr llvm::StringLiteral stepHookName = "tosac_enter_step";

/// A `tosa.custom` of this domain runs a region of a bundle. Its operator name
/// is the region's number.
constexpr llvm::StringLiteral regionDomain = "tosac.region";

} // namespace tosac

#endif // TOSAC_LIB_DIALECT_INTERFACE_H
