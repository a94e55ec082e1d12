#include "lib/Kernels/Rows/Reducer.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tosac::kernel {

/// Whether `op` keeps the greater or the lesser of two floats, and ignores a
/// NaN: `next beats running && next is a number ? next : running`.
static bool selectsWinner(Operation *op, Value running, Value next) {
  using arith::CmpFPredicate;
  auto compares = [](Value value, Value left, Value right,
                     ArrayRef<CmpFPredicate> predicates) {
    auto compare = value.getDefiningOp<arith::CmpFOp>();
    return compare && compare.getLhs() == left && compare.getRhs() == right &&
           llvm::is_contained(predicates, compare.getPredicate());
  };
  auto select = dyn_cast<arith::SelectOp>(op);
  auto both =
      select ? select.getCondition().getDefiningOp<arith::AndIOp>() : nullptr;
  return both && select.getTrueValue() == next &&
         compares(both.getLhs(), next, running,
                  {CmpFPredicate::UGT, CmpFPredicate::ULT}) &&
         compares(both.getRhs(), next, next, CmpFPredicate::ORD);
}

std::optional<Reducer> Reducer::match(const Nest &nest) {
  if (nest.reductionLoops.size() != 1 || nest.writes.size() != 1 ||
      nest.reads.size() != 1 || nest.hasChecks)
    return std::nullopt;
  auto fill = nest.writes.front().tensor.getDefiningOp<linalg::FillOp>();
  Value running = nest.writes.front().argument,
        combined = nest.body->getTerminator()->getOperand(0);
  Operation *op = combined.getDefiningOp();
  if (!fill || !op || op->getNumOperands() < 2)
    return std::nullopt;
  Value identity = fill.getInputs().front();
  OperandRange pair = op->getOperands().take_back(2);
  Value next = pair[pair[0] == running];
  if (!llvm::is_contained(pair, running) || next == running ||
      identity.getType() != running.getType() ||
      !matchPattern(identity, m_Constant()))
    return std::nullopt;

  // Where taking a value twice changes nothing, any start is as good as an
  // identity.
  bool isReducer =
      isa<arith::AddFOp, arith::AddIOp>(op)
          ? (matchPattern(identity, m_Zero()) &&
             !identity.getType().isInteger(1)) ||
                matchPattern(identity, m_AnyZeroFloat())
          : isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp,
                arith::MinSIOp, arith::AndIOp, arith::OrIOp>(op);
  if (isReducer ? !running.hasOneUse()
                : !selectsWinner(op, running, next) || !running.hasNUses(2))
    return std::nullopt;
  return Reducer{running, next, combined, identity};
}

} // namespace tosac::kernel
