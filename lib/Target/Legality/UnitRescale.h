// A tosa.rescale as a unit with its own "scaling" would compute it.

#ifndef TOSAC_LIB_TARGET_LEGALITY_UNITRESCALE_H
#define TOSAC_LIB_TARGET_LEGALITY_UNITRESCALE_H

#include "lib/Target/Profile.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {

class UnitRescale {
public:
  /// Nothing unless the op is signed and its parameters are constants.
  static std::optional<UnitRescale> get(const ScalingFormat &format,
                                        mlir::tosa::RescaleOp op);

  struct Error {
    /// The most steps by which a result differs from TOSA's.
    int64_t steps = 0;
    /// The share of the inputs that differ, among those that do not saturate.
    double share = 0;
  };

  /// Over every input of every channel. Nothing if the results take too many
  /// values to go through. `stopsAtFirst` only tells whether there is any.
  std::optional<Error> measureError(bool stopsAtFirst = false) const;

  /// For each channel, at its own shift: the nearest that the unit can hold.
  /// Fitting these again changes nothing.
  llvm::SmallVector<int64_t> fitted;
  llvm::SmallVector<int64_t> shifts;
  int64_t inputZp = 0, outputZp = 0;

private:
  void fit(int multiplierBits);
  int64_t applyAsUnit(size_t channel, int64_t value) const;
  int64_t applyAsTosa(size_t channel, int64_t value) const;

  const ScalingFormat *format = nullptr;
  llvm::SmallVector<int64_t> multipliers;
  unsigned inputBits = 0, outputBits = 0;
  bool doubleRound = false;
};

} // namespace tosac

#endif // TOSAC_LIB_TARGET_LEGALITY_UNITRESCALE_H
