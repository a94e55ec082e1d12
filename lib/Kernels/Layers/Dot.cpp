#include "lib/Kernels/Layers/Dot.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

static Dot makeDot(const Machine &machine, DotPrimitive primitive,
                   int64_t lanes, int64_t depth, Type operand, Type sum) {
  return {.primitive =
              machine.cpu.emulateDot ? DotPrimitive::Portable : primitive,
          .lanes = lanes,
          .depth = depth,
          .input = operand,
          .weight = operand,
          .sum = sum,
          .storedWeight = operand};
}

Dot Dot::forFloats(const Machine &machine, Builder &b) {
  return makeDot(machine, DotPrimitive::Portable, machine.lanes(), 1,
                 b.getF32Type(), b.getF32Type());
}

Dot Dot::forPairs(const Machine &machine, Builder &b) {
  bool isX86 = machine.cpu.dot == DotPrimitive::Pmaddwd ||
               machine.cpu.dot == DotPrimitive::Vpdpbusd;
  return makeDot(machine,
                 isX86 ? DotPrimitive::Pmaddwd : DotPrimitive::Portable,
                 machine.lanes(), 2, b.getI16Type(), b.getI32Type());
}

Dot Dot::forBytes(const Machine &machine, Builder &b, bool needsWords) {
  DotPrimitive primitive = machine.cpu.dot;
  // Helium sums a whole vector of products into one scalar register.
  if (primitive == DotPrimitive::Vmlava) {
    unsigned bits = needsWords ? 16 : 8;
    return makeDot(machine, primitive, 1, machine.cpu.vectorBits / bits,
                   b.getIntegerType(bits), b.getI32Type());
  }
  if (needsWords ||
      (primitive != DotPrimitive::Vpdpbusd && primitive != DotPrimitive::Sdot))
    return forPairs(machine, b);
  Dot dot = makeDot(machine, primitive, machine.lanes(), 4, b.getI8Type(),
                    b.getI32Type());
  dot.inputOffset = primitive == DotPrimitive::Vpdpbusd ? 128 : 0;
  return dot;
}

Value Dot::loadInputs(Emitter &e, Pointer inputs) const {
  if (lanes == 1 && depth > 1)
    return e.load(inputs, Lanes{depth, depth});
  return e.bitcast(e.broadcast(e.load(inputs, sum), lanes), input);
}

Value Dot::loadWeights(Emitter &e, Pointer weights) const {
  Value loaded =
      e.convert(e.load(weights, Lanes{lanes * depth, lanes * depth}), weight);
  return storedOffset
             ? e.subtract(loaded, e.integer(loaded.getType(), storedOffset))
             : loaded;
}

static Value applyPortably(const Dot &dot, Emitter &e, Value sums, Value inputs,
                           Value weights) {
  if (dot.depth == 1)
    return e.multiplyAdd(inputs, weights, sums);
  Value wide =
      dot.inputOffset
          ? e.make<arith::ExtUIOp>(e.shapedLike(inputs, dot.sum), inputs)
          : e.convert(inputs, dot.sum);
  Value products = e.make<arith::MulIOp>(wide, e.convert(weights, dot.sum));
  if (dot.lanes == 1)
    return e.add(sums, e.broadcast(e.make<vector::ReductionOp>(
                                       vector::CombiningKind::ADD, products),
                                   1));
  for (int64_t left = dot.depth; left > 1; left /= 2) {
    auto halves = vector::DeinterleaveOp::create(e, products);
    products = e.add(halves.getRes1(), halves.getRes2());
  }
  return e.add(sums, products);
}

Value Dot::apply(Emitter &e, Value sums, Value inputs, Value weights) const {
  int64_t bits = lanes * 32;
  switch (primitive) {
  case DotPrimitive::Pmaddwd: {
    StringRef name = bits == 128   ? "sse2.pmadd.wd"
                     : bits == 256 ? "avx2.pmadd.wd"
                                   : "avx512.pmaddw.d.512";
    return e.add(
        sums, e.intrinsic("llvm.x86." + name, sumsType(), {inputs, weights}));
  }
  case DotPrimitive::Vpdpbusd:
    return e.intrinsic("llvm.x86.avx512.vpdpbusd." + Twine(bits), sumsType(),
                       {sums, inputs, weights});
  case DotPrimitive::Sdot:
    return e.intrinsic("llvm.aarch64.neon.sdot", sumsType(),
                       {sums, inputs, weights});
  case DotPrimitive::Vmlava: // LLVM selects it from the portable form.
  case DotPrimitive::Portable:
    return applyPortably(*this, e, sums, inputs, weights);
  }
  llvm_unreachable("unknown dot primitive");
}

} // namespace tosac::kernel
