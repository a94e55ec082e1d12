// clamp(x) => x                  where the bounds are those of the integer type
// rescale(x) => x                where it changes no value
// rescale(rescale(x)) => x       where the second undoes the first

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Rewrite/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace tosac {
#define GEN_PASS_DEF_DROPIDENTITIESPASS
#include "lib/Rewrite/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Whether the 8-bit `chain`, last first, gives every stored value back.
static bool isIdentityChain(ArrayRef<Operation *> chain) {
  SmallVector<Scaling, 2> scalings;
  for (Operation *op : llvm::reverse(chain)) {
    std::optional<Scaling> scaling = Scaling::get(cast<tosa::RescaleOp>(op));
    if (!scaling || scaling->inputBits != 8 || scaling->outputBits != 8)
      return false;
    scalings.push_back(*scaling);
  }
  for (int64_t value = INT8_MIN; value <= INT8_MAX; ++value)
    if (applyScalings(scalings, value) != value)
      return false;
  return true;
}

namespace {

/// The candidate is a chain of ops, last first, that changes nothing.
template <typename OpT>
struct DropIdentity : OptionalOpRewrite<OpT> {
  DropIdentity(MLIRContext *context, Steering *steering)
      : OptionalOpRewrite<OpT>(context, {.name = "drop-identities"}, steering) {
  }

  LogicalResult build(OpT op, const Candidate &chain,
                      Draft &draft) const override {
    draft.replace(op, chain.back()->getOperand(0));
    return success();
  }
};

struct DropFullClamp : DropIdentity<tosa::ClampOp> {
  using DropIdentity::DropIdentity;

  Candidate match(tosa::ClampOp clamp) const override {
    auto low = dyn_cast<IntegerAttr>(clamp.getMinVal()),
         high = dyn_cast<IntegerAttr>(clamp.getMaxVal());
    bool full = low && high && getScalarType(clamp).isSignlessInteger() &&
                low.getValue().isMinSignedValue() &&
                high.getValue().isMaxSignedValue();
    return full ? Candidate{clamp} : Candidate();
  }
};

struct DropUnitRescale : DropIdentity<tosa::RescaleOp> {
  using DropIdentity::DropIdentity;

  Candidate match(tosa::RescaleOp rescale) const override {
    Candidate chain{rescale};
    if (isIdentityChain(chain))
      return chain;
    auto earlier = rescale.getInput().getDefiningOp<tosa::RescaleOp>();
    if (!earlier)
      return {};
    chain.push_back(earlier);
    return isIdentityChain(chain) ? chain : Candidate();
  }
};

struct DropIdentitiesPass
    : tosac::impl::DropIdentitiesPassBase<DropIdentitiesPass> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(
            runRewrite(getOperation(), policy, populateDropIdentitiesPatterns)))
      signalPassFailure();
  }
};

} // namespace

void tosac::populateDropIdentitiesPatterns(RewritePatternSet &patterns,
                                           Steering *steering) {
  patterns.add<DropFullClamp, DropUnitRescale>(patterns.getContext(), steering);
}
