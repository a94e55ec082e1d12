#include "lib/Codegen/Buffers.h"

#include "lib/Target/Profile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace tosac;

Value tosac::viewPointer(OpBuilder &builder, Location loc, Value pointer,
                         MemRefType type) {
  return UnrealizedConversionCastOp::create(builder, loc, type, pointer)
      .getResult(0);
}

Value tosac::getAddress(OpBuilder &builder, Location loc, Value buffer) {
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  return UnrealizedConversionCastOp::create(builder, loc, pointer, buffer)
      .getResult(0);
}

Value tosac::advancePointer(OpBuilder &builder, Location loc, Value pointer,
                            int64_t bytes) {
  if (bytes == 0)
    return pointer;
  // A constant GEPArg holds only 29 bits.
  Value offset =
      LLVM::ConstantOp::create(builder, loc, builder.getI64Type(), bytes);
  return LLVM::GEPOp::create(builder, loc, pointer.getType(),
                             builder.getI8Type(), pointer, offset,
                             LLVM::GEPNoWrapFlags::inbounds);
}

Value tosac::getRootBuffer(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  if (auto cast = buffer.getDefiningOp<UnrealizedConversionCastOp>())
    return cast.getOperand(0);
  return buffer;
}

Value tosac::stripMemRefCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return buffer;
}

MemRefType tosac::getDenseBufferType(ShapedType type) {
  return MemRefType::get(type.getShape(), type.getElementType());
}

bool tosac::isDenseBuffer(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, offset)))
    return false;
  int64_t expected = 1;
  for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
    if (type.getDimSize(axis) != 1 && strides[axis] != expected)
      return false;
    expected *= type.getDimSize(axis);
  }
  return true;
}

int64_t tosac::getBufferBytes(ShapedType type) {
  return type.getNumElements() * getStorageBytes(type.getElementType());
}

FailureOr<unsigned> tosac::getPointerBits(ModuleOp module) {
  const Profile *profile = getTargetProfile(module);
  if (!profile)
    return failure();
  llvm::Triple triple(profile->codegen.triple);
  unsigned bits = triple.getArchPointerBitWidth();
  // Constants are little-endian bytes long before LLVM sees them.
  if (bits < 32 || !triple.isLittleEndian())
    return emitError(module.getLoc())
           << "cannot generate code for '" << triple.str()
           << "'; give the profile the triple of a little-endian CPU of 32 or "
              "64 bits";
  return bits;
}

FailureOr<BufferizedModel> tosac::getBufferizedModel(ModuleOp module) {
  FailureOr<ModelInterface> interface = getModelInterface(module);
  if (failed(interface))
    return failure();
  auto run = module.lookupSymbol<func::FuncOp>(interface->getRunSymbol());
  if (!run || run.isExternal())
    return emitError(module.getLoc())
           << "the module has no function '" << interface->getRunSymbol()
           << "'; this pass belongs between tosac-bufferize and "
              "tosac-lower-to-llvm";
  return BufferizedModel{std::move(*interface), run};
}

func::FuncOp tosac::appendFunction(ModuleOp module, Location loc,
                                   StringRef name, TypeRange inputs,
                                   TypeRange results, bool define) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto function = func::FuncOp::create(
      builder, loc, name, builder.getFunctionType(inputs, results));
  function.setPrivate();
  if (define)
    function.addEntryBlock();
  return function;
}
