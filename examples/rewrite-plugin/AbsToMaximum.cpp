// A vendor's own rewrite: abs(x) => maximum(x, 0 - x). A profile steers it by
// its name, and reports explain it like any other.
//
//   tosa-compile model.mlir --load-pass-plugin=libAbsToMaximum.so
//       --target=no-abs.json --report

#include "lib/Rewrite/OptionalRewrite.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;
using namespace tosac;

namespace {

struct AbsToMaximum : OptionalOpRewrite<tosa::AbsOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::AbsOp abs) const override { return {abs}; }

  LogicalResult build(tosa::AbsOp abs, const Candidate &,
                      Draft &draft) const override {
    Value x = abs.getInput1();
    Type type = getScalarType(x);
    // For a float, the sign of a zero would change.
    if (!type.isInteger(32))
      return draft.decline("the element type", describeType(type), "i32");
    Value zero = draft.splat(Extents(getExtents(x).size(), 1), type, 0);
    Value negated = tosa::SubOp::create(draft, x.getType(), zero, x);
    draft.replace(abs, tosa::MaximumOp::create(draft, x.getType(), x, negated));
    return success();
  }
};

} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "AbsToMaximum", "1", [] {
            registerRewrite({.name = "abs-to-maximum",
                             .summary = "Makes an abs a maximum",
                             .addPatterns = addPatterns<AbsToMaximum>});
          }};
}
