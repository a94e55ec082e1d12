#include "lib/Lowering/Emitter.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tosac;
using namespace tosac::lowering;

Value Emitter::size(Value tensor, int64_t axis) {
  RankedTensorType type = getTensorType(tensor);
  return type.isDynamicDim(axis) ? make<tensor::DimOp>(tensor, axis)
                                 : index(type.getDimSize(axis));
}

Values Emitter::sizes(Value tensor) {
  Values result;
  for (int64_t axis : llvm::seq(getTensorType(tensor).getRank()))
    result.push_back(size(tensor, axis));
  return result;
}

Value Emitter::onlyElement(Value tensor) {
  Type type = getElementType(tensor);
  if (std::optional<Constant> known = getConstant(tensor)) {
    if (auto floatType = dyn_cast<FloatType>(type)) {
      APInt bits(floatType.getWidth(), known->getBits(0));
      return constant(type, APFloat(floatType.getFloatSemantics(), bits));
    }
    return constant(type, known->getInt(0));
  }
  return extract(tensor, Values(getTensorType(tensor).getRank(), index(0)));
}

Value Emitter::extract(Value tensor, ValueRange indices) {
  return tensor::ExtractOp::create(*this, tensor, indices);
}

Value Emitter::empty(ValueRange sizes, Type elementType) {
  return tensor::EmptyOp::create(*this, getAsOpFoldResult(sizes), elementType);
}

Value Emitter::fill(ValueRange sizes, Value element) {
  Value destination = empty(sizes, element.getType());
  return linalg::FillOp::create(*this, element, destination).getResult(0);
}

Value Emitter::cast(Value tensor, Type type) {
  if (tensor.getType() == type)
    return tensor;
  return tensor::CastOp::create(*this, type, tensor);
}

/// Groups all of `rank` axes into one.
static SmallVector<ReassociationIndices> getSingleGroup(int64_t rank) {
  return {llvm::to_vector_of<int64_t, 2>(llvm::seq(rank))};
}

/// Reshapes by way of rank 1, which works whatever the two shapes are.
static Value reshapeThroughVector(Emitter &b, Value tensor,
                                  RankedTensorType type, ValueRange sizes) {
  int64_t rank = getTensorType(tensor).getRank();
  if (rank == 0)
    tensor = tensor::ExpandShapeOp::create(b, type.clone({1}), tensor,
                                           ArrayRef<ReassociationIndices>());
  else if (rank > 1)
    tensor = tensor::CollapseShapeOp::create(b, tensor, getSingleGroup(rank));

  int64_t count =
      type.hasStaticShape() ? type.getNumElements() : ShapedType::kDynamic;
  tensor = b.cast(tensor, type.clone({count}));
  if (type.getRank() == 0)
    return tensor::CollapseShapeOp::create(b, type, tensor,
                                           ArrayRef<ReassociationIndices>());
  if (type.getRank() == 1)
    return tensor;
  // Upstream's passes crash on the expansion of one axis into two dynamic ones.
  if (type.getNumDynamicDims() > 1)
    return b.generate(sizes, type.getElementType(), [&](ValueRange at) {
      Value position = b.index(0);
      for (auto [size, index] : llvm::zip_equal(sizes, at))
        position = b.add(b.multiply(position, size), index);
      return b.extract(tensor, position);
    });
  return tensor::ExpandShapeOp::create(b, type, tensor,
                                       getSingleGroup(type.getRank()),
                                       getAsOpFoldResult(sizes));
}

Value Emitter::reshape(Value tensor, ValueRange sizes) {
  RankedTensorType from = getTensorType(tensor);
  RankedTensorType to =
      from.clone(decomposeMixedValues(getAsOpFoldResult(sizes)).first);
  if (!from.hasStaticShape() || !to.hasStaticShape())
    return reshapeThroughVector(*this, tensor, to, sizes);
  if (from == to)
    return tensor;

  // Upstream does not fold the reshape of a `dense_resource`.
  if (std::optional<Constant> known = getConstant(tensor))
    return arith::ConstantOp::create(
        *this, llvm::cast<TypedAttr>(known->withType(to).getAttribute()));

  auto groups = to.getNumElements() == 0
                    ? std::nullopt
                    : getReassociationIndicesForReshape(from, to);
  if (!groups)
    return reshapeThroughVector(*this, tensor, to, sizes);
  if (from.getRank() > to.getRank())
    return tensor::CollapseShapeOp::create(*this, to, tensor, *groups);
  return tensor::ExpandShapeOp::create(*this, to, tensor, *groups);
}

Value Emitter::insertUnitAxis(Value tensor, int64_t axis) {
  RankedTensorType from = getTensorType(tensor);
  RankedTensorType to = RankedTensorType::Builder(from).insertDim(1, axis);
  // The new axis joins the group of the axis after it, or else the last group.
  SmallVector<ReassociationIndices> groups(from.getRank());
  for (int64_t position : llvm::seq(groups.empty() ? 0 : to.getRank())) {
    int64_t group = position > axis ? position - 1 : position;
    groups[std::min(group, from.getRank() - 1)].push_back(position);
  }
  return tensor::ExpandShapeOp::create(*this, to, tensor, groups);
}

Value Emitter::pad(Value tensor, ValueRange padding, Value element) {
  SmallVector<OpFoldResult> amounts = getAsOpFoldResult(padding);
  if (areAllConstantIntValue(amounts, 0))
    return tensor;
  SmallVector<OpFoldResult> before, after;
  for (auto [position, amount] : llvm::enumerate(amounts))
    (position % 2 == 0 ? before : after).push_back(amount);
  return tensor::PadOp::create(*this, Type(), tensor, before, after, element);
}

Value Emitter::padImage(Value image, ArrayRef<int64_t> padding, Value element) {
  Values amounts(2, index(0));
  for (int64_t amount : padding)
    amounts.push_back(index(amount));
  amounts.append(2, index(0));
  return pad(image, amounts, element);
}

AffineMap Emitter::access(unsigned loopCount, ArrayRef<AffineExpr> subscripts) {
  return AffineMap::get(loopCount, /*symbolCount=*/0, subscripts, getContext());
}

Value Emitter::loopIndex(unsigned loop) {
  return linalg::IndexOp::create(*this, loop);
}

Values Emitter::generic(ValueRange inputs, ValueRange outputs,
                        ArrayRef<AffineMap> maps, Body body) {
  AffineMap outputMap = maps.back();
  SmallVector<AffineMap> allMaps(maps);
  allMaps.resize(inputs.size() + outputs.size(), outputMap);
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(outputMap.getNumDims()))
    iterators.push_back(outputMap.isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);

  // Linalg hands the callback this same builder, moved into the body.
  auto op = linalg::GenericOp::create(
      *this, outputs.getTypes(), inputs, outputs, allMaps, iterators,
      [&](OpBuilder &, Location, ValueRange elements) {
        linalg::YieldOp::create(*this, body(elements));
      });
  return op.getResults();
}

Value Emitter::generate(ValueRange sizes, Type elementType, ScalarBody body) {
  Value output = empty(sizes, elementType);
  return generic({}, output, getMultiDimIdentityMap(sizes.size()),
                 [&](ValueRange) -> Values {
                   Values indices;
                   for (unsigned loop : llvm::seq<unsigned>(sizes.size()))
                     indices.push_back(loopIndex(loop));
                   return {body(indices)};
                 })[0];
}

namespace {

/// How tensors, aligned at their last axis, stretch to a common shape.
class Broadcast {
public:
  Broadcast(Emitter &b, ValueRange inputs) : b(b) {
    for (Value input : inputs)
      if (isa<RankedTensorType>(input.getType()))
        rank = std::max(rank, getTensorType(input).getRank());
    sizes.assign(rank, b.index(1));
    contributors.resize(rank);
    for (Value input : inputs)
      if (isa<RankedTensorType>(input.getType()))
        include(input);
  }

  ValueRange getSizes() const { return sizes; }

  /// Fails if only run time can tell whether an axis of `input` stretches.
  std::optional<AffineMap> getMap(Value input) const {
    RankedTensorType type = getTensorType(input);
    SmallVector<AffineExpr> subscripts;
    for (auto [axis, size] : llvm::enumerate(type.getShape())) {
      int64_t loop = getLoop(input, axis);
      if (ShapedType::isDynamic(size) && contributors[loop] > 1)
        return std::nullopt;
      bool stretches = size == 1 && contributors[loop] > 0;
      subscripts.push_back(stretches ? b.getAffineConstantExpr(0)
                                     : b.getAffineDimExpr(loop));
    }
    return b.access(rank, subscripts);
  }

  /// Reads the current element of an input that has no map.
  Value read(Value input) const {
    Values indices;
    for (auto [axis, size] : llvm::enumerate(b.sizes(input))) {
      Value last = b.subtract(size, 1);
      indices.push_back(b.min(b.loopIndex(getLoop(input, axis)), last));
    }
    return b.extract(input, indices);
  }

private:
  int64_t getLoop(Value input, int64_t axis) const {
    return rank - getTensorType(input).getRank() + axis;
  }

  void include(Value input) {
    for (auto [axis, size] : llvm::enumerate(b.sizes(input))) {
      if (matchPattern(size, m_One()))
        continue;
      int64_t loop = getLoop(input, axis);
      ++contributors[loop];
      Value &common = sizes[loop];
      if (matchPattern(size, m_Constant()))
        common = size;
      else
        common = b.select(b.compare(Emitter::Predicate::eq, common, 1), size,
                          common);
    }
  }

  Emitter &b;
  int64_t rank = 0;
  Values sizes;
  /// For each loop, how many inputs have a size that is not known to be 1.
  SmallVector<int> contributors;
};

} // namespace

Value Emitter::map(ValueRange inputs, Type elementType, ScalarBody body) {
  Broadcast broadcast(*this, inputs);
  Values mapped;
  SmallVector<AffineMap> maps;
  for (Value input : inputs) {
    if (!isa<RankedTensorType>(input.getType()))
      continue;
    if (std::optional<AffineMap> inputMap = broadcast.getMap(input)) {
      mapped.push_back(input);
      maps.push_back(*inputMap);
    }
  }
  maps.push_back(getMultiDimIdentityMap(broadcast.getSizes().size()));

  Value output = empty(broadcast.getSizes(), elementType);
  return generic(mapped, output, maps, [&](ValueRange arguments) -> Values {
    Values elements;
    size_t next = 0;
    for (Value input : inputs) {
      if (!isa<RankedTensorType>(input.getType()))
        elements.push_back(input);
      else if (broadcast.getMap(input))
        elements.push_back(arguments[next++]);
      else
        elements.push_back(broadcast.read(input));
    }
    return {body(elements)};
  })[0];
}

Value Emitter::convertElements(Value tensor, Type elementType) {
  if (getElementType(tensor) == elementType)
    return tensor;
  return map(tensor, elementType,
             [&](ValueRange x) { return convert(x[0], elementType); });
}
