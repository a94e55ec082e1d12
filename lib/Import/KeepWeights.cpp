#include "lib/Import/KeepWeights.h"

#include "lib/Target/Profile.h"
#include "lib/Tosa/DerivedWeights.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/SetVector.h"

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

bool tosac::keepsWeightsAsStored(Operation *op, const KnownOps &known) {
  auto isKnown = [&](Operation *step) { return known.contains(step); };
  return growsOrCopiesMuch(op) && becomesWeights(op, isKnown) &&
         !mayReachUnit(op);
}

namespace {

/// Moves a gather before the steps that make its table:
///
///   gather(cast(codes) * scales, ids)
///     =>  cast(gather(codes, ids)) * gather(scales, ids)
///
/// On the way, the table's rows are each tensor's first axis of more than one.
class RowGatherer {
public:
  explicit RowGatherer(tosa::GatherOp gather)
      : gather(gather), b(gather.getLoc(), gather),
        rows(getExtents(gather.getValues())[1]) {}

  bool widens(Value table, int stepsLeft = maxWeightSteps) const;
  /// `table` with the gathered rows in the place of its own.
  Value take(Value table, int stepsLeft = maxWeightSteps);

private:
  static size_t findRowAxis(ArrayRef<int64_t> shape) {
    return shape.take_while([](int64_t size) { return size == 1; }).size();
  }
  /// The operands from whose rows those of `table` follow, one for one.
  SmallVector<OpOperand *> findSources(Value table) const;

  tosa::GatherOp gather;
  TosaBuilder b;
  int64_t rows;
};

} // namespace

SmallVector<OpOperand *> RowGatherer::findSources(Value table) const {
  Operation *op = table.getDefiningOp();
  SmallVector<OpOperand *> sources;
  if (!isWeightStep(op) || !hasRanks(op) ||
      isa<tosa::SliceOp, tosa::TransposeOp>(op))
    return sources;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    if (!type.hasStaticShape())
      return {};
    if (size_t axis = findRowAxis(type.getShape());
        axis < type.getShape().size() && type.getDimSize(axis) == rows &&
        (isa<tosa::ReshapeOp>(op) || axis == findRowAxis(getExtents(table))))
      sources.push_back(&operand);
  }
  return sources;
}

bool RowGatherer::widens(Value table, int stepsLeft) const {
  return stepsLeft > 0 &&
         llvm::any_of(findSources(table), [&](OpOperand *source) {
           Operation *op = source->getOwner();
           return (isa<tosa::CastOp>(op) && growsOrCopiesMuch(op) &&
                   isa<FloatType>(getScalarType(table))) ||
                  widens(source->get(), stepsLeft - 1);
         });
}

Value RowGatherer::take(Value table, int stepsLeft) {
  Extents shape(getExtents(table));
  int64_t count = getExtents(gather.getIndices())[1],
          width = multiplyExtents(shape) / rows;
  shape[findRowAxis(shape)] = count;
  SmallVector<OpOperand *> sources = findSources(table);
  if (sources.empty() || stepsLeft == 0)
    return b.reshape(
        tosa::GatherOp::create(b, getTensorType(table).clone({1, count, width}),
                               b.reshape(table, {1, rows, width}),
                               gather.getIndices()),
        shape);
  Operation *op = table.getDefiningOp();
  SmallVector<Value> operands(op->getOperands());
  for (OpOperand *source : sources)
    operands[source->getOperandNumber()] = take(source->get(), stepsLeft - 1);
  if (isa<tosa::ReshapeOp>(op))
    return b.reshape(operands.front(), shape);
  Operation *copy = b.cloneOnto(op, operands.front(), shape);
  copy->setOperands(operands);
  return copy->getResult(0);
}

void tosac::gatherBeforeWidening(Operation *root, const KnownOps &known) {
  SmallVector<Operation *> replaced;
  root->walk([&](tosa::GatherOp gather) {
    Value table = gather.getValues();
    auto isStatic = [](Value value) {
      return cast<ShapedType>(value.getType()).hasStaticShape();
    };
    if (known.contains(gather) || !known.contains(table.getDefiningOp()) ||
        !isStatic(table) || !isStatic(gather.getIndices()) ||
        !isStatic(gather) || getExtents(table)[0] != 1 ||
        getExtents(table)[1] <= std::max<int64_t>(getExtents(gather)[1], 1) ||
        mayReachUnit(gather))
      return;
    if (RowGatherer gatherer(gather); gatherer.widens(table)) {
      gather.replaceAllUsesWith(gatherer.take(table));
      replaced.push_back(gather);
    }
  });
  // A step that nothing uses would still be folded.
  llvm::SetVector<Operation *> unused(llvm::from_range, replaced);
  while (!unused.empty()) {
    Operation *op = unused.pop_back_val();
    SmallVector<Value> operands(op->getOperands());
    op->erase();
    for (Value operand : operands)
      if (operand.use_empty() && isWeightStep(operand.getDefiningOp()))
        unused.insert(operand.getDefiningOp());
  }
}
