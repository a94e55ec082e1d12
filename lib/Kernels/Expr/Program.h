#ifndef TOSAC_LIB_KERNELS_EXPR_PROGRAM_H
#define TOSAC_LIB_KERNELS_EXPR_PROGRAM_H

#include "lib/Kernels/Expr/Expr.h"

namespace tosac::kernel {

/// What a group of fused ops computes at each point of a loop nest.
struct Program {
  struct Output {
    /// The result that this replaces. Null for a value that is not stored.
    mlir::Value tensor;
    Form form;
    const Expr *value = nullptr;
    /// For a reduction: the running value, where it starts, and what is stored
    /// of it at the end.
    const Expr *accumulator = nullptr, *initial = nullptr, *result = nullptr;
  };
  struct Check {
    const Expr *condition;
    llvm::StringRef message;
  };

  explicit Program(mlir::MLIRContext *context) : graph(context) {}

  /// Every node in use, operands first.
  std::vector<const Expr *> nodes() const;
  /// The forms of loads and indices.
  llvm::SmallVector<Form> readForms() const;
  /// Those, and the outputs'.
  llvm::SmallVector<Form> forms() const;
  /// An estimate of the vector instructions at one point.
  int64_t cost() const;
  /// The bytes of tensors that the program reads, and writes, each once.
  int64_t countBytesRead() const;
  int64_t countBytesWritten() const;
  /// Adds a constant to the only output.
  void addToOutput(int64_t offset);
  /// Replaces each node, operands first, by one of the same value.
  void rewrite(llvm::function_ref<const Expr *(const Expr *)> replace);

  ExprGraph graph;
  Shape extents;
  llvm::SmallVector<int> reductionLoops;
  llvm::SmallVector<Output, 2> outputs;
  /// In source order, since one may guard a load that the next needs.
  llvm::SmallVector<Check> checks;
};

/// An estimate of the vector instructions that `node` itself takes.
int64_t costOf(const Expr &node);

/// Replaces integer functions of one or two bytes by a linear formula or a
/// table, each proven equal on all inputs.
void fitByteFunctions(Program &program);

/// Replaces each Scale by the fewest 32-bit steps that its ranges allow.
void expandScales(Program &program);

/// Replaces the two running values of an integer argmax by one maximum.
void packArgMax(Program &program);

/// All of the above.
void optimize(Program &program);

/// Replaces each rescale of a layer's sums to bytes by fused multiply-adds of
/// floats, where those are proven to give the same. Call it before `optimize`.
/// `maySumFloats` says that the layer may have no integer to convert.
void scaleInFloats(Program &program, bool maySumFloats);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_EXPR_PROGRAM_H
