#include "lib/Kernels/Layers/PanelReader.h"

using namespace mlir;

namespace tosac::kernel {

using Step = Formula::Step;

/// A half byte, put into the low bits of one of these, adds its value to it:
/// the low half to the first, and the high half to the second. That saves a
/// shift and a conversion.
static constexpr float kCarriers[] = {0x1p23f, 0x1p19f};

PanelReader::PanelReader(KernelBuilder &k, const LayerPlan &plan,
                         Pointer weights, const Panel &panel)
    : k(k), dot(plan.dot), coding(plan.packing.coding),
      registers(panel.lanes.count / dot.lanes),
      unitRegisters(plan.packing.panels.unit / dot.lanes) {
  const Packing &packing = plan.packing;
  int64_t lanes = panel.lanes.count, unit = packing.panels.unit;
  if (coding) {
    start = Pointer{k.address(weights), k.getI8Type()} +
            panel.packedFirst / unit * packing.bytesOfLanes(unit);
    size = packing.bytesOfLanes(lanes);
    stepSize = lanes * coding->code.getIntOrFloatBitWidth() / 8;
    groups = coding->groups;
    steps = plan.contraction().floats->formula.steps;
  } else {
    start = weights + panel.packedFirst * packing.filterSize();
    size = lanes * packing.filterSize();
    stepSize = lanes * dot.depth;
  }
  stepsInGroup = packing.filterSize() / dot.depth / groups;
}

Value PanelReader::loadAsFloats(Pointer bytes, Type type) {
  return k.convert(k.load(bytes, k.vectorOf(dot.lanes, type)), dot.weight);
}

/// What `loadCodes` gives beyond the model's own code.
double PanelReader::findCodeBias(int64_t column) const {
  double carrier = coding->code.isInteger(4)
                       ? kCarriers[column % unitRegisters / (unitRegisters / 2)]
                       : 0;
  return carrier + double(coding->offset);
}

Value PanelReader::loadCodes(Pointer step, int64_t column) {
  if (!coding->code.isInteger(4))
    return loadAsFloats(step + column * dot.lanes * bytesOf(coding->code),
                        coding->code);
  int64_t pairs = unitRegisters / 2, half = column % unitRegisters / pairs;
  Type words = k.vectorOf(dot.lanes, k.getI32Type());
  Value bytes = k.make<arith::ExtUIOp>(
      words, k.load(step + (column / unitRegisters * pairs + column % pairs) *
                               dot.lanes,
                    k.vectorOf(dot.lanes, k.getI8Type())));
  Value code = k.make<arith::AndIOp>(bytes, k.integer(words, 15 << 4 * half));
  Value carrier = k.integer(words, llvm::bit_cast<int32_t>(kCarriers[half]));
  return k.bitcast(k.make<arith::OrIOp>(code, carrier), dot.weight);
}

PanelReader::Run PanelReader::openGroup(Index group) {
  Run run{start + group * (size / groups)};
  if (!coding)
    return run;
  for (auto [step, type] : llvm::zip_equal(steps, coding->parameters)) {
    Values &operands = run.operands.emplace_back(registers);
    for (Value &operand : operands) {
      if (type) {
        operand = loadAsFloats(run.first, type);
        run.first = run.first + dot.lanes * bytesOf(type);
      } else if (step.operand) {
        operand =
            k.real(dot.sumsType(), step.operand->at(step.operand->form.offset));
      }
    }
  }
  run.biases.resize(registers);
  for (auto [column, bias] : llvm::enumerate(run.biases)) {
    double number = findCodeBias(column);
    if (number == 0)
      continue;
    bias = k.real(dot.sumsType(), number);
    if (coding->startsWithZeroPoint) {
      Value zero = std::exchange(run.operands[0][column], Value());
      bias = steps[0].kind == Step::Add ? k.subtract(bias, zero)
                                        : k.add(bias, zero);
    }
  }
  return run;
}

Values PanelReader::read(const Run &run, Index step) {
  Pointer first = run.first + step * stepSize;
  Values weights;
  for (int64_t column = 0; column < registers; ++column) {
    if (!coding) {
      weights.push_back(
          dot.loadWeights(k, first + column * dot.lanes * dot.depth));
      continue;
    }
    Value weight = loadCodes(first, column);
    if (run.biases[column])
      weight = k.subtract(weight, run.biases[column]);
    for (auto [step, operands] : llvm::zip_equal(steps, run.operands)) {
      Value operand = operands[column];
      if (step.kind == Step::Round)
        weight = k.convert(k.convert(weight, step.type), dot.weight);
      else if (operand)
        weight = step.kind == Step::Add ? k.add(weight, operand)
                 : step.kind == Step::Subtract
                     ? k.subtract(weight, operand)
                     : k.make<arith::MulFOp>(weight, operand);
    }
    weights.push_back(weight);
  }
  return weights;
}

Values PanelReader::read(Index step) {
  if (groups == 1)
    return read(openGroup(0), step);
  Run run = openGroup(step / stepsInGroup);
  return read(run, step % stepsInGroup);
}

Pointer PanelReader::widenInto(Pointer scratch) {
  k.loop(0, groups, [&](Index group) {
    Run run = openGroup(group);
    k.loop(0, stepsInGroup, [&](Index step) {
      Pointer row =
          scratch + (group * stepsInGroup + step) * (registers * dot.lanes);
      for (auto [column, weights] : llvm::enumerate(read(run, step)))
        k.store(row + int64_t(column) * dot.lanes, weights);
    });
  });
  return scratch;
}

} // namespace tosac::kernel
