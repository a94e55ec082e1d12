// table(rescale(d) to i16, 513 x i16) => table(d as i8, 256 x i8), widened
// where d takes at most 256 values, and the results are bytes times a factor.
//
// A quantised softmax reads its exponential byte by byte from four such tables.
// An interpolating table is far dearer to an NPU than a plain one.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <numeric>

using namespace mlir;
using namespace tosac;

/// What to add to `value` to make it an i8, if it is known to span 256 values
/// at most: an i8 itself, or a widened i8 less the maximum of its row.
static std::optional<int64_t> findByteOffset(Value value) {
  if (getScalarType(value).isSignlessInteger(8))
    return 0;
  auto sub = value.getDefiningOp<tosa::SubOp>();
  auto max = sub ? sub.getInput2().getDefiningOp<tosa::ReduceMaxOp>() : nullptr;
  if (!max || max.getInput() != sub.getInput1())
    return std::nullopt;
  auto widen = sub.getInput1().getDefiningOp<tosa::RescaleOp>();
  std::optional<Scaling> scaling = widen ? Scaling::get(widen) : std::nullopt;
  if (!scaling || scaling->inputBits != 8 || scaling->inputUnsigned)
    return std::nullopt;
  std::optional<int64_t> low = scaling->apply(INT8_MIN),
                         high = scaling->apply(INT8_MAX);
  if (!low || !high || *high - *low > UINT8_MAX)
    return std::nullopt;
  return INT8_MAX;
}

/// The specification's `apply_lookup_s`.
static int64_t interpolateTable(const Constant &table, int64_t value) {
  int64_t index = (value + 32768) >> 7, base = table.getInt(index);
  return base * 128 + (table.getInt(index + 1) - base) * (value & 127);
}

/// Drafts the lookup of `results` by the i8 `index`, as
/// (byte - zero point) * factor.
static FailureOr<Value> buildByteLookup(Draft &draft, tosa::TableOp table,
                                        Value index,
                                        SmallVector<int64_t> results) {
  int64_t factor = 0;
  for (int64_t result : results)
    factor = std::gcd(factor, result);
  factor = std::max<int64_t>(factor, 1);
  int64_t low = std::min<int64_t>(*llvm::min_element(results), 0) / factor;
  int64_t high = std::max<int64_t>(*llvm::max_element(results), 0) / factor;
  if (high - low > UINT8_MAX)
    return draft.decline("the number of steps in a table's results",
                         Twine(high - low), "at most 255");
  // A rescale's input must fit in `shift` bits, and ours has nine.
  int64_t shift = 30 - llvm::Log2_64(factor);
  if (shift < 9)
    return draft.decline("the step of a table's results", Twine(factor),
                         "less than 2^22");

  int64_t zeroPoint = INT8_MIN - low;
  for (int64_t &result : results)
    result = result / factor + zeroPoint;
  Type i8 = draft.getI8Type();
  Value entries = draft.constant(
      Constant::fromInts(RankedTensorType::get({256}, i8), results));
  Value bytes = tosa::TableOp::create(draft, index.getType(), index, entries);
  // An NPU multiplies bytes sooner than it rescales them. An i8 holds -128.
  if (factor <= -INT8_MIN) {
    Extents ones(getExtents(index).size(), 1);
    Value negated = tosa::MulOp::create(draft, table.getType(), bytes,
                                        draft.splat(ones, i8, -factor),
                                        draft.scalar(i8, 0));
    Value offset = draft.splat(ones, draft.getI32Type(), -zeroPoint * factor);
    return tosa::SubOp::create(draft, table.getType(), offset, negated)
        .getOutput();
  }
  Value inputZp = draft.scalar(i8, zeroPoint);
  return buildRescale(draft, table.getType(), bytes, {factor << shift, shift},
                      inputZp, draft.scalar(draft.getI32Type(), 0),
                      tosa::RoundingMode::SINGLE_ROUND)
      .getOutput();
}

namespace {

struct NarrowTables : OptionalOpRewrite<tosa::RescaleOp> {
  using OptionalOpRewrite::OptionalOpRewrite;

  /// The rescale that makes an i16 index, and the tables that read it.
  Candidate match(tosa::RescaleOp index) const override {
    if (!getScalarType(index).isSignlessInteger(16) || index->use_empty())
      return {};
    Candidate candidate{index};
    for (OpOperand &use : index->getUses()) {
      if (!isa<tosa::TableOp>(use.getOwner()) || use.getOperandNumber() != 0)
        return {};
      candidate.push_back(use.getOwner());
    }
    return candidate;
  }

  LogicalResult build(tosa::RescaleOp rescale, const Candidate &candidate,
                      Draft &draft) const override {
    Value index = rescale.getInput();
    std::optional<int64_t> offset = findByteOffset(index);
    std::optional<Scaling> scaling = Scaling::get(rescale);
    if (!offset || !scaling)
      return draft.decline("the index may take more than 256 values");
    SmallVector<int64_t> wideIndices;
    for (int64_t byte = INT8_MIN; byte <= INT8_MAX; ++byte) {
      std::optional<int64_t> wide = scaling->apply(byte - *offset);
      if (!wide)
        return draft.decline("the index's rescale is out of range for " +
                             Twine(byte - *offset));
      wideIndices.push_back(*wide);
    }

    Type i8 = draft.getI8Type();
    if (getScalarType(index) != i8) {
      Value inputZp = draft.scalar(getScalarType(index), 0);
      index = buildRescale(draft, getTensorType(index).clone(i8), index,
                           {1 << 30, 30}, inputZp, draft.scalar(i8, *offset),
                           tosa::RoundingMode::SINGLE_ROUND);
    }
    for (Operation *op : llvm::drop_begin(candidate)) {
      auto table = cast<tosa::TableOp>(op);
      std::optional<Constant> entries = getConstant(table.getTable());
      if (!entries || entries->size() != 513)
        return draft.decline("a table is not a constant of 513 entries");
      draft.placeBefore(table);
      FailureOr<Value> result =
          buildByteLookup(draft, table, index,
                          llvm::map_to_vector(wideIndices, [&](int64_t wide) {
                            return interpolateTable(*entries, wide);
                          }));
      if (failed(result))
        return failure();
      draft.replace(table, *result);
    }
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeNarrowTables() {
  return {
      .summary = "Replaces interpolating i16 tables by plain i8 tables",
      .description = R"(
An i16 `table` whose index takes at most 256 values becomes an i8 table and
a multiply. The index must be rescaled from an i8, or from a widened i8 less
the maximum of its row, as in a quantised softmax. Every entry is computed
at compile time.

It declines any other index, a table that is not a constant, and results
that are not bytes times one factor.
)",
      .addPatterns = addPatterns<NarrowTables>,
  };
}
