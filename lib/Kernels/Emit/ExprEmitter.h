#ifndef TOSAC_LIB_KERNELS_EMIT_EXPREMITTER_H
#define TOSAC_LIB_KERNELS_EMIT_EXPREMITTER_H

#include "lib/Kernels/Emit/KernelBuilder.h"

namespace tosac::kernel {

/// Computes expressions at one point of a loop nest, or at a run of points
/// along one loop. What is the same in every lane is computed once, as a
/// scalar.
class ExprEmitter {
public:
  ExprEmitter(KernelBuilder &kernel, llvm::ArrayRef<Index> indices,
              int vectorLoop, Lanes lanes)
      : k(kernel), indices(indices), vectorLoop(vectorLoop), lanes(lanes) {}

  void bind(const Expr *node, mlir::Value value) { values[node] = value; }
  /// A scalar or a vector of the node's type.
  mlir::Value emit(const Expr *node);
  /// A vector of `element`, or a scalar if there is no vector loop.
  mlir::Value emitInLanes(const Expr *node, mlir::Type element);
  /// Stores `node` at `form`, converted to the pointer's element type.
  void store(const Expr *node, Pointer pointer, const Form &form);
  /// The same at several points with equal lanes, whose values narrow as one
  /// vector.
  static void store(llvm::MutableArrayRef<ExprEmitter> points, const Expr *node,
                    Pointer pointer, const Form &form);
  void check(const Expr *condition, llvm::StringRef message);

private:
  int64_t laneStride(const Form &form) const {
    return vectorLoop == kNoLoop ? 0 : form.strides[vectorLoop];
  }
  /// `nodes` as these types, all vectors if any is.
  Values emitAlike(llvm::ArrayRef<const Expr *> nodes, mlir::TypeRange types);
  mlir::Value compute(const Expr &node);
  mlir::Value emitIndex(const Expr &node);
  mlir::Value emitByteLookup(const Expr &node);
  mlir::Value emitLoad(const Expr &node);
  mlir::Value emitBinary(const Expr &node);
  mlir::Value emitHighProduct(const Expr &node, mlir::Value a, mlir::Value b);
  /// A FloatScale with `kScaledZeroBits` not yet taken off.
  mlir::Value emitScaledBits(const Expr &node);
  mlir::Value emitOpaque(const Expr &node);
  mlir::Value limit(mlir::Value value, Range known, Range wanted);
  /// The lanes of `node` at this point, and then at each of `others`.
  mlir::Value narrow(const Expr *node, mlir::Type element,
                     llvm::MutableArrayRef<ExprEmitter> others = {});
  void storeLanes(mlir::Value value, Pointer pointer, const Form &form);

  KernelBuilder &k;
  llvm::SmallVector<Index, 6> indices;
  int vectorLoop;
  Lanes lanes;
  llvm::DenseMap<const Expr *, mlir::Value> values;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EMIT_EXPREMITTER_H
