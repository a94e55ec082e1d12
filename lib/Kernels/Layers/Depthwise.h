#ifndef TOSAC_LIB_KERNELS_LAYERS_DEPTHWISE_H
#define TOSAC_LIB_KERNELS_LAYERS_DEPTHWISE_H

#include "lib/Kernels/Layers/LayerEmitter.h"

namespace tosac::kernel {

std::unique_ptr<RowEmitter>
makeDepthwise(KernelBuilder &k, const LayerPlan &plan, WeightStore &store);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_DEPTHWISE_H
