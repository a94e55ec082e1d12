#ifndef TOSAC_LIB_KERNELS_WEIGHTS_FORMULA_H
#define TOSAC_LIB_KERNELS_WEIGHTS_FORMULA_H

#include "lib/Kernels/Expr/Expr.h"
#include "lib/Support/Constants.h"

namespace tosac::kernel {

/// A constant, read at `form` over some loops.
struct Strided {
  /// The position of the element at these indices of the loops.
  int64_t locate(llvm::ArrayRef<int64_t> indices) const;
  /// The element at `position`, rounded to f32.
  float at(int64_t position) const;
  /// Whether both read the same bytes in the same order.
  bool operator==(const Strided &other) const;

  Constant constant;
  Form form;
};

/// How a model computes floats from constants: stored codes become f32, and
/// then go through steps, each of which rounds as the model's op does.
struct Formula {
  struct Step {
    enum Kind { Add, Subtract, Multiply, Round };

    bool operator==(const Step &) const = default;

    Kind kind;
    /// For all but `Round`.
    std::optional<Strided> operand;
    /// For `Round`: the narrow float whose values it gives.
    mlir::FloatType type;
  };

  /// Computes a run of values along the last loop, from `indices` on.
  void evaluate(llvm::ArrayRef<int64_t> indices,
                llvm::MutableArrayRef<float> values) const;
  bool operator==(const Formula &other) const {
    return steps == other.steps && codes == other.codes;
  }

  Strided codes;
  llvm::SmallVector<Step, 2> steps;
};

/// The least and the greatest element of an integer constant.
Range findRange(const Constant &constant);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_WEIGHTS_FORMULA_H
