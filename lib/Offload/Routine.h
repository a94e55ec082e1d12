// Builds the functions that stand between a model's tensors and a driver.

#ifndef TOSAC_LIB_OFFLOAD_ROUTINE_H
#define TOSAC_LIB_OFFLOAD_ROUTINE_H

#include "lib/Offload/Count.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/SymbolTable.h"

namespace tosac {

/// A tensor of `bytes`, built at the builder's position.
mlir::Value createByteConstant(mlir::OpBuilder &builder, mlir::Location loc,
                               llvm::ArrayRef<char> bytes);

template <typename Struct>
llvm::ArrayRef<char> viewBytes(const Struct &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

/// The builder of one function's body, and of the op that calls it (see
/// `routineDomain`). Each method that takes a tensor gives its address.
class Routine : public mlir::ImplicitLocOpBuilder {
public:
  /// The op will come before `anchor`. `symbols` are those of the module, which
  /// must not define any C function that is called.
  Routine(mlir::SymbolTable &symbols, mlir::Operation *anchor,
          mlir::Location loc, const llvm::Twine &name);

  mlir::Value read(mlir::Value tensor);
  mlir::Value readBytes(llvm::ArrayRef<char> bytes);
  /// Adds a result.
  mlir::Value write(mlir::Type tensorType);
  /// Adds a result that nothing else uses, so it is in the arena for just as
  /// long as the routine runs.
  mlir::Value reserve(int64_t bytes);
  /// Builds the op, and returns its results in the order that they were added.
  mlir::ValueRange finish();

  mlir::Type getPointerType() { return getType<mlir::LLVM::LLVMPointerType>(); }
  mlir::Value getState() { return body->getArgument(0); }
  mlir::Value loadContext();
  mlir::Value getNull();
  mlir::Value advance(mlir::Value pointer, Count bytes);
  /// Room on the stack for `count` of `type`.
  mlir::Value allocate(mlir::Type type, int64_t count);
  void storeElement(mlir::Value array, int64_t index, mlir::Value value);
  void copy(mlir::Value to, mlir::Value from, int64_t bytes);

  /// Calls a C function. A null `result` is void.
  mlir::Value call(llvm::StringRef name, mlir::Type result,
                   mlir::ValueRange arguments);
  /// Ends the model's run unless `status` is 0, and blames that function.
  void requireSuccess(mlir::Value status, llvm::StringRef name);
  /// Ends the model's run unless `pointer` is aligned. Only the caller's own
  /// buffers can fail this.
  void requireAligned(mlir::Value pointer, int64_t alignment);
  mlir::Value isZero(mlir::Value number);

private:
  mlir::SymbolTable &symbols;
  mlir::Operation *anchor;
  mlir::LLVM::LLVMFuncOp function;
  mlir::Block *body;
  llvm::SmallVector<mlir::Value> operands;
  llvm::SmallVector<mlir::Type> results;
};

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_ROUTINE_H
