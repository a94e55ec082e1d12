#ifndef TOSAC_LIB_KERNELS_FUSION_BODYREADER_H
#define TOSAC_LIB_KERNELS_FUSION_BODYREADER_H

#include "lib/Kernels/Expr/Program.h"
#include "lib/Kernels/Fusion/Nest.h"

namespace tosac::kernel {

/// The element of `tensor` at `form`, plus `offset` if given: a constant where
/// that is known, and a load otherwise.
const Expr *readElement(ExprGraph &graph, mlir::Value tensor, const Form &form,
                        const Expr *offset = nullptr);

/// Adds the body of one Linalg op to a program.
class BodyReader {
public:
  /// `indices` gives the op's loops as forms over the program's.
  BodyReader(Program &program, llvm::ArrayRef<Form> indices)
      : program(program), graph(program.graph), indices(indices) {}

  void bind(mlir::Value argument, const Expr *node) { nodes[argument] = node; }
  /// A scalar, which may come from outside the body.
  const Expr *read(mlir::Value scalar);
  /// Adds the body's checks to the program, and returns what it yields.
  llvm::SmallVector<const Expr *> readBody(mlir::Block &body);

private:
  const Expr *readResult(mlir::OpResult result);
  const Expr *readExtract(mlir::Value tensor, mlir::ValueRange subscripts);
  const Expr *readConversion(mlir::Operation *op, const Expr *x);
  const Expr *readIntegerOp(mlir::OpResult result,
                            llvm::ArrayRef<const Expr *> x);

  Program &program;
  ExprGraph &graph;
  llvm::ArrayRef<Form> indices;
  llvm::DenseMap<mlir::Value, const Expr *> nodes;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_BODYREADER_H
