#include "lib/Kernels/Weights/Coding.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

/// Sums of a few whole numbers of this size are exact in f32.
static constexpr int64_t kMaxZeroPoint = 1 << 16;

static bool holdsForAll(const Strided &operand,
                        function_ref<bool(float)> holds) {
  const Constant &constant = operand.constant;
  return llvm::all_of(llvm::seq(constant.isSplat() ? 1 : constant.size()),
                      [&](int64_t at) { return holds(operand.at(at)); });
}

static bool isWhole(float number) { return number == std::trunc(number); }

/// The narrowest float that holds every element exactly.
static FloatType findExactType(const Strided &operand) {
  MLIRContext *context = operand.constant.getType().getContext();
  auto endsInZeros = [](float number, int count) {
    return llvm::countr_zero(llvm::bit_cast<uint32_t>(number)) >= count;
  };
  if (holdsForAll(operand, [&](float x) { return endsInZeros(x, 16); }))
    return BFloat16Type::get(context);
  if (holdsForAll(operand, [&](float x) {
        return endsInZeros(x, 13) && std::abs(x) < 0x1p16f &&
               isWhole(x * 0x1p24f);
      }))
    return Float16Type::get(context);
  return Float32Type::get(context);
}

/// Sets the code and its offset. Each is the usual one where that will do, so
/// that layers of one shape share their kernel.
static bool chooseCode(const Constant &codes, Range range, Coding &coding) {
  Type type = coding.code = codes.getElementType();
  if (isa<FloatType>(type))
    return type.isF16() || type.isBF16();
  if (range.count() > 256 || range.min < -kMaxZeroPoint ||
      range.max > kMaxZeroPoint)
    return false;
  bool isHalfByte = range.count() <= 16;
  coding.code = IntegerType::get(type.getContext(), isHalfByte ? 4 : 8);
  if (isHalfByte)
    coding.offset = range.fits(4) ? 8 : 15 - std::max<int64_t>(range.max, 15);
  else
    coding.offset = range.fits(8) ? 0 : 127 - std::max<int64_t>(range.max, 255);
  if (int64_t least = isHalfByte ? 0 : -128; range.min + coding.offset < least)
    coding.offset = least - range.min;
  return true;
}

/// With it, no sum of a group's codes can overflow. An input that becomes
/// subnormal loses up to 2^-150 * headroom, and TOSA allows each product an
/// error of 2^-126. So weights may reach 2^24 / headroom.
static double findHeadroom(const Filters &filters, Range range,
                           const Coding &coding) {
  using Step = Formula::Step;
  ArrayRef<Step> steps = filters.formula.steps;
  if (!coding.code.isInteger() ||
      steps.size() != 1 + size_t(coding.startsWithZeroPoint) ||
      steps.back().kind != Step::Multiply)
    return 0;
  double limit = 1 << coding.code.getIntOrFloatBitWidth(),
         headroom =
             limit * double(llvm::PowerOf2Ceil(filters.size() / coding.groups)),
         largest = 0;
  auto fitsWith = [&](float added) {
    largest = std::max(
        {largest, -double(range.min) - added, double(range.max) + added});
    return largest < limit;
  };
  bool fits =
      coding.startsWithZeroPoint
          ? holdsForAll(*steps[0].operand,
                        [&](float zero) {
                          return fitsWith(steps[0].kind == Step::Add ? zero
                                                                     : -zero);
                        })
          : fitsWith(0);
  auto isSmall = [&](float scale) {
    return std::abs(scale) * std::max(largest, 1.0) * headroom <= 0x1p24;
  };
  return fits && holdsForAll(*steps.back().operand, isSmall) ? headroom : 0;
}

std::optional<Coding> Coding::choose(const Filters &filters) {
  using Step = Formula::Step;
  const Formula &formula = filters.formula;
  const Constant &codes = formula.codes.constant;
  Range range =
      isa<FloatType>(codes.getElementType()) ? Range{} : findRange(codes);
  Coding coding;
  if (!chooseCode(codes, range, coding))
    return std::nullopt;
  for (const Step &step : formula.steps)
    if (step.operand && step.operand->form.strides[FilterGroup] != 0)
      coding.groups = filters.groups;
  for (const Step &step : formula.steps) {
    FloatType &type = coding.parameters.emplace_back();
    // A layer's one scale is data too, or no two layers would share a kernel.
    if (step.operand && coding.groups == 1)
      type = Float32Type::get(coding.code.getContext());
    else if (step.operand && !step.operand->form.isConstant())
      type = findExactType(*step.operand);
  }
  coding.startsWithZeroPoint =
      coding.code.isInteger() && !formula.steps.empty() &&
      llvm::is_contained({Step::Add, Step::Subtract}, formula.steps[0].kind) &&
      holdsForAll(*formula.steps[0].operand, [](float number) {
        return isWhole(number) && std::abs(number) <= kMaxZeroPoint;
      });
  coding.headroom = findHeadroom(filters, range, coding);
  int64_t bits = filters.size() * coding.code.getIntOrFloatBitWidth() +
                 coding.groups * coding.parameterBits();
  return bits < 32 * filters.size() ? std::optional(coding) : std::nullopt;
}

int64_t Coding::parameterBits() const {
  int64_t bits = 0;
  for (FloatType type : parameters)
    bits += type ? type.getWidth() : 0;
  return bits;
}

} // namespace tosac::kernel
