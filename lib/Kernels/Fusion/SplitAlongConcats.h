#ifndef TOSAC_LIB_KERNELS_FUSION_SPLITALONGCONCATS_H
#define TOSAC_LIB_KERNELS_FUSION_SPLITALONGCONCATS_H

#include "mlir/IR/Block.h"

namespace tosac::kernel {

/// Moves each concat that only rearranges slices behind the elementwise ops
/// that follow it, so that all of them take one pass. A rotary embedding,
///
///     x * cos + concat(-x[h:], x[:h]) * sin,
///
/// becomes a concat of two halves that are each written in place.
void splitAlongConcats(mlir::Block &block);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_SPLITALONGCONCATS_H
