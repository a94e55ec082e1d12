// Runs a model on a library of driver functions, and compares each layer with
// the compiler's own result for the same inputs.

#ifndef TOSAC_LIB_OFFLOAD_DRIVERCHECK_H
#define TOSAC_LIB_OFFLOAD_DRIVERCHECK_H

#include "lib/Offload/RegionCalls.h"

#include "mlir/IR/SymbolTable.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tosac {

/// Builds, after `fromDriver`, the comparison of that with the call's ops.
/// Returns its op.
mlir::Operation *emitLayerCheck(const PlacedCall &placed,
                                mlir::Value fromDriver,
                                mlir::SymbolTable &symbols);

/// Leads those comparisons, if `ir` has any, to the `DriverCheck` of the thread
/// that runs them. The code is then for this process alone.
void connectLayerChecks(llvm::Module &ir);

/// Collects this thread's comparisons for as long as it lives.
class DriverCheck {
public:
  /// Floats match within `absolute + relative * |expected|`.
  DriverCheck(double relative, double absolute);
  DriverCheck(const DriverCheck &) = delete;
  ~DriverCheck();

  /// Makes the functions that `profile` names available to loaded models.
  static llvm::Error loadLibrary(llvm::StringRef path, const Profile &profile);

  void compare(llvm::StringRef label, const CallTensor &tensor,
               const char *actual, const char *expected);

  int64_t getComparisons() const { return comparisons; }
  /// Empty if every layer matched.
  const std::string &getFirstDifference() const { return firstDifference; }

private:
  double relative, absolute;
  int64_t comparisons = 0;
  std::string firstDifference;
};

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_DRIVERCHECK_H
