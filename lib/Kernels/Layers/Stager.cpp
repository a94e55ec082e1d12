#include "lib/Kernels/Layers/Stager.h"

#include "lib/Kernels/Emit/Loops.h"

using namespace mlir;

namespace tosac::kernel {

Stager::Stager(KernelBuilder &k, Layer &layer, Type element, int64_t offset)
    : k(k), c(layer.contraction), program(layer.prologue->program),
      extents(program.extents), element(element), offset(offset) {
  program.addToOutput(offset);
}

void Stager::stagePixels(ArrayRef<Index> origin, InputLoop loop, int64_t pixels,
                         Pointer destination) {
  Box box{{origin.begin(), origin.end()},
          {1, 1, 1, extents[Channel], extents[Copy]}};
  box.extents[loop] = pixels;
  Form form = Form::rowMajor(box.extents);
  emitLoops(k, program, box,
            {destination + (0 - evaluate(form, origin)), form});
}

void Stager::fillWithPadding(Pointer destination, int64_t count) {
  if (count <= 0)
    return;
  int64_t widest = k.machine.cpu.vectorBits / element.getIntOrFloatBitWidth();
  int64_t lanes = std::min<int64_t>(widest, llvm::bit_floor(uint64_t(count)));
  Value padding = k.number(k.vectorOf(lanes, element), c.padValue + offset);
  auto fill = [&](Index step) {
    k.store(destination + overlappingStart(step, lanes, count), padding);
  };
  constexpr int64_t kMaxUnrolledStores = 4;
  int64_t steps = ceilDiv(count, lanes);
  if (steps > kMaxUnrolledStores)
    return k.loop(0, steps, fill);
  llvm::for_each(llvm::seq(steps), fill);
}

void Stager::stageRow(Index image, Index paddedRow, Pointer destination,
                      function_ref<void(Index, Pointer)> fill) {
  Index row = paddedRow - c.y.padBefore;
  auto stageInside = [&] {
    Pointer pixels = destination + c.x.padBefore * c.pixelSize();
    fillWithPadding(destination, c.x.padBefore * c.pixelSize());
    if (fill)
      fill(row, pixels);
    else
      stagePixels({image, row, 0, 0, 0}, Column, c.x.input, pixels);
    fillWithPadding(pixels + c.x.input * c.pixelSize(),
                    c.x.padAfter() * c.pixelSize());
  };
  if (!c.y.isPadded())
    return stageInside();
  k.branch(k.isInside(row, c.y.input), stageInside,
           [&] { fillWithPadding(destination, c.rowSize()); });
}

} // namespace tosac::kernel
