// What the rewrite stage decided about each candidate, and why. The record
// travels on the module, so a dump that is resumed later still explains itself.

#ifndef TOSAC_LIB_REWRITE_DECISIONS_H
#define TOSAC_LIB_REWRITE_DECISIONS_H

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace tosac {

inline constexpr llvm::StringLiteral decisionsAttrName = "tosac.decisions";

enum class RewriteOutcome {
  /// The candidate was replaced.
  Fired,
  /// The profile's policy or limits chose the candidate as it is.
  Kept,
  /// The profile wants the rewrite, but it would be wrong or invalid here.
  Declined,
};

/// "fired", "kept" or "declined".
llvm::StringRef getOutcomeName(RewriteOutcome outcome);

/// One fact behind a decision.
struct DecisionReason {
  /// A whole clause that reads on its own: it already quotes value and bound.
  std::string message;
  /// What the op has, and what is allowed. Empty where nothing was compared.
  std::string value;
  std::string bound;
  /// The JSON pointer into the profile. Empty where the profile had no say.
  std::string pointer;
};

struct Decision {
  mlir::Location location;
  /// The rewrite's name in profiles, such as "conv1x1-to-matmul".
  std::string rewrite;
  /// The candidate's op name, such as "tosa.conv2d".
  std::string op;
  /// "always", "never" or "if-unsupported".
  std::string policy;
  RewriteOutcome outcome;
  /// Never empty. The first is the deciding one, and suits a summary.
  std::vector<DecisionReason> reasons;
};

/// Adds `decisions` to those that `module` already carries.
void appendDecisions(mlir::ModuleOp module, llvm::ArrayRef<Decision> decisions);

/// The decisions that `module` carries, in the order they were taken.
std::vector<Decision> getDecisions(mlir::ModuleOp module);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_DECISIONS_H
