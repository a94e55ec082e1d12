// A compiled model's large constants as one block of bytes. LLVM would copy
// them three times on the way to an object file, so it never sees them.

#ifndef TOSAC_LIB_OUTPUT_WEIGHTIMAGE_H
#define TOSAC_LIB_OUTPUT_WEIGHTIMAGE_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

#include <vector>

namespace tosac {

/// It views the constants' bytes, which their context owns.
class WeightImage {
public:
  WeightImage() = default;
  /// Lays out the large constants that only functions which pass `canReach`
  /// use, in the module's order.
  WeightImage(mlir::ModuleOp module,
              llvm::function_ref<bool(mlir::LLVM::LLVMFuncOp)> canReach);

  /// Erases those constants from the module. A function then finds them past
  /// the address that `getStart` builds at its beginning.
  void redirectUses(
      llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::LLVM::LLVMFuncOp)>
          getStart);

  int64_t getBytes() const { return bytes; }
  /// Of the contents and the layout.
  uint64_t computeHash() const;
  void write(llvm::raw_ostream &os) const;

private:
  struct Piece {
    int64_t offset;
    llvm::ArrayRef<char> contents;
    mlir::LLVM::GlobalOp global;
    llvm::SmallVector<mlir::LLVM::AddressOfOp> uses;
  };
  std::vector<Piece> pieces;
  int64_t bytes = 0;
};

} // namespace tosac

#endif // TOSAC_LIB_OUTPUT_WEIGHTIMAGE_H
