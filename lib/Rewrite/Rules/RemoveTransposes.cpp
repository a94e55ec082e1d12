// transpose(relu(transpose(x) + c)) => relu(x + transposed c)
//
// The ops on one side of a transpose change their order of axes together, so
// that the transposes around them merge or cancel. Each step leaves fewer
// transposes, so the rewrite ends.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayoutRegion.h"
#include "lib/Tosa/DerivedWeights.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

struct RemoveTransposes : OptionalOpRewrite<tosa::TransposeOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::TransposeOp transpose) const override {
    // Kernels read a matrix in either order, and a copy would cost memory.
    if (transpose.getPerms().size() < 4 && derivesWeights(transpose))
      return {};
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

RewriteInfo tosac::describeRemoveTransposes() {
  return {
      .summary = "Cancels transposes by reordering the ops between them",
      .description = R"(
Elementwise ops, reductions, slices, pads, tiles, reversals and concats run
in any order of axes. A connected group of them changes its order when that
lets the transposes around it merge or cancel. Constants are transposed at
compile time, and a transpose that moves only axes of size 1 becomes a
reshape.

It declines unless fewer transposes remain, and they move no more elements.
)",
      .addPatterns = addPatterns<RemoveTransposes>,
  };
}
