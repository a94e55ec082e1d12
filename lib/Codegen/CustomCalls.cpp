// `tosa.custom` as a call to the user's code:
//
//   int <name>_custom_<operator>(attributes, attribute_bytes, in..., out...)
//   int <name>_run_region(region, inputs[], outputs[])
//
// or to a routine that lib/Offload has generated.

#include "lib/Codegen/Bufferize.h"
#include "lib/Codegen/Buffers.h"
#include "lib/Offload/Contract.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tosac;

static std::vector<TensorPort> toUnnamedPorts(TypeRange types) {
  std::vector<TensorPort> ports;
  for (Type type : types)
    ports.push_back({"", cast<RankedTensorType>(type)});
  return ports;
}

static Value createPointerArray(OpBuilder &builder, Location loc,
                                ValueRange pointers) {
  Type pointerType = builder.getType<LLVM::LLVMPointerType>();
  Value count = LLVM::ConstantOp::create(builder, loc, builder.getI32Type(),
                                         std::max<int64_t>(pointers.size(), 1));
  Value array =
      LLVM::AllocaOp::create(builder, loc, pointerType, pointerType, count);
  for (auto [index, pointer] : llvm::enumerate(pointers)) {
    Value slot =
        LLVM::GEPOp::create(builder, loc, pointerType, pointerType, array,
                            ArrayRef{LLVM::GEPArg(static_cast<int>(index))});
    LLVM::StoreOp::create(builder, loc, pointer, slot);
  }
  return array;
}

namespace {

class CustomCallBuilder {
public:
  CustomCallBuilder(ModuleOp module, ConstantPool &pool,
                    ModelInterface &interface)
      : module(module), pool(pool), interface(interface), moduleSymbols(module),
        builder(module.getContext()),
        pointerType(builder.getType<LLVM::LLVMPointerType>()) {}

  LogicalResult lower(tosa::CustomOp op);
  void reserveDriverState();

private:
  void callUser(tosa::CustomOp op, std::optional<int> region,
                ValueRange arguments);
  SmallVector<Value> getAttributeArguments(tosa::CustomOp op);
  func::FuncOp declareCustomFunction(tosa::CustomOp op, TypeRange arguments);
  func::FuncOp defineRegionCaller(tosa::CustomOp op, int region,
                                  TypeRange arguments);

  ModuleOp module;
  ConstantPool &pool;
  ModelInterface &interface;
  SymbolTable moduleSymbols;
  OpBuilder builder;
  Type pointerType;
  func::FuncOp runRegion;
  unsigned regionCallers = 0;
  llvm::StringSet<> symbols;
  /// By domain, operator and types.
  DenseMap<std::tuple<Attribute, Attribute, Type>, func::FuncOp> declared;
};

} // namespace

SmallVector<Value> CustomCallBuilder::getAttributeArguments(tosa::CustomOp op) {
  StringRef text = op.getImplementationAttrs();
  std::string terminated = text.str() + '\0';
  auto bytes = DenseElementsAttr::getFromRawBuffer(
      RankedTensorType::get(terminated.size(), builder.getI8Type()),
      ArrayRef(terminated.data(), terminated.size()));
  return {*pool.getAddress(builder, op.getLoc(), bytes),
          arith::ConstantIndexOp::create(builder, op.getLoc(), text.size())};
}

func::FuncOp CustomCallBuilder::declareCustomFunction(tosa::CustomOp op,
                                                      TypeRange arguments) {
  func::FuncOp &function = declared[{
      op.getDomainNameAttr(), op.getOperatorNameAttr(),
      builder.getFunctionType(op.getOperandTypes(), op.getResultTypes())}];
  if (function)
    return function;
  std::string stem = interface.name + "_custom_";
  for (char letter : op.getOperatorName().take_front(64))
    stem += llvm::isAlnum(letter) ? letter : '_';
  std::string symbol = stem;
  for (int variant = 2; !symbols.insert(symbol).second; ++variant)
    symbol = stem + "_" + std::to_string(variant);
  interface.customFunctions.push_back({symbol, op.getDomainName().str(),
                                       op.getOperatorName().str(),
                                       toUnnamedPorts(op.getOperandTypes()),
                                       toUnnamedPorts(op.getResultTypes())});
  function = appendFunction(module, op.getLoc(), symbol, arguments,
                            builder.getI32Type(), /*define=*/false);
  return function;
}

/// The arrays are built in a function of their own, so that the run function
/// has one op that uses all of the region's buffers at once.
func::FuncOp CustomCallBuilder::defineRegionCaller(tosa::CustomOp op,
                                                   int region,
                                                   TypeRange arguments) {
  Location loc = op.getLoc();
  Type status = builder.getI32Type();
  if (!runRegion) {
    interface.callsRegions = true;
    runRegion = appendFunction(module, loc, interface.getRunRegionSymbol(),
                               {status, pointerType, pointerType}, status,
                               /*define=*/false);
  }
  func::FuncOp caller =
      appendFunction(module, loc, "region." + std::to_string(regionCallers++),
                     arguments, status, /*define=*/true);
  auto inside = OpBuilder::atBlockEnd(&caller.front());
  ValueRange buffers = caller.getArguments();
  Value number = arith::ConstantIntOp::create(inside, loc, status, region);
  Value inputs =
      createPointerArray(inside, loc, buffers.take_front(op.getNumOperands()));
  Value outputs =
      createPointerArray(inside, loc, buffers.drop_front(op.getNumOperands()));
  auto call = func::CallOp::create(inside, loc, runRegion,
                                   ValueRange{number, inputs, outputs});
  func::ReturnOp::create(inside, loc, call.getResults());
  return caller;
}

void CustomCallBuilder::reserveDriverState() {
  auto init = moduleSymbols.lookup<func::FuncOp>(interface.getInitSymbol());
  Location loc = init.getLoc();
  builder.setInsertionPoint(init.front().getTerminator());
  Value state =
      advancePointer(builder, loc, init.getArgument(0), interface.stateBytes);
  LLVM::StoreOp::create(builder, loc,
                        LLVM::ZeroOp::create(builder, loc, pointerType), state);
  interface.arenaBytes += driverStateBytes;
}

void CustomCallBuilder::callUser(tosa::CustomOp op, std::optional<int> region,
                                 ValueRange arguments) {
  Location loc = op.getLoc();
  TypeRange types = arguments.getTypes();
  func::FuncOp callee = region ? defineRegionCaller(op, *region, types)
                               : declareCustomFunction(op, types);
  Value status =
      func::CallOp::create(builder, loc, callee, arguments).getResult(0);
  Value zero = arith::ConstantIntOp::create(builder, loc, status.getType(), 0);
  cf::AssertOp::create(
      builder, loc,
      arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, status,
                            zero),
      (region ? runRegion : callee).getName().str() + " did not return 0");
}

LogicalResult CustomCallBuilder::lower(tosa::CustomOp op) {
  Location loc = op.getLoc();
  for (TypeRange types :
       {TypeRange(op.getOperandTypes()), TypeRange(op.getResultTypes())})
    for (Type type : types)
      if (!cast<TensorType>(type).hasStaticShape())
        return emitError(loc)
               << "custom operator '" << op.getOperatorName() << "' uses "
               << type
               << ", but machine code needs static shapes; give its operands "
                  "and results static types in the model";

  builder.setInsertionPoint(op);
  int region = 0;
  bool isRegion = op.getDomainName() == regionDomain &&
                  llvm::to_integer(op.getOperatorName(), region, 10);
  LLVM::LLVMFuncOp routine;
  if (op.getDomainName() == routineDomain && marks::driverAlignment.get(module))
    routine = moduleSymbols.lookup<LLVM::LLVMFuncOp>(op.getOperatorName());
  SmallVector<Value> arguments;
  if (routine)
    arguments = {advancePointer(
        builder, loc, op->getParentOfType<func::FuncOp>().getArgument(0),
        interface.stateBytes)};
  else if (!isRegion)
    arguments = getAttributeArguments(op);
  for (Value input : op.getOperands()) {
    Value buffer = bufferization::ToBufferOp::create(
        builder, loc, getDenseBufferType(cast<ShapedType>(input.getType())),
        input, /*read_only=*/true);
    arguments.push_back(getAddress(builder, loc, buffer));
  }
  SmallVector<Value> outputs;
  for (Type type : op.getResultTypes()) {
    outputs.push_back(memref::AllocOp::create(
        builder, loc, getDenseBufferType(cast<ShapedType>(type))));
    arguments.push_back(getAddress(builder, loc, outputs.back()));
  }

  if (routine)
    LLVM::CallOp::create(builder, loc, routine, arguments);
  else
    callUser(op, isRegion ? std::optional(region) : std::nullopt, arguments);
  for (auto [result, buffer] : llvm::zip(op.getResults(), outputs))
    result.replaceAllUsesWith(
        adoptBuffer(builder, loc, buffer, /*writable=*/true));
  op.erase();
  return success();
}

LogicalResult tosac::lowerCustomOps(func::FuncOp run, ConstantPool &pool,
                                    ModelInterface &interface) {
  CustomCallBuilder calls(run->getParentOfType<ModuleOp>(), pool, interface);
  if (marks::driverAlignment.get(run->getParentOp()))
    calls.reserveDriverState();
  WalkResult walk =
      run.walk([&](tosa::CustomOp op) { return WalkResult(calls.lower(op)); });
  return failure(walk.wasInterrupted());
}
