#include "lib/Rewrite/Shared/LayoutRegion.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tosac;

Permutation tosac::invertAxes(ArrayRef<int32_t> permutation) {
  Permutation inverse(permutation.size());
  for (auto [position, axis] : llvm::enumerate(permutation))
    inverse[axis] = position;
  return inverse;
}

/// Reorders `items`, of which each axis has `items.size() / rank`. Permuting a
/// permutation gives the two in turn.
template <typename T>
static SmallVector<T> permuteItems(ArrayRef<T> items,
                                   ArrayRef<int32_t> permutation) {
  SmallVector<T> permuted;
  size_t group = items.size() / permutation.size();
  for (int32_t axis : permutation)
    llvm::append_range(permuted, items.slice(axis * group, group));
  return permuted;
}

OperandRange tosac::getLaidOutOperands(Operation *op) {
  OperandRange operands = op->getOperands(), none = operands.take_front(0);
  if (!hasRanks(op))
    return none;
  for (Value operand : operands)
    if (isa<tosa::shapeType>(operand.getType()) && !getConstantShape(operand))
      return none;
  if (auto rescale = dyn_cast<tosa::RescaleOp>(op))
    return rescale.getPerChannel() ? none : operands.take_front();
  if (isa<tosa::MulOp>(op))
    return operands.take_front(2);
  if (isa<tosa::CastOp, tosa::IdentityOp, tosa::NegateOp, tosa::PadOp,
          tosa::ReduceAllOp, tosa::ReduceAnyOp, tosa::ReduceMaxOp,
          tosa::ReduceMinOp, tosa::ReduceProductOp, tosa::ReduceSumOp,
          tosa::ReverseOp, tosa::SliceOp, tosa::TableOp, tosa::TileOp>(op))
    return operands.take_front();
  // Last, since negate has this trait despite its zero points.
  if (isa<tosa::ConcatOp>(op) ||
      op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>())
    return operands;
  return none;
}

/// Whether transposing leaves the elements in order, so that a reshape does it.
static bool movesOnlyUnitAxes(ArrayRef<int64_t> shape,
                              ArrayRef<int32_t> permutation) {
  auto moved = llvm::filter_to_vector(
      permutation, [&](int32_t axis) { return shape[axis] != 1; });
  return llvm::is_sorted(moved) && canReshapeTo(shape);
}

static Value buildTranspose(Draft &draft, Value input,
                            ArrayRef<int32_t> permutation) {
  ArrayRef<int64_t> shape = getExtents(input);
  if (!llvm::is_sorted(permutation) && movesOnlyUnitAxes(shape, permutation))
    return draft.reshape(input, permuteItems(shape, permutation));
  return draft.transpose(input, permutation);
}

LayoutRegion::LayoutRegion(Value seed, Block *block, Permutation permutation)
    : block(block), permutation(std::move(permutation)) {
  auto add = [&](Operation *op, Value reachedBy) {
    if (!op || op->getBlock() != block || ops.contains(op))
      return;
    OperandRange operands = getLaidOutOperands(op);
    if (operands.empty() || (reachedBy.getDefiningOp() != op &&
                             !llvm::is_contained(operands, reachedBy)))
      return;
    ops.insert(op);
    values.insert(op->getResult(0));
    for (Value operand : operands)
      if (!getConstant(operand))
        values.insert(operand);
  };
  values.insert(seed);
  for (size_t i = 0; i < values.size(); ++i) {
    Value value = values[i];
    add(value.getDefiningOp(), value);
    for (Operation *user : value.getUsers())
      add(user, value);
  }
}

bool LayoutRegion::isEdgeTranspose(Operation *op) const {
  return isa_and_present<tosa::TransposeOp>(op) && op->getBlock() == block &&
         hasRanks(op);
}

/// Whether something that the region does not rebuild reads `value`.
bool LayoutRegion::isNeededAsItIs(Value value) const {
  return llvm::any_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return ops.contains(user)
               ? use.getOperandNumber() >= getLaidOutOperands(user).size()
               : !isEdgeTranspose(user);
  });
}

std::optional<TransposeLoad> LayoutRegion::getChange() const {
  TransposeLoad change;
  auto count = [&](Value moved, int sign) {
    double elements = 1;
    for (int64_t extent : getExtents(moved))
      elements *= ShapedType::isStatic(extent) ? extent : 1;
    change.count += sign;
    change.elements += sign * elements;
  };
  auto countNew = [&](Value moved, ArrayRef<int64_t> shape,
                      ArrayRef<int32_t> axes) {
    if (!llvm::is_sorted(axes) && !movesOnlyUnitAxes(shape, axes) &&
        !getConstant(moved))
      count(moved, 1);
  };

  Permutation inverse = invertAxes(permutation);
  for (Value value : values) {
    Extents permuted = permuteItems(getExtents(value), permutation);
    Operation *producer = value.getDefiningOp();
    if (ops.contains(producer)) {
      if (isNeededAsItIs(value))
        countNew(value, permuted, inverse);
    } else if (isEdgeTranspose(producer)) {
      auto transpose = cast<tosa::TransposeOp>(producer);
      if (values.contains(transpose.getInput1()))
        return std::nullopt;
      countNew(value, getExtents(transpose.getInput1()),
               permuteItems(transpose.getPerms(), permutation));
      if (!isNeededAsItIs(value))
        count(value, -1);
    } else {
      countNew(value, getExtents(value), permutation);
    }
    for (Operation *user : value.getUsers())
      if (isEdgeTranspose(user)) {
        count(value, -1);
        countNew(value, permuted,
                 permuteItems<int32_t>(
                     inverse, cast<tosa::TransposeOp>(user).getPerms()));
      }
  }
  return change;
}

/// A copy of `op` whose result is transposed by `permutation`.
static Value rebuildPermuted(Draft &draft, Operation *op,
                             ArrayRef<int32_t> permutation,
                             function_ref<Value(Value)> getPermuted) {
  SmallVector<Value> operands =
      llvm::map_to_vector(getLaidOutOperands(op), getPermuted);
  for (Value operand : op->getOperands().drop_front(operands.size()))
    operands.push_back(isa<tosa::shapeType>(operand.getType())
                           ? draft.shape(permuteItems<int64_t>(
                                 *getConstantShape(operand), permutation))
                           : operand);

  Operation *copy =
      draft.cloneOnto(op, operands.front(),
                      permuteItems(getExtents(op->getResult(0)), permutation));
  copy->setOperands(operands);
  if (auto axis = op->getAttrOfType<IntegerAttr>("axis"))
    copy->setAttr("axis", draft.getI32IntegerAttr(
                              invertAxes(permutation)[axis.getInt()]));
  return copy->getResult(0);
}

void LayoutRegion::rebuild(Draft &draft) const {
  SmallVector<Operation *> order(ops.begin(), ops.end());
  for (Value value : values)
    for (Operation *user : value.getUsers())
      if (isEdgeTranspose(user))
        order.push_back(user);
  llvm::sort(order,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });

  // What enters the region is transposed just before its first use.
  DenseMap<Value, Value> permuted;
  auto getPermuted = [&](Value value) {
    Value &known = permuted[value];
    if (known)
      return known;
    if (!isEdgeTranspose(value.getDefiningOp()))
      return known = buildTranspose(draft, value, permutation);
    auto transpose = value.getDefiningOp<tosa::TransposeOp>();
    return known =
               buildTranspose(draft, transpose.getInput1(),
                              permuteItems(transpose.getPerms(), permutation));
  };

  Permutation inverse = invertAxes(permutation);
  for (Operation *op : order) {
    draft.placeBefore(op);
    Value result = op->getResult(0);
    if (auto transpose = dyn_cast<tosa::TransposeOp>(op)) {
      draft.replace(
          result,
          buildTranspose(draft, getPermuted(transpose.getInput1()),
                         permuteItems<int32_t>(inverse, transpose.getPerms())));
      continue;
    }
    Value rebuilt = rebuildPermuted(draft, op, permutation, getPermuted);
    permuted[result] = rebuilt;
    if (isNeededAsItIs(result))
      draft.replace(result, buildTranspose(draft, rebuilt, inverse));
  }
}
