#include "lib/Target/Cost/Roofline.h"

#include "lib/Support/Constants.h"
#include "lib/Target/Legality/Operators.h"
#include "lib/Target/Legality/Properties.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <array>
#include <cmath>

using namespace mlir;

namespace tosac {
namespace {

double roundUpTo(double value, int64_t step) {
  return std::ceil(value / step) * step;
}

double countInBlocks(SmallVector<double> extents, const Rates &rates) {
  for (auto [extent, step] :
       llvm::zip(llvm::reverse(extents), llvm::reverse(rates.block)))
    extent = roundUpTo(extent, step);
  return multiplyAll(extents);
}

/// The input positions that one output element reads.
double countTaps(Operation *op) {
  double taps = 1;
  SmallVector<int64_t> strides;
  if (isa<tosa::TransposeConv2DOp>(op))
    strides = measure(op, "stride");
  for (auto [axis, size] : llvm::enumerate(measure(op, "kernel")))
    if (ShapedType::isStatic(size))
      taps *= axis < strides.size() ? std::ceil(double(size) / strides[axis])
                                    : size;
  return taps;
}

struct Work {
  int64_t macs = 0;
  double macCycles = 0, elementCycles = 0;
};

Work countWork(Operation *op, const Rates &rates, const Sizes &sizes) {
  Work work;
  if (op->getNumResults() == 0 || op->getNumRegions() != 0)
    return work;
  SmallVector<double> output = sizes.getExtents(op->getResult(0)), input;
  if (Value main = getMainInput(op))
    input = sizes.getExtents(main);
  double elements = countInBlocks(output, rates);

  if (multipliesAndAccumulates(getOperatorName(op))) {
    double depth =
        isa<tosa::DepthwiseConv2DOp>(op) || input.empty() ? 1 : input.back();
    double taps = countTaps(op);
    work.macs = toCount(multiplyAll(output) * taps * depth);
    double sum =
        roundUpTo(taps * roundUpTo(depth, rates.inputBlock), rates.sumBlock);
    bool isFloat = isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
    work.macCycles = elements * sum /
                     (isFloat ? rates.floatMacsPerCycle : rates.macsPerCycle);
  } else if (isa<tosa::AvgPool2dOp, tosa::MaxPool2dOp>(op)) {
    elements *= countTaps(op);
  } else if (!isa<tosa::SliceOp, tosa::GatherOp>(op)) {
    elements = std::max(elements, countInBlocks(input, rates));
  }
  work.elementCycles = elements / rates.elementsPerCycle;
  return work;
}

/// The size of i8 weights under an ideal code for their histogram.
int64_t getEntropyBytes(const Constant &weights) {
  std::array<int64_t, 256> histogram = {};
  int64_t *counts = histogram.data();
  ArrayRef<char> bytes = weights.getStoredBytes();
  for (char byte : bytes)
    ++counts[static_cast<unsigned char>(byte)];
  double bits = 0;
  for (int64_t count : histogram)
    if (count)
      bits -= count * std::log2(double(count) / bytes.size());
  // A practical code spends about a bit even on a weight that never varies.
  return std::ceil(std::max<double>(bits, weights.size()) / 8);
}

} // namespace

bool isView(Operation *op) {
  return isa<tosa::ReshapeOp, tosa::IdentityOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

const Memory *getWeightMemory(const Profile &profile) {
  for (const Memory &memory : profile.memories)
    if (memory.holdsWeights)
      return &memory;
  return profile.memories.empty() ? nullptr : &profile.memories.back();
}

double Roofline::getTransferCycles(int64_t bytes, int64_t liveBytes,
                                   const Unit *unit) const {
  // Live tensors fill the memories nearest first, and an access is as likely to
  // hit any of their bytes.
  double live = std::max<int64_t>({bytes, liveBytes, 1});
  double left = live, cycles = 0;
  const Memory *last = nullptr;
  for (const Memory &memory : profile.memories) {
    if (!memory.holdsTensorsOf(unit))
      continue;
    double held = std::min<double>(left, memory.bytes);
    cycles += bytes * (held / live) / memory.bytesPerCycle;
    left -= held;
    last = &memory;
  }
  return last ? cycles + bytes * (left / live) / last->bytesPerCycle : 0;
}

int64_t Roofline::getStoredBytes(Value constant, const Unit *unit) {
  auto isWeightOf = [&](Operation *user) {
    return getNamedOperand(user, "weight") == constant;
  };
  if (!unit || !unit->compressesWeights ||
      !getElementTypeOrSelf(constant).isInteger(8) ||
      sizes.getBytes(constant) <= 1 ||
      llvm::none_of(constant.getUsers(), isWeightOf))
    return sizes.getBytes(constant);
  auto [entry, isNew] = compressedBytes.try_emplace(constant);
  if (isNew) {
    std::optional<Constant> weights = getConstant(constant);
    entry->second =
        weights ? getEntropyBytes(*weights) : sizes.getBytes(constant);
  }
  return entry->second;
}

Roofline::Traffic Roofline::getTraffic(const FusedGroup &group,
                                       const Unit *unit, int64_t liveBytes) {
  Boundary boundary(group.ops);
  int64_t tensors =
      sizes.getBytes(boundary.inputs) + sizes.getBytes(boundary.outputs);
  // These read only what they write.
  if (isa<tosa::SliceOp, tosa::GatherOp>(group.head))
    tensors = 2 * sizes.getBytes(boundary.outputs);
  int64_t weights = 0;
  for (Value constant : boundary.constants)
    weights += getStoredBytes(constant, unit);
  if (isa<tosa::GatherOp>(group.head))
    weights = std::min(weights, tensors / 2);

  const Memory *memory = getWeightMemory(profile);
  return {tensors + weights, getTransferCycles(tensors, liveBytes, unit),
          memory ? weights / memory->bytesPerCycle : 0};
}

/// A unit's multipliers, output stage and memory ports all work at once.
OpCost Roofline::onUnit(const FusedGroup &group, const Unit &unit,
                        const Rates &rates, int64_t liveBytes) {
  if (llvm::all_of(group.ops, isView))
    return {};
  Work work = countWork(group.head, rates, sizes);
  Traffic traffic = getTraffic(group, &unit, liveBytes);
  double compute = std::max(work.macCycles, work.elementCycles);
  double memory = profile.memories.size() == 1
                      ? traffic.tensorCycles + traffic.weightCycles
                      : std::max(traffic.tensorCycles, traffic.weightCycles);
  return {.macs = work.macs,
          .cycles = rates.opCycles + std::max(compute, memory),
          .trafficBytes = traffic.bytes,
          .memoryBound = memory > compute};
}

/// A CPU does one thing at a time, and waits for memory.
OpCost Roofline::onCpu(const FusedGroup &group, int64_t liveBytes) {
  if (llvm::all_of(group.ops, isView))
    return {};
  Work work = countWork(group.head, profile.cpuRates, sizes);
  // A weight that serves one product takes as long again to load.
  if (Value weight = getNamedOperand(group.head, "weight"); weight && work.macs)
    work.macCycles *=
        std::max(1.0, 2 * multiplyAll(sizes.getExtents(weight)) / work.macs);
  Traffic traffic = getTraffic(group, nullptr, liveBytes);
  double clockRatio =
      profile.clockHz ? profile.clockHz / profile.cpuClockHz : 1;
  double compute = clockRatio * (profile.cpuRates.opCycles + work.macCycles +
                                 work.elementCycles);
  double memory = traffic.tensorCycles + traffic.weightCycles;
  return {.macs = work.macs,
          .cycles = compute + memory,
          .trafficBytes = traffic.bytes,
          .memoryBound = memory > compute};
}

} // namespace tosac
