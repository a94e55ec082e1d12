#ifndef TOSAC_LIB_KERNELS_PEAK_H
#define TOSAC_LIB_KERNELS_PEAK_H

#include "lib/Target/CodegenProfile.h"

#include "mlir/IR/BuiltinOps.h"

namespace tosac {

/// Adds the kernel `func.func @name(!llvm.ptr)` to `module`: a bare loop of the
/// multiply-add that `cpu` uses for i8, or for f32. Its argument is 4 KiB of
/// zeroed memory. Returns the number of multiply-adds in one call.
int64_t buildPeakKernel(mlir::ModuleOp module, llvm::StringRef name,
                        const CodegenProfile &cpu, bool isFloat);

/// The same for a loop that reads all but a few of the first `bytes` of its
/// argument. Returns the number of bytes that one call reads.
int64_t buildReadingKernel(mlir::ModuleOp module, llvm::StringRef name,
                           const CodegenProfile &cpu, int64_t bytes);

} // namespace tosac

#endif // TOSAC_LIB_KERNELS_PEAK_H
