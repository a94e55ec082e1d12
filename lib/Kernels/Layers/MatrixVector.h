#ifndef TOSAC_LIB_KERNELS_LAYERS_MATRIXVECTOR_H
#define TOSAC_LIB_KERNELS_LAYERS_MATRIXVECTOR_H

#include "lib/Kernels/Layers/LayerEmitter.h"

namespace tosac::kernel {

void emitMatrixVector(KernelBuilder &k, const LayerPlan &plan,
                      WeightStore &store, int64_t tasks);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_MATRIXVECTOR_H
