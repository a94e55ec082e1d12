#include "lib/Tosa/Rule.h"

#include "lib/Support/Constants.h"
#include "lib/Support/Limits.h"

#include <algorithm>

using namespace mlir;
using namespace tosac;

Extents Rule::get(Value value) const {
  return analysis.lookup(value).value_or(Extents());
}

Extents Rule::getRanked(Value tensor, StringRef role, size_t rank) {
  Extents shape = get(tensor);
  if (!require(shape.size() == rank, "needs {0} of rank {1}, not of shape {2}",
               role, rank, shape))
    return Extents(rank, openExtent);
  return shape;
}

Extents Rule::getSizes(Value shape, StringRef role, size_t count) {
  Extents sizes = get(shape);
  if (!require(sizes.size() == count, "needs {0} entries in {1}, but has {2}",
               count, role, sizes))
    return Extents(count, openExtent);
  constexpr auto bound = static_cast<int64_t>(maxTensorBytes) + 1;
  for (int64_t &size : sizes)
    if (allKnown(size))
      size = std::clamp(size, -bound, bound);
  return sizes;
}

int64_t Rule::unify(int64_t left, int64_t right, StringRef what) {
  if (!allKnown(left))
    return right;
  require(!allKnown(right) || left == right,
          "has operands that disagree on {0}: {1} and {2}", what, left, right);
  return left;
}

bool Rule::requireAxis(int64_t axis, size_t rank) {
  return require(axis >= 0 && axis < static_cast<int64_t>(rank),
                 "has axis {0}, which a tensor of rank {1} lacks", axis, rank);
}

void Rule::requireZeroPoint(Value zeroPoint, StringRef role) {
  unify(getRanked(zeroPoint, role, 1)[0], 1, "the length of a zero point");
  std::optional<Constant> value = getConstant(zeroPoint);
  if (!value || value->getElementType().isInteger(8))
    return;
  require(isa<FloatType>(value->getElementType()) ? value->getFloat(0) == 0
                                                  : value->getInt(0) == 0,
          "needs {0} to be 0, since its type is not i8", role);
}
