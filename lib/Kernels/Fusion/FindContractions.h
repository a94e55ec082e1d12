#ifndef TOSAC_LIB_KERNELS_FUSION_FINDCONTRACTIONS_H
#define TOSAC_LIB_KERNELS_FUSION_FINDCONTRACTIONS_H

#include "lib/Kernels/Fusion/Contraction.h"

#include "mlir/IR/Block.h"

namespace tosac::kernel {

/// Gives the convolutions and matmuls of `block` f32 operands in place of
/// narrower floats, which kernels do not read. Constants grow to match.
void widenFloatOperands(mlir::Block &block);

/// The contractions of `block` that kernels can run, in order. A convolution
/// whose sums could leave 32 bits is first split into parts whose sums cannot.
std::vector<Contraction> findContractions(mlir::Block &block);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_FINDCONTRACTIONS_H
