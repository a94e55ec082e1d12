#include "lib/Offload/Routine.h"

#include "lib/Offload/Contract.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

Value tosac::createByteConstant(OpBuilder &builder, Location loc,
                                ArrayRef<char> bytes) {
  auto type = RankedTensorType::get(bytes.size(), builder.getI8Type());
  return createConstant(builder, loc, Constant::fromBytes(type, bytes.vec()));
}

static LLVM::LLVMFuncOp addLLVMFunction(SymbolTable &symbols, Location loc,
                                        StringRef name, Type result,
                                        ArrayRef<Type> arguments) {
  OpBuilder detached(loc.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      detached, loc, name,
      LLVM::LLVMFunctionType::get(
          result ? result : detached.getType<LLVM::LLVMVoidType>(), arguments));
  symbols.insert(function);
  return function;
}

Routine::Routine(SymbolTable &symbols, Operation *anchor, Location loc,
                 const Twine &name)
    : ImplicitLocOpBuilder(loc, loc.getContext()), symbols(symbols),
      anchor(anchor) {
  function = addLLVMFunction(symbols, loc, name.str(), {}, getPointerType());
  body = function.addEntryBlock(*this);
  setInsertionPointToEnd(body);
}

Value Routine::read(Value tensor) {
  operands.push_back(tensor);
  return body->insertArgument(operands.size(), getPointerType(), getLoc());
}

Value Routine::readBytes(ArrayRef<char> bytes) {
  OpBuilder outside(anchor);
  return read(createByteConstant(outside, getLoc(), bytes));
}

Value Routine::write(Type tensorType) {
  results.push_back(tensorType);
  return body->addArgument(getPointerType(), getLoc());
}

Value Routine::reserve(int64_t bytes) {
  return write(RankedTensorType::get(bytes, getI8Type()));
}

ValueRange Routine::finish() {
  LLVM::ReturnOp::create(*this, ValueRange());
  function.setFunctionType(
      LLVM::LLVMFunctionType::get(getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(body->getArgumentTypes())));
  OpBuilder outside(anchor);
  return tosa::CustomOp::create(outside, getLoc(), results, function.getName(),
                                routineDomain, "", operands)
      ->getResults();
}

Value Routine::loadContext() {
  return LLVM::LoadOp::create(*this, getPointerType(), getState());
}

Value Routine::getNull() {
  return LLVM::ZeroOp::create(*this, getPointerType());
}

Value Routine::advance(Value pointer, Count bytes) {
  if (bytes.is(0))
    return pointer;
  return LLVM::GEPOp::create(*this, getPointerType(), getI8Type(), pointer,
                             bytes.materialize(*this));
}

Value Routine::allocate(Type type, int64_t count) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(body);
  return LLVM::AllocaOp::create(*this, getPointerType(), type,
                                Count(count).materialize(*this));
}

void Routine::storeElement(Value array, int64_t index, Value value) {
  Value address =
      LLVM::GEPOp::create(*this, getPointerType(), value.getType(), array,
                          ArrayRef{LLVM::GEPArg(static_cast<int32_t>(index))});
  LLVM::StoreOp::create(*this, value, address);
}

void Routine::copy(Value to, Value from, int64_t bytes) {
  LLVM::MemcpyOp::create(*this, to, from, Count(bytes).materialize(*this),
                         /*isVolatile=*/false);
}

Value Routine::call(StringRef name, Type result, ValueRange arguments) {
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee)
    callee = addLLVMFunction(symbols, getLoc(), name, result,
                             llvm::to_vector(arguments.getTypes()));
  auto op = LLVM::CallOp::create(*this, callee, arguments);
  return result ? op.getResult() : Value();
}

Value Routine::isZero(Value number) {
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, number,
                               Count(0).materialize(*this));
}

void Routine::requireSuccess(Value status, StringRef name) {
  cf::AssertOp::create(*this, isZero(status),
                       (name + " did not return 0").str());
}

void Routine::requireAligned(Value pointer, int64_t alignment) {
  if (alignment == 1)
    return;
  Count address(*this, LLVM::PtrToIntOp::create(*this, getI32Type(), pointer));
  cf::AssertOp::create(
      *this, isZero((address % alignment).materialize(*this)),
      "an input or an output is not aligned as the unit needs");
}
