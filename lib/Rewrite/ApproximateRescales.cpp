// Where a profile allows a unit's own scaling: fits the constants to it, and
// computes on the CPU what the unit would.

#include "lib/Dialect/Attributes.h"
#include "lib/Rewrite/Decisions.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Target/Legality/UnitRescale.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace tosac {
#define GEN_PASS_DEF_FITRESCALESPASS
#define GEN_PASS_DEF_EMULATERESCALESPASS
#include "lib/Rewrite/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Visits each rescale in a region of a unit that may approximate. Returns
/// whether there was any.
static FailureOr<bool> forEachApproximation(
    ModuleOp module,
    function_ref<void(const Unit &, tosa::RescaleOp, const UnitRescale &)>
        visit) {
  bool found = false;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    StringAttr name = marks::unit.get(function);
    if (!name)
      continue;
    const Profile *profile = getTargetProfile(module);
    if (!profile)
      return failure();
    const Unit *unit = profile->findUnit(name);
    if (!unit || !unit->scaling || !unit->scaling->approximate)
      continue;
    for (auto op : llvm::to_vector(function.getOps<tosa::RescaleOp>()))
      if (std::optional<UnitRescale> rescale =
              UnitRescale::get(*unit->scaling, op)) {
        visit(*unit, op, *rescale);
        found = true;
      }
  }
  return found;
}

/// The arithmetic of `UnitRescale::applyAsUnit`, in ops on i64 and f32.
static Value emulateRescale(const ScalingFormat &format, tosa::RescaleOp op,
                            const UnitRescale &rescale) {
  TosaBuilder b(op.getLoc(), op);
  Type i64 = b.getI64Type();
  RankedTensorType wide = getTensorType(op).clone(i64);
  Extents ones(wide.getRank(), 1), channels = ones;
  if (!channels.empty())
    channels.back() = rescale.shifts.size();
  auto number = [&](int64_t value) { return b.splat(ones, i64, value); };
  auto perChannel = [&](ArrayRef<int64_t> values) {
    return b.constant(Constant::fromInts(wide.clone(channels), values));
  };
  auto add = [&](Value left, Value right) -> Value {
    return tosa::AddOp::create(b, wide, left, right);
  };
  auto multiply = [&](Value left, Value right) -> Value {
    return tosa::MulOp::create(b, left.getType(), left, right,
                               b.scalar(b.getI8Type(), 0));
  };
  auto shiftRight = [&](Value value, Value by) -> Value {
    return tosa::ArithmeticRightShiftOp::create(b, wide, value, by,
                                                /*round=*/false);
  };

  Value value = add(b.cast(op.getInput(), i64), number(-rescale.inputZp));
  if (format.isFloat) {
    SmallVector<double> scales;
    for (auto [multiplier, shift] :
         llvm::zip_equal(rescale.fitted, rescale.shifts))
      scales.push_back(std::ldexp(multiplier, -shift));
    Value factors = b.constant(Constant::fromFloats(
        RankedTensorType::get(channels, b.getF32Type()), scales));
    value = multiply(b.cast(value, b.getF32Type()), factors);
    value = b.cast(b.cast(value, b.getI32Type()), i64);
  } else {
    using enum ScalingFormat::Rounding;
    Value product = multiply(value, perChannel(rescale.fitted)),
          shifts = perChannel(rescale.shifts);
    value = product;
    if (format.rounding != Down)
      value = add(
          value,
          perChannel(llvm::map_to_vector(rescale.shifts, [&](int64_t shift) {
            return (int64_t{1} << (shift - 1)) - (format.rounding == HalfEven);
          })));
    if (format.rounding == HalfAway)
      value = add(value, shiftRight(product, number(63)));
    if (format.rounding == HalfEven)
      value = add(value, tosa::BitwiseAndOp::create(
                             b, wide, shiftRight(product, shifts), number(1)));
    value = shiftRight(value, shifts);
  }
  unsigned bits = getScalarType(op).getIntOrFloatBitWidth();
  value = add(value, number(rescale.outputZp));
  value = tosa::MaximumOp::create(b, wide, value, number(llvm::minIntN(bits)));
  value = tosa::MinimumOp::create(b, wide, value, number(llvm::maxIntN(bits)));
  return b.cast(value, getScalarType(op));
}

namespace {

struct FitRescalesPass : tosac::impl::FitRescalesPassBase<FitRescalesPass> {
  void runOnOperation() override {
    std::vector<Decision> decisions;
    FailureOr<bool> found = forEachApproximation(
        getOperation(),
        [&](const Unit &unit, tosa::RescaleOp op, const UnitRescale &rescale) {
          std::optional<UnitRescale::Error> error = rescale.measureError();
          if (!error || error->steps == 0)
            return;
          TosaBuilder builder(op.getLoc(), op);
          Value old = op.getMultiplier();
          op.getMultiplierMutable().set(builder.constant(
              Constant::fromInts(getTensorType(old), rescale.fitted)));
          if (old.use_empty())
            old.getDefiningOp()->erase();
          DecisionReason reason{
              llvm::formatv("{0} differs from TOSA by at most {1} {2}, for "
                            "{3:P2} of the inputs that do not saturate",
                            unit.name, error->steps,
                            error->steps == 1 ? "step" : "steps", error->share),
              std::to_string(error->steps), "0",
              unit.pointer + "/scaling/approximate"};
          decisions.push_back({op.getLoc(),
                               "approximate-rescale",
                               "tosa.rescale",
                               "always",
                               RewriteOutcome::Fired,
                               {reason}});
        });
    if (failed(found))
      return signalPassFailure();
    if (!*found)
      return markAllAnalysesPreserved();
    appendDecisions(getOperation(), decisions);
  }
};

struct EmulateRescalesPass
    : tosac::impl::EmulateRescalesPassBase<EmulateRescalesPass> {
  void runOnOperation() override {
    FailureOr<bool> found = forEachApproximation(
        getOperation(),
        [](const Unit &unit, tosa::RescaleOp op, const UnitRescale &rescale) {
          op.replaceAllUsesWith(emulateRescale(*unit.scaling, op, rescale));
          op.erase();
        });
    if (failed(found))
      return signalPassFailure();
    if (!*found)
      markAllAnalysesPreserved();
  }
};

} // namespace
