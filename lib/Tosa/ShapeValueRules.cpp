// Rules of the operators that compute a `!tosa.shape`, entry by entry, so that
// one open extent does not hide the others.

#include "lib/Support/Constants.h"
#include "lib/Tosa/Rule.h"

#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tosac;

/// Nothing where the specification gives no value. A unary op ignores `b`.
static std::optional<int64_t> computeShapeEntry(Operation *op, int64_t a,
                                                int64_t b) {
  if (isa<tosa::AddShapeOp>(op))
    return llvm::checkedAdd(a, b);
  if (isa<tosa::SubShapeOp>(op))
    return llvm::checkedSub(a, b);
  if (isa<tosa::MulShapeOp>(op))
    return llvm::checkedMul(a, b);
  if (isa<tosa::MaxShapeOp>(op))
    return std::max(a, b);
  if (isa<tosa::MinShapeOp>(op))
    return std::min(a, b);
  if (isa<tosa::Exp2ShapeOp>(op) && a >= 0 && a < 63)
    return int64_t{1} << a;
  if (a < 0 || b <= 0)
    return std::nullopt;
  if (isa<tosa::DivFloorShapeOp>(op))
    return a / b;
  if (isa<tosa::DivCeilShapeOp>(op))
    return llvm::divideCeilSigned(a, b);
  if (isa<tosa::ModShapeOp>(op))
    return a % b;
  if (isa<tosa::Log2FloorShapeOp>(op))
    return llvm::Log2_64(a);
  if (isa<tosa::Log2CeilShapeOp>(op))
    return llvm::Log2_64_Ceil(a);
  return std::nullopt;
}

static Extents computeEntryByEntry(Rule &rule) {
  Extents left = rule.get(rule.op->getOperands().front());
  Extents right = rule.get(rule.op->getOperands().back());
  rule.require(left.size() == right.size(),
               "needs shapes of one length, not {0} and {1}", left, right);
  Extents result;
  for (auto [a, b] : llvm::zip(left, right)) {
    std::optional<int64_t> entry =
        allKnown(a, b) ? computeShapeEntry(rule.op, a, b) : openExtent;
    if (rule.op->getNumOperands() == 1)
      rule.require(entry.has_value(), "has no result for {0}", a);
    else
      rule.require(entry.has_value(), "has no result for {0} and {1}", a, b);
    result.push_back(entry.value_or(openExtent));
  }
  return result;
}

static Extents sliceShapeValue(Rule &rule, tosa::SliceShapeOp op) {
  Extents input = rule.get(op.getInput());
  std::optional<Constant> start = getConstant(op.getStart());
  std::optional<Constant> size = getConstant(op.getSize());
  if (!rule.require(start && size, "needs a constant start and size"))
    return {};
  int64_t first = start->getInt(0), count = size->getInt(0);
  if (!rule.require(first >= 0 && count > 0 &&
                        first + count <= static_cast<int64_t>(input.size()),
                    "cannot take {0} entries of {1} from position {2}", count,
                    input, first))
    return {};
  return Extents(ArrayRef(input).slice(first, count));
}

static Extents computeShapeValue(Rule &rule) {
  if (auto op = dyn_cast<tosa::ConstShapeOp>(rule.op)) {
    Extents entries(ArrayRef<int64_t>(*getConstantShape(op)));
    rule.require(!llvm::is_contained(entries, openExtent),
                 "has an entry that is out of range");
    return entries;
  }
  if (auto op = dyn_cast<tosa::DimOp>(rule.op)) {
    Extents shape = rule.get(op.getInput1());
    int64_t axis = op.getAxisAttr().getInt();
    return {rule.requireAxis(axis, shape.size()) ? shape[axis] : openExtent};
  }
  if (auto op = dyn_cast<tosa::ConcatShapeOp>(rule.op)) {
    Extents result;
    for (Value part : op.getInput())
      llvm::append_range(result, rule.get(part));
    return result;
  }
  if (auto op = dyn_cast<tosa::SliceShapeOp>(rule.op))
    return sliceShapeValue(rule, op);
  return computeEntryByEntry(rule);
}

bool tosac::applyShapeValueRule(Rule &rule) {
  if (!rule.op->hasTrait<OpTrait::tosa::TosaShapeOperator>())
    return false;
  rule.addResult(computeShapeValue(rule));
  return true;
}
