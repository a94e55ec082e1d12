// Upstream neither folds nor lowers the shape ops. Each becomes arithmetic on
// indices, which is constant wherever the sizes are.

#include "lib/Lowering/Lowering.h"
#include "lib/Lowering/Patterns.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tosac::lowering;

namespace {

Value lowerDim(Emitter &b, tosa::DimOp op) {
  return createShape(b, b.size(op.getInput1(), op.getAxis()));
}

Value lowerConcatShape(Emitter &b, tosa::ConcatShapeOp op) {
  Values extents;
  for (Value shape : op.getInput())
    extents.append(getExtents(b, shape));
  return createShape(b, extents);
}

Value lowerSliceShape(Emitter &b, tosa::SliceShapeOp op) {
  Values from = getExtents(b, op.getInput());
  Value start = b.convert(b.onlyElement(op.getStart()), b.getIndexType());
  Values extents;
  for (int offset : llvm::seq(cast<tosa::shapeType>(op.getType()).getRank())) {
    Value position = b.add(start, offset);
    b.require(b.compare(Emitter::Predicate::ult, position, from.size()),
              "slice_shape reads past the end of its shape");
    Value extent = b.index(0);
    for (auto [index, candidate] : llvm::enumerate(from))
      extent = b.select(b.compare(Emitter::Predicate::eq, position, index),
                        candidate, extent);
    extents.push_back(extent);
  }
  return createShape(b, extents);
}

template <typename ArithOp>
Value combineExtents(Emitter &b, ValueRange x) {
  return b.make<ArithOp>(x[0], x[1]);
}

template <typename ArithOp>
Value divideExtents(Emitter &b, ValueRange x) {
  b.require(b.compare(Emitter::Predicate::sgt, x[1], 0),
            "a shape is divided by a number that is not positive");
  return b.make<ArithOp>(x[0], b.max(x[1], 1));
}

Value raiseTwo(Emitter &b, ValueRange x) {
  return b.make<arith::ShLIOp>(b.index(1), x[0]);
}

Value countBits(Emitter &b, Value extent) {
  Value wide = b.convert(extent, b.getI64Type());
  Value zeros = b.make<math::CountLeadingZerosOp>(wide);
  return b.convert(b.subtract(b.constant(wide.getType(), 64), zeros),
                   b.getIndexType());
}

Value floorLog2(Emitter &b, ValueRange x) {
  return b.subtract(countBits(b, x[0]), 1);
}

Value ceilLog2(Emitter &b, ValueRange x) {
  return countBits(b, b.subtract(x[0], 1));
}

/// Lowers `OpT` by applying `function` to its operands, extent by extent.
template <typename OpT>
void addExtentwise(RewritePatternSet &patterns,
                   Value (*function)(Emitter &, ValueRange)) {
  auto lower = [function](Emitter &b, Operation *op) -> Values {
    SmallVector<Values> operands;
    for (Value shape : op->getOperands())
      operands.push_back(getExtents(b, shape));
    Values extents;
    for (size_t axis : llvm::seq(operands.front().size())) {
      Values arguments;
      for (const Values &operand : operands)
        arguments.push_back(operand[axis]);
      extents.push_back(function(b, arguments));
    }
    return {createShape(b, extents)};
  };
  addLowering(patterns, OpT::getOperationName(), lower);
}

} // namespace

void tosac::populateShapeLoweringPatterns(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerDim, lowerConcatShape, lowerSliceShape);
  addExtentwise<tosa::AddShapeOp>(patterns, combineExtents<arith::AddIOp>);
  addExtentwise<tosa::SubShapeOp>(patterns, combineExtents<arith::SubIOp>);
  addExtentwise<tosa::MulShapeOp>(patterns, combineExtents<arith::MulIOp>);
  addExtentwise<tosa::MaxShapeOp>(patterns, combineExtents<arith::MaxSIOp>);
  addExtentwise<tosa::MinShapeOp>(patterns, combineExtents<arith::MinSIOp>);
  addExtentwise<tosa::ModShapeOp>(patterns, divideExtents<arith::RemUIOp>);
  addExtentwise<tosa::DivFloorShapeOp>(patterns, divideExtents<arith::DivUIOp>);
  addExtentwise<tosa::DivCeilShapeOp>(patterns,
                                      divideExtents<arith::CeilDivUIOp>);
  addExtentwise<tosa::Exp2ShapeOp>(patterns, raiseTwo);
  addExtentwise<tosa::Log2FloorShapeOp>(patterns, floorLog2);
  addExtentwise<tosa::Log2CeilShapeOp>(patterns, ceilLog2);
}
