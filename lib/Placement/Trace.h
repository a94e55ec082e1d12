// Follows values across the calls of regions, as if they were inlined.

#ifndef TOSAC_LIB_PLACEMENT_TRACE_H
#define TOSAC_LIB_PLACEMENT_TRACE_H

#include "lib/Placement/Placement.h"

namespace tosac {

class Trace {
public:
  explicit Trace(const Placement &placement) {
    for (PlacedRegion region : placement.regions) {
      mlir::Block &body = region.function.front();
      for (auto [argument, operand] :
           llvm::zip(body.getArguments(), region.call.getOperands()))
        origins[argument] = getOrigin(operand);
      for (auto [result, returned] : llvm::zip(
               region.call.getResults(), body.getTerminator()->getOperands()))
        origins[result] = getOrigin(returned);
    }
  }

  /// The op's result or the model's input that `value` stands for.
  mlir::Value getOrigin(mlir::Value value) const {
    return origins.lookup_or(value, value);
  }

private:
  llvm::DenseMap<mlir::Value, mlir::Value> origins;
};

} // namespace tosac

#endif // TOSAC_LIB_PLACEMENT_TRACE_H
