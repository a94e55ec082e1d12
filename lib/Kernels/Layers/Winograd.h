#ifndef TOSAC_LIB_KERNELS_LAYERS_WINOGRAD_H
#define TOSAC_LIB_KERNELS_LAYERS_WINOGRAD_H

#include "lib/Kernels/Emit/KernelBuilder.h"
#include "lib/Kernels/Fusion/Fuser.h"

namespace tosac::kernel {

/// Whether Winograd's F(2x2, 3x3) is allowed for `c`, and faster.
bool suitsWinograd(KernelBuilder &k, const Contraction &c);

void emitWinograd(KernelBuilder &k, Layer &layer);

} // namespace tosac::kernel

#endif // TOSAC_LIB_KERNELS_LAYERS_WINOGRAD_H
