// rescale(rescale(rescale(a)) + rescale(b)) => rescale(rescale(a) + rescale(b))
//
// One rescale rounds once where two round twice, so the i32 values may differ.
// The inputs have 8 bits, so each instance is proved by trying every pair.

#include "lib/Rewrite/Rules/Rules.h"
#include "lib/Rewrite/Shared/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <array>

using namespace mlir;
using namespace tosac;

namespace {

/// Consecutive rescales with i32 between them, in the order they run.
using RescaleChain = SmallVector<tosa::RescaleOp, 2>;

/// The chains into the two operands of an add, and the one out of it.
using AddChains = std::array<RescaleChain, 3>;
using AddScalings = std::array<SmallVector<Scaling, 2>, 3>;

} // namespace

static bool isWide(Value value) {
  return getScalarType(value).isSignlessInteger(32);
}

static AddChains findChains(Operation *add) {
  AddChains chains;
  for (int side : {0, 1}) {
    Value value = add->getOperand(side);
    while (auto rescale = isWide(value) ? value.getDefiningOp<tosa::RescaleOp>()
                                        : nullptr) {
      chains[side].push_back(rescale);
      value = rescale.getInput();
    }
    std::reverse(chains[side].begin(), chains[side].end());
  }
  Value value = add->getResult(0);
  while (auto rescale = dyn_cast_if_present<tosa::RescaleOp>(
             isWide(value) ? getOnlyUser(value) : nullptr)) {
    chains[2].push_back(rescale);
    value = rescale;
  }
  return chains;
}

/// One scaling by the product of all, with the widest multiplier that fits.
static Scaling multiplyScalings(ArrayRef<Scaling> chain) {
  Scaling merged = chain.back();
  merged.inputZp = chain.front().inputZp;
  merged.inputBits = chain.front().inputBits;
  merged.inputUnsigned = chain.front().inputUnsigned;
  auto &[multiplier, shift] = merged.scale;
  for (const Scaling &scaling : chain.drop_back()) {
    multiplier *= scaling.scale.multiplier;
    shift += scaling.scale.shift;
    while (multiplier > INT32_MAX) {
      multiplier >>= 1;
      --shift;
    }
  }
  return merged;
}

namespace {

/// An add or a sub with its chains, as a function of two 8-bit inputs.
class QuantizedAdd {
public:
  QuantizedAdd(const AddScalings &chains, bool subtracts)
      : output(chains[2]), subtracts(subtracts) {
    for (int side : {0, 1})
      for (int64_t value = INT8_MIN; value <= INT8_MAX; ++value)
        operands[side][value - INT8_MIN] = applyScalings(chains[side], value);
  }

  std::optional<int64_t> evaluate(int a, int b) const {
    const std::optional<int64_t> &left = operands[0][a - INT8_MIN],
                                 &right = operands[1][b - INT8_MIN];
    if (!left || !right)
      return std::nullopt;
    // An overflow of the sum is unpredictable, and the next rescale says so.
    return applyScalings(output, subtracts ? *left - *right : *left + *right);
  }

private:
  std::optional<int64_t> operands[2][256];
  ArrayRef<Scaling> output;
  bool subtracts;
};

} // namespace

static LogicalResult proveEqual(Draft &draft, const QuantizedAdd &original,
                                const QuantizedAdd &merged) {
  for (int a = INT8_MIN; a <= INT8_MAX; ++a)
    for (int b = INT8_MIN; b <= INT8_MAX; ++b) {
      std::optional<int64_t> wanted = original.evaluate(a, b),
                             got = merged.evaluate(a, b);
      if (wanted && got == wanted)
        continue;
      std::string inputs = ("inputs " + Twine(a) + " and " + Twine(b)).str();
      if (!wanted || !got)
        return draft.decline("a rescale is out of range for " + inputs);
      return draft.decline("the merged result for " + inputs, Twine(*got),
                           Twine(*wanted));
    }
  draft.note("the results are equal for all 65536 pairs of inputs");
  return success();
}

static Value buildMerged(Draft &draft, RescaleChain chain, Value input,
                         Scale scale) {
  tosa::RescaleOp first = chain.front(), last = chain.back();
  if (chain.size() == 1 && input == first.getInput())
    return first;
  draft.setLoc(last.getLoc());
  // The last zero point may be defined after the add.
  Value outputZp = draft.constant(*getConstant(last.getOutputZp()));
  Value inputZp = draft.constant(*getConstant(first.getInputZp()));
  tosa::RescaleOp merged =
      buildRescale(draft, last.getType(), input, scale, inputZp, outputZp,
                   last.getRoundingMode());
  merged.setInputUnsigned(first.getInputUnsigned());
  merged.setOutputUnsigned(last.getOutputUnsigned());
  return merged;
}

namespace {

template <typename AddOp>
struct MergeRescales : OptionalOpRewrite<AddOp> {
  using OptionalOpRewrite<AddOp>::OptionalOpRewrite;

  Candidate match(AddOp add) const override {
    Candidate candidate{add};
    for (const RescaleChain &chain : findChains(add)) {
      if (chain.empty())
        return {};
      llvm::append_range(candidate, chain);
    }
    bool hasLongChain = candidate.size() > 4;
    return hasLongChain ? candidate : Candidate();
  }

  LogicalResult build(AddOp add, const Candidate &,
                      Draft &draft) const override {
    AddChains chains = findChains(add);
    AddScalings original, merged;
    for (auto [chain, scalings, one] : llvm::zip(chains, original, merged)) {
      for (tosa::RescaleOp rescale : chain) {
        std::optional<Scaling> scaling = Scaling::get(rescale);
        if (!scaling)
          return draft.decline(
              "a rescale does not have one constant, exactly rounded scale");
        scalings.push_back(*scaling);
      }
      one.push_back(multiplyScalings(scalings));
    }
    for (int side : {0, 1})
      if (unsigned bits = original[side].front().inputBits; bits != 8)
        return draft.decline("the width of an input", Twine(bits), "8");
    bool subtracts = std::is_same_v<AddOp, tosa::SubOp>;
    if (failed(proveEqual(draft, {original, subtracts}, {merged, subtracts})))
      return failure();

    SmallVector<Value, 2> operands;
    for (int side : {0, 1})
      operands.push_back(buildMerged(draft, chains[side],
                                     chains[side].front().getInput(),
                                     merged[side].front().scale));
    Value sum = AddOp::create(draft, add.getLoc(), add.getType(), operands[0],
                              operands[1]);
    draft.replace(chains[2].back(),
                  buildMerged(draft, chains[2], sum, merged[2].front().scale));
    return success();
  }
};

} // namespace

RewriteInfo tosac::describeMergeRescales() {
  return {
      .summary = "Merges the rescale chains around a quantised add",
      .description = R"(
Each chain of rescales into or out of an i32 `add` or `sub` becomes one
rescale. One rescale rounds once where two round twice, so each instance is
proved at compile time on all 65,536 pairs of 8-bit inputs.

It declines if any pair gives another result, if an input is wider than 8
bits, or if a rescale does not have one constant scale.
)",
      .addPatterns =
          addPatterns<MergeRescales<tosa::AddOp>, MergeRescales<tosa::SubOp>>,
  };
}
