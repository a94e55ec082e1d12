#include "lib/Rewrite/Shared/Scaling.h"

#include "lib/Support/Scale.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace mlir;
using namespace tosac;

static int64_t interpretBits(int64_t stored, unsigned bits, bool isUnsigned) {
  return isUnsigned ? stored & llvm::maskTrailingOnes<uint64_t>(bits) : stored;
}

std::optional<Scaling> Scaling::get(tosa::RescaleOp op) {
  Type input = getScalarType(op.getInput()), output = getScalarType(op);
  std::optional<int64_t> multiplier = getUniformInt(op.getMultiplier()),
                         shift = getUniformInt(op.getShift()),
                         inputZp = getUniformInt(op.getInputZp()),
                         outputZp = getUniformInt(op.getOutputZp());
  if (!multiplier || !shift || !inputZp || !outputZp ||
      !input.isSignlessInteger() || !output.isSignlessInteger() ||
      op.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
    return std::nullopt;
  unsigned inputBits = input.getIntOrFloatBitWidth(),
           outputBits = output.getIntOrFloatBitWidth();
  if (inputBits > 32 || outputBits > 32 || *multiplier < 0)
    return std::nullopt;
  return Scaling{{*multiplier, *shift},
                 interpretBits(*inputZp, inputBits, op.getInputUnsigned()),
                 interpretBits(*outputZp, outputBits, op.getOutputUnsigned()),
                 inputBits,
                 outputBits,
                 op.getInputUnsigned(),
                 op.getOutputUnsigned(),
                 op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND};
}

std::optional<int64_t> Scaling::apply(int64_t value) const {
  auto [multiplier, shift] = scale;
  value = interpretBits(value, inputBits, inputUnsigned) - inputZp;
  if (shift < 2 || shift > 62 ||
      !llvm::isIntN(std::min<int64_t>(shift, 32), value))
    return std::nullopt;

  int64_t result =
      static_cast<int64_t>(applyScale(value, multiplier, shift, doubleRound)) +
      outputZp;
  if (!outputUnsigned)
    return std::clamp(result, llvm::minIntN(outputBits),
                      llvm::maxIntN(outputBits));
  return llvm::SignExtend64(
      std::clamp<int64_t>(result, 0, llvm::maxUIntN(outputBits)), outputBits);
}

std::optional<int64_t> tosac::applyScalings(ArrayRef<Scaling> chain,
                                            int64_t value) {
  for (const Scaling &scaling : chain) {
    std::optional<int64_t> next = scaling.apply(value);
    if (!next)
      return std::nullopt;
    value = *next;
  }
  return value;
}

tosa::RescaleOp tosac::buildRescale(TosaBuilder &builder, Type resultType,
                                    Value input, Scale scale, Value inputZp,
                                    Value outputZp,
                                    tosa::RoundingMode rounding) {
  Value multiplier = builder.scalar(builder.getI32Type(), scale.multiplier);
  Value shift = builder.scalar(builder.getI8Type(), scale.shift);
  return tosa::RescaleOp::create(
      builder, resultType, input, multiplier, shift, inputZp, outputZp,
      /*scale32=*/true, rounding, /*per_channel=*/false,
      /*input_unsigned=*/false, /*output_unsigned=*/false);
}
