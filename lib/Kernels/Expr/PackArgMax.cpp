// An argmax keeps a best value and its position, so its lanes cannot be
// combined one running value at a time. For narrow integers both fit one key,
//
//     value * 2^bits + (2^bits - 1 - position),
//
// whose maximum has the greatest value and, among equals, the first position.

#include "lib/Kernels/Expr/Program.h"

using namespace mlir;

namespace tosac::kernel {

void packArgMax(Program &program) {
  if (program.outputs.size() != 2 || program.reductionLoops.size() != 1)
    return;
  Program::Output position = program.outputs[0], best = program.outputs[1];
  if (best.tensor || position.value->kind != Kind::Select)
    return;
  const Expr *wins = position.value->operands[0],
             *index = position.value->operands[1];
  if (wins->kind != Kind::Compare ||
      wins->value != int64_t(arith::CmpIPredicate::sgt))
    return;
  const Expr *element = wins->operands[0];
  bool keepsBest = wins->operands[1] == best.accumulator &&
                   best.value->kind == Kind::Select &&
                   ArrayRef(best.value->operands) ==
                       ArrayRef({wins, element, best.accumulator});
  bool keepsPosition =
      position.value->operands[2] == position.accumulator &&
      index->kind == Kind::Index &&
      index->form == Form::ofLoop(program.extents, program.reductionLoops[0]);
  // If nothing beats the start, every element equals it and position 0 wins.
  bool startsLowest = position.initial->is(0) &&
                      best.initial->kind == Kind::Constant &&
                      best.initial->value <= element->range.min;
  if (!keepsBest || !keepsPosition || !startsLowest ||
      dependsOnAccumulator(element))
    return;
  unsigned bits = llvm::Log2_64_Ceil(index->range.max + 1);
  if (bits > 24 || !element->range.fits(32 - bits))
    return;

  ExprGraph &graph = program.graph;
  const Expr *mask = graph.constant(llvm::maxUIntN(bits));
  const Expr *key = graph.binary(
      Kind::Add, graph.binary(Kind::ShiftLeft, element, graph.constant(bits)),
      graph.binary(Kind::Sub, mask, index));
  position.accumulator = graph.accumulator(key->type, 0);
  position.initial = graph.constant(INT32_MIN);
  position.value = graph.binary(Kind::Max, position.accumulator, key);
  position.result = graph.binary(
      Kind::Sub, mask, graph.binary(Kind::And, position.accumulator, mask));
  program.outputs = {position};
}

} // namespace tosac::kernel
