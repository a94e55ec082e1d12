// What the steps on convolutions and matmuls share.

#ifndef TOSAC_LIB_REWRITE_SHARED_LAYERREWRITE_H
#define TOSAC_LIB_REWRITE_SHARED_LAYERREWRITE_H

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Shared/Movement.h"
#include "lib/Target/Legality/Goal.h"
#include "lib/Tosa/Layer.h"

namespace tosac {

/// The most pieces that one step cuts a layer into, and the most that it adds
/// to an extent.
constexpr int64_t maxPieces = 4096, maxPadding = 4096;

/// A rewrite of one `Layer`. It declines empty extents, and open ones but the
/// batch.
class LayerRewrite : public OptionalRewrite {
public:
  using OptionalRewrite::OptionalRewrite;

  /// Whether the layer, whose extents may be open, is a candidate.
  virtual bool matches(const Layer &layer) const { return true; }
  /// Whether it needs to know the batch too.
  virtual bool cutsPixels() const { return false; }
  /// The layer's result in its new form. The bias has a value for each channel.
  virtual mlir::FailureOr<mlir::Value> build(Layer layer,
                                             Draft &draft) const = 0;

  Candidate findCandidate(mlir::Operation *root) const final;
  mlir::LogicalResult draftReplacement(const Candidate &candidate,
                                       Draft &draft) const final;
};

/// What the draft's goal allows for each number of a layer.
class LayerLimits {
public:
  LayerLimits(const Layer &layer, const Draft &draft)
      : goal(draft.getGoal()), axes(layer.getAxes()) {}

  Allowed batch() const;
  Allowed input(int axis) const { return along(axis, "input", "extent"); }
  Allowed output(int axis) const { return along(axis, "output", "extent"); }
  Allowed kernel(int axis) const { return along(axis, "kernel", "extent"); }
  Allowed stride(int axis) const { return along(axis, "stride", "stride"); }
  Allowed dilation() const { return goal.allow({"dilation"}); }
  Allowed pad() const { return goal.allow({"pad"}); }
  Allowed inputChannels() const;
  Allowed outputChannels() const;
  /// The input channels of a depthwise convolution, which set its outputs too.
  Allowed depthwiseChannels(int64_t multiplier) const;

private:
  Allowed along(int axis, llvm::StringRef property, llvm::StringRef also) const;

  const Goal &goal;
  int axes;
};

/// Whether each output pixel reads the input pixel at its own place, and no
/// other.
bool isPointwise(const Layer &layer);

/// The divisor of the stride along `axis` that the goal allows, or else 1.
int64_t chooseStride(const Draft &draft, const Layer &layer, int axis);

/// The zero point nearest to 0 that the goal allows for `property`. Declines if
/// there is none, or if `own` will do.
mlir::FailureOr<int64_t> chooseZeroPoint(Draft &draft, llvm::StringRef property,
                                         int64_t own);

enum class Cut { Batch, Image, InputChannels, OutputChannels };

/// Where the aim is a limit on elements, declines all but the one cut that
/// suits the tensor which is too large. Otherwise the search would try every
/// order.
mlir::LogicalResult requireBestCut(Draft &draft, const Layer &layer, Cut cut);

/// The size of the pieces to cut `extent` into: even ones, and in whole
/// `block`s where that is allowed. With `halve` it cuts even an extent that is
/// allowed. Declines where padding would serve better, or nothing is to be
/// done.
mlir::FailureOr<int64_t> choosePieceSize(Draft &draft, int64_t extent,
                                         const Allowed &allowed, bool halve,
                                         int64_t block = 1);

/// Declines unless the layer's products and bias can be summed in any order
/// and in any groups, as far as their types and the weights show.
mlir::LogicalResult requireSumsFit(Draft &draft, const Layer &layer);

/// Declines unless TOSA can add up partial results of the layer exactly.
mlir::LogicalResult requirePartialSums(Draft &draft, const Layer &layer);

/// Declines a float layer, where a filler weight would turn an infinity to NaN.
mlir::LogicalResult requireFillerWeights(Draft &draft, const Layer &layer);

/// Adds the result of `part` to `total`. Only the first part, for which `total`
/// is null, keeps its bias.
mlir::Value accumulate(Draft &draft, mlir::Value total, Layer part);

/// Pads the input by ops, so that the layer has no padding on `axes`. Returns
/// the input, lengthened further to end on a whole stride.
mlir::Value spellPadding(Draft &draft, const Layer &layer,
                         llvm::ArrayRef<int> axes);

/// The pixels that one tap of a 2-D kernel meets in `image`, which
/// `spellPadding` gave. Taps count row by row.
mlir::Value sampleTap(Draft &draft, const Layer &layer, mlir::Value image,
                      int64_t tap);

/// Moves the taps along `axis` into the channels of the input, as [tap,
/// channel]. The weights are left to the caller.
void gatherTaps(Draft &draft, Layer &layer, int axis);

/// A 1x1 conv2d of `layer.input`, without padding or stride, as a matmul. The
/// result has the shape [1, pixels, channels] and the accumulator's type.
mlir::Value multiplyPixels(Draft &draft, const Layer &layer);

/// Declines unless a matmul can multiply the types of the convolution `layer`.
mlir::LogicalResult requireMatmulTypes(Draft &draft, const Layer &layer);

/// Spreads depthwise weights [taps, groups, G, M] to [taps, groups, G, G * M],
/// where each input channel meets only its own outputs.
mlir::Value spreadOnDiagonal(Draft &draft, mlir::Value weight,
                             mlir::Value fill);

} // namespace tosac

#endif // TOSAC_LIB_REWRITE_SHARED_LAYERREWRITE_H
