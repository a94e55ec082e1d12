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

/// Narrows up to four registers, with one instruction for each pair and another
/// for bytes. `first` takes its operands as `taken`.
static Value packRegisters(KernelBuilder &k, Value wide, Type element,
                           StringRef first, Type taken, StringRef second) {
  int64_t lanes = k.machine.lanes(),
          count = cast<VectorType>(wide.getType()).getNumElements() / lanes;
  auto packPair = [&](int64_t number) {
    auto get = [&](int64_t at) {
      return k.bitcast(k.slice(wide, std::min(at, count - 1) * lanes, lanes),
                       taken);
    };
    Value low = get(number);
    Type half = k.getIntegerType(taken.getIntOrFloatBitWidth() / 2);
    return k.bitcast(callX86(k, first, half, low, get(number + 1)),
                     k.getI16Type());
  };
  // Each 128 bits of `packed` hold four elements of each register.
  auto sort = [&](Value packed) {
    int32_t registers = 4 / bytesOf(element), parts = lanes / 4;
    Value fours = k.bitcast(packed, k.getIntegerType(128 / registers));
    SmallVector<int32_t> order;
    for (int32_t four = 0; four < registers * parts; ++four)
      order.push_back(four % parts * registers + four / parts);
    return k.bitcast(k.make<LLVM::ShuffleVectorOp>(fours, fours, order),
                     element);
  };
  Value low = packPair(0), high = count > 2 ? packPair(2) : low;
  Values sorted;
  if (element.isInteger(8))
    sorted = {sort(callX86(k, second, element, low, high))};
  else
    sorted = {sort(low), sort(high)};
  return k.slice(k.concatenate(sorted), 0, count * lanes);
}

bool packsTogether(const Machine &machine, int64_t lanes) {
  return lanes % machine.lanes() == 0 && lanes >= 2 * machine.lanes() &&
         lanes <= registersToPack(machine) * machine.lanes();
}

Value packBytes(KernelBuilder &k, Value wide) {
  auto type = cast<VectorType>(wide.getType());
  if (!type.getElementType().isInteger(32) ||
      !packsTogether(k.machine, type.getNumElements()))
    return nullptr;
  return packRegisters(k, wide, k.getI8Type(), "packssdw", k.getI32Type(),
                       "packsswb");
}

Value packLowWords(KernelBuilder &k, Value wide, Type element) {
  return packRegisters(k, wide, element, "packuswb", k.getI16Type(),
                       "packuswb");
}

Value limitLowWords(KernelBuilder &k, Value wide, int64_t high) {
  int32_t lanes = k.machine.lanes();
  Value words = k.bitcast(wide, k.getI16Type()),
        first = k.slice(words, 0, 2 * lanes);
  words = k.bitcast(callX86(k, "packuswb", k.getI8Type(), first,
                            k.slice(words, 2 * lanes, 2 * lanes)),
                    k.getI16Type());
  SmallVector<int32_t> order;
  for (int32_t lane = 0; lane < 2 * lanes; ++lane) {
    int32_t at = lane % lanes / 4 * 8 + lane / lanes * 4 + lane % 4;
    order.append({at, 2 * lanes + at});
  }
  return k.bitcast(k.make<LLVM::ShuffleVectorOp>(
                       words, k.integer(words.getType(), high), order),
                   k.getI32Type());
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
