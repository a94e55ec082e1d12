#include "lib/Kernels/Isa/Dot.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

using DotShape = DotInstruction::Form;

Dot Dot::forFloats(const Machine &machine) {
  Type f32 = Float32Type::get(machine.context);
  return {.lanes = machine.lanes(),
          .input = f32,
          .weight = f32,
          .sum = f32,
          .storedWeight = f32};
}

Dot Dot::forIntegers(const Machine &machine, DotOperands operands) {
  const DotInstruction &instruction = *machine.isa.getDot(operands);
  Type operand = IntegerType::get(machine.context, instruction.operandBits);
  Dot dot{.instruction = &instruction,
          .intrinsic = machine.isa.getIntrinsic(operands),
          .lanes = machine.lanes(),
          .depth = instruction.depth,
          .input = operand,
          .weight = operand,
          .sum = IntegerType::get(machine.context, 32),
          .inputOffset = instruction.inputOffset,
          .storedWeight = operand};
  switch (instruction.form) {
  case DotShape::ByLane:
  case DotShape::InWords:
  case DotShape::Tiles: // The plan fits its rows and depth to the layer.
    break;
  case DotShape::AcrossLanes:
    dot.lanes = 1;
    dot.depth = machine.cpu.vectorBits / instruction.operandBits;
    break;
  case DotShape::PairsInScalars:
    dot.lanes = 1;
    dot.keepWeightsNarrow(0);
    break;
  case DotShape::TwoByTwo:
    dot.rows = 2;
    dot.lanes = 4;
    break;
  }
  return dot;
}

std::optional<Dot> Dot::forQuads(const Machine &machine,
                                 int64_t keptZeroPoint) {
  Dot dot = forIntegers(machine, DotOperands::FewBytes);
  if (!dot.hasForm(DotShape::ByLane) || !dot.input.isInteger(8))
    return std::nullopt;
  dot.keptZeroPoint = keptZeroPoint;
  return dot;
}

std::optional<Dot> Dot::forLightBytes(const Machine &machine) {
  if (machine.isa.getIntrinsic(DotOperands::LightBytes).empty())
    return std::nullopt;
  return forIntegers(machine, DotOperands::LightBytes);
}

std::optional<Dot> Dot::forBFloats(const Machine &machine) {
  if (!machine.isa.getDot(DotOperands::BFloats))
    return std::nullopt;
  Dot dot = forIntegers(machine, DotOperands::BFloats);
  dot.input = dot.weight = dot.storedWeight =
      BFloat16Type::get(machine.context);
  dot.sum = Float32Type::get(machine.context);
  return dot;
}

Dot Dot::forLongSums(const Machine &machine) {
  Type i32 = IntegerType::get(machine.context, 32);
  return {.lanes = std::max<int64_t>(machine.lanes() / 2, 1),
          .input = i32,
          .weight = i32,
          .sum = IntegerType::get(machine.context, 64),
          .storedWeight = i32};
}

void Dot::keepWeightsNarrow(int64_t zeroPoint) {
  storedWeight = IntegerType::get(weight.getContext(), 8);
  storedOffset = zeroPoint;
}

/// From two rows of four sums to two squares of two by two, and back.
static constexpr int32_t kSwapSquares[] = {0, 1, 4, 5, 2, 3, 6, 7};

Value Dot::joinSums(VectorBuilder &e, ArrayRef<Value> sums) const {
  return rows == 1
             ? sums[0]
             : e.make<LLVM::ShuffleVectorOp>(sums[0], sums[1], kSwapSquares);
}

Values Dot::splitSums(VectorBuilder &e, Value joined) const {
  if (rows == 1)
    return {joined};
  Value both = e.make<LLVM::ShuffleVectorOp>(joined, joined, kSwapSquares);
  return {e.slice(both, 0, lanes), e.slice(both, lanes, lanes)};
}

Value Dot::loadInputs(VectorBuilder &e, ArrayRef<Pointer> inputs,
                      int64_t alignment) const {
  if (hasForm(DotShape::PairsInScalars))
    return e.load(inputs[0], e.vectorOf(2, sum), alignment);
  if (hasForm(DotShape::AcrossLanes) || hasForm(DotShape::TwoByTwo))
    return e.concatenate(llvm::map_to_vector(inputs, [&](Pointer row) {
      return e.load(row, e.vectorOf(depth, input), alignment);
    }));
  // The inputs of a step are as wide as a sum, or else there is one.
  Value step = e.load(inputs[0], depth == 1 ? input : sum);
  return e.bitcast(e.broadcast(step, lanes), input);
}

/// Four bytes as two pairs of words, with their zero point taken off.
static Value widenPairs(const Dot &dot, VectorBuilder &e, Pointer weights) {
  Type i32 = dot.sum;
  Value even = e.load(weights, i32, /*alignment=*/4);
  Value odd = e.make<LLVM::FshrOp>(even, even, e.integer(i32, 8));
  Values pairs;
  for (Value bytes : {even, odd}) {
    int64_t less = uint16_t(-dot.storedOffset) * int64_t(0x10001);
    pairs.push_back(less ? e.intrinsic("llvm.arm.sxtab16", i32,
                                       {e.integer(i32, less), bytes})
                         : e.intrinsic("llvm.arm.sxtb16", i32, bytes));
  }
  return e.make<vector::FromElementsOp>(e.vectorOf(2, i32), pairs);
}

Value Dot::loadWeights(VectorBuilder &e, Pointer weights) const {
  bool isPaired = hasForm(DotShape::PairsInScalars);
  if (isPaired && !intrinsic.empty())
    return widenPairs(*this, e, weights);
  // Packed weights start at a word, and Helium reaches further from one.
  int64_t bytes = lanes * depth * bytesOf(weights.element);
  Value loaded = e.load(weights, e.vectorOf(lanes * depth, weights.element),
                        hasForm(DotShape::AcrossLanes) && bytes % 4 == 0
                            ? 4
                            : bytesOf(weights.element));
  if (isPaired)
    loaded = e.make<LLVM::ShuffleVectorOp>(loaded, loaded,
                                           ArrayRef<int32_t>{0, 2, 1, 3});
  loaded = e.convert(loaded, weight);
  return storedOffset
             ? e.subtract(loaded, e.integer(loaded.getType(), storedOffset))
             : loaded;
}

/// The sum of each lane's products. `inputs` is as long as `weights`.
static Value multiplyPortably(const Dot &dot, VectorBuilder &e, Value inputs,
                              Value weights) {
  Value wide =
      dot.inputOffset
          ? e.make<arith::ExtUIOp>(e.shapedLike(inputs, dot.sum), inputs)
          : e.convert(inputs, dot.sum);
  Value products = e.make<arith::MulIOp>(wide, e.convert(weights, dot.sum));
  if (dot.lanes == 1)
    return e.broadcast(
        e.make<vector::ReductionOp>(vector::CombiningKind::ADD, products), 1);
  for (int64_t left = dot.depth; left > 1; left /= 2) {
    auto halves = vector::DeinterleaveOp::create(e, products);
    products = e.add(halves.getRes1(), halves.getRes2());
  }
  return products;
}

static Value applyPortably(const Dot &dot, VectorBuilder &e, Value sums,
                           Value inputs, Value weights) {
  if (dot.input.isBF16()) {
    auto x = vector::DeinterleaveOp::create(e, e.convert(inputs, dot.sum));
    auto w = vector::DeinterleaveOp::create(e, e.convert(weights, dot.sum));
    return e.multiplyAdd(x.getRes2(), w.getRes2(),
                         e.multiplyAdd(x.getRes1(), w.getRes1(), sums));
  }
  if (isa<FloatType>(dot.sum))
    return e.multiplyAdd(inputs, weights, sums);
  if (dot.rows == 1)
    return e.add(
        sums, multiplyPortably(dot, e, e.bitcast(inputs, dot.input), weights));
  Values products;
  for (int64_t row = 0; row < dot.rows; ++row) {
    Values repeated(dot.lanes, e.slice(inputs, row * dot.depth, dot.depth));
    products.push_back(
        multiplyPortably(dot, e, e.concatenate(repeated), weights));
  }
  return e.add(sums, dot.joinSums(e, products));
}

/// LLVM would add up the products of several steps first, and spill the sums.
/// Its fence takes only floats.
static Value keepInOrder(VectorBuilder &e, Value sums) {
  Value floats = e.bitcast(sums, e.getF32Type());
  return e.bitcast(
      e.intrinsic("llvm.arithmetic.fence", floats.getType(), floats),
      getElementTypeOrSelf(sums));
}

Value Dot::apply(VectorBuilder &e, Value sums, Value inputs,
                 Value weights) const {
  if (intrinsic.empty())
    return applyPortably(*this, e, sums, inputs, weights);
  auto lane = [&](Value vector, int64_t number) {
    return e.make<vector::ExtractOp>(vector, number);
  };
  switch (instruction->form) {
  case DotShape::ByLane:
  case DotShape::InWords:
    if (instruction->accumulates)
      return e.intrinsic(intrinsic, sumsType(), {sums, inputs, weights});
    return keepInOrder(e, e.add(sums, e.intrinsic(intrinsic, sums.getType(),
                                                  {inputs, weights})));
  case DotShape::AcrossLanes: {
    // Not unsigned, subtracting or exchanging.
    Value no = e.integer(sum, 0);
    return e.broadcast(
        e.intrinsic(intrinsic, sum,
                    {no, no, no, lane(sums, 0), inputs, weights}),
        1);
  }
  case DotShape::PairsInScalars: {
    Value total = lane(sums, 0);
    for (int64_t pair : {0, 1})
      total = e.intrinsic(intrinsic, sum,
                          {lane(inputs, pair), lane(weights, pair), total});
    return e.broadcast(total, 1);
  }
  case DotShape::TwoByTwo: {
    Values squares;
    for (int64_t square : {0, 1})
      squares.push_back(
          e.intrinsic(intrinsic, sumsType(),
                      {e.slice(sums, square * lanes, lanes), inputs,
                       e.slice(weights, square * 2 * depth, 2 * depth)}));
    return e.concatenate(squares);
  }
  case DotShape::Tiles:
    break;
  }
  llvm_unreachable("tiles are multiplied by the TileUnit");
}

Value Dot::applySteps(VectorBuilder &e, Value sums, ArrayRef<Value> inputs,
                      ArrayRef<Value> weights) const {
  if (!isCrossed)
    return apply(e, sums, inputs[0], weights[0]);
  Value first = e.add(inputs[0], weights[1]);
  return apply(e, sums, first, e.add(inputs[1], weights[0]));
}

} // namespace tosac::kernel
