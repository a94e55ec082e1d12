// How the passes of this stage move between memrefs and pointers.
//
// A `builtin.unrealized_conversion_cast` between the two stands for the address
// of the memref's first element, whatever offset its layout names. So
// arguments, constants and the arena are pointers from the start, and a memref
// never has a descriptor.

#ifndef TOSAC_LIB_CODEGEN_BUFFERS_H
#define TOSAC_LIB_CODEGEN_BUFFERS_H

#include "lib/Dialect/Interface.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace tosac {

/// The memref, of static shape and strides, that begins at `pointer`.
mlir::Value viewPointer(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value pointer, mlir::MemRefType type);

/// The address of the first element of `buffer`.
mlir::Value getAddress(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value buffer);

/// The address `bytes` past `pointer`.
mlir::Value advancePointer(mlir::OpBuilder &builder, mlir::Location loc,
                           mlir::Value pointer, int64_t bytes);

/// The allocation or pointer that `buffer` is a view of. Until the arena is
/// planned, buffers with different roots do not overlap.
mlir::Value getRootBuffer(mlir::Value buffer);

/// `buffer` before any `memref.cast`, where its type says most.
mlir::Value stripMemRefCasts(mlir::Value buffer);

/// The row-major memref with the shape and elements of `type`.
mlir::MemRefType getDenseBufferType(mlir::ShapedType type);

/// Whether the shape is static and the elements are adjacent and row-major.
bool isDenseBuffer(mlir::MemRefType type);

/// The bytes of a dense buffer of static shape.
int64_t getBufferBytes(mlir::ShapedType type);

/// The bits of a pointer, and of `index`, on the module's target.
mlir::FailureOr<unsigned> getPointerBits(mlir::ModuleOp module);

/// A model between `tosac-bufferize` and `tosac-lower-to-llvm`.
struct BufferizedModel {
  ModelInterface interface;
  mlir::func::FuncOp run;
};

mlir::FailureOr<BufferizedModel> getBufferizedModel(mlir::ModuleOp module);

/// Appends a function to the module, with an empty body block if `define`.
mlir::func::FuncOp appendFunction(mlir::ModuleOp module, mlir::Location loc,
                                  llvm::StringRef name, mlir::TypeRange inputs,
                                  mlir::TypeRange results, bool define);

} // namespace tosac

#endif // TOSAC_LIB_CODEGEN_BUFFERS_H
