// Rules of the operators that move, select, store or reduce elements.

#include "lib/Tosa/Rule.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tosac;

int64_t tosac::multiplyKnown(ArrayRef<int64_t> extents) {
  uint64_t product = 1;
  for (int64_t extent : extents)
    if (allKnown(extent))
      product = llvm::SaturatingMultiply<uint64_t>(product, extent);
  return static_cast<int64_t>(std::min<uint64_t>(product, INT64_MAX));
}

static int64_t getSignedAxis(Operation *op) {
  return op->getAttrOfType<IntegerAttr>("axis").getInt();
}

/// Whether -1 may stand for a size, as exporters write for an open extent.
static bool allowsInferredSize(const Rule &rule, ArrayRef<int64_t> input) {
  return rule.analysis.getStandard() == Standard::Exported ||
         ShapedType::isDynamicShape(input);
}

/// A reduction, an argmax or a reverse.
static void checkAlongAxis(Rule &rule) {
  Extents shape = rule.get(rule.op->getOperand(0));
  int64_t axis = getSignedAxis(rule.op);
  if (!rule.requireAxis(axis, shape.size()))
    return;
  if (isa<tosa::ArgMaxOp>(rule.op))
    shape.erase(shape.begin() + axis);
  else if (!isa<tosa::ReverseOp>(rule.op))
    shape[axis] = 1;
  rule.addResult(shape);
}

void tosac::checkConcat(Rule &rule, int64_t axis) {
  Extents result(rule.get(rule.op->getOperand(0)).size(), openExtent);
  int64_t total = 0;
  if (!rule.requireAxis(axis, result.size()))
    return;
  for (Value input : rule.op->getOperands()) {
    Extents shape = rule.getRanked(input, "every input", result.size());
    total = allKnown(total, shape[axis]) ? total + shape[axis] : openExtent;
    shape[axis] = openExtent;
    for (auto [merged, extent] : llvm::zip_equal(result, shape))
      merged = rule.unify(merged, extent, "an extent off the axis");
  }
  result[axis] = total;
  rule.addResult(result);
}

static void checkPad(Rule &rule, tosa::PadOp op) {
  Extents shape = rule.get(op.getInput1());
  Extents padding = rule.getSizes(op.getPadding(), "padding", 2 * shape.size());
  for (auto [i, amount] : llvm::enumerate(padding)) {
    rule.require(!allKnown(amount) || amount >= 0, "has negative padding {0}",
                 padding);
    int64_t &extent = shape[i / 2];
    extent = allKnown(extent, amount) ? extent + amount : openExtent;
  }
  rule.addResult(shape);
}

static void checkReshape(Rule &rule, tosa::ReshapeOp op) {
  Extents input = rule.get(op.getInput1());
  const Extents written =
      rule.getSizes(op.getShape(), "shape", rule.get(op.getShape()).size());
  Extents shape = written;
  if (llvm::count(shape, -1) == 1 && allowsInferredSize(rule, input))
    llvm::replace(shape, int64_t{-1}, openExtent);
  for (int64_t extent : shape)
    if (!rule.require(!allKnown(extent) || extent > 0,
                      "needs positive extents, but has the shape {0}", written))
      return;

  if (!ShapedType::isDynamicShape(input)) {
    int64_t count = multiplyKnown(input), fixed = multiplyKnown(shape);
    auto open = llvm::count(shape, openExtent);
    if (rule.require(open == 0 ? count == fixed : count % fixed == 0,
                     "cannot give the {0} elements of {1} the shape {2}", count,
                     input, written) &&
        open == 1)
      llvm::replace(shape, openExtent, count / fixed);
  }
  rule.addResult(shape);
}

static void checkSlice(Rule &rule, tosa::SliceOp op) {
  Extents input = rule.get(op.getInput1());
  Extents starts = rule.getSizes(op.getStart(), "start", input.size());
  Extents sizes = rule.getSizes(op.getSize(), "size", input.size());
  Extents result;
  for (auto [extent, start, written] : llvm::zip_equal(input, starts, sizes)) {
    int64_t size = written;
    if (size == -1 && allowsInferredSize(rule, input))
      size = allKnown(extent, start) ? extent - start : openExtent;
    rule.require(!allKnown(start) || start >= 0, "has a negative start {0}",
                 starts);
    rule.require(!allKnown(size) || size > 0,
                 "takes nothing from {0} with start {1} and size {2}", input,
                 starts, sizes);
    rule.require(!allKnown(extent, start, size) || start + size <= extent,
                 "runs past the end of {0} with start {1} and size {2}", input,
                 starts, sizes);
    result.push_back(size);
  }
  rule.addResult(result);
}

static void checkTile(Rule &rule, tosa::TileOp op) {
  Extents shape = rule.get(op.getInput1());
  Extents multiples =
      rule.getSizes(op.getMultiples(), "multiples", shape.size());
  for (auto [extent, multiple] : llvm::zip_equal(shape, multiples)) {
    rule.require(!allKnown(multiple) || multiple > 0,
                 "needs positive multiples, not {0}", multiples);
    extent = allKnown(extent, multiple) ? extent * multiple : openExtent;
  }
  rule.addResult(shape);
}

static void checkTranspose(Rule &rule, tosa::TransposeOp op) {
  Extents input = rule.get(op.getInput1());
  Extents perms(op.getPerms().begin(), op.getPerms().end());
  Extents sorted = perms;
  llvm::sort(sorted);
  if (!rule.require(llvm::equal(sorted, llvm::seq<int64_t>(input.size())),
                    "has perms {0}, which is no permutation of {1} axes", perms,
                    input.size()))
    return;
  Extents result;
  for (int64_t axis : perms)
    result.push_back(input[axis]);
  rule.addResult(result);
}

static void checkGather(Rule &rule, tosa::GatherOp op) {
  Extents values = rule.getRanked(op.getValues(), "values", 3);
  Extents indices = rule.getRanked(op.getIndices(), "indices", 2);
  rule.addResult(
      {rule.unify(values[0], indices[0], "the batch"), indices[1], values[2]});
}

static void checkScatter(Rule &rule, tosa::ScatterOp op) {
  Extents values = rule.getRanked(op.getValuesIn(), "values_in", 3);
  Extents indices = rule.getRanked(op.getIndices(), "indices", 2);
  Extents input = rule.getRanked(op.getInput(), "an input", 3);
  int64_t rows = rule.unify(indices[1], input[1], "the number of rows");
  rule.require(!allKnown(rows, values[1]) || rows <= values[1],
               "writes {0} rows into {1}, but no index may repeat", rows,
               values[1]);
  int64_t batch = rule.unify(values[0], indices[0], "the batch");
  rule.addResult({rule.unify(batch, input[0], "the batch"), values[1],
                  rule.unify(values[2], input[2], "the channels")});
}

/// Checks `tensor` against the variable `name`, and returns that one's shape.
static Extents checkVariableUse(Rule &rule, StringRef name, Value tensor) {
  tosa::VariableOp variable = rule.analysis.lookupVariable(name);
  if (!rule.require(variable != nullptr, "uses '{0}', which is no variable",
                    name.take_front(80)))
    return {};
  rule.require(variable.getType() == getElementTypeOrSelf(tensor),
               "differs in element type from its variable");
  return Extents(variable.getVarShape().getValues<int64_t>());
}

static void checkVariableWrite(Rule &rule, tosa::VariableWriteOp op) {
  Extents shape = checkVariableUse(rule, op.getName(), op.getInput1());
  Extents input = rule.get(op.getInput1());
  rule.require(succeeded(verifyCompatibleShape(shape, input)),
               "writes shape {0} to a variable of shape {1}", input, shape);
}

bool tosac::applyLayoutRule(Rule &rule) {
  bool applies = true;
  llvm::TypeSwitch<Operation *>(rule.op)
      .Case<tosa::ArgMaxOp, tosa::ReduceAllOp, tosa::ReduceAnyOp,
            tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::ReduceProductOp,
            tosa::ReduceSumOp, tosa::ReverseOp>(
          [&](auto) { checkAlongAxis(rule); })
      .Case([&](tosa::ConcatOp op) { checkConcat(rule, getSignedAxis(op)); })
      .Case([&](tosa::PadOp op) { checkPad(rule, op); })
      .Case([&](tosa::ReshapeOp op) { checkReshape(rule, op); })
      .Case([&](tosa::SliceOp op) { checkSlice(rule, op); })
      .Case([&](tosa::TileOp op) { checkTile(rule, op); })
      .Case([&](tosa::TransposeOp op) { checkTranspose(rule, op); })
      .Case([&](tosa::GatherOp op) { checkGather(rule, op); })
      .Case([&](tosa::ScatterOp op) { checkScatter(rule, op); })
      .Case([&](tosa::VariableReadOp op) {
        rule.addResult(checkVariableUse(rule, op.getName(), op.getOutput1()));
      })
      .Case([&](tosa::VariableWriteOp op) { checkVariableWrite(rule, op); })

      .Default([&](Operation *) { applies = false; });
  return applies;
}
