#include "lib/Offload/Count.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace tosac {

Value Count::materialize(ImplicitLocOpBuilder &at) const {
  return value ? value
               : arith::ConstantIntOp::create(at, static_cast<int32_t>(known),
                                              /*width=*/32);
}

template <typename Op, typename... Leading>
Count Count::generate(Count a, Count b, Leading... leading) {
  ImplicitLocOpBuilder &at = a.builder ? *a.builder : *b.builder;
  Value left = a.materialize(at), right = b.materialize(at);
  return {at, Op::create(at, leading..., left, right)};
}

static bool areKnown(Count a, Count b) { return a.isKnown() && b.isKnown(); }

Count operator+(Count a, Count b) {
  if (areKnown(a, b))
    return a.known + b.known;
  return a.is(0) ? b : b.is(0) ? a : Count::generate<arith::AddIOp>(a, b);
}

Count operator-(Count a, Count b) {
  if (areKnown(a, b))
    return a.known - b.known;
  return b.is(0) ? a : Count::generate<arith::SubIOp>(a, b);
}

Count operator*(Count a, Count b) {
  if (areKnown(a, b) || a.is(0) || b.is(0))
    return a.known * b.known;
  return a.is(1) ? b : b.is(1) ? a : Count::generate<arith::MulIOp>(a, b);
}

Count operator/(Count a, Count b) {
  if (areKnown(a, b))
    return a.known / b.known;
  return b.is(1) ? a : Count::generate<arith::DivUIOp>(a, b);
}

Count operator%(Count a, Count b) {
  if (areKnown(a, b))
    return a.known % b.known;
  return b.is(1) ? 0 : Count::generate<arith::RemUIOp>(a, b);
}

Count getLesser(Count a, Count b) {
  return areKnown(a, b) ? std::min(a.known, b.known)
                        : Count::generate<arith::MinSIOp>(a, b);
}

Count getGreater(Count a, Count b) {
  return areKnown(a, b) ? std::max(a.known, b.known)
                        : Count::generate<arith::MaxSIOp>(a, b);
}

Count isBelow(Count a, Count b) {
  if (areKnown(a, b))
    return a.known < b.known;
  Count bit = Count::generate<arith::CmpIOp>(a, b, arith::CmpIPredicate::slt);
  ImplicitLocOpBuilder &at = *bit.builder;
  return {at, arith::ExtUIOp::create(at, at.getI32Type(), bit.value)};
}

} // namespace tosac
