// What --run does with a compiled model: a checked call, and timed ones.

#ifndef TOSAC_LIB_JIT_RUN_H
#define TOSAC_LIB_JIT_RUN_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/raw_ostream.h"

#include <vector>

namespace tosac {

struct RunOptions {
  /// How many timed calls follow the first call.
  unsigned repeat = 0;
  /// Inputs are always read-only, and each buffer begins after an unmapped
  /// page. This adds a call in which each ends before one, and compares the
  /// results.
  bool guardPages = false;
};

struct RunResult {
  /// The results of the first call on a new instance, laid out as their
  /// `TensorPort`.
  std::vector<std::vector<char>> outputs;
  /// The time of each timed call.
  std::vector<double> seconds;
  /// For each `TimedStep`, its median time in a call and how often a call
  /// executes it.
  std::vector<double> stepSeconds;
  std::vector<int64_t> stepCounts;
};

/// Loads the model's machine code into this process and calls it. Each input
/// is laid out as its `TensorPort` says. A failure, which includes a status
/// other than 0, has been reported as a diagnostic.
mlir::FailureOr<RunResult> runModel(mlir::ModuleOp module,
                                    llvm::ArrayRef<llvm::ArrayRef<char>> inputs,
                                    const RunOptions &options);

/// The middle of `values`, which must not be empty.
double getMedian(std::vector<double> values);

/// Prints one line on the timed calls, of which there must be at least one.
void printTiming(const RunResult &result, llvm::raw_ostream &os);

/// Prints each step's time and its rate against this core's measured peak, for
/// a module compiled for profiling and run with `repeat` above 0.
mlir::LogicalResult printProfile(mlir::ModuleOp module, const RunResult &result,
                                 llvm::raw_ostream &os);

} // namespace tosac

#endif // TOSAC_LIB_JIT_RUN_H
