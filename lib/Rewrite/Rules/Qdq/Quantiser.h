// The function from a float to its quantised value, and the integer ops that
// apply it to sums.
//
// A result differs from the float graph's by at most one step as long as the
// value before rounding is off by less than one. Of that, a rounded bias or a
// pool may take a half, and the weights an eighth.

#ifndef TOSAC_LIB_REWRITE_RULES_QDQ_QUANTISER_H
#define TOSAC_LIB_REWRITE_RULES_QDQ_QUANTISER_H

#include "lib/Rewrite/Draft.h"

#include <cmath>
#include <optional>

namespace tosac::qdq {

/// One number for all elements, or one for each index of an axis.
struct Channelwise {
  Channelwise(double value = 0) : values{value} {}
  /// Fails unless `constant` is finite, and varies along one axis at most.
  static std::optional<Channelwise> read(mlir::Value constant);

  bool isUniform() const { return values.size() == 1; }
  bool is(double value) const { return isUniform() && values.front() == value; }
  double operator[](size_t index) const {
    return values[isUniform() ? 0 : index];
  }
  /// Whether it varies only along the last axis of `tensor`.
  bool followsLastAxisOf(mlir::Value tensor) const;

  llvm::SmallVector<double, 1> values;
  int64_t axis = 0;
};

/// The value of a constant whose elements are all the same. It may be infinite.
std::optional<double> getUniformNumber(mlir::Value value);

/// clamp(round(scale * v + offset) + zeroPoint, low, high), as i8. A fine one
/// gives the terms of a sum: i32, in fractions of a step, with no clamp.
struct Quantiser {
  /// Gives whole numbers of this width as they are.
  static Quantiser keepIn(unsigned bits) {
    return {.partsOfStep = 1, .bits = bits};
  }
  /// In units of 1 / `parts` of this one's step, with no offset.
  Quantiser refine(double parts) const;
  bool isFine() const { return partsOfStep.has_value(); }
  bool isUniform() const { return scale.isUniform() && offset.isUniform(); }
  /// The error in its own units that a whole step would be. Two terms share it.
  double getStepAllowance() const { return isFine() ? *partsOfStep / 2 : 1; }
  /// It must be uniform, and not fine.
  int64_t apply(double value) const;

  /// Each moves the quantiser up past an op, to that op's input, if it can.
  bool passMultiply(const Channelwise &factor);
  bool passAdd(const Channelwise &addend);
  bool passClamp(double least, double most);
  bool passRounding() const;
  bool passMove(mlir::Operation *op);

  Channelwise scale = 1, offset = 0;
  int64_t zeroPoint = 0, low = INT8_MIN, high = INT8_MAX;
  std::optional<double> partsOfStep;
  unsigned bits = 8;
};

/// Whether rescaling an i8 by `factor` would change nothing. A scale times its
/// f32 reciprocal is not quite 1.
inline bool keepsSteps(double factor) { return std::abs(factor - 1) < 1e-6; }

/// Integers of i32 that stand for `scale` times as much.
struct Sums {
  mlir::Value tensor;
  Channelwise scale;
  /// No element is larger in magnitude.
  double bound;
};

/// The magnitude that a rescale's result must stay under before it is clamped.
/// It keeps the input within what the shift allows, and leaves room for a sum.
inline constexpr double maxRescaled = 1 << 29;

/// Each builds in `draft`, or declines and gives null.

/// Rescales i8, i16 or i32 `input` by `factor`, which follows its last axis,
/// and applies the quantiser's zero point and clamp.
mlir::Value emitRescale(Draft &draft, mlir::Value input, int64_t inputZeroPoint,
                        const Channelwise &factor, double bound,
                        const Quantiser &quantiser);
mlir::Value emitClamp(Draft &draft, mlir::Value bytes,
                      const Quantiser &quantiser);
mlir::Value emitQuantisedSums(Draft &draft, const Sums &sums,
                              const Quantiser &quantiser);

/// `offset / factor` as integers, or nothing if rounding them would cost too
/// much, or adding them to sums up to `bound` could overflow. Raises `bound`.
std::optional<Channelwise> roundBias(Draft &draft, const Channelwise &offset,
                                     const Channelwise &factor, double &bound,
                                     const Quantiser &quantiser);

/// An i32 constant of this rank that broadcasts along the numbers' axis.
mlir::Value emitIntegers(Draft &draft, const Channelwise &numbers, size_t rank);

/// Declines, for functions that give a value.
mlir::Value giveUp(Draft &draft, const llvm::Twine &reason);

} // namespace tosac::qdq

#endif // TOSAC_LIB_REWRITE_RULES_QDQ_QUANTISER_H
