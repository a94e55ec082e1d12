#include "lib/Import/KeepWeights.h"

#include "lib/Target/Profile.h"
#include "lib/Tosa/DerivedWeights.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

static bool growsOrCopiesMuch(Operation *op) {
  constexpr int64_t smallWeights = 1 << 12, smallMatrix = 1 << 16;
  if (!isa<tosa::CastOp, tosa::TileOp, tosa::TransposeOp>(op))
    return false;
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!type || !type.hasStaticShape())
    return false;
  // Rewrites of a convolution need its f32 weights in place.
  if (isa<tosa::TransposeOp>(op))
    return type.getRank() < 4 && type.getNumElements() > smallMatrix;
  Type from = getScalarType(op->getOperand(0));
  return type.getNumElements() > smallWeights &&
         (isa<tosa::TileOp>(op) || from.isInteger() || from.isF16() ||
          from.isBF16());
}

/// A unit needs the weights of its layers as constants, and would compute them
/// on each call.
static bool mayReachUnit(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  const Profile *profile =
      module->hasAttr(profileAttrName) ? getTargetProfile(module) : nullptr;
  return profile && !profile->units.empty() &&
         (llvm::is_contained(profile->tosa.profiles, "pro_fp") ||
          !isa<FloatType>(getScalarType(op->getResult(0))));
}

bool tosac::keepsWeightsAsStored(Operation *op) {
  return growsOrCopiesMuch(op) && derivesWeights(op) && !mayReachUnit(op);
}
