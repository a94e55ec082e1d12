// conv(pad(x, input zero point)) => conv(x) with more padding

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Shared/Padding.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

template <typename ConvOp>
struct PadIntoConv : OptionalOpRewrite<ConvOp> {
  PadIntoConv(MLIRContext *context, Steering *steering)
      : OptionalOpRewrite<ConvOp>(
            context, {.name = "pad-into-conv", .respectsLimits = true},
            steering) {}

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

void tosac::populatePadIntoConvPatterns(RewritePatternSet &patterns,
                                        Steering *steering) {
  patterns.add<PadIntoConv<tosa::Conv2DOp>, PadIntoConv<tosa::Conv3DOp>,
               PadIntoConv<tosa::DepthwiseConv2DOp>>(patterns.getContext(),
                                                     steering);
}
