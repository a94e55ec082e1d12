// Where each op of a placed module runs, and why.

#ifndef TOSAC_LIB_PLACEMENT_PLACEMENT_H
#define TOSAC_LIB_PLACEMENT_PLACEMENT_H

#include "lib/Target/Legality/Legality.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <string>
#include <vector>

namespace tosac {

struct PlacedOp {
  mlir::Operation *op = nullptr;
  /// The unit's name, or the CPU's.
  std::string unit;
  /// An index into `Placement::regions`; none on the CPU.
  std::optional<size_t> region;
  /// The rule by which the unit takes the op; null on the CPU.
  const OpRule *rule = nullptr;
  /// Why the op is here, in one line.
  std::string reason;
  /// On an accelerator's CPU: every limit that the op breaks.
  std::vector<FailedLimit> violations;
  /// The indices of the ops that compute its operands, across calls.
  std::vector<size_t> inputs;
  /// The index of the op that the unit fuses this one into.
  std::optional<size_t> fusedInto;
};

struct PlacedRegion {
  mlir::func::FuncOp function;
  mlir::func::CallOp call;
  std::string unit;
  /// Its ops are `Placement::ops[begin, end)`.
  size_t begin = 0, end = 0;
};

struct Placement {
  mlir::ModuleOp module;
  /// In execution order, without constants, calls and terminators. The body of
  /// a loop or a branch comes once, after the op that holds it.
  std::vector<PlacedOp> ops;
  /// In execution order: region N of a bundle is `regions[N]`.
  std::vector<PlacedRegion> regions;
};

/// What the place stage does to a module that is not yet placed.
void placeOps(mlir::ModuleOp module, const Profile &profile);

/// Describes a module as the place stage left it. Works for a CPU profile too.
Placement getPlacement(mlir::ModuleOp module, const Profile &profile);

/// Before the place stage: succeeds if the target is a CPU, or if its units
/// take every op. Otherwise emits an error that lists each op that does not
/// fit, with every limit that it breaks.
mlir::LogicalResult checkFitsUnits(mlir::ModuleOp module);

} // namespace tosac

#endif // TOSAC_LIB_PLACEMENT_PLACEMENT_H
