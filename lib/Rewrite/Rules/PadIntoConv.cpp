// conv(pad(x, input zero point)) => conv(x) with more padding

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Padding.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

template <typename ConvOp>
struct PadIntoConv : OptionalOpRewrite<ConvOp> {
  using OptionalOpRewrite<ConvOp>::OptionalOpRewrite;

  Candidate match(ConvOp conv) const override { return matchPaddedInput(conv); }

  LogicalResult build(ConvOp conv, const Candidate &candidate,
                      Draft &draft) const override {
    auto pad = cast<tosa::PadOp>(candidate.back());
    FailureOr<Extents> padding = mergePadding(draft, conv, pad, conv.getPad());
    if (failed(padding) ||
        failed(requireZeroPointFill(draft, pad, conv.getInputZp())))
      return failure();
    absorbPad(draft, conv, pad, *padding);
    return success();
  }
};

} // namespace

RewriteInfo tosac::describePadIntoConv() {
  return {
      .summary = "Merges a pad into the convolution after it",
      .description = R"(
A pad joins the padding of the `conv2d`, `conv3d` or `depthwise_conv2d` that
reads it. Here and for the pools, it may be read through a reshape that adds
one axis, as converters write a 1-D layer.

It declines a pad value other than the input zero point, padding of the
batch or the channels, and merged padding that breaks a limit of the unit or
of TOSA's level 8k.
)",
      .addPatterns =
          addPatterns<PadIntoConv<tosa::Conv2DOp>, PadIntoConv<tosa::Conv3DOp>,
                      PadIntoConv<tosa::DepthwiseConv2DOp>>,
      .respectsLimits = true,
  };
}
