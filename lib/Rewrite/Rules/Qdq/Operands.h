// Finds the integers behind a float operand.

#ifndef TOSAC_LIB_REWRITE_RULES_QDQ_OPERANDS_H
#define TOSAC_LIB_REWRITE_RULES_QDQ_OPERANDS_H

#include "lib/Rewrite/Rules/Qdq/Quantiser.h"

namespace tosac::qdq {

/// Bounds every walk up the graph. A quantiser's chain takes about twenty ops.
inline constexpr unsigned maxWalkDepth = 64;

/// The most that an i8 can differ from a zero point.
inline constexpr double byteSpan = 255;

/// The op that defines `value`, if it is TOSA with one result and known ranks.
mlir::Operation *getRankedProducer(mlir::Value value);

/// Whether each element of the result is one of the data operands'. Those are
/// the first operand, all of a concat's, and a pad's value.
bool onlyPicksElements(mlir::Operation *op);

/// Whether `op` is a cast that keeps each number, up to f32's precision.
bool isWideningCast(mlir::Operation *op);

/// A copy of `op` that picks from `inputs`, which replace its first operands.
mlir::Operation *cloneOntoIntegers(Draft &draft, mlir::Operation *op,
                                   mlir::ValueRange inputs);

/// `op` as `factor * input + addend`, where one operand is constant.
struct AffineStep {
  static std::optional<AffineStep> match(mlir::Operation *op);

  mlir::Value input;
  Channelwise factor = 1, addend = 0;
};

/// `x` if `op` ends the twelve ops in which torch-mlir rounds `x` to even.
mlir::Value matchRounding(mlir::Operation *op);

/// An i8 tensor that stands for `scale * (tensor - zeroPoint)`.
struct Bytes {
  /// Builds in `draft` the moves that lie between the bytes and `value`.
  static std::optional<Bytes> read(Draft &draft, mlir::Value value,
                                   unsigned depth = 0);
  /// With the zero point taken off.
  Sums widen(Draft &draft) const;

  mlir::Value tensor;
  double scale;
  int64_t zeroPoint;
};

/// An elementwise function of one i8 tensor, computed for -128 to 127.
struct ByteFunction {
  static std::optional<ByteFunction> tabulate(mlir::Value value);

  mlir::Value source;
  Constant results;
};

} // namespace tosac::qdq

#endif // TOSAC_LIB_REWRITE_RULES_QDQ_OPERANDS_H
