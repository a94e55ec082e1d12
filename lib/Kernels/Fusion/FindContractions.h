#ifndef TOSAC_LIB_KERNELS_FUSION_FINDCONTRACTIONS_H
#define TOSAC_LIB_KERNELS_FUSION_FINDCONTRACTIONS_H

#include "lib/Kernels/Fusion/Contraction.h"

#include "mlir/IR/Block.h"

namespace tosac::kernel {

/// Rewrites each 3-D convolution of `block` as a 2-D one, over a copy of its
/// input in which the planes under the kernel lie side by side as channels.
void foldDepthIntoChannels(mlir::Block &block);

/// Gives the convolutions and matmuls of `block` f32 operands in place of
/// narrower floats, unless a layer takes them as they are. Only fp8 constants
/// grow.
void widenFloatOperands(mlir::Block &block);

/// The contractions of `block` that kernels can run, in order. A convolution
/// whose sums could leave 32 bits is first split into parts whose sums cannot.
std::vector<Contraction> findContractions(mlir::Block &block);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_FUSION_FINDCONTRACTIONS_H
