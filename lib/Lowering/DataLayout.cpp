// Upstream's reshape, slice and tile take only constant shapes, and its
// gather and scatter trust their indices.

#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tosac::lowering;

namespace {

/// Exporters write -1 for a size that follows from the others.
bool isInferredSize(Value size) { return isConstantIntValue(size, -1); }

/// Upstream's chain of `tensor.insert_slice`s hides the concat from codegen.
Value lowerConcat(Emitter &b, tosa::ConcatOp op) {
  if (op.getInput1().size() == 1)
    return op.getInput1().front();
  return tensor::ConcatOp::create(b, op.getAxis(), op.getInput1());
}

/// Upstream gives even constant amounts as run-time operands, and counts on the
/// canonicalizer to undo that.
Value lowerPad(Emitter &b, tosa::PadOp op) {
  Values padding = getExtents(b, op.getPadding());
  return b.pad(op.getInput1(), padding, b.onlyElement(op.getPadConst()));
}

Value lowerReshape(Emitter &b, tosa::ReshapeOp op) {
  Values sizes = getExtents(b, op.getShape());
  if (Value *open = llvm::find_if(sizes, isInferredSize); open != sizes.end()) {
    auto multiplyAll = [&](ValueRange factors) {
      Value product = b.index(1);
      for (Value factor : factors)
        product = b.multiply(product, factor);
      return product;
    };
    *open = b.index(1);
    Value divisor = b.max(multiplyAll(sizes), 1);
    *open = b.divide(multiplyAll(b.sizes(op.getInput1())), divisor);
  }
  return b.reshape(op.getInput1(), sizes);
}

Value lowerSlice(Emitter &b, tosa::SliceOp op) {
  Values starts = getExtents(b, op.getStart());
  Values sizes = getExtents(b, op.getSize());
  for (auto [start, size, whole] :
       llvm::zip_equal(starts, sizes, b.sizes(op.getInput1()))) {
    Value rest = b.subtract(whole, start);
    if (isInferredSize(size))
      size = rest;
    b.require(b.compare(Emitter::Predicate::sle, size, rest),
              "slice reads past the end of its input");
  }
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(b, op.getInput1(),
                                        getAsOpFoldResult(starts),
                                        getAsOpFoldResult(sizes), strides);
}

/// Copies the input with a loop of repeats outside each repeated axis, then
/// merges each such pair.
Value lowerTile(Emitter &b, tosa::TileOp op) {
  Value input = op.getInput1();
  Values multiples = getExtents(b, op.getMultiples()), sizes;
  SmallVector<AffineExpr> subscripts;
  SmallVector<ReassociationIndices> groups;
  for (auto [axis, multiple] : llvm::enumerate(multiples)) {
    ReassociationIndices &group = groups.emplace_back();
    if (!isConstantIntValue(multiple, 1)) {
      group.push_back(sizes.size());
      sizes.push_back(multiple);
    }
    group.push_back(sizes.size());
    subscripts.push_back(b.getAffineDimExpr(sizes.size()));
    sizes.push_back(b.size(input, axis));
  }
  if (sizes.size() == groups.size())
    return input;
  Values copies = b.generic(input, b.empty(sizes, getElementType(input)),
                            {b.access(sizes.size(), subscripts),
                             b.getMultiDimIdentityMap(sizes.size())},
                            [](ValueRange x) -> Values { return {x[0]}; });
  return tensor::CollapseShapeOp::create(b, copies[0], groups);
}

/// Fails the run if `index` is not below `size`. The result is in range either
/// way, since a failed run may finish its current loop.
Value checkIndex(Emitter &b, Value index, Value size, StringRef failure) {
  // Compared before the cast, which drops bits where addresses are narrower.
  Value isInside = b.compare(Emitter::Predicate::ult, index,
                             b.convert(size, index.getType()));
  b.require(isInside, failure);
  return b.convert(b.select(isInside, index, 0), b.getIndexType());
}

Value lowerGather(Emitter &b, tosa::GatherOp op) {
  Value values = op.getValues();
  Value rows = b.size(values, 1);
  Values sizes = b.sizes(op.getIndices());
  sizes.push_back(b.size(values, 2));
  AffineMap loops = b.getMultiDimIdentityMap(3);
  return b.generic(
      op.getIndices(), b.empty(sizes, getElementType(values)),
      {loops.getMajorSubMap(2), loops}, [&](ValueRange x) -> Values {
        Value row = checkIndex(b, x[0], rows, "a gather index is out of range");
        return {b.extract(values, {b.loopIndex(0), row, b.loopIndex(2)})};
      })[0];
}

Value lowerScatter(Emitter &b, tosa::ScatterOp op) {
  Value rows = b.size(op.getValuesIn(), 1);
  Values sizes = b.sizes(op.getInput());
  Value channels = sizes.pop_back_val();
  Values zeros(2, b.index(0)), ones(2, b.index(1));
  auto storeRow = [&](OpBuilder &, Location, ValueRange at, ValueRange values) {
    Value row = checkIndex(b, b.extract(op.getIndices(), at), rows,
                           "a scatter index is out of range");
    auto store = [&](OpBuilder &, Location, ValueRange channel,
                     ValueRange into) -> scf::ValueVector {
      Value element = b.extract(op.getInput(), {at[0], at[1], channel[0]});
      return {tensor::InsertOp::create(b, element, into[0],
                                       ValueRange{at[0], row, channel[0]})};
    };
    return scf::buildLoopNest(b, b.getLoc(), zeros[0], channels, ones[0],
                              values, store)
        .results;
  };
  return scf::buildLoopNest(b, b.getLoc(), zeros, sizes, ones, op.getValuesIn(),
                            storeRow)
      .results[0];
}

} // namespace

void tosac::populateDataLayoutLoweringPatterns(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerConcat, lowerPad, lowerReshape, lowerSlice,
               lowerTile, lowerGather, lowerScatter);
}
