#include "lib/Dialect/Attributes.h"
#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Passes.h"

namespace tosac {
#define GEN_PASS_DEF_CLEARREWRITEMARKSPASS
#include "lib/Rewrite/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

namespace {

struct ClearRewriteMarksPass
    : tosac::impl::ClearRewriteMarksPassBase<ClearRewriteMarksPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) { marks::madeBy.remove(op); });
  }
};

} // namespace
