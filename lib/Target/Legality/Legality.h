// The one evaluator: does a unit take this op, and which limits fail? Rewrites,
// placement and reports all ask here.

#ifndef TOSAC_LIB_TARGET_LEGALITY_LEGALITY_H
#define TOSAC_LIB_TARGET_LEGALITY_LEGALITY_H

#include "lib/Target/Profile.h"

#include "mlir/IR/Operation.h"

#include <string>
#include <vector>

namespace tosac {

/// One thing that keeps an op off a unit.
struct FailedLimit {
  enum class Kind {
    /// The unit has no such op.
    Op,
    /// The op is outside the target's part of TOSA.
    Subset,
    /// The rule is for other element types.
    Types,
    /// An operand is computed at run time.
    Constant,
    /// A property is outside a `Limit`.
    Bound,
    /// The rule holds only beside another op.
    Neighbour,
  };

  Kind kind;
  std::string unit;
  /// Such as "stride", "types" or "op".
  std::string property;
  /// Such as "4".
  std::string value;
  /// Such as "at most 3".
  std::string bound;
  /// The JSON pointer of the bound, in the profile as --print-target shows it.
  std::string pointer;

  /// "npu: stride is 4, must be at most 3 (/units/0/ops/...)".
  std::string str() const;
  /// "npu rejects the conv2d: stride is 4, must be at most 3".
  std::string describe(llvm::StringRef op) const;
};

struct Verdict {
  /// The unit that takes the op, and the rule by which it does; else null.
  const Unit *unit = nullptr;
  const OpRule *rule = nullptr;
  /// If none does: every failed limit, of each unit's closest alternative.
  std::vector<FailedLimit> violations;

  bool accepted() const { return unit != nullptr; }
};

/// Whether `op` is a constant or a shape. No unit runs these, and any may use
/// them.
bool isCompileTimeOp(mlir::Operation *op);

/// Whether `op` computes nothing: it only moves or relabels elements.
bool onlyMovesData(mlir::Operation *op);

/// Whether `unit` takes `op`, alone or fused into a neighbour. Looks
/// only at `op` and its neighbours, so `op` may be in a scratch block.
Verdict evaluate(const Profile &profile, const Unit &unit, mlir::Operation *op);

/// The first unit that takes `op`. A CPU profile has no unit, so it gives
/// neither a unit nor a violation.
Verdict evaluate(const Profile &profile, mlir::Operation *op);

/// As `evaluate`, but a unit does not take an op whose sums it would have to
/// hand to the CPU because it refuses the op that narrows them. Placement
/// agrees.
Verdict evaluateWithFusion(const Profile &profile, mlir::Operation *op);

/// The op that `rule` fuses into `op` but that `unit` refuses, if `op` cannot
/// do without it: the rule needs it, or it narrows the sums. Otherwise null.
mlir::Operation *findRefusedFusion(const Profile &profile, const Unit &unit,
                                   const OpRule &rule, mlir::Operation *op);

/// What keeps `op` from running on `unit` by `rule`, which may be for another
/// op.
std::vector<FailedLimit> checkAgainstRule(const Profile &profile,
                                          const Unit &unit, const OpRule &rule,
                                          mlir::Operation *op);

/// The chain of ops after `op` that a unit fuses into it by `rule`: each is the
/// only user of the one before, and they come in the order of `rule.fuses`.
llvm::SmallVector<mlir::Operation *> getFusedOps(const OpRule &rule,
                                                 mlir::Operation *op);

/// The ops before `op` that a unit fuses into it by `rule`: those that only
/// `op` uses and that `rule.fusesInputs` names.
llvm::SmallVector<mlir::Operation *> getFusedInputs(const OpRule &rule,
                                                    mlir::Operation *op);

} // namespace tosac

#endif // TOSAC_LIB_TARGET_LEGALITY_LEGALITY_H
