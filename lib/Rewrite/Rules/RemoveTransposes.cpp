// transpose(relu(transpose(x) + c)) => relu(x + transposed c)
//
// The ops on one side of a transpose change their order of axes together, so
// that the transposes around them merge or cancel. Each step leaves fewer
// transposes, so the rewrite ends.

#include "lib/Rewrite/OptionalRewrite.h"
#include "lib/Rewrite/Shared/LayoutRegion.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

struct RemoveTransposes : OptionalOpRewrite<tosa::TransposeOp> {
  RemoveTransposes(MLIRContext *context, Steering *steering)
      : OptionalOpRewrite(context, {.name = "remove-transposes"}, steering) {}

  Candidate match(tosa::TransposeOp transpose) const override {
    return {transpose};
  }

  LogicalResult build(tosa::TransposeOp transpose, const Candidate &,
                      Draft &draft) const override {
    Block *block = transpose->getBlock();
    LayoutRegion sides[] = {
        {transpose.getInput1(), block, Permutation(transpose.getPerms())},
        {transpose.getOutput(), block, invertAxes(transpose.getPerms())}};
    const LayoutRegion *best = nullptr;
    int64_t removed = 0;
    for (const LayoutRegion &side : sides)
      if (std::optional<TransposeLoad> change = side.getChange();
          change && -change->count > removed && change->elements <= 0) {
        best = &side;
        removed = -change->count;
      }
    if (!best)
      return draft.decline(
          "reordering the ops on either side would not save a transpose");
    best->rebuild(draft);
    draft.note(removed == 1 ? Twine("it saves 1 transpose")
                            : "it saves " + Twine(removed) + " transposes");
    return success();
  }
};

} // namespace

void tosac::populateRemoveTransposesPatterns(RewritePatternSet &patterns,
                                             Steering *steering) {
  patterns.add<RemoveTransposes>(patterns.getContext(), steering);
}
