#include "lib/Kernels/Isa/TileUnit.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace tosac::kernel {

static constexpr int64_t kTileRegisters = 8, kMaxTileRows = 16,
                         kMaxTileRowBytes = 64;

TileUnit::Register TileUnit::sumsOf(int64_t input, int64_t weight) const {
  return {2 * input + weight, dot.rows, 4 * kColumns};
}

TileUnit::Register TileUnit::inputsOf(int64_t input) const {
  return {4 + input, dot.rows, dot.depth * bytesOf(dot.input)};
}

TileUnit::Register TileUnit::weightsOf(int64_t weight) const {
  return {6 + weight, dot.depth / dot.operandsInSum(), 4 * kColumns};
}

TileUnit::TileUnit(KernelBuilder &k, const Dot &dot) : k(k), dot(dot) {
  if (dot.intrinsic.empty()) {
    memory = k.scratch(kTileRegisters * kMaxTileRows * kMaxTileRowBytes,
                       k.getI8Type());
    return;
  }
  // `ldtilecfg` reads the palette at byte 0, each register's bytes in a row as
  // a word from byte 16, and its rows from byte 48. The rest must be 0.
  std::array<char, 64> shapes{1};
  for (int64_t i : {0, 1}) {
    for (Register tile :
         {sumsOf(i, 0), sumsOf(i, 1), inputsOf(i), weightsOf(i)}) {
      shapes[16 + 2 * tile.number] = char(tile.rowBytes);
      shapes[48 + tile.number] = char(tile.rows);
    }
  }
  memory = k.constant(shapes, k.getI8Type());
}

void TileUnit::call(StringRef intrinsic, ArrayRef<Register> registers,
                    ValueRange others) {
  Values arguments;
  for (Register tile : registers)
    arguments.push_back(k.integer(k.getI8Type(), tile.number));
  llvm::append_range(arguments, others);
  LLVM::CallIntrinsicOp::create(k, k.getStringAttr(intrinsic), arguments);
}

Pointer TileUnit::emulatedRow(Register tile, Index row) const {
  return memory + (row + tile.number * kMaxTileRows) * kMaxTileRowBytes;
}

void TileUnit::acquire() {
  if (!dot.intrinsic.empty())
    call("llvm.x86.ldtilecfg", {}, k.address(memory));
}

void TileUnit::release() {
  if (!dot.intrinsic.empty())
    call("llvm.x86.tilerelease", {});
}

void TileUnit::move(Register tile, Pointer first, int64_t stride, bool isLoad) {
  if (!dot.intrinsic.empty()) {
    Value address = k.address(first);
    return call(isLoad ? "llvm.x86.tileloadd64" : "llvm.x86.tilestored64", tile,
                {address, k.value(stride * bytesOf(first.element))});
  }
  k.loop(0, tile.rows, [&](Index row) {
    Pointer from = emulatedRow(tile, row), to = first + row * stride;
    if (isLoad)
      std::swap(from, to);
    k.copy(to, from, tile.rowBytes / bytesOf(to.element));
  });
}

void TileUnit::loadInputs(int64_t input, Pointer first, int64_t stride) {
  move(inputsOf(input), first, stride, /*isLoad=*/true);
}

void TileUnit::loadWeights(int64_t weight, Pointer first, int64_t stride) {
  move(weightsOf(weight), first, stride, /*isLoad=*/true);
}

void TileUnit::storeSums(int64_t input, int64_t weight, Pointer first,
                         int64_t stride) {
  move(sumsOf(input, weight), first, stride, /*isLoad=*/false);
}

void TileUnit::clearSums(int64_t input, int64_t weight) {
  Register sums = sumsOf(input, weight);
  if (!dot.intrinsic.empty())
    return call("llvm.x86.tilezero", sums);
  k.loop(0, sums.rows, [&](Index row) {
    k.store(emulatedRow(sums, row), k.number(k.vectorOf(kColumns, dot.sum), 0));
  });
}

void TileUnit::multiply(int64_t input, int64_t weight) {
  Register sums = sumsOf(input, weight), inputs = inputsOf(input),
           weights = weightsOf(weight);
  if (!dot.intrinsic.empty())
    return call(dot.intrinsic, {sums, inputs, weights});
  Dot step = dot;
  step.rows = 1, step.lanes = kColumns, step.depth = dot.operandsInSum();
  k.loop(0, sums.rows, [&](Index row) {
    k.loop(0, weights.rows, [&](Index number) {
      Pointer running = emulatedRow(sums, row);
      Value before = k.load(running, step.sumsType());
      Value four = step.loadInputs(k, emulatedRow(inputs, row) + number * 4,
                                   /*alignment=*/4);
      Pointer filters{k.address(emulatedRow(weights, number)), dot.weight};
      k.store(running,
              step.apply(k, before, four, step.loadWeights(k, filters)));
    });
  });
}

void requestTileUnit(func::FuncOp function) {
  constexpr int64_t kArchPrctl = 158, kRequestPermission = 0x1023,
                    kTileData = 18;
  VectorBuilder b(function.getLoc(), /*pointerBits=*/64);
  b.setInsertionPointToStart(&function.front());
  Values arguments{b.value(kArchPrctl), b.value(kRequestPermission),
                   b.value(kTileData)};
  auto request = LLVM::InlineAsmOp::create(
      b, b.indexType, arguments, "syscall",
      "={ax},{ax},{di},{si},~{rcx},~{r11},~{memory}",
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
  cf::AssertOp::create(b, b.isEqual(b.index(request.getRes()), 0),
                       "the system does not allow this process to use AMX");
}

} // namespace tosac::kernel
