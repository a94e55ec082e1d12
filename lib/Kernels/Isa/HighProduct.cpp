#include "lib/Kernels/Isa/HighProduct.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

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

Value multiplyHigh(KernelBuilder &k, Value a, Value b, bool isSigned,
                   function_ref<Value()> loadNextOfB) {
  if (isa<VectorType>(a.getType()) &&
      k.machine.isa.has(Ability::EvenLaneProducts))
    return multiplyByEvenLanes(k, a, b, loadNextOfB(), isSigned);
  return isSigned ? arith::MulSIExtendedOp::create(k, a, b).getHigh()
                  : arith::MulUIExtendedOp::create(k, a, b).getHigh();
}

} // namespace tosac::kernel
