// slice(concat(a, b, c, d)) => slice(concat(b, c)), slice(b) or b
// as the slice needs.

#include "lib/Rewrite/Rules/Rules.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

namespace {

struct SliceOfConcat : OptionalOpRewrite<tosa::SliceOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::SliceOp slice) const override {
    auto concat = slice.getInput1().getDefiningOp<tosa::ConcatOp>();
    return concat && hasRanks(concat) ? Candidate{slice, concat} : Candidate();
  }

  /// How many of `inputs` are sure to hold their first `count` elements along
  /// `axis`. An open extent may be anything, so it counts as nothing.
  static size_t countCovering(ValueRange inputs, unsigned axis, int64_t count) {
    size_t taken = 0;
    do {
      int64_t extent = getExtents(inputs[taken++])[axis];
      count -= ShapedType::isStatic(extent) ? extent : 0;
    } while (count > 0 && taken < inputs.size());
    return taken;
  }

  static Value join(Draft &draft, tosa::ConcatOp concat, ValueRange inputs) {
    if (inputs.size() == 1)
      return inputs.front();
    Extents shape(getExtents(concat));
    int64_t &total = shape[concat.getAxis()] = 0;
    for (Value input : inputs) {
      int64_t extent = getExtents(input)[concat.getAxis()];
      total = ShapedType::isDynamicShape({total, extent}) ? ShapedType::kDynamic
                                                          : total + extent;
    }
    return tosa::ConcatOp::create(draft, getTensorType(concat).clone(shape),
                                  inputs, concat.getAxis());
  }

  LogicalResult build(tosa::SliceOp slice, const Candidate &candidate,
                      Draft &draft) const override {
    auto concat = cast<tosa::ConcatOp>(candidate.back());
    std::optional<Extents> start = getConstantShape(slice.getStart());
    std::optional<Extents> size = getConstantShape(slice.getSize());
    if (!start || !size)
      return draft.decline("the slice's start or size is not a constant");

    unsigned axis = concat.getAxis();
    int64_t &offset = (*start)[axis];
    ValueRange inputs = concat.getInput1();
    while (inputs.size() > 1) {
      int64_t extent = getExtents(inputs.front())[axis];
      if (ShapedType::isDynamic(extent) || extent > offset)
        break;
      offset -= extent;
      inputs = inputs.drop_front();
    }
    // A size of -1 reaches to the end, so it needs every later input.
    if ((*size)[axis] != -1)
      inputs = inputs.take_front(
          countCovering(inputs, axis, offset + (*size)[axis]));
    if (inputs.size() > 1 && inputs.size() == concat.getInput1().size())
      return draft.decline("the slice may need every input of the concat");

    Value source = join(draft, concat, inputs);
    for (auto [wanted, first, extent] :
         llvm::zip(*size, *start, getExtents(source)))
      if (wanted == -1)
        wanted = ShapedType::isStatic(extent) ? extent - first : extent;
    draft.replace(slice, draft.slice(source, *start, *size));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeSliceOfConcat() {
  return {
      .summary = "Slices the inputs of a concat directly",
      .description = R"(
A slice that equals one input of a concat becomes that input. One that lies
inside an input slices that input. One that spans some inputs drops the
rest. Other axes may be sliced too, and a size may be -1.

It declines a slice that may need every input.
)",
      .addPatterns = addPatterns<SliceOfConcat>,
  };
}
