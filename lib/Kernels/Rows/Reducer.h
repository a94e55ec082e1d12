#ifndef TOSAC_LIB_KERNELS_ROWS_REDUCER_H
#define TOSAC_LIB_KERNELS_ROWS_REDUCER_H

#include "lib/Kernels/Fusion/Nest.h"

namespace tosac::kernel {

/// The scalars of a reduction over one axis that may run in any order. TOSA
/// leaves the order of a float sum open.
struct Reducer {
  /// Fails for any other nest.
  static std::optional<Reducer> match(const Nest &nest);

  /// `combined` depends on `running` and `next` alone, and `next` not on
  /// `running`. The constant `identity` changes nothing in it.
  mlir::Value running, next, combined, identity;
};

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_ROWS_REDUCER_H
