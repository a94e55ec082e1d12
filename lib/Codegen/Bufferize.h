// The steps of `tosac-bufferize`.

#ifndef TOSAC_LIB_CODEGEN_BUFFERIZE_H
#define TOSAC_LIB_CODEGEN_BUFFERIZE_H

#include "lib/Dialect/Interface.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace tosac {

/// The module's read-only data. Equal attributes share one global.
class ConstantPool {
public:
  explicit ConstantPool(mlir::ModuleOp module) : module(module) {}

  /// The address of `elements` in their storage layout.
  mlir::FailureOr<mlir::Value> getAddress(mlir::OpBuilder &builder,
                                          mlir::Location loc,
                                          mlir::Attribute elements);

private:
  mlir::ModuleOp module;
  llvm::DenseMap<mlir::Attribute, mlir::LLVM::GlobalOp> globals;
};

/// The tensor in `buffer`, which nothing else may use from here on.
mlir::Value adoptBuffer(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value buffer, bool writable);

struct RunFunction {
  mlir::func::FuncOp function;
  /// The address of each variable, of which all its buffers are views.
  llvm::SmallVector<mlir::Value> variables;
};

/// Replaces `entry` by the run and init functions, and its arguments, results,
/// variables and constants by buffers.
mlir::FailureOr<RunFunction> lowerBoundary(mlir::func::FuncOp entry,
                                           ConstantPool &pool,
                                           ModelInterface &interface);

/// Replaces each `tosa.custom` by a call on buffers.
mlir::LogicalResult lowerCustomOps(mlir::func::FuncOp run, ConstantPool &pool,
                                   ModelInterface &interface);

/// Keeps the time that bufferization takes in step with the model.
void cutUpdateChains(mlir::func::FuncOp run);

/// Gives each memref that control flow carries or selects a buffer of its own.
mlir::LogicalResult pinCarriedBuffers(mlir::func::FuncOp run);

/// The buffer of which `buffer` is the whole, in the same order.
mlir::Value stripWholeViews(mlir::Value buffer);

/// Removes the copies from and to `variables` that no op could tell from using
/// the variable itself. No buffer may be carried by control flow.
void keepVariablesInPlace(mlir::func::FuncOp run,
                          llvm::ArrayRef<mlir::Value> variables);

} // namespace tosac

#endif // TOSAC_LIB_CODEGEN_BUFFERIZE_H
