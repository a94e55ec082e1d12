// A weight file is a header of 64 bytes, and then a `WeightImage`. The header
// is the fields of `WeightHeader`, little-endian, and zeros.

#include "lib/Output/WeightFile.h"

#include "lib/Codegen/Buffers.h"
#include "lib/Output/EntryPoints.h"
#include "lib/Output/Recognize.h"
#include "lib/Output/WeightImage.h"
#include "lib/Target/Profile.h"

#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace tosac;

namespace {
struct WeightHeader {
  uint64_t magic = llvm::support::endian::read64le(weightFileMagic.data());
  uint64_t version = 1;
  uint64_t fileBytes = 0;
  uint64_t hash = 0;
};
} // namespace

/// Puts a function that checks the weights in the place of `init`, which it
/// calls once their address is in the arena.
static void wrapInitFunction(LLVM::LLVMFuncOp init, const WeightHeader &header,
                             int64_t slot, unsigned pointerBits) {
  ImplicitLocOpBuilder b(init.getLoc(), init);
  Type pointer = b.getType<LLVM::LLVMPointerType>(), i32 = b.getI32Type(),
       size = b.getIntegerType(pointerBits);
  auto wrapper = LLVM::LLVMFuncOp::create(
      b, init.getName(),
      LLVM::LLVMFunctionType::get(i32, {pointer, pointer, size}));
  wrapper.setNoUnwind(true);
  init.setName("init.variables");
  init.setLinkage(LLVM::Linkage::Internal);

  b.setInsertionPointToStart(wrapper.addEntryBlock(b));
  Value arena = wrapper.getArgument(0), file = wrapper.getArgument(1);
  auto number = [&](Type type, uint64_t value) -> Value {
    return LLVM::ConstantOp::create(b, type, static_cast<int64_t>(value));
  };
  auto field = [&](size_t offset) -> Value {
    return LLVM::LoadOp::create(b, b.getI64Type(),
                                advancePointer(b, b.getLoc(), file, offset));
  };
  auto require = [&](Value actual, uint64_t expected, int status) {
    Value holds = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, actual,
                                       number(actual.getType(), expected));
    Block *refusal = wrapper.addBlock(), *next = wrapper.addBlock();
    LLVM::CondBrOp::create(b, holds, next, refusal);
    b.setInsertionPointToStart(refusal);
    LLVM::ReturnOp::create(b, number(i32, status));
    b.setInsertionPointToStart(next);
  };
  Value address = LLVM::PtrToIntOp::create(b, size, file);
  require(LLVM::AndOp::create(b, address, number(size, bufferAlignment - 1)), 0,
          1);
  require(wrapper.getArgument(2), header.fileBytes, 2);
  require(field(offsetof(WeightHeader, magic)), header.magic, 3);
  require(field(offsetof(WeightHeader, version)), header.version, 3);
  require(field(offsetof(WeightHeader, hash)), header.hash, 4);

  Value image = advancePointer(b, b.getLoc(), file, bufferAlignment);
  LLVM::StoreOp::create(b, image, advancePointer(b, b.getLoc(), arena, slot));
  LLVM::CallOp::create(b, init, arena);
  LLVM::ReturnOp::create(b, number(i32, 0));
}

LogicalResult tosac::detachWeights(ModuleOp module, raw_ostream &os) {
  FailureOr<ModelInterface> interface = getModelInterface(module);
  FailureOr<unsigned> pointerBits = getPointerBits(module);
  if (failed(interface) || failed(pointerBits))
    return failure();
  auto init = module.lookupSymbol<LLVM::LLVMFuncOp>(interface->getInitSymbol());
  if (!init || init.isExternal() || init.getNumArguments() != 1)
    return emitError(module.getLoc())
           << "the module has no function '" << interface->getInitSymbol()
           << "'; run the codegen stage on the model again";

  // These take the arena first.
  WeightImage image(module, [&](LLVM::LLVMFuncOp function) {
    return function == init ||
           llvm::any_of(interface->getRunnable(), [&](const auto &entry) {
             return function.getName() == entry.getRunSymbol();
           });
  });
  WeightHeader header;
  header.fileBytes = bufferAlignment + image.getBytes();
  header.hash = image.computeHash();
  if (header.fileBytes > static_cast<uint64_t>(llvm::maxIntN(*pointerBits)))
    return emitError(module.getLoc())
           << "the weights take " << header.fileBytes << " bytes, more than a "
           << *pointerBits << "-bit CPU can address; use another target";

  int64_t slot = llvm::alignTo(interface->arenaBytes, bufferAlignment);
  const Profile *profile = getTargetProfile(module);
  if (!profile)
    return failure();
  if (int64_t limit = profile->codegen.arenaBytes;
      limit && slot + bufferAlignment > limit)
    return emitError(module.getLoc())
           << "with the weights' address, the model needs an arena of "
           << slot + bufferAlignment << " bytes, but the target allows "
           << limit << "; raise codegen.arena_bytes, or leave out --weights";
  image.redirectUses([&](OpBuilder &builder, LLVM::LLVMFuncOp function) {
    Value address = advancePointer(builder, function.getLoc(),
                                   function.getArgument(0), slot);
    return LLVM::LoadOp::create(builder, function.getLoc(), address.getType(),
                                address);
  });
  wrapInitFunction(init, header, slot, *pointerBits);
  interface->arenaBytes = slot + bufferAlignment;
  interface->weightBytes = header.fileBytes;
  updateInterface(module, *interface);

  os.reserveExtraSpace(header.fileBytes);
  for (uint64_t word :
       {header.magic, header.version, header.fileBytes, header.hash})
    llvm::support::endian::write(os, word, llvm::endianness::little);
  os.write_zeros(bufferAlignment - sizeof(header));
  image.write(os);
  return success();
}
