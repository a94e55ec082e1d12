// Where tensors meet memory that outlives a call: arguments, results, constants
// and variables.

#include "lib/Codegen/Bufferize.h"
#include "lib/Codegen/Buffers.h"
#include "lib/Dialect/Signature.h"
#include "lib/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

#include <cstring>

using namespace mlir;
using namespace tosac;

/// Up to this size, a copy of a constant's bytes costs nothing that matters.
static constexpr int64_t smallConstantBytes = 4 << 10;
/// A larger splat is filled at run time instead of being stored.
static constexpr int64_t maxStoredSplatBytes = 16 << 20;

/// The constant as a flat tensor of i8, which LLVM takes in one copy.
static ElementsAttr getStorageImage(const Constant &constant) {
  Type element = constant.getElementType();
  MLIRContext *context = element.getContext();
  int64_t width = getStorageBytes(element);
  auto type = RankedTensorType::get(constant.size() * width,
                                    IntegerType::get(context, 8));
  // Only a resource can go into a weight file.
  bool isSmall = type.getNumElements() <= smallConstantBytes;
  auto copy = [&](ArrayRef<char> bytes) -> ElementsAttr {
    if (isSmall)
      return DenseElementsAttr::getFromRawBuffer(type, bytes);
    return DenseResourceElementsAttr::get(
        type, "bytes",
        HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, /*align=*/8));
  };
  if (element.isInteger() && element.getIntOrFloatBitWidth() != 8 * width) {
    std::vector<char> bytes(type.getNumElements());
    for (int64_t index = 0; index < constant.size(); ++index) {
      int64_t value = constant.getInt(index);
      std::memcpy(&bytes[index * width], &value, width);
    }
    return copy(bytes);
  }
  ArrayRef<char> bytes = constant.getBytes();
  if (constant.isSplat() || isSmall)
    return copy(bytes);
  // The context owns these bytes for as long as it owns the new resource.
  return DenseResourceElementsAttr::get(
      type, "bytes",
      UnmanagedAsmResourceBlob::allocateWithAlign(bytes, /*align=*/1));
}

/// The same for all views of one resource that are stored as its own bytes.
static Attribute identifyStorage(Attribute elements) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(elements);
  if (!resource || !Constant::get(resource) ||
      resource.getElementType().isIndex() ||
      resource.getType().getElementTypeBitWidth() !=
          8 * getStorageBytes(resource.getElementType()))
    return elements;
  auto bytes =
      RankedTensorType::get(std::ssize(resource.getData()),
                            IntegerType::get(elements.getContext(), 8));
  return DenseResourceElementsAttr::get(bytes, resource.getRawHandle());
}

FailureOr<Value> ConstantPool::getAddress(OpBuilder &builder, Location loc,
                                          Attribute elements) {
  LLVM::GlobalOp &global = globals[identifyStorage(elements)];
  if (!global) {
    std::optional<Constant> constant = Constant::get(elements);
    if (!constant)
      return emitError(loc) << "this constant has no data; give it as 'dense' "
                               "or as a 'dense_resource' with its bytes";
    ElementsAttr image = getStorageImage(*constant);
    auto atModule = OpBuilder::atBlockEnd(module.getBody());
    global = LLVM::GlobalOp::create(
        atModule, loc,
        LLVM::LLVMArrayType::get(builder.getI8Type(), image.getNumElements()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "constant." + std::to_string(globals.size() - 1), image,
        bufferAlignment);
  }
  return LLVM::AddressOfOp::create(builder, loc, global).getResult();
}

Value tosac::adoptBuffer(OpBuilder &builder, Location loc, Value buffer,
                         bool writable) {
  return bufferization::ToTensorOp::create(
      builder, loc, memref::getTensorTypeFromMemRefType(buffer.getType()),
      buffer, /*restrict=*/true, writable);
}

static Value viewTensorAt(OpBuilder &builder, Location loc, Value pointer,
                          Type tensorType) {
  return viewPointer(builder, loc, pointer,
                     getDenseBufferType(cast<ShapedType>(tensorType)));
}

static void copyTensorTo(OpBuilder &builder, Location loc, Value tensor,
                         Value buffer) {
  Type anyLayout = bufferization::getMemRefTypeWithFullyDynamicLayout(
      cast<TensorType>(tensor.getType()));
  Value source = bufferization::ToBufferOp::create(builder, loc, anyLayout,
                                                   tensor, /*read_only=*/true);
  memref::CopyOp::create(builder, loc, source, buffer);
}

static std::vector<TensorPort> toTensorPorts(ArrayRef<Port> ports) {
  std::vector<TensorPort> result;
  for (const Port &port : ports)
    result.push_back(
        {port.name,
         cast<RankedTensorType>(port.type).clone(port.storageElementType),
         dyn_cast<quant::QuantizedType>(port.declaredElementType)});
  return result;
}

/// Moves the body of `entry` into the run function, and erases `entry`.
static func::FuncOp createRunFunction(func::FuncOp entry,
                                      const ModelInterface &interface) {
  Location loc = entry.getLoc();
  unsigned inputCount = entry.getNumArguments();
  SmallVector<Type> pointers(1 + inputCount + entry.getNumResults(),
                             LLVM::LLVMPointerType::get(entry.getContext()));
  func::FuncOp run =
      appendFunction(entry->getParentOfType<ModuleOp>(), loc,
                     interface.getRunSymbol(), pointers, {}, /*define=*/true);
  run.setPublic();
  auto builder = OpBuilder::atBlockEnd(&run.front());
  for (BlockArgument input : entry.getArguments()) {
    Value buffer =
        viewTensorAt(builder, loc, run.getArgument(1 + input.getArgNumber()),
                     input.getType());
    input.replaceAllUsesWith(
        adoptBuffer(builder, loc, buffer, /*writable=*/false));
  }
  run.front().getOperations().splice(run.front().end(),
                                     entry.front().getOperations());
  entry.erase();

  Operation *terminator = run.front().getTerminator();
  builder.setInsertionPoint(terminator);
  for (auto [index, result] : llvm::enumerate(terminator->getOperands())) {
    Value output = run.getArgument(1 + inputCount + index);
    copyTensorTo(builder, result.getLoc(), result,
                 viewTensorAt(builder, loc, output, result.getType()));
  }
  terminator->setOperands({});
  return run;
}

static FailureOr<Value> materializeConstant(OpBuilder &builder,
                                            arith::ConstantOp op,
                                            ConstantPool &pool) {
  Location loc = op.getLoc();
  auto type = cast<RankedTensorType>(op.getType());
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (type.getNumElements() == 0)
    return tensor::EmptyOp::create(builder, loc, type, {}).getResult();
  if (splat && getBufferBytes(type) > maxStoredSplatBytes) {
    Value empty = tensor::EmptyOp::create(builder, loc, type, {});
    Value value = arith::ConstantOp::create(builder, loc,
                                            splat.getSplatValue<TypedAttr>());
    return linalg::FillOp::create(builder, loc, value, empty).getResult(0);
  }
  FailureOr<Value> address = pool.getAddress(builder, loc, op.getValue());
  if (failed(address))
    return failure();
  return adoptBuffer(builder, loc, viewTensorAt(builder, loc, *address, type),
                     /*writable=*/false);
}

static LogicalResult lowerConstants(func::FuncOp run, ConstantPool &pool) {
  WalkResult walk = run.walk([&](arith::ConstantOp op) {
    if (!isa<RankedTensorType>(op.getType()))
      return WalkResult::advance();
    // Outside any loop nest, which would otherwise have to name the global.
    OpBuilder builder(run.front().findAncestorOpInBlock(*op));
    FailureOr<Value> tensor = materializeConstant(builder, op, pool);
    if (failed(tensor))
      return WalkResult::interrupt();
    op.replaceAllUsesWith(*tensor);
    op.erase();
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

/// Sets a variable to its initial value, or to zeros if it has none.
static LogicalResult initializeVariable(OpBuilder &builder,
                                        ml_program::GlobalOp variable,
                                        Value address, ConstantPool &pool) {
  Location loc = variable.getLoc();
  int64_t bytes = getBufferBytes(cast<ShapedType>(variable.getType()));
  if (bytes == 0)
    return success();
  Value length =
      LLVM::ConstantOp::create(builder, loc, builder.getI64Type(), bytes);
  Attribute initial = variable.getValueAttr();
  std::optional<Constant> constant =
      initial ? Constant::get(initial) : std::nullopt;
  if (!initial ||
      (constant && constant->isSplat() && constant->getBits(0) == 0)) {
    Value zero = LLVM::ConstantOp::create(builder, loc, builder.getI8Type(), 0);
    LLVM::MemsetOp::create(builder, loc, address, zero, length,
                           /*isVolatile=*/false);
    return success();
  }
  FailureOr<Value> source = pool.getAddress(builder, loc, initial);
  if (failed(source))
    return failure();
  LLVM::MemcpyOp::create(builder, loc, address, *source, length,
                         /*isVolatile=*/false);
  return success();
}

/// Lays the variables out from the start of the arena, and returns the offsets.
static FailureOr<llvm::StringMap<int64_t>>
createInitFunction(func::FuncOp run, ConstantPool &pool,
                   ModelInterface &interface) {
  auto module = run->getParentOfType<ModuleOp>();
  auto variables = llvm::to_vector(module.getOps<ml_program::GlobalOp>());
  func::FuncOp init =
      appendFunction(module, run.getLoc(), interface.getInitSymbol(),
                     run.getArgument(0).getType(), {}, /*define=*/true);
  init.setPublic();
  auto builder = OpBuilder::atBlockEnd(&init.front());
  llvm::StringMap<int64_t> offsets;
  for (ml_program::GlobalOp variable : variables) {
    auto type = dyn_cast<RankedTensorType>(variable.getType());
    if (!type || !type.hasStaticShape())
      return emitError(variable.getLoc())
             << "variable '" << variable.getSymName() << "' has type "
             << variable.getType()
             << ", but machine code needs static shapes; give it one";
    offsets[variable.getSymName()] = interface.arenaBytes;
    Value address = advancePointer(builder, variable.getLoc(),
                                   init.getArgument(0), interface.arenaBytes);
    if (failed(initializeVariable(builder, variable, address, pool)))
      return failure();
    interface.arenaBytes +=
        llvm::alignTo(getBufferBytes(type), bufferAlignment);
    variable.erase();
  }
  interface.stateBytes = interface.arenaBytes;
  func::ReturnOp::create(builder, run.getLoc());
  return offsets;
}

/// Returns the addresses of the variables that are used.
static SmallVector<Value>
lowerVariableAccesses(func::FuncOp run,
                      const llvm::StringMap<int64_t> &offsets) {
  llvm::MapVector<StringAttr, Value> addresses;
  run.walk([&](Operation *op) {
    if (!isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
             ml_program::GlobalStoreOp>(op))
      return;
    OpBuilder builder(op);
    Location loc = op->getLoc();
    auto name = op->getAttrOfType<SymbolRefAttr>("global").getLeafReference();
    Value &address = addresses[name];
    if (!address) {
      auto atStart = OpBuilder::atBlockBegin(&run.front());
      address =
          advancePointer(atStart, loc, run.getArgument(0), offsets.at(name));
    }
    if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op)) {
      Value value = store.getValue();
      copyTensorTo(builder, loc, value,
                   viewTensorAt(builder, loc, address, value.getType()));
    } else {
      // A later write must not change the value that was read.
      Value value = op->getResult(0);
      Value variable = viewTensorAt(builder, loc, address, value.getType());
      Value snapshot = memref::AllocOp::create(
          builder, loc, cast<MemRefType>(variable.getType()));
      memref::CopyOp::create(builder, loc, variable, snapshot);
      value.replaceAllUsesWith(
          adoptBuffer(builder, loc, snapshot, /*writable=*/true));
    }
    op->erase();
  });
  return llvm::to_vector(llvm::make_second_range(addresses));
}

FailureOr<RunFunction> tosac::lowerBoundary(func::FuncOp entry,
                                            ConstantPool &pool,
                                            ModelInterface &interface) {
  Signature signature = getSignature(entry);
  interface.inputs = toTensorPorts(signature.inputs);
  interface.outputs = toTensorPorts(signature.outputs);
  func::FuncOp run = createRunFunction(entry, interface);
  FailureOr<llvm::StringMap<int64_t>> offsets =
      createInitFunction(run, pool, interface);
  if (failed(offsets) || failed(lowerConstants(run, pool)))
    return failure();
  return RunFunction{run, lowerVariableAccesses(run, *offsets)};
}
