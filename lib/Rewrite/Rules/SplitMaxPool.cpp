// max_pool2d(x, kernel k, stride s) => max_pool2d(max_pool2d(x, k1, g), k2, s /
// g)
//
// With g <= k1 the k2 windows leave no gap, and cover (k2 - 1) * g + k1 = k.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/LayerRewrite.h"

using namespace mlir;
using namespace tosac;

namespace {

struct PoolWindow {
  int64_t kernel = 1, stride = 1;
};

} // namespace

/// The allowed window, up to `most` wide, that leaves the second pool the
/// smallest kernel. With one output there is no `stride` to keep.
static PoolWindow chooseFirstWindow(int64_t kernel,
                                    std::optional<int64_t> stride, int64_t most,
                                    const Allowed &kernels,
                                    const Allowed &strides) {
  if (kernel <= most && kernels.contains(kernel))
    return {kernel, stride ? strides.getLargestDivisor(*stride) : 1};
  PoolWindow best;
  int64_t bestRest = kernel;
  for (std::optional<int64_t> size =
           kernels.atMost(std::min<int64_t>(most, 256));
       size; size = kernels.atMost(*size - 1))
    for (int64_t step = *size; step >= 1; --step)
      if ((kernel - *size) % step == 0 && stride.value_or(0) % step == 0 &&
          strides.contains(step) && (kernel - *size) / step + 1 < bestRest) {
        best = {*size, step};
        bestRest = (kernel - *size) / step + 1;
      }
  return best;
}

namespace {

struct SplitMaxPool : OptionalOpRewrite<tosa::MaxPool2dOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  Candidate match(tosa::MaxPool2dOp pool) const override { return {pool}; }

  LogicalResult build(tosa::MaxPool2dOp pool, const Candidate &,
                      Draft &draft) const override {
    if (failed(requireKnownShapes(draft, pool, /*mayBeOpen=*/0)))
      return failure();
    const Goal &goal = draft.getGoal();
    std::array<PoolWindow, 2> first, second;
    Extents middle(getExtents(pool));
    bool shrinks = false;
    for (int axis : {0, 1}) {
      int64_t kernel = pool.getKernel()[axis],
              outputs = getExtents(pool)[axis + 1];
      std::optional<int64_t> stride;
      if (outputs > 1)
        stride = pool.getStride()[axis];
      int64_t most =
          goal.aim == "kernel_area" ? llvm::divideCeil(kernel + 1, 2) : kernel;
      first[axis] = chooseFirstWindow(
          kernel, stride, most,
          goal.allow({"kernel", axis ? "kernel_w" : "kernel_h"}),
          goal.allow({"stride", axis ? "stride_w" : "stride_h"}));
      second[axis] = {(kernel - first[axis].kernel) / first[axis].stride + 1,
                      stride ? *stride / first[axis].stride : 1};
      middle[axis + 1] =
          (outputs - 1) * second[axis].stride + second[axis].kernel;
      shrinks |= first[axis].kernel < kernel ||
                 first[axis].stride < pool.getStride()[axis];
    }
    bool hasPadding = *llvm::max_element(pool.getPad()) > 0;
    auto isIdle = [](PoolWindow window) {
      return window.kernel == 1 && window.stride == 1;
    };
    if ((!shrinks && !(hasPadding && goal.aim == "pad")) ||
        llvm::all_of(first, isIdle))
      return draft.decline("no smaller pool would fit the unit better");

    Value image = pool.getInput();
    if (hasPadding) {
      Type type = getScalarType(pool);
      if (!isa<IntegerType>(type))
        return draft.decline("the type of a padded pool", describeType(type),
                             "an integer");
      Extents amounts{0, 0};
      llvm::append_range(amounts, pool.getPad());
      amounts.append(2, 0);
      image = draft.pad(
          image, amounts,
          draft.scalar(type, llvm::minIntN(type.getIntOrFloatBitWidth())));
    }
    auto addPool = [&](std::array<PoolWindow, 2> window,
                       ArrayRef<int64_t> shape) {
      auto copy = cast<tosa::MaxPool2dOp>(draft.cloneOnto(pool, image, shape));
      copy.setKernel({window[0].kernel, window[1].kernel});
      copy.setStride({window[0].stride, window[1].stride});
      copy.setPad({0, 0, 0, 0});
      image = copy;
    };
    addPool(first, middle);
    if (!llvm::all_of(second, isIdle))
      addPool(second, getExtents(pool));
    draft.replace(pool, image);
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeSplitMaxPool() {
  return {
      .summary = "Makes a large max pool two smaller ones",
      .description = R"(
A `max_pool2d` whose kernel, stride or padding is past a limit becomes two
pools in a row, with the padding spelled out.

It declines a padded float pool.
)",
      .addPatterns = addPatterns<SplitMaxPool>,
      .mends =
          "kernel kernel_h kernel_w kernel_area stride stride_h stride_w pad",
  };
}
