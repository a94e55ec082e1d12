#include "lib/Kernels/Emit/KernelBuilder.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Kernels/KernelOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tosac::kernel {

KernelBuilder::KernelBuilder(Location loc, const Machine &machine)
    : VectorBuilder(loc, machine.isa.getPointerBits()), machine(machine),
      function(func::FuncOp::create(loc, "kernel", getFunctionType({}, {}))) {
  function->setPrivate();
  marks::kernel.set(*function);
  setInsertionPointToStart(function->addEntryBlock());
}

Value KernelBuilder::addArgument(bool isInput) {
  return function->front().insertArgument(
      inputs.size() + (isInput ? 0 : results.size()), pointerType, getLoc());
}

/// i1 and i4 are stored in a byte and i48 in eight, all but i1 sign-extended.
static Type storageTypeOf(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  if (!element.isInteger())
    return element;
  return IntegerType::get(
      element.getContext(),
      llvm::PowerOf2Ceil(std::max(element.getIntOrFloatBitWidth(), 8u)));
}

Pointer KernelBuilder::tensor(Value value) {
  auto [entry, isNew] = tensors.try_emplace(value);
  if (isNew) {
    entry->second = {addArgument(/*isInput=*/true), storageTypeOf(value)};
    inputs.push_back(value);
  }
  return entry->second;
}

void KernelBuilder::addOutput(Value result, Value destination) {
  bind(result, {addArgument(/*isInput=*/false), storageTypeOf(result)});
  results.push_back(result);
  destinations.push_back(destination);
}

Pointer KernelBuilder::buffer(const Expr &load) {
  if (load.buffer->tensor)
    return tensor(load.buffer->tensor);
  auto [entry, isNew] = buffers.try_emplace(load.buffer);
  if (isNew) {
    std::vector<int64_t> values = load.buffer->values;
    bool isWidened =
        !machine.preferSize && load.operands.empty() &&
        int64_t(values.size()) <= machine.cpu.tuning.wideParameters;
    unsigned bits = isWidened ? 32 : 8;
    while (!load.range.fits(bits))
      bits *= 2;
    values.push_back(0);
    entry->second = numbers(ArrayRef(values), getIntegerType(bits));
  }
  return entry->second;
}

Pointer KernelBuilder::constant(ArrayRef<char> bytes, Type element) {
  if (!blobArgument) {
    blobArgument = addArgument(/*isInput=*/true);
    inputs.emplace_back();
  }
  int64_t size = bytesOf(element);
  int64_t start = roundUp(blob.size(), std::max(size, alignment()));
  blob.resize(start);
  blob.insert(blob.end(), bytes.begin(), bytes.end());
  return {blobArgument, element, start / size};
}

Pointer KernelBuilder::shared(ElementsAttr bytes, Type element) {
  Value argument = addArgument(/*isInput=*/true);
  inputs.push_back(bytes);
  return {argument, element};
}

Pointer KernelBuilder::scratch(int64_t count, Type element) {
  if (!scratchArgument) {
    scratchArgument = addArgument(/*isInput=*/false);
    results.emplace_back();
    destinations.emplace_back();
  }
  int64_t size = bytesOf(element), start = roundUp(scratchBytes, size);
  // The next task's memory follows, and must be aligned like this one's.
  scratchAlignment = std::max({scratchAlignment, size, alignment()});
  scratchBytes = roundUp(start + count * size, scratchAlignment);
  return {scratchArgument, element, start / size};
}

std::pair<Index, Index> KernelBuilder::share(int64_t units, int64_t tasks) {
  assert(!task && "a kernel's work is shared once");
  taskCount = std::min(units, tasks);
  if (taskCount == 1)
    return {0, units};
  task = function->front().addArgument(getI32Type(), getLoc());
  Index number = index(task);
  return {number * units / taskCount, (number + 1) * units / taskCount};
}

OwningOpRef<func::FuncOp> KernelBuilder::finish() {
  func::ReturnOp::create(*this);
  if (task && scratchArgument) {
    setInsertionPointToStart(&function->front());
    Value own = address(Pointer{scratchArgument, getI8Type()} +
                        index(task) * scratchBytes);
    scratchArgument.replaceAllUsesExcept(own, own.getDefiningOp());
  }
  function->setType(getFunctionType(function->front().getArgumentTypes(), {}));
  return std::move(function);
}

void KernelBuilder::launch(Operation *position, func::FuncOp callee,
                           const Work &work) {
  setInsertionPoint(position);
  auto bytes = [&](int64_t count) {
    return RankedTensorType::get(count, getI8Type());
  };
  Values operands;
  for (OpFoldResult input : inputs) {
    if (!input)
      input = DenseElementsAttr::getFromRawBuffer(bytes(blob.size()), blob);
    auto constant = dyn_cast<Attribute>(input);
    operands.push_back(constant
                           ? make<arith::ConstantOp>(cast<TypedAttr>(constant))
                           : cast<Value>(input));
  }
  // Unlike tensor.empty, these are never merged, so each keeps its short life.
  for (auto [result, destination] : llvm::zip_equal(results, destinations)) {
    auto type = result ? cast<RankedTensorType>(result.getType())
                       : bytes(scratchBytes * taskCount);
    if (!destination || destination.getDefiningOp<tensor::EmptyOp>())
      destination = make<bufferization::AllocTensorOp>(type, ValueRange());
  }
  auto op = LaunchOp::create(
      *this, ValueRange(destinations).getTypes(), callee.getName(), operands,
      destinations, work.description, work.macs, work.bytes, taskCount);
  for (auto [result, replacement] : llvm::zip_equal(results, op.getResults()))
    if (result)
      result.replaceAllUsesWith(replacement);
}

} // namespace tosac::kernel
