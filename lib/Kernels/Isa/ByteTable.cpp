#include "lib/Kernels/Isa/ByteTable.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace tosac::kernel {

/// The keys of one lookup, and the entries in a row of the table.
static constexpr int64_t kRow = 16;

/// `vpshufb` picks from one row by a key's low four bits, and gives 0 for a
/// negative key. Step n takes 16 n off the keys, so a key of row m meets steps
/// 0 to m. Each step holds its row xor the one before, which leaves row m.
/// The upper half of the register does the same for keys from 128 on.
static Value lookUpByRows(VectorBuilder &e, Pointer steps, Value keys) {
  Value flipped = e.make<arith::XOrIOp>(keys, e.integer(keys.getType(), -128));
  keys = e.concatenate({keys, flipped});
  Type type = keys.getType();
  Value found;
  for (int64_t step = 0; step < 8; ++step) {
    if (step > 0)
      keys = e.make<LLVM::SSubSat>(keys, e.integer(type, kRow));
    Value picked = e.intrinsic("llvm.x86.avx2.pshuf.b", type,
                               {e.load(steps + step * 2 * kRow, type), keys});
    found = found ? e.make<arith::XOrIOp>(found, picked) : picked;
  }
  Value low = e.slice(found, 0, kRow);
  return e.make<arith::OrIOp>(low, e.slice(found, kRow, kRow));
}

static ByteTable arrangeByRows(const ByteTable &table) {
  ByteTable steps;
  for (int64_t key = 0; key < 256; ++key) {
    int64_t half = key / 128, step = key % 128 / kRow;
    steps[(2 * step + half) * kRow + key % kRow] =
        int8_t(step == 0 ? table[key] : table[key] ^ table[key - kRow]);
  }
  return steps;
}

/// `tbl` picks from four rows, and `tbx` too, but keeps what was found before
/// where a key is past them.
static Value lookUpInQuarters(VectorBuilder &e, Pointer table, Value keys) {
  Type type = keys.getType();
  Value found;
  for (int64_t first = 0; first < 256; first += 4 * kRow) {
    Values operands;
    if (found)
      operands.push_back(found);
    for (int64_t row = 0; row < 4; ++row)
      operands.push_back(e.load(table + (first + row * kRow), type));
    operands.push_back(e.subtract(keys, e.integer(type, first)));
    found =
        e.intrinsic(found ? "llvm.aarch64.neon.tbx4" : "llvm.aarch64.neon.tbl4",
                    type, operands);
  }
  return found;
}

bool shufflesBytes(const Machine &machine, int64_t lanes) {
  return (machine.isa.has(Ability::RowShuffles) ||
          machine.isa.has(Ability::TableLookups)) &&
         !machine.preferSize && lanes >= kRow / 2;
}

Value lookUpBytes(KernelBuilder &k, const ByteTable &table, Value keys) {
  bool byRows = k.machine.isa.has(Ability::RowShuffles);
  ByteTable arranged = byRows ? arrangeByRows(table) : table;
  Pointer stored = k.numbers(ArrayRef<int8_t>(arranged), k.getI8Type());
  auto lookUp = byRows ? lookUpByRows : lookUpInQuarters;
  int64_t lanes = cast<VectorType>(keys.getType()).getNumElements();
  if (lanes < kRow)
    return k.slice(lookUp(k, stored, k.concatenate({keys, keys})), 0, lanes);
  Values parts;
  for (int64_t first = 0; first < lanes; first += kRow)
    parts.push_back(lookUp(k, stored, k.slice(keys, first, kRow)));
  return k.concatenate(parts);
}

} // namespace tosac::kernel
