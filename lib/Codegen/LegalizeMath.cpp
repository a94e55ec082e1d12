// Float arithmetic that LLVM would get wrong, or turn into calls of functions
// that C99's library lacks.

#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Attributes.h"
#include "lib/Kernels/Emit/VectorBuilder.h"
#include "lib/Target/InstructionSet.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace tosac {
#define GEN_PASS_DEF_LEGALIZEMATHPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;
using kernel::VectorBuilder;

/// LLVM's own takes only one 32-bit exponent for all lanes. The sign is settled
/// apart, since a large odd exponent becomes an even float.
static Value expandIntegerPower(VectorBuilder &b, Value base, Value exponent) {
  Value size =
      b.make<math::PowFOp>(b.make<math::AbsFOp>(base),
                           b.make<arith::SIToFPOp>(base.getType(), exponent));
  Value isOdd = b.convert(exponent, b.getI1Type());
  return b.make<arith::SelectOp>(isOdd, b.make<math::CopySignOp>(size, base),
                                 size);
}

static void keepToC99(VectorBuilder &b, const InstructionSet &cpu,
                      Operation *op) {
  auto replaceWith = [&](ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
  };
  Value x = op->getOperand(0);
  if (isa<math::RoundEvenOp>(op)) {
    // All generated code assumes the default rounding, in which these agree.
    replaceWith(b.make<LLVM::RintOp>(x));
  } else if (isa<math::FPowIOp>(op)) {
    replaceWith(expandIntegerPower(b, x, op->getOperand(1)));
  } else if (isa<math::ClampFOp>(op)) {
    replaceWith(b.make<arith::MaximumFOp>(
        b.make<arith::MinimumFOp>(x, op->getOperand(2)), op->getOperand(1)));
  } else if (isa<math::SincosOp>(op)) {
    replaceWith(
        {b.make<math::SinOp>(x), b.make<math::CosOp>(b.make<math::AbsFOp>(x))});
  } else if (isa<math::CosOp>(op)) {
    // Beside the sine of the same value, it would become `sincos`.
    op->setOperand(0, b.make<math::AbsFOp>(x));
  } else if (isa<math::PowFOp>(op) && matchPattern(x, m_Constant()) &&
             cpu.has(Ability::FastFloats)) {
    // A base of 10 would become `exp10`. LLVM cannot fence soft floats.
    op->setOperand(0, b.intrinsic("llvm.arithmetic.fence", x.getType(), x));
  }
}

static bool roundsToFloat(Operation *op) {
  return op->getNumResults() == 1 &&
         isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
         (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
              arith::SIToFPOp, arith::UIToFPOp, arith::TruncFOp,
              LLVM::FMulAddOp>(op) ||
          isa<math::MathDialect>(op->getDialect()));
}

/// x87 registers keep more bits and a wider range than f32 and f64 have, until
/// a value is stored. Rounding by addition, and overflow, need that store.
static void roundThroughMemory(VectorBuilder &b, func::FuncOp function) {
  DenseMap<Type, Value> slots;
  function.walk([&](Operation *op) {
    if (!roundsToFloat(op))
      return;
    Value result = op->getResult(0);
    Value &slot = slots[result.getType()];
    if (!slot) {
      b.setInsertionPointToStart(&function.front());
      slot =
          b.make<LLVM::AllocaOp>(b.pointerType, result.getType(), b.value(1));
    }
    b.setInsertionPointAfter(op);
    auto store = LLVM::StoreOp::create(b, result, slot, /*alignment=*/0,
                                       /*isVolatile=*/true);
    result.replaceAllUsesExcept(b.make<LLVM::LoadOp>(result.getType(), slot,
                                                     /*alignment=*/0,
                                                     /*isVolatile=*/true),
                                store);
  });
}

namespace {
struct LegalizeMath : tosac::impl::LegalizeMathPassBase<LegalizeMath> {
  void runOnOperation() override {
    const Profile *profile = getTargetProfile(getOperation());
    if (!profile)
      return signalPassFailure();
    InstructionSet cpu(profile->codegen);
    VectorBuilder b(getOperation().getLoc(), cpu.getPointerBits());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      function.walk([&](Operation *op) {
        if (!isa_and_present<math::MathDialect>(op->getDialect()))
          return;
        b.setLoc(op->getLoc());
        b.setInsertionPoint(op);
        keepToC99(b, cpu, op);
      });
      if (cpu.has(Ability::ExcessPrecision))
        roundThroughMemory(b, function);
    }
  }
};
} // namespace
