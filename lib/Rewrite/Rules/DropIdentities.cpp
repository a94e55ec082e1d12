// rescale(x) => x             where it changes no stored value
// rescale(rescale(x)) => x    where the second undoes the first

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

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

struct DropIdentities : OptionalOpRewrite<tosa::RescaleOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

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

  LogicalResult build(tosa::RescaleOp rescale, const Candidate &chain,
                      Draft &draft) const override {
    draft.replace(rescale, chain.back()->getOperand(0));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeDropIdentities() {
  return {
      .summary = "Drops rescales that change no value",
      .description = R"(
Drops an 8-bit rescale that changes no stored value, and a pair of them that
undo each other, as checked on all 256 inputs. Exporters write these at a
model's edges, and an NPU spends a pass over the tensor on each.
)",
      .addPatterns = addPatterns<DropIdentities>,
  };
}
