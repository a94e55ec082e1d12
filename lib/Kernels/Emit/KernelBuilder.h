#ifndef TOSAC_LIB_KERNELS_EMIT_KERNELBUILDER_H
#define TOSAC_LIB_KERNELS_EMIT_KERNELBUILDER_H

#include "lib/Kernels/Emit/VectorBuilder.h"
#include "lib/Kernels/Expr/Expr.h"
#include "lib/Kernels/Isa/Machine.h"
#include "lib/Kernels/Weights/Packing.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tosac::kernel {

/// What a profile says about a launch.
struct Work {
  std::string description;
  int64_t macs = 0, bytes = 0;
};

/// Writes one kernel function, and collects what its launch must pass.
class KernelBuilder : public VectorBuilder {
public:
  KernelBuilder(mlir::Location loc, const Machine &machine);

  /// Where a tensor is. One that is not yet known becomes an input.
  Pointer tensor(mlir::Value value);
  /// Makes `result` an output. It keeps the elements of `destination`, if one
  /// is given, that the kernel does not write.
  void addOutput(mlir::Value result, mlir::Value destination);
  /// From now on `value` is at `pointer`, in that pointer's element type.
  void bind(mlir::Value value, Pointer pointer) { tensors[value] = pointer; }
  /// Where the data of a Load is. Known data may be read one element past its
  /// end.
  Pointer buffer(const Expr &load);

  /// Read-only data of this launch's own.
  Pointer constant(llvm::ArrayRef<char> bytes, mlir::Type element);
  template <typename Number>
  Pointer numbers(llvm::ArrayRef<Number> values, mlir::Type element) {
    std::vector<char> bytes(values.size() * bytesOf(element));
    encodeNumbers(values, element, bytes.data());
    return constant(bytes, element);
  }
  /// Read-only bytes that other launches may share.
  Pointer shared(mlir::ElementsAttr bytes, mlir::Type element);
  /// Memory of each task's own, with undefined contents.
  Pointer scratch(int64_t count, mlir::Type element);

  /// Shares `units` out between at most `tasks` tasks, and gives this task's
  /// part. No part is empty. At most once in a kernel.
  std::pair<Index, Index> share(int64_t units, int64_t tasks);

  /// Ends the function. Nothing may be emitted after this.
  mlir::OwningOpRef<mlir::func::FuncOp> finish();
  /// Replaces the outputs by a launch of `callee` before `position`.
  void launch(mlir::Operation *position, mlir::func::FuncOp callee,
              const Work &work);

  const Machine &machine;

private:
  mlir::Value addArgument(bool isInput);
  int64_t alignment() const {
    return machine.preferSize ? 4 : machine.cpu.tuning.alignment;
  }

  mlir::OwningOpRef<mlir::func::FuncOp> function;
  mlir::Value blobArgument, scratchArgument, task;
  /// Null stands for the blob, and for the scratch memory.
  llvm::SmallVector<mlir::OpFoldResult> inputs;
  Values results, destinations;
  llvm::DenseMap<mlir::Value, Pointer> tensors;
  llvm::DenseMap<const Buffer *, Pointer> buffers;
  std::vector<char> blob;
  int64_t scratchBytes = 0, scratchAlignment = 1, taskCount = 1;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_KERNELBUILDER_H
