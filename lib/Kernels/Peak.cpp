#include "lib/Kernels/Peak.h"

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Isa/Dot.h"

using namespace mlir;
using namespace tosac::kernel;

static void addKernel(ModuleOp module, StringRef name, KernelBuilder &k) {
  func::FuncOp function = k.finish().release();
  function.setName(name);
  module.push_back(function);
}

int64_t tosac::buildPeakKernel(ModuleOp module, StringRef name,
                               const CodegenProfile &cpu, bool isFloat) {
  constexpr int64_t kSteps = 1 << 14;
  // As many sums as fit, since each must wait for its last step.
  int64_t count = cpu.vectorRegisters >= 32 ? 12 : 10;
  Machine machine{module.getContext(), cpu};
  KernelBuilder k(module.getLoc(), machine);
  Dot dot = isFloat ? Dot::forFloats(machine)
                    : Dot::forIntegers(machine, DotOperands::Bytes);
  if (dot.hasForm(DotInstruction::Form::Tiles))
    dot = Dot::forIntegers(machine, DotOperands::FewBytes);
  Type joined = k.vectorOf(dot.rows * dot.lanes, dot.sum);
  Pointer memory = k.scratch(count * dot.rows * dot.lanes, dot.sum);
  Values sums;
  for (int64_t i = 0; i < count; ++i)
    sums.push_back(k.load(memory + i * dot.rows * dot.lanes, joined));

  // Operands that move and differ, so that no product can be shared or hoisted.
  int64_t size = dot.lanes * dot.depth;
  sums = k.loop(0, kSteps, sums, [&](Index step, ValueRange carried) {
    Index moved = step % 2 * size;
    Pointer weights = Pointer{memory.base, dot.storedWeight} + moved,
            inputs = Pointer{memory.base, dot.input} + moved;
    Values pair{dot.loadWeights(k, weights),
                dot.loadWeights(k, weights + size)},
        next;
    for (int64_t i = 0; i < count; i += 2) {
      SmallVector<Pointer> rows(dot.rows, inputs + (2 + i / 2) * size);
      Value input = dot.loadInputs(k, rows, /*alignment=*/4);
      for (int64_t j : {0, 1})
        next.push_back(dot.apply(k, carried[i + j], input, pair[j]));
    }
    return next;
  });
  for (auto [i, sum] : llvm::enumerate(sums))
    k.store(memory + int64_t(i) * dot.rows * dot.lanes, sum);

  addKernel(module, name, k);
  return kSteps * count * dot.rows * dot.lanes * dot.depth;
}

int64_t tosac::buildReadingKernel(ModuleOp module, StringRef name,
                                  const CodegenProfile &cpu, int64_t bytes) {
  // A core keeps more reads in flight for several streams than for one. An odd
  // number of lines apart, they fall into different sets of a cache.
  constexpr int64_t kStreams = 4, kLine = kCacheLineBytes / 4;
  int64_t lines = (bytes / (kStreams * kCacheLineBytes) - 1) | 1;
  Machine machine{module.getContext(), cpu};
  KernelBuilder k(module.getLoc(), machine);
  Pointer memory = k.scratch(kStreams * lines * kLine, k.getI32Type());
  Type line = k.vectorOf(kLine, memory.element);
  Values sums =
      k.loop(0, lines, k.integer(line, 0), [&](Index step, ValueRange carried) {
        Value sum = k.load(memory + step * kLine, line);
        for (int64_t stream = 1; stream < kStreams; ++stream)
          sum = k.add(sum,
                      k.load(memory + (step + stream * lines) * kLine, line));
        return Values{k.add(carried.front(), sum)};
      });
  k.store(memory, sums.front());
  addKernel(module, name, k);
  return kStreams * lines * kCacheLineBytes;
}
