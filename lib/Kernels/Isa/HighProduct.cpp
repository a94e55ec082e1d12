#include "lib/Kernels/Isa/HighProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tosac::kernel {

/// Left to itself, LLVM widens an operand that it hoists, and then shuffles
/// across registers to match it.
static Value multiplyByEvenLanes(VectorBuilder &e, Value a, Value b, Value oddB,
                                 bool isSigned) {
  int32_t lanes = cast<VectorType>(a.getType()).getNumElements();
  SmallVector<int32_t> oddLanes, highHalves;
  for (int32_t lane = 0; lane < lanes; ++lane) {
    oddLanes.push_back(lane | 1);
    highHalves.push_back(lane % 2 ? lanes + lane : lane + 1);
  }
  auto odd = [&](Value x) {
    return e.make<LLVM::ShuffleVectorOp>(x, x, oddLanes);
  };
  auto widenEven = [&](Value x) {
    x = e.bitcast(x, e.getI64Type());
    if (!isSigned)
      return e.make<arith::AndIOp>(x, e.integer(x.getType(), UINT32_MAX));
    Value half = e.integer(x.getType(), 32);
    return e.make<arith::ShRSIOp>(e.make<arith::ShLIOp>(x, half), half);
  };
  auto multiplyEven = [&](Value x, Value y) {
    Value wide = widenEven(x);
    return e.bitcast(e.make<arith::MulIOp>(wide, widenEven(y)), e.getI32Type());
  };
  if (!oddB)
    oddB = odd(b);
  Value evenProducts = multiplyEven(a, b);
  return e.make<LLVM::ShuffleVectorOp>(evenProducts, multiplyEven(odd(a), oddB),
                                       highHalves);
}

static Value multiplyByFours(VectorBuilder &e, Value a, Value b, int64_t lanes,
                             bool isSigned) {
  Values parts;
  for (int64_t first = 0; first < lanes; first += 4) {
    Value four = e.slice(a, first, 4);
    parts.push_back(e.intrinsic(
        "llvm.arm.mve.vmulh", four.getType(),
        {four, e.slice(b, first, 4), e.integer(e.getI32Type(), !isSigned)}));
  }
  return e.concatenate(parts);
}

/// Widened together, neither operand's widening can be hoisted out of the loop,
/// where LLVM would lose sight of it and multiply all 64 bits.
static Value multiplyScalars(VectorBuilder &e, Value a, Value b,
                             bool isSigned) {
  Value both = e.concatenate({a, b});
  Type wide = e.shapedLike(both, e.getI64Type());
  both = isSigned ? e.make<arith::ExtSIOp>(wide, both)
                  : e.make<arith::ExtUIOp>(wide, both);
  Value first = e.make<vector::ExtractOp>(both, 0);
  Value product =
      e.make<arith::MulIOp>(first, e.make<vector::ExtractOp>(both, 1));
  Value high = e.make<arith::ShRUIOp>(product, e.integer(e.getI64Type(), 32));
  return e.broadcast(e.convert(high, e.getI32Type()), 1);
}

Value multiplyHigh(KernelBuilder &k, Value a, Value b, bool isSigned,
                   function_ref<Value()> loadNextOfB) {
  auto vector = dyn_cast<VectorType>(a.getType());
  int64_t lanes = vector ? vector.getNumElements() : 0;
  if (lanes == 1)
    return multiplyScalars(k, a, b, isSigned);
  if (lanes && k.machine.isa.has(Ability::EvenLaneProducts))
    return multiplyByEvenLanes(k, a, b, loadNextOfB(), isSigned);
  if (lanes >= 4 && k.machine.isa.has(Ability::HighProducts))
    return multiplyByFours(k, a, b, lanes, isSigned);
  return isSigned ? arith::MulSIExtendedOp::create(k, a, b).getHigh()
                  : arith::MulUIExtendedOp::create(k, a, b).getHigh();
}

} // namespace tosac::kernel
