#include "lib/Kernels/Isa/Bytes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace tosac::kernel {

/// These instructions work within each 16 bytes, so two on halves equal one on
/// the whole.
static Value callX86(KernelBuilder &k, StringRef name, Type element, Value a,
                     Value b) {
  auto type = cast<VectorType>(a.getType());
  int64_t count = type.getNumElements(),
          bytes = count * bytesOf(type.getElementType());
  if (bytes == 64 && !k.machine.isa.has(Ability::WideRowShuffles)) {
    Values halves;
    for (int64_t first : {int64_t(0), count / 2}) {
      Value half = k.slice(a, first, count / 2);
      halves.push_back(
          callX86(k, name, element, half, k.slice(b, first, count / 2)));
    }
    return k.concatenate(halves);
  }
  return k.intrinsic(bytes == 64 ? ("llvm.x86.avx512." + name + ".512").str()
                                 : ("llvm.x86.avx2." + name).str(),
                     k.vectorOf(bytes / bytesOf(element), element), {a, b});
}

bool packsBytes(const Machine &machine) {
  return machine.isa.has(Ability::RowShuffles) && !machine.preferSize &&
         llvm::is_contained({256, 512}, machine.cpu.vectorBits);
}

int64_t registersToPack(const Machine &machine) {
  return packsBytes(machine) ? 4 : 1;
}

Value packBytes(KernelBuilder &k, Value wide) {
  auto type = cast<VectorType>(wide.getType());
  int64_t lanes = k.machine.lanes(), count = type.getNumElements() / lanes;
  if (!type.getElementType().isInteger(32) || type.getNumElements() % lanes ||
      count < 2 || count > registersToPack(k.machine))
    return nullptr;
  auto packPair = [&](int64_t first) {
    Value low = k.slice(wide, first * lanes, lanes);
    return callX86(
        k, "packssdw", k.getI16Type(), low,
        k.slice(wide, std::min(first + 1, count - 1) * lanes, lanes));
  };
  Value low = packPair(0), high = count > 2 ? packPair(2) : low;
  Value fours = k.bitcast(callX86(k, "packsswb", k.getI8Type(), low, high),
                          k.getI32Type());
  // Each 128 bits now hold four bytes of each register.
  SmallVector<int32_t> order;
  for (int32_t four = 0, parts = lanes / 4; four < lanes; ++four)
    order.push_back(four % parts * 4 + four / parts);
  Value bytes = k.bitcast(k.make<LLVM::ShuffleVectorOp>(fours, fours, order),
                          k.getI8Type());
  return k.slice(bytes, 0, count * lanes);
}

RowWeaver::RowWeaver(KernelBuilder &k) : k(k) {
  // From memory, so that LLVM keeps the shuffles as they are written. A
  // negative place gives 0.
  for (int64_t row = 0; row < 4; ++row) {
    std::vector<int8_t> numbers;
    for (int64_t byte = 0; byte < 4 * k.machine.lanes(); ++byte)
      numbers.push_back(int8_t(byte % 4 == row ? byte / 4 : -1));
    places.push_back(k.load(k.numbers(ArrayRef(numbers), k.getI8Type()),
                            k.vectorOf(numbers.size(), k.getI8Type())));
  }
}

/// A load repeats the row in each 128 bits for nothing, and a shuffle within
/// those can then reach any byte of it. On 512 bits the shuffle also merges,
/// under a mask.
Value RowWeaver::weave(ArrayRef<Pointer> rows) const {
  int64_t lanes = k.machine.lanes();
  Value woven;
  for (auto [number, row] : llvm::enumerate(rows)) {
    Value repeated = k.concatenate(Values(4, k.load(row, Lanes{lanes, lanes})));
    Value spread =
        callX86(k, "pshuf.b", k.getI8Type(), repeated, places[number]);
    if (!woven) {
      woven = spread;
    } else if (k.machine.cpu.vectorBits < 512) {
      woven = k.make<arith::OrIOp>(woven, spread);
    } else {
      SmallVector<bool> isOwn;
      for (size_t byte = 0; byte < 4 * size_t(lanes); ++byte)
        isOwn.push_back(byte % 4 == number);
      Value mask = k.make<arith::ConstantOp>(DenseElementsAttr::get(
          k.vectorOf(isOwn.size(), k.getI1Type()), ArrayRef(isOwn)));
      woven = k.make<arith::SelectOp>(mask, spread, woven);
    }
  }
  return woven;
}

} // namespace tosac::kernel
