// The NPU finds all of a region's inputs behind one base address, and all of
// its outputs behind another. A single tensor is that buffer. Several of one
// element type are a concat or slices, which the CPU's kernels write and read
// in place. Only a mix of types is copied.

#include "lib/Offload/EthosU.h"

#include "lib/Dialect/Interface.h"
#include "lib/Formats/WriteFlatbuffer.h"
#include "lib/Offload/Routine.h"
#include "lib/Offload/Vela.h"
#include "lib/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tosac;

// `ethosu_invoke` is a macro for the second.
static constexpr StringRef reserveDriver = "ethosu_reserve_driver",
                           invokeDriver = "ethosu_invoke_v3",
                           releaseDriver = "ethosu_release_driver";

ArrayRef<StringRef> tosac::getEthosUFunctions() {
  static constexpr StringRef names[] = {reserveDriver, invokeDriver,
                                        releaseDriver};
  return names;
}

static bool agreesWithVela(TypeRange types, ArrayRef<VelaTensor> tensors) {
  return llvm::equal(types, tensors, [](Type type, const VelaTensor &tensor) {
    return TensorPort{"", cast<RankedTensorType>(type)}.getBytes() ==
           tensor.bytes;
  });
}

/// The element type of all the tensors, if they share one and the given base.
static Type getSharedElement(TypeRange types, ArrayRef<VelaTensor> tensors,
                             VelaBase base) {
  Type element = getElementTypeOrSelf(types.front());
  for (auto [type, tensor] : llvm::zip_equal(types, tensors))
    if (getElementTypeOrSelf(type) != element || tensor.base != base ||
        tensor.offset % getStorageBytes(element) != 0)
      return {};
  return element;
}

namespace {

class EthosUCall {
public:
  EthosUCall(func::FuncOp region, size_t number, const VelaProgram &program,
             SymbolTable &symbols);

  void build();

private:
  Value &getBase(VelaBase base) { return bases[static_cast<int>(base)]; }
  int64_t &getSize(VelaBase base) { return sizes[static_cast<int>(base)]; }
  Value getAddress(const VelaTensor &tensor) {
    return routine.advance(getBase(tensor.base), tensor.offset);
  }

  Value joinInputs();
  void invoke();

  func::FuncOp region;
  const VelaProgram &program;
  Operation *terminator;
  Routine routine;
  TosaBuilder outside;
  std::array<Value, velaBaseCount> bases;
  std::array<int64_t, velaBaseCount> sizes = {};
};

} // namespace

EthosUCall::EthosUCall(func::FuncOp region, size_t number,
                       const VelaProgram &program, SymbolTable &symbols)
    : region(region), program(program),
      terminator(region.front().getTerminator()),
      routine(symbols, terminator, region.getLoc(), "ethosu." + Twine(number)),
      outside(region.getLoc(), terminator) {
  getSize(VelaBase::Weights) = program.weights.size();
  getSize(VelaBase::Scratch) = program.scratchBytes;
  getSize(VelaBase::FastScratch) = program.fastScratchBytes;
  for (const VelaTensor &tensor :
       llvm::concat<const VelaTensor>(program.inputs, program.outputs))
    getSize(tensor.base) =
        std::max(getSize(tensor.base), tensor.offset + tensor.bytes);
}

/// One tensor with each input at its offset, or null if no concat makes that.
Value EthosUCall::joinInputs() {
  Type element = getSharedElement(region.getArgumentTypes(), program.inputs,
                                  VelaBase::Inputs);
  if (!element)
    return {};
  auto order = llvm::to_vector(llvm::seq(program.inputs.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return program.inputs[a].offset < program.inputs[b].offset;
  });
  int64_t width = getStorageBytes(element), end = 0;
  SmallVector<Value> parts;
  for (size_t index : order) {
    const VelaTensor &input = program.inputs[index];
    if (input.offset < end)
      return {};
    if (input.offset > end)
      parts.push_back(
          outside.splat({(input.offset - end) / width}, element, 0));
    parts.push_back(
        outside.reshape(region.getArgument(index), {input.bytes / width}));
    end = input.offset + input.bytes;
  }
  if (parts.size() == 1)
    return parts.front();
  return tosa::ConcatOp::create(
      outside, RankedTensorType::get(end / width, element), parts, /*axis=*/0);
}

void EthosUCall::invoke() {
  Type pointer = routine.getPointerType(), wide = routine.getI64Type();
  Value addresses = routine.allocate(wide, velaBaseCount);
  // A `size_t` is as wide as a pointer.
  Value lengths = routine.allocate(pointer, velaBaseCount);
  for (auto [index, base, size] : llvm::enumerate(bases, sizes)) {
    routine.storeElement(addresses, index,
                         LLVM::PtrToIntOp::create(routine, wide, base));
    routine.storeElement(
        lengths, index,
        LLVM::IntToPtrOp::create(routine, pointer,
                                 Count(size).materialize(routine)));
  }
  Value payload =
      routine.readBytes({program.payload.data(), program.payload.size()});
  // Where several kinds of NPU are registered the handle is null, and the
  // driver then chooses by the payload. Otherwise it refuses a null one.
  Value driver = routine.call(reserveDriver, pointer, {});
  Value status = routine.call(
      invokeDriver, routine.getI32Type(),
      {driver, payload, Count(program.payload.size()).materialize(routine),
       addresses, lengths, Count(velaBaseCount).materialize(routine),
       routine.loadContext()});
  routine.call(releaseDriver, {}, driver);
  routine.requireSuccess(status, invokeDriver);
}

void EthosUCall::build() {
  TypeRange results = region.getResultTypes();
  Type element = getSharedElement(results, program.outputs, VelaBase::Outputs);
  int64_t width = element ? getStorageBytes(element) : 1;
  SmallVector<Value> copies;
  if (element)
    getBase(VelaBase::Outputs) = routine.write(
        RankedTensorType::get(getSize(VelaBase::Outputs) / width, element));
  else
    for (Type type : results)
      copies.push_back(routine.write(type));

  Value joined = joinInputs();
  if (joined)
    getBase(VelaBase::Inputs) = routine.read(joined);
  getBase(VelaBase::Weights) =
      routine.readBytes({program.weights.data(), program.weights.size()});
  for (auto [base, size] : llvm::zip_equal(bases, sizes))
    if (!base && size != 0)
      base = routine.reserve(size);
  // A base that the commands never use must still be a valid one.
  for (Value &base : bases)
    base = base ? base : routine.getState();
  routine.requireAligned(getBase(VelaBase::Inputs), ethosUAlignment);
  routine.requireAligned(getBase(VelaBase::Outputs), ethosUAlignment);

  if (!joined)
    for (auto [value, input] : llvm::zip(region.getArguments(), program.inputs))
      routine.copy(getAddress(input), routine.read(value), input.bytes);
  invoke();
  for (auto [to, output] : llvm::zip(copies, program.outputs))
    routine.copy(to, getAddress(output), output.bytes);

  ValueRange written = routine.finish();
  for (auto [index, type, output] : llvm::enumerate(results, program.outputs))
    terminator->setOperand(
        index, element ? outside.reshape(outside.slice(written.front(),
                                                       {output.offset / width},
                                                       {output.bytes / width}),
                                         cast<ShapedType>(type).getShape())
                       : written[index]);
}

LogicalResult tosac::offloadToEthosU(func::FuncOp region, size_t number,
                                     const Unit &unit, SymbolTable &symbols) {
  FailureOr<std::string> flatbuffer = writeFlatbuffer(region);
  if (failed(flatbuffer))
    return failure();
  llvm::Expected<VelaProgram> program =
      runVela(*flatbuffer, getVelaFlags(unit));
  if (!program)
    return emitError(region.getLoc())
           << "region " << number << ": " << toString(program.takeError());
  auto isWritable = [](const VelaTensor &input) {
    return input.base != VelaBase::Weights;
  };
  if (region.getNumArguments() == 0 || region.getNumResults() == 0 ||
      !agreesWithVela(region.getArgumentTypes(), program->inputs) ||
      !agreesWithVela(region.getResultTypes(), program->outputs) ||
      !llvm::all_of(program->inputs, isWritable))
    return emitError(region.getLoc())
           << "region " << number
           << ": Vela's inputs and outputs are not those of the region; use "
              "--emit=bundle, and run Vela on the region to see why";
  EthosUCall(region, number, *program, symbols).build();
  return success();
}
