#include "lib/Kernels/Isa/Dot.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

Dot Dot::forFloats(const Machine &machine) {
  Type f32 = Float32Type::get(machine.context);
  return {.lanes = machine.lanes(),
          .input = f32,
          .weight = f32,
          .sum = f32,
          .storedWeight = f32};
}

Dot Dot::forIntegers(const Machine &machine, DotOperands operands) {
  const DotInstruction &instruction = machine.isa.getDot(operands);
  bool isAcross = instruction.form == DotInstruction::Form::AcrossLanes;
  Type operand = IntegerType::get(machine.context, instruction.operandBits);
  return {.instruction = &instruction,
          .intrinsic = machine.isa.getIntrinsic(instruction),
          .lanes = isAcross ? 1 : machine.lanes(),
          .depth = isAcross ? machine.cpu.vectorBits / instruction.operandBits
                            : instruction.depth,
          .input = operand,
          .weight = operand,
          .sum = IntegerType::get(machine.context, 32),
          .inputOffset = instruction.inputOffset,
          .storedWeight = operand};
}

void Dot::keepWeightsNarrow(int64_t zeroPoint) {
  storedWeight = IntegerType::get(weight.getContext(), 8);
  storedOffset = zeroPoint;
}

Value Dot::loadInputs(VectorBuilder &e, Pointer inputs) const {
  if (lanes == 1 && depth > 1)
    return e.load(inputs, Lanes{depth, depth});
  return e.bitcast(e.broadcast(e.load(inputs, sum), lanes), input);
}

Value Dot::loadWeights(VectorBuilder &e, Pointer weights) const {
  Value loaded =
      e.convert(e.load(weights, Lanes{lanes * depth, lanes * depth}), weight);
  return storedOffset
             ? e.subtract(loaded, e.integer(loaded.getType(), storedOffset))
             : loaded;
}

static Value applyPortably(const Dot &dot, VectorBuilder &e, Value sums,
                           Value inputs, Value weights) {
  if (dot.depth == 1)
    return e.multiplyAdd(inputs, weights, sums);
  Value wide =
      dot.inputOffset
          ? e.make<arith::ExtUIOp>(e.shapedLike(inputs, dot.sum), inputs)
          : e.convert(inputs, dot.sum);
  Value products = e.make<arith::MulIOp>(wide, e.convert(weights, dot.sum));
  if (dot.lanes == 1)
    return e.add(sums, e.broadcast(e.make<vector::ReductionOp>(
                                       vector::CombiningKind::ADD, products),
                                   1));
  for (int64_t left = dot.depth; left > 1; left /= 2) {
    auto halves = vector::DeinterleaveOp::create(e, products);
    products = e.add(halves.getRes1(), halves.getRes2());
  }
  return e.add(sums, products);
}

Value Dot::apply(VectorBuilder &e, Value sums, Value inputs,
                 Value weights) const {
  if (intrinsic.empty())
    return applyPortably(*this, e, sums, inputs, weights);
  if (instruction->accumulates)
    return e.intrinsic(intrinsic, sumsType(), {sums, inputs, weights});
  return e.add(sums, e.intrinsic(intrinsic, sumsType(), {inputs, weights}));
}

} // namespace tosac::kernel
