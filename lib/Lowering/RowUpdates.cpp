// Exporters write a cache with a mask over its positions:
//
//   %old = variable_read @cache              for each element of %mask:
//   %new = select %mask, %row, %old    =>      for 0 or all of its row:
//   variable_write @cache, %new                  insert %row[..] into %old[..]
//
// A loop that may be empty stands for the branch, since bufferization keeps a
// tensor in place through loops and not through branches.

#include "lib/Lowering/RowUpdates.h"

#include "lib/Lowering/Lowering.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tosac::lowering;

/// For shorter rows, testing each costs about as much as selecting them all.
static constexpr int64_t minRowElements = 8;

/// The variable of which `value` is the only view, or "".
static StringRef getReadVariable(Value value) {
  while (value.hasOneUse() && value.getDefiningOp<tosa::ReshapeOp>())
    value = value.getDefiningOp()->getOperand(0);
  auto read = value.getDefiningOp<tosa::VariableReadOp>();
  return read && value.hasOneUse() ? read.getName() : "";
}

static bool isWrittenTo(Value value, StringRef variable) {
  for (SmallVector<Value> views{value}; !views.empty();)
    for (Operation *user : views.pop_back_val().getUsers()) {
      auto write = dyn_cast<tosa::VariableWriteOp>(user);
      if (write && write.getName() == variable)
        return true;
      if (isa<tosa::ReshapeOp>(user))
        views.push_back(user->getResult(0));
    }
  return false;
}

static Value extractBroadcast(Emitter &b, Value tensor, Values indices) {
  for (auto [index, size] :
       llvm::zip_equal(indices, getTensorType(tensor).getShape()))
    if (size == 1)
      index = b.index(0);
  return b.extract(tensor, indices);
}

/// Writes `rows` into `old` wherever `mask` is `chosen`.
static Value writeChosenRows(Emitter &b, Value mask, bool chosen, Value rows,
                             Value old) {
  ArrayRef<int64_t> shape = getTensorType(old).getShape();
  SmallVector<size_t> maskAxes, rowAxes;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size != 1)
      (getTensorType(mask).getDimSize(axis) == 1 ? rowAxes : maskAxes)
          .push_back(axis);

  Values at(shape.size(), b.index(0));
  auto loopOver = [&](ArrayRef<size_t> axes, Value firstEnd, Value tensor,
                      function_ref<Value(Value)> body) {
    Values ends{firstEnd};
    for (size_t axis : axes.drop_front())
      ends.push_back(b.index(shape[axis]));
    Values zeros(axes.size(), b.index(0)), ones(axes.size(), b.index(1));
    auto step = [&](OpBuilder &, Location, ValueRange indices,
                    ValueRange carried) -> scf::ValueVector {
      for (auto [axis, index] : llvm::zip_equal(axes, indices))
        at[axis] = index;
      return {body(carried[0])};
    };
    return scf::buildLoopNest(b, b.getLoc(), zeros, ends, ones, tensor, step)
        .results[0];
  };
  return loopOver(maskAxes, b.index(shape[maskAxes[0]]), old, [&](Value whole) {
    Value bit = extractBroadcast(b, mask, at);
    Value all = b.index(shape[rowAxes[0]]), none = b.index(0);
    Value end = chosen ? b.select(bit, all, none) : b.select(bit, none, all);
    return loopOver(rowAxes, end, whole, [&](Value into) -> Value {
      return tensor::InsertOp::create(b, extractBroadcast(b, rows, at), into,
                                      at);
    });
  });
}

static void lowerIfRowUpdate(tosa::SelectOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  auto isStatic = [&](Type operand) {
    auto tensor = cast<TensorType>(operand);
    return tensor.hasStaticShape() && tensor.getRank() == type.getRank();
  };
  if (!type || !type.hasStaticShape() || hasExporterElementType(op) ||
      !llvm::all_of(op->getOperandTypes(), isStatic))
    return;
  Value mask = op->getOperand(0);
  int64_t rowCount = getTensorType(mask).getNumElements();
  if (rowCount < 2 || type.getNumElements() / rowCount < minRowElements)
    return;
  for (bool chosen : {true, false}) {
    Value rows = op->getOperand(chosen ? 1 : 2);
    Value old = op->getOperand(chosen ? 2 : 1);
    StringRef variable = getReadVariable(old);
    if (old.getType() != type || variable.empty() || !isWrittenTo(op, variable))
      continue;
    Emitter b(op.getLoc(), op);
    op.replaceAllUsesWith(writeChosenRows(b, mask, chosen, rows, old));
    op.erase();
    return;
  }
}

void tosac::lowering::lowerRowUpdates(ModuleOp module) {
  module.walk(lowerIfRowUpdate);
}
