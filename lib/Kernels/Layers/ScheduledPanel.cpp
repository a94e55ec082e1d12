#include "lib/Kernels/Layers/ScheduledPanel.h"

using namespace mlir;

namespace tosac::kernel {

ScheduledPanel::ScheduledPanel(KernelBuilder &k, const LayerPlan &plan,
                               Pointer schedule, const Panel &panel)
    : k(k), plan(plan), dot(plan.dot), size(dot.lanes * dot.depth),
      registers(panel.lanes.count / dot.lanes),
      shape(plan.packing.schedule->group),
      groupSize((shape.steps + shape.hasStarts) * registers * size) {
  Pointer fields = Pointer{k.address(schedule), dot.sum} +
                   panel.packedFirst / plan.tile.columns * PanelFields;
  auto read = [&](int64_t field) { return k.index(k.load(fields + field)); };
  groups = read(GroupCount);
  inputs = {k.address(schedule + read(InputsStart)), k.getI16Type()};
  weights = schedule + read(WeightsStart);
}

/// In words, as [row][register].
Values ScheduledPanel::sumGroup(ArrayRef<Pointer> rows, Index group) {
  int64_t stepSize = registers * size;
  Pointer first = weights + (group * groupSize + stepSize);
  Type type = k.vectorOf(2 * dot.lanes, k.getI16Type());
  Values starts, words;
  for (int64_t column = 0; column < registers; ++column)
    starts.push_back(shape.hasStarts ? k.load(first + column * size, type)
                                     : k.integer(type, 0));
  for (size_t row = 0; row < rows.size(); ++row)
    llvm::append_range(words, starts);
  for (int64_t step = 0; step < shape.steps; ++step)
    multiplyStep(
        k, dot, rows, k.index(k.load(inputs + (group * shape.steps + step))),
        first + (step + shape.hasStarts) * stepSize, /*alignment=*/1, words);
  return words;
}

SmallVector<Values> ScheduledPanel::multiply(ArrayRef<Pointer> rows,
                                             Values start, Index number,
                                             int64_t tiles) {
  for (auto [column, sum] : llvm::enumerate(start))
    sum = k.add(sum, k.load(weights + int64_t(column) * size, dot.sumsType()));
  Values sums;
  for (size_t row = 0; row < rows.size(); ++row)
    llvm::append_range(sums, start);
  Dot widening = Dot::forIntegers(k.machine, DotOperands::Words);
  // The next panel is about as long, so each group fetches a part of a group.
  Index groupsBefore =
      k.index(k.make<arith::MulIOp>(k.value(number), k.value(groups)));
  Lookahead next =
      Lookahead::share(plan.areWeightsFar, weights + groups * groupSize,
                       groupSize, groupsBefore, tiles);
  sums = k.loop(0, groups, sums, [&](Index group, ValueRange carried) {
    for (int64_t at = 0; at < next.count; at += kCacheLineBytes)
      k.prefetch(next.first + (group * next.count + at));
    Values parts = sumGroup(rows, group);
    Value ones = k.integer(parts.front().getType(), 1);
    for (auto [words, sum] : llvm::zip_equal(parts, carried))
      words = widening.apply(k, sum, words, ones);
    return parts;
  });
  return splitIntoRows(sums, rows.size());
}

} // namespace tosac::kernel
