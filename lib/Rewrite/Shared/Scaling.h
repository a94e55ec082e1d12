// A tosa.rescale with constant parameters as a function on one integer, so that
// rewrites can prove facts about it by trying every input.

#ifndef TOSAC_LIB_REWRITE_SHARED_SCALING_H
#define TOSAC_LIB_REWRITE_SHARED_SCALING_H

#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <optional>

namespace tosac {

/// `multiplier / 2^shift`.
struct Scale {
  int64_t multiplier;
  int64_t shift;
};

struct Scaling {
  /// Fails unless all channels share constant parameters and exact rounding.
  static std::optional<Scaling> get(mlir::tosa::RescaleOp op);

  /// The result for `value`. Both are as signless storage holds them, so
  /// sign-extended. Fails where the specification leaves it unpredictable.
  std::optional<int64_t> apply(int64_t value) const;

  Scale scale;
  /// As numbers: not negative for an unsigned side.
  int64_t inputZp, outputZp;
  unsigned inputBits, outputBits;
  bool inputUnsigned, outputUnsigned;
  bool doubleRound;
};

/// Applies each of `chain` in turn.
std::optional<int64_t> applyScalings(llvm::ArrayRef<Scaling> chain,
                                     int64_t value);

/// Builds a signed, per-tensor rescale with a 32-bit multiplier.
mlir::tosa::RescaleOp buildRescale(TosaBuilder &builder, mlir::Type resultType,
                                   mlir::Value input, Scale scale,
                                   mlir::Value inputZp, mlir::Value outputZp,
                                   mlir::tosa::RoundingMode rounding);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SHARED_SCALING_H
