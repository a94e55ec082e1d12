// op(x) => reshape(op(reshape(x))), with neighbouring axes merged wherever the
// op treats them as one.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"
#include "lib/Rewrite/Shared/LayoutRegion.h"
#include "lib/Support/Sort.h"

using namespace mlir;
using namespace tosac;

/// Whether `op` would do the same if `axis` and the one before it were one.
static bool canJoinPrevious(Operation *op, int axis) {
  ArrayRef<int64_t> result = getExtents(op->getResult(0));
  if (isa<tosa::SliceOp, tosa::PadOp>(op))
    return getExtents(op->getOperand(0))[axis] == result[axis];
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op))
    return !rescale.getPerChannel() ||
           axis + 1 < static_cast<int>(result.size());
  if (auto own = op->getAttrOfType<IntegerAttr>("axis"))
    return own.getInt() != axis && own.getInt() != axis - 1;
  // An operand must broadcast along both or neither. Axes of 1 in the result
  // go with any, so the comparison looks past them.
  return llvm::all_of(getLaidOutOperands(op), [&](Value operand) {
    ArrayRef<int64_t> own = getExtents(operand);
    if (own.size() != result.size())
      return false;
    int before = axis - 1;
    while (before > 0 && result[before] == 1)
      --before;
    return result[axis] == 1 || result[before] == 1 ||
           (own[before] == 1) == (own[axis] == 1);
  });
}

namespace {

struct LowerRank : OptionalRewrite {
  using OptionalRewrite::OptionalRewrite;

  Candidate findCandidate(Operation *root) const override {
    bool applies = hasRanks(root) && !getLaidOutOperands(root).empty() &&
                   !isa<tosa::TileOp>(root);
    return applies || isa<tosa::RescaleOp, tosa::TransposeOp>(root)
               ? Candidate{root}
               : Candidate();
  }

  LogicalResult draftReplacement(const Candidate &candidate,
                                 Draft &draft) const override {
    Operation *op = candidate.front();
    if (failed(requireKnownShapes(draft, op)))
      return failure();
    Value result = op->getResult(0);
    ArrayRef<int64_t> shape = getExtents(result);
    if (auto transpose = dyn_cast<tosa::TransposeOp>(op)) {
      Value input = transpose.getInput1();
      Value merged =
          regroup(draft, input, getExtents(input), transpose.getPerms(), shape);
      auto same = merged.getDefiningOp<tosa::TransposeOp>();
      if (same && getExtents(same).size() == shape.size())
        return draft.decline("no two axes move together");
      draft.replace(result, merged);
      return success();
    }

    // The smallest merges first, so that no extent grows more than it must.
    const Goal &goal = draft.getGoal();
    int64_t rank = goal.aim == "batch"
                       ? 3
                       : goal.allow({"rank"}).atMost(shape.size()).value_or(1);
    auto joints = llvm::filter_to_vector(
        llvm::seq<int>(1, std::max<int>(shape.size(), 1)),
        [&](int axis) { return canJoinPrevious(op, axis); });
    sortFewStably(joints, [&](int a, int b) {
      return shape[a - 1] * shape[a] < shape[b - 1] * shape[b];
    });
    int64_t excess = shape.size() - rank;
    if (excess <= 0 || excess > static_cast<int64_t>(joints.size()))
      return draft.decline("merging axes would not bring it within the limit");
    joints.resize(excess);

    // `fold` takes what the merged axes so far hold, and the next axis.
    auto merge = [&](auto fold, int64_t first) {
      Extents merged;
      for (int axis : llvm::seq<int>(shape.size())) {
        if (!llvm::is_contained(joints, axis))
          merged.push_back(first);
        merged.back() = fold(merged.back(), axis);
      }
      return merged;
    };
    auto mergeShape = [&](Value value) {
      return merge([&](int64_t size,
                       int axis) { return size * getExtents(value)[axis]; },
                   1);
    };
    Value input = op->getOperand(0);
    // A position on merged axes counts in rows of the input.
    auto mergeOffsets = [&](ArrayRef<int64_t> offsets, int step) {
      return merge(
          [&](int64_t at, int axis) {
            return at * getExtents(input)[axis] + offsets[axis * step];
          },
          0);
    };
    Value flat = draft.reshape(input, mergeShape(input)), merged;
    if (auto slice = dyn_cast<tosa::SliceOp>(op)) {
      merged = draft.slice(flat,
                           mergeOffsets(*getConstantShape(slice.getStart()), 1),
                           mergeShape(result));
    } else if (auto pad = dyn_cast<tosa::PadOp>(op)) {
      Extents given = *getConstantShape(pad.getPadding()), amounts;
      for (auto [before, after] :
           llvm::zip(mergeOffsets(given, 2),
                     mergeOffsets(ArrayRef(given).drop_front(), 2)))
        amounts.append({before, after});
      merged = draft.pad(flat, amounts, pad.getPadConst());
    } else {
      SmallVector<Value> operands(op->getOperands());
      for (auto [operand, laidOut] :
           llvm::zip(operands, getLaidOutOperands(op)))
        operand = draft.reshape(laidOut, mergeShape(laidOut));
      operands.front() = flat;
      Operation *copy = draft.cloneOnto(op, flat, mergeShape(result));
      copy->setOperands(operands);
      if (auto axis = op->getAttrOfType<IntegerAttr>("axis"))
        copy->setAttr(
            "axis", draft.getI32IntegerAttr(
                        axis.getInt() - llvm::count_if(joints, [&](int joint) {
                          return joint <= axis.getInt();
                        })));
      merged = copy->getResult(0);
    }
    draft.replace(result, draft.reshape(merged, shape));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeLowerRank() {
  return {
      .summary = "Merges axes until the rank fits",
      .description = R"(
An elementwise op, a reduction, a transpose, a slice, a pad, a reversal or a
concat runs on a view in which neighbouring axes are one.

It declines where too few axes are treated alike.
)",
      .addPatterns = addPatterns<LowerRank>,
      .mends = "rank batch",
  };
}
