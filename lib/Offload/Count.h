#ifndef TOSAC_LIB_OFFLOAD_COUNT_H
#define TOSAC_LIB_OFFLOAD_COUNT_H

#include "mlir/IR/Builders.h"

namespace tosac {

/// An integer that is known now, or a 32-bit one that generated code computes.
/// Arithmetic on known ones generates nothing, so one description of a loop
/// serves to generate it and to simulate it.
class Count {
public:
  Count(int64_t known = 0) : known(known) {}
  Count(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  bool isKnown() const { return !value; }
  bool is(int64_t number) const { return isKnown() && known == number; }
  int64_t get() const {
    assert(isKnown());
    return known;
  }
  mlir::Value materialize(mlir::ImplicitLocOpBuilder &at) const;

  friend Count operator+(Count a, Count b);
  friend Count operator-(Count a, Count b);
  friend Count operator*(Count a, Count b);
  /// Neither operand may be negative.
  friend Count operator/(Count a, Count b);
  friend Count operator%(Count a, Count b);
  friend Count getLesser(Count a, Count b);
  friend Count getGreater(Count a, Count b);
  /// 1 if `a < b`, else 0.
  friend Count isBelow(Count a, Count b);

private:
  template <typename Op, typename... Leading>
  static Count generate(Count a, Count b, Leading... leading);

  int64_t known = 0;
  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
};

Count getLesser(Count a, Count b);
Count getGreater(Count a, Count b);
Count isBelow(Count a, Count b);

} // namespace tosac

#endif // TOSAC_LIB_OFFLOAD_COUNT_H
