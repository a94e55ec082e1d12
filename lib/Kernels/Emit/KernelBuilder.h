#ifndef TOSAC_LIB_KERNELS_EMIT_KERNELBUILDER_H
#define TOSAC_LIB_KERNELS_EMIT_KERNELBUILDER_H

#include "lib/Kernels/Emit/Emitter.h"
#include "lib/Kernels/Expr/Expr.h"
#include "lib/Target/Profile/Cpu.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/TargetParser/Triple.h"

namespace tosac::kernel {

/// What kernels are written for.
struct Machine {
  /// The 32-bit lanes of a vector register.
  int64_t lanes() const { return cpu.vectorBits / 32; }
  bool isX86() const { return llvm::Triple(cpu.triple).isX86(); }

  const CodegenProfile &cpu;
  bool preferSize = false;
  int64_t threads = 1;
  bool hasAvx2 = hasFeature(cpu, "avx2");
  /// 32-bit Arm has a feature of this name too, with other intrinsics.
  bool hasNeon =
      llvm::Triple(cpu.triple).isAArch64() && hasFeature(cpu, "neon");
};

/// Writes one kernel function, and collects what its launch must pass.
class KernelBuilder : public Emitter {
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

  /// Read-only data.
  Pointer constant(llvm::ArrayRef<char> bytes, mlir::Type element);
  template <typename Number>
  Pointer numbers(llvm::ArrayRef<Number> values, mlir::Type element) {
    return constant(encode(values, element), element);
  }
  /// Memory of each task's own, with undefined contents.
  Pointer scratch(int64_t count, mlir::Type element);

  /// How many tasks `work`, in multiply-adds, is worth.
  int64_t tasksFor(int64_t work) const;
  /// Shares `units` out between at most `tasks` tasks, and gives this task's
  /// part. No part is empty. At most once in a kernel.
  std::pair<Index, Index> share(int64_t units, int64_t tasks);

  /// Ends the function. Nothing may be emitted after this.
  mlir::OwningOpRef<mlir::func::FuncOp> finish();
  /// Replaces the outputs by a launch of `callee` before `position`.
  void launch(mlir::Operation *position, mlir::func::FuncOp callee,
              llvm::StringRef description, int64_t macs);

  const Machine &machine;

private:
  template <typename Number>
  static std::vector<char> encode(llvm::ArrayRef<Number> values,
                                  mlir::Type element);

  mlir::Value addArgument(bool isInput);
  int64_t alignment() const { return machine.preferSize ? 4 : kCacheLineBytes; }

  mlir::OwningOpRef<mlir::func::FuncOp> function;
  mlir::Value blobArgument, scratchArgument, task;
  /// Null stands for the blob, and for the scratch memory.
  Values inputs, results, destinations;
  llvm::DenseMap<mlir::Value, Pointer> tensors;
  llvm::DenseMap<const Buffer *, Pointer> buffers;
  std::vector<char> blob;
  int64_t scratchBytes = 0, taskCount = 1;
};

template <typename Number>
std::vector<char> KernelBuilder::encode(llvm::ArrayRef<Number> values,
                                        mlir::Type element) {
  size_t size = bytesOf(element);
  bool isFloat = element.isF32();
  std::vector<char> bytes(values.size() * size);
  char *next = bytes.data();
  for (Number value : values) {
    uint64_t bits =
        isFloat ? llvm::bit_cast<uint32_t>(float(value)) : int64_t(value);
    for (size_t byte = 0; byte < size; ++byte)
      *next++ = char(bits >> 8 * byte);
  }
  return bytes;
}

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_KERNELBUILDER_H
