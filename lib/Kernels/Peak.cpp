#include "lib/Kernels/Peak.h"

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Isa/Dot.h"

using namespace mlir;
using namespace tosac::kernel;

int64_t tosac::buildPeakKernel(ModuleOp module, StringRef name,
                               const CodegenProfile &cpu, bool isFloat) {
  constexpr int64_t kSteps = 1 << 14, kSums = 10;
  Machine machine{module.getContext(), cpu};
  KernelBuilder k(module.getLoc(), machine);
  Dot dot = isFloat ? Dot::forFloats(machine)
                    : Dot::forIntegers(machine, DotOperands::Bytes);
  Pointer memory = k.scratch(kSums * dot.lanes, dot.sum);
  Values sums;
  for (int64_t i = 0; i < kSums; ++i)
    sums.push_back(k.load(memory + i * dot.lanes, dot.sumsType()));

  // Operands that move and differ, so that no product can be shared or hoisted.
  Pointer operands{memory.base, dot.weight};
  sums = k.loop(0, kSteps, sums, [&](Index step, ValueRange carried) {
    Pointer moving = operands + step % 2 * (dot.lanes * dot.depth);
    auto operand = [&](int64_t number) {
      return dot.loadWeights(k, moving + number * dot.lanes * dot.depth);
    };
    Values pair{operand(0), operand(1)}, next;
    for (int64_t i = 0; i < kSums; i += 2) {
      Value input = operand(2 + i / 2);
      for (int64_t j : {0, 1})
        next.push_back(dot.apply(k, carried[i + j], input, pair[j]));
    }
    return next;
  });
  for (auto [i, sum] : llvm::enumerate(sums))
    k.store(memory + int64_t(i) * dot.lanes, sum);

  func::FuncOp function = k.finish().release();
  function.setName(name);
  module.push_back(function);
  return kSteps * kSums * dot.lanes * dot.depth;
}
