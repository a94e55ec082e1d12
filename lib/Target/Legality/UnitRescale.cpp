#include "lib/Target/Legality/UnitRescale.h"

#include "lib/Support/Scale.h"
#include "lib/Tosa/TosaBuilder.h"

#include <cmath>

using namespace mlir;
using namespace tosac;

std::optional<UnitRescale> UnitRescale::get(const ScalingFormat &format,
                                            tosa::RescaleOp op) {
  std::optional<Constant> multipliers = getConstant(op.getMultiplier()),
                          shifts = getConstant(op.getShift());
  std::optional<int64_t> inputZp = getUniformInt(op.getInputZp()),
                         outputZp = getUniformInt(op.getOutputZp());
  if (!multipliers || !shifts || !inputZp || !outputZp ||
      op.getInputUnsigned() || op.getOutputUnsigned())
    return std::nullopt;
  UnitRescale rescale;
  rescale.format = &format;
  rescale.multipliers = multipliers->getInts();
  rescale.shifts = shifts->getInts();
  for (auto [multiplier, shift] :
       llvm::zip_equal(rescale.multipliers, rescale.shifts))
    if (multiplier < 0 || shift < 2 || shift > 62)
      return std::nullopt;
  rescale.inputZp = *inputZp;
  rescale.outputZp = *outputZp;
  rescale.inputBits = getScalarType(op.getInput()).getIntOrFloatBitWidth();
  rescale.outputBits = getScalarType(op).getIntOrFloatBitWidth();
  rescale.doubleRound =
      op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND;
  rescale.fit(op.getScale32() ? 32 : 16);
  return rescale;
}

/// Each multiplier loses its low bits. With one shift for the layer, the
/// largest scale sets how many, so the smaller ones keep fewer.
void UnitRescale::fit(int multiplierBits) {
  int kept = format->multiplierBits;
  auto getLeadingBit = [&](size_t channel) {
    return llvm::bit_width<uint64_t>(multipliers[channel]) - shifts[channel];
  };
  int64_t top = INT32_MIN;
  for (size_t channel = 0; channel < shifts.size(); ++channel)
    if (multipliers[channel] != 0)
      top = std::max(top, getLeadingBit(channel));
  for (auto [channel, multiplier] : llvm::enumerate(multipliers)) {
    int64_t leading = format->sharesShift ? top : getLeadingBit(channel);
    int64_t lost = std::clamp<int64_t>(leading - kept + shifts[channel], 0, 62);
    int64_t most = std::min(llvm::maxIntN(kept + 1),
                            llvm::maxIntN(multiplierBits) >> lost);
    fitted.push_back(
        std::min<int64_t>(std::nearbyint(std::ldexp(multiplier, -lost)), most)
        << lost);
  }
}

static int64_t saturate(Wide value, unsigned bits) {
  return std::clamp<Wide>(value, llvm::minIntN(bits), llvm::maxIntN(bits));
}

int64_t UnitRescale::applyAsTosa(size_t channel, int64_t value) const {
  return saturate(
      applyScale(value, multipliers[channel], shifts[channel], doubleRound) +
          outputZp,
      outputBits);
}

int64_t UnitRescale::applyAsUnit(size_t channel, int64_t value) const {
  int64_t shift = shifts[channel];
  if (format->isFloat) {
    float product = static_cast<float>(value) *
                    std::ldexp(static_cast<float>(fitted[channel]), -shift);
    return saturate(saturate(static_cast<Wide>(std::nearbyint(product)), 32) +
                        outputZp,
                    outputBits);
  }
  Wide product = Wide(value) * fitted[channel], half = Wide(1) << (shift - 1);
  switch (format->rounding) {
  case ScalingFormat::Rounding::HalfUp:
    product += half;
    break;
  case ScalingFormat::Rounding::HalfAway:
    product += half - (product < 0);
    break;
  case ScalingFormat::Rounding::HalfEven:
    product += half - 1 + ((product >> shift) & 1);
    break;
  case ScalingFormat::Rounding::Down:
    break;
  }
  return saturate((product >> shift) + outputZp, outputBits);
}

/// The first value after `from`, up to `end`, at which the rising `apply` has
/// changed. It is about `guess` away.
static int64_t findNextStep(function_ref<int64_t(int64_t)> apply, int64_t from,
                            int64_t end, int64_t guess) {
  int64_t level = apply(from), same = from, changed = end;
  auto probe = [&](int64_t at) {
    if (at > same && at < changed)
      (apply(at) == level ? same : changed) = at;
  };
  probe(from + guess - 2);
  probe(from + guess + 2);
  while (changed - same > 1)
    probe(same + (changed - same) / 2);
  return changed;
}

/// Both functions are staircases, so it is enough to compare them at each
/// stair.
std::optional<UnitRescale::Error>
UnitRescale::measureError(bool stopsAtFirst) const {
  bool roundsTwice = doubleRound && *llvm::max_element(shifts) > 31;
  if (!format->isFloat && format->rounding == ScalingFormat::Rounding::HalfUp &&
      !roundsTwice && fitted == multipliers)
    return Error();
  // There would be too many stairs.
  if (inputBits > 16 && outputBits > 16)
    return std::nullopt;
  Error error;
  double differing = 0, unsaturated = 0;
  int64_t end = llvm::maxIntN(inputBits) - inputZp + 1;
  for (size_t channel = 0; channel < shifts.size(); ++channel) {
    auto asTosa = [&](int64_t value) { return applyAsTosa(channel, value); };
    auto asUnit = [&](int64_t value) { return applyAsUnit(channel, value); };
    int64_t stair = (int64_t{1} << std::min<int64_t>(shifts[channel], 61)) /
                    std::max<int64_t>(multipliers[channel], 1);
    int64_t at = llvm::minIntN(inputBits) - inputZp, tosaEnd = at, unitEnd = at;
    while (at < end) {
      int64_t right = asTosa(at), steps = std::abs(asUnit(at) - right);
      error.steps = std::max(error.steps, steps);
      if (steps != 0 && stopsAtFirst)
        return error;
      if (tosaEnd == at)
        tosaEnd = findNextStep(asTosa, at, end, stair);
      if (unitEnd == at)
        unitEnd = findNextStep(asUnit, at, end, stair);
      int64_t next = std::min(tosaEnd, unitEnd);
      if (right != llvm::minIntN(outputBits) &&
          right != llvm::maxIntN(outputBits)) {
        unsaturated += next - at;
        differing += steps != 0 ? next - at : 0;
      }
      at = next;
    }
  }
  error.share = differing / std::max(unsaturated, 1.0);
  return error;
}
