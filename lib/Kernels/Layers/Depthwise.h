#ifndef TOSAC_LIB_KERNELS_LAYERS_DEPTHWISE_H
#define TOSAC_LIB_KERNELS_LAYERS_DEPTHWISE_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Fusion/Fuser.h"

namespace tosac::kernel {

/// A depthwise layer, and the convolutions on either side that run row by row
/// inside its loop. The tensors between them are never stored whole.
struct DepthwiseChain {
  Layer *producer = nullptr, *depthwise = nullptr, *consumer = nullptr;
};

/// Whether `consumer` alone reads `producer`'s result, pixel for pixel, and
/// passing it on by rows pays.
bool suitsRowFusion(const Machine &machine, const Layer &producer,
                    const Layer &consumer);

void emitDepthwise(KernelBuilder &k, const DepthwiseChain &chain);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_DEPTHWISE_H
